"""Snapshots are written once, shared, and dropped when nothing points to them."""

from poolplanner.common.columns import column_text
from poolplanner.inventory.layers import Bulk
from poolplanner.inventory.models import ImportedWorkload, Snapshot, SnapshotContent


def save_snapshot(bulk: Bulk) -> Snapshot:
    snapshot = Snapshot.objects.create(counts=bulk.counts, size=sum(bulk.counts.values()))
    SnapshotContent.objects.create(snapshot=snapshot, objects_packed=bulk.objects)
    ImportedWorkload.objects.bulk_create(
        ImportedWorkload(snapshot=snapshot, position=index, identity=column_text(name), packed=data)
        for index, (name, data) in enumerate(bulk.workloads)
    )
    return snapshot


def drop_unused_snapshots() -> None:
    """A new reference is copied, under its team's lock, from one that stands. So none is lost."""
    unused = Snapshot.objects.filter(clusters=None, attachments=None, runs=None, kept_rows=None)
    unused.filter(as_earlier=None, as_addition=None, held=None, audits=None).delete()
