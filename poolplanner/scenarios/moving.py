"""A scenario keeps its plan when it is given another cluster, or loses its own."""

from functools import partial

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from poolplanner.common.shrinking import give_room_back
from poolplanner.inventory.models import Cluster, Snapshot
from poolplanner.inventory.replacing import files_in
from poolplanner.inventory.snapshots import drop_unused_snapshots
from poolplanner.inventory.uploads import apart
from poolplanner.scenarios import history
from poolplanner.scenarios.clusters import locked_cluster
from poolplanner.scenarios.models import HeldDump, Scenario
from poolplanner.scenarios.new_snapshot import (
    attach_under_edits,
    keep_on_top,
    plan_of,
    take_out_rows,
)
from poolplanner.scenarios.services import locked
from scheduling import InputError


@transaction.atomic
def give_cluster(scenario: Scenario, cluster: Cluster) -> None:
    """The cluster that it had stays in the list, so it can be given that one again."""
    scenario, cluster = locked(scenario), locked_cluster(cluster)
    if scenario.cluster != cluster:
        Cluster.objects.filter(scenarios=scenario).update(implicit=False)
        _move([scenario], scenario.cluster, cluster)
        history.record([scenario], f"Gave it the cluster {cluster}")
        drop_unused_snapshots()


@transaction.atomic
def delete_cluster(cluster: Cluster, successor: Cluster | None = None) -> list[Scenario]:
    """Returns the scenarios that it had. Raises InputError."""
    if successor == cluster:
        raise InputError("its scenarios cannot be given the cluster that is being deleted")
    cluster, successor = locked_cluster(cluster), successor and locked_cluster(successor)
    scenarios = list(cluster.scenarios.all())
    _move(scenarios, cluster, successor)
    instead = f", and gave it {successor}" if successor else ""
    history.record(scenarios, f"Deleted its cluster, {cluster}{instead}")
    cluster.delete()
    drop_unused_snapshots()
    transaction.on_commit(give_room_back)
    return scenarios


def _move(scenarios: list[Scenario], old: Cluster | None, new: Cluster | None) -> None:
    was: Snapshot | None = old.snapshot if old else None
    now: Snapshot | None = new.snapshot if new else None
    if scenarios and was != now:
        plan = plan_of(was, now) if was else None
        files = files_of(was) if was else set()
        for scenario in scenarios:
            take_out_rows(scenario, files)
            if plan:
                attach_under_edits(scenario, plan)
        keep_on_top(Q(scenario__in=scenarios), now, None)
    moved = Scenario.objects.filter(id__in=[each.id for each in scenarios])
    moved.update(cluster=new, edited_at=timezone.now())
    if new:
        HeldDump.objects.filter(scenario__in=moved).update(cluster=new)


def files_of(snapshot: Snapshot) -> set[str | None]:
    packed = snapshot.packed()
    return apart(partial(files_in, packed), len(packed))
