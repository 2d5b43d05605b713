"""A new snapshot changes what is live in a cluster's scenarios: not their plans, nor saved runs."""

from functools import partial

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from poolplanner.inventory.layers import Bulk, pack_bulk
from poolplanner.inventory.models import PART_MODELS, Cluster, Part, Snapshot, SnapshotContent
from poolplanner.inventory.replacing import (
    Doubt,
    Replacement,
    has_live,
    is_of_dump,
    plan_in,
    replacement,
)
from poolplanner.inventory.snapshots import drop_unused_snapshots, save_snapshot
from poolplanner.inventory.uploads import Document, OnProgress, apart, read_into
from poolplanner.scenarios import history
from poolplanner.scenarios.clusters import (
    locked_cluster,
    scenarios_on,
    sharing,
    snapshot_arrived,
    snapshot_leaving,
)
from poolplanner.scenarios.models import Attachment, EarlierAddition, EarlierSnapshot, Scenario
from poolplanner.scenarios.parts import store
from poolplanner.scenarios.services import start_run
from scheduling import InputError
from scheduling.api.objects import Manifest

KEPT_SNAPSHOTS = 10  # of a cluster's earlier ones; a nightly upload must not fill the disk


def take_snapshot(
    cluster: Cluster,
    documents: list[Document],
    on_progress: OnProgress | None = None,
    sure: bool = False,
) -> Replacement | Doubt:
    """Unless the caller is `sure`, another cluster's dump changes nothing. Raises InputError."""
    earlier = packed_snapshot(cluster)
    finish = partial(replacement, earlier, sure)
    new = read_into(finish, documents, None, on_progress, len(earlier or b""))
    if isinstance(new, Replacement):
        replace(cluster, new)
    return new


def packed_snapshot(cluster: Cluster) -> bytes | None:
    content = SnapshotContent.objects.filter(snapshot=cluster.snapshot_id).first()
    return bytes(content.objects_packed) if content else None


@transaction.atomic
def rerun_all(cluster: Cluster) -> None:
    for scenario in scenarios_on(locked_cluster(cluster)):
        start_run(scenario)


@transaction.atomic
def replace(cluster: Cluster, new: Replacement) -> None:
    """`new` was made from the snapshot that this object names. Raises InputError."""
    if locked_cluster(cluster).snapshot_id != cluster.snapshot_id:
        raise InputError("the cluster changed while this snapshot was read: send it again")
    snapshot = save_snapshot(new.bulk)
    _switch(cluster, snapshot, new.start, new.files, f"a new snapshot of {snapshot}")
    drop_unused_snapshots()


@transaction.atomic
def go_back(earlier: EarlierSnapshot) -> None:
    """The present snapshot becomes an earlier one, so this too can be taken back."""
    cluster = locked_cluster(earlier.cluster)
    same = EarlierSnapshot.objects.filter(cluster__in=sharing(cluster), snapshot=earlier.snapshot)
    if not same.filter(id=earlier.id).exists():
        return
    on_it = scenarios_on(cluster)
    additions = list(EarlierAddition.objects.filter(earlier__in=same, scenario__in=on_it))
    same.delete()
    start = 0 if cluster.snapshot_id else None
    _switch(cluster, earlier.snapshot, start, set(), "an earlier snapshot again")
    for each in additions:
        attach_under_edits(each.scenario, each.snapshot)
    drop_unused_snapshots()


def keep_on_top(parts: Q, snapshot: Snapshot | None, start: int | None) -> None:
    """What came with the first upload lies over a new snapshot, unless it stood before `start`."""
    under = -1 if start is None else start
    for model in PART_MODELS.values():
        first = model._default_manager.filter(parts, layer=0)
        first.filter(offset__lte=under).update(offset=0)
        first.filter(offset__gt=under).update(offset=snapshot.size if snapshot else 0)


def attach_under_edits(scenario: Scenario, snapshot: Snapshot) -> None:
    """Straight after the cluster, so that all that was added later still replaces its objects."""
    holders: list[type[Attachment | Part]] = [Attachment, *PART_MODELS.values()]
    for model in holders:
        later = model._default_manager.filter(scenario=scenario, layer__gt=0)
        later.update(layer=F("layer") + 1)
    Attachment.objects.create(scenario=scenario, snapshot=snapshot, layer=1)


def _switch(
    cluster: Cluster, snapshot: Snapshot | None, start: int | None, files: set[str | None], to: str
) -> None:
    snapshot_leaving.send(Cluster, cluster=cluster)
    clusters = list(sharing(cluster))
    scenarios = Scenario.objects.filter(cluster__in=clusters)
    for each in clusters:
        earlier = each.earlier.create(snapshot_id=each.snapshot_id)
        for scenario in each.scenarios.all():
            for live in take_out_live(scenario, files, snapshot):
                earlier.additions.create(scenario=scenario, snapshot=live)
        kept = list(each.earlier.values_list("id", flat=True)[:KEPT_SNAPSHOTS])
        each.earlier.exclude(id__in=kept).delete()
        each.snapshot = snapshot
        each.save(update_fields=["snapshot"])
    cluster.snapshot = snapshot
    keep_on_top(Q(scenario__in=scenarios), snapshot, start)
    scenarios.update(edited_at=timezone.now())
    history.record(scenarios, f"Gave its cluster, {cluster}, {to}")
    snapshot_arrived.send(Cluster, cluster=cluster)


def take_out_rows(scenario: Scenario, files: set[str | None]) -> list[Manifest]:
    """Remove the objects that are still as the dump in these files had them. Patches stay."""
    first = [*scenario.reservations.filter(layer=0), *scenario.workloads.filter(layer=0)]
    dumped = []
    for part in first:
        if (written := part.written) and is_of_dump(written, files):
            dumped.append(written)
            part.remember(written)
            store(part, part.patches)
    return dumped


def take_out_live(
    scenario: Scenario, files: set[str | None], later: Snapshot | None
) -> list[Snapshot]:
    """Remove what it holds of the old dump in these files, and of dumps added as manifests."""
    dumped = take_out_rows(scenario, files)
    gone = [save_snapshot(pack_bulk(dumped))] if dumped else []
    for added in scenario.attachments.select_related("snapshot"):
        if not added.snapshot.counts.keys() & {"Node", "Reservation"}:
            continue
        packed = added.snapshot.packed()
        if not has_live(packed):
            continue
        gone.append(added.snapshot)
        if plan := plan_of(added.snapshot, later):
            added.snapshot = plan
            added.save(update_fields=["snapshot"])
        else:
            added.delete()
    return gone


def plan_of(snapshot: Snapshot, later: Snapshot | None) -> Snapshot | None:
    """What came with its dump and is not live, saved as a snapshot."""
    packed, other = snapshot.packed(), later.packed() if later else b""
    plan: Bulk | None = apart(partial(plan_in, packed, other), len(packed) + len(other))
    return save_snapshot(plan) if plan else None
