"""Every change to a scenario. Pages and the API both come through here."""

import uuid
from collections.abc import Callable, Iterable

from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.dispatch import Signal
from django.utils import timezone

from poolplanner.accounts.models import lock_team
from poolplanner.common import races
from poolplanner.common.shrinking import give_room_back
from poolplanner.inventory.contents import edited, idle_patch, subject_of, with_patches
from poolplanner.inventory.layers import Layer, split
from poolplanner.inventory.models import NAME_LENGTH, Cluster, NodePool, Part, subject_column
from poolplanner.inventory.node_groups import NodeGroup
from poolplanner.inventory.snapshots import drop_unused_snapshots, save_snapshot
from poolplanner.jobs import claims, tasks
from poolplanner.jobs.models import Queue
from poolplanner.scenarios import history
from poolplanner.scenarios.assembly import assemble, parts_of, snapshots_of
from poolplanner.scenarios.clusters import change_cluster, locked_cluster, snapshot_arrived
from poolplanner.scenarios.kept import keep
from poolplanner.scenarios.models import SMALL_RUN, Attachment, Run, Scenario
from poolplanner.scenarios.parts import (
    check_name,
    drop_spent_edits,
    insert,
    lay,
    next_layer,
    part_for,
    store,
)
from poolplanner.scenarios.pins import release_workloads
from poolplanner.scenarios.relabelling import follow, marks_of
from scheduling.api.objects import Input, Manifest, Object, sanitize
from scheduling.api.reports import listing

_DELETE_ATTEMPTS = 5

# Sent before the deletion commits, for the apps that keep data which runs share.
runs_deleted = Signal()


def create_scenario(name: str, objects: Input, description: str = "") -> Scenario:
    """A saved scenario of these objects, with a run queued."""
    return create_from_layer(name, split(objects), description)


@transaction.atomic
def create_from_layer(
    name: str, layer: Layer, description: str = "", cluster: Cluster | None = None
) -> Scenario:
    """Save an upload as a scenario, and queue a run. With no cluster, its bulk becomes one."""
    name, cluster = name[:NAME_LENGTH], cluster and locked_cluster(cluster)
    scenario = Scenario.objects.create(name=name, description=description, cluster=cluster)
    if cluster:
        history.record([scenario], f"Started it on the cluster {cluster}")
        add_layer(scenario, layer)
    else:
        snapshot = save_snapshot(layer.bulk) if layer.bulk else None
        scenario.cluster = Cluster.objects.create(name=name, snapshot=snapshot, implicit=True)
        scenario.save(update_fields=["cluster"])
        lay(scenario, layer.parts, 0)
        history.record([scenario], "Created it")
    start_run(scenario)
    if not cluster and layer.bulk and "Pod" in layer.bulk.counts:  # a dump, and not a sketch
        snapshot_arrived.send(Cluster, cluster=scenario.cluster)
    return scenario


@transaction.atomic
def copy_scenario(
    scenario: Scenario, name: str | None = None, extra_objects: Iterable[Object] = ()
) -> Scenario:
    """A copy with the extra objects laid over it, and a run queued."""
    copy = copy_without_run(scenario, name or f"Copy of {scenario.name}")
    add_layer(copy, split(sanitize(extra_objects)))
    start_run(copy)
    return copy


@transaction.atomic
def copy_without_run(scenario: Scenario, name: str) -> Scenario:
    scenario = locked(scenario)
    run = scenario.runs.exclude(state__in=[Run.State.FAILED, Run.State.CANCELLED]).first()
    copy = Scenario.objects.create(
        name=name[:NAME_LENGTH],
        team_id=scenario.team_id,
        original=scenario,
        copied_run=run.id if run else None,
        description=scenario.description,
        cluster=scenario.cluster,
    )
    Attachment.objects.bulk_create(
        Attachment(scenario=copy, snapshot_id=each.snapshot_id, layer=each.layer)
        for each in scenario.attachments.all()
    )
    for edit in scenario.plan_edits.order_by("created_at"):
        copy.plan_edits.create(summary=edit.summary, replaced=edit.replaced, added=edit.added)
    parts = parts_of(scenario)
    for part in parts:
        part.id, part.scenario = uuid.uuid4(), copy
    insert(parts)
    history.record([copy], f"Copied it from {scenario}")
    return copy


@transaction.atomic
def start_run(scenario: Scenario) -> Run:
    """Queue a run of the scenario as it stands. Later edits do not reach it."""
    scenario = locked(scenario)
    run_input = assemble(scenario)
    queue = Queue.SHORT if run_input.size() <= SMALL_RUN else Queue.LONG
    run_input.run = run = Run.objects.create(scenario=scenario, kind=Run.KIND, queue=queue)
    run_input.save()
    run.snapshots.set(snapshots_of(scenario).values())
    tasks.enqueue(run)
    return run


@transaction.atomic
def add_layer(scenario: Scenario, layer: Layer) -> list[Part]:
    """Put an upload last, so that its objects replace any of the same name."""
    locked(scenario)
    number = next_layer(scenario)
    if layer.bulk:
        snapshot = save_snapshot(layer.bulk)
        Attachment.objects.create(scenario=scenario, snapshot=snapshot, layer=number)
    mark_edited(scenario)
    laid = lay(scenario, layer.parts, number)
    parts, others = [part for part, _ in laid], layer.bulk.counts if layer.bulk else {}
    history.record_added(scenario, parts, others, {p.subject: (was, p.manifest) for p, was in laid})
    return parts


@transaction.atomic
def add_part(scenario: Scenario, manifest: Manifest) -> Part:
    """Of a workload that a snapshot has, only the fields that differ are kept."""
    part = part_for(locked(scenario), subject_of(manifest))
    if part is None or part.written:
        return add_layer(scenario, Layer(None, [(0, manifest)]))[0]
    change_part(part, manifest)
    return part


@transaction.atomic
def change_part(part: Part, manifest: Manifest) -> None:
    """Raises NameTakenError."""
    scenario, was, subject = locked(part.scenario), part.manifest, subject_of(manifest)
    if not part.written:
        manifest = with_patches(manifest, ())
    if subject_column(subject) != part.subject:
        check_name(scenario, part.subject, subject)
        objects = [manifest]
    else:
        # A patch that does nothing keeps the row, whose id a program may hold.
        objects = edited(part.contents, part.base, manifest) or [idle_patch(subject)]
    mark_edited(scenario)
    before, marks = part.subject, marks_of(part) if isinstance(part, NodePool) else None
    store(part, objects)
    followed = follow(part, marks) if marks and isinstance(part, NodePool) else {}
    drop_spent_edits(scenario)
    if was != manifest:
        what = (
            f"Changed {part}" if before == part.subject else f"Renamed {before} to {part.subject}"
        )
        what += f", and what tied {listing(list(followed))} to it" if followed else ""
        history.record_touched(scenario, what, {before: (was, manifest), **followed})


@transaction.atomic
def remove(item: Part | Attachment) -> str:
    """A pool takes with it the edits that tie workloads to it. Returns what was done."""
    scenario, summary = locked(item.scenario), f"Removed {item}"
    mark_edited(scenario)
    touched: history.Touched = {}
    if isinstance(item, Part):
        imported = item.imported
        touched[item.subject] = (item.manifest, imported and with_patches(imported, ()))
        summary = f"Took back the edits of {item}" if imported else summary
    item.delete()
    if isinstance(item, NodePool) and (released := release_workloads(item)):
        touched |= released
        summary += f", and what tied {listing(list(released))} to it"
    drop_spent_edits(scenario)
    history.record_touched(scenario, summary, touched)
    drop_unused_snapshots()
    return summary


@transaction.atomic
def describe(scenario: Scenario, name: str, description: str) -> None:
    stored = locked(scenario)
    was = {"name": stored.name, "description": stored.description}
    now = {"name": name, "description": description}
    if diff := history.difference(was, now):
        what = "Changed the description" if name == was["name"] else f"Renamed it to {name}"
        history.record([scenario], what, diff, {"details": (was, now)})
    scenario.name, scenario.description = name, description
    scenario.save(update_fields=["name", "description"])


@transaction.atomic
def change_node_groups(scenario: Scenario, groups: list[NodeGroup]) -> None:
    """For this scenario alone: a cluster that others share is left as it is."""
    scenario = locked(scenario)
    cluster = scenario.cluster
    if cluster is None or cluster.scenarios.count() > 1:
        snapshot = cluster.snapshot if cluster else None
        cluster = Cluster.objects.create(
            team_id=scenario.team_id,
            name=scenario.name,
            snapshot=snapshot,
            node_groups=cluster.node_groups if cluster else [],
            implicit=True,
        )
        Scenario.objects.filter(id=scenario.id).update(cluster=cluster)
    change_cluster(cluster, cluster.name, groups)


def delete_scenario(scenario: Scenario) -> None:
    def delete() -> None:
        Scenario.objects.filter(id=scenario.id).delete()
        Cluster.objects.filter(team=scenario.team_id, implicit=True, scenarios=None).delete()

    _delete_with(scenario, scenario.runs.all(), delete)


def delete_run(run: Run) -> None:
    runs = Run.objects.filter(id=run.id)

    def delete() -> None:
        history.record([run.scenario], f"Deleted {run}")
        runs.get().delete()

    _delete_with(run.scenario, runs, delete)


def _delete_with(scenario: Scenario, runs: QuerySet[Run], delete: Callable[[], None]) -> None:
    """Workers do not take the team's lock, so a deletion that loses to one is tried again."""
    for attempts_left in reversed(range(_DELETE_ATTEMPTS)):
        try:
            with transaction.atomic():
                locked(scenario)
                claims.hold_off(list(runs.values_list("id", flat=True)))
                delete()
                runs_deleted.send(Run)
                drop_unused_snapshots()
                transaction.on_commit(give_room_back)
            return
        except DatabaseError as error:
            if not (attempts_left and (races.lost_a_row(error) or races.clashed(error))):
                raise


def locked(scenario: Scenario) -> Scenario:
    """As it stands, with other writers held off until the transaction ends."""
    lock_team(scenario.team_id)
    scenario = Scenario.objects.get(id=scenario.id)
    if not scenario.kept_rows.exists() and (last := scenario.edits.first()):
        keep(last)  # It was stored by a release that kept no versions.
    return scenario


def mark_edited(scenario: Scenario) -> None:
    Scenario.objects.filter(id=scenario.id).update(edited_at=timezone.now())
