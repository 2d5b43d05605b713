"""Go back to an earlier version of a scenario. That makes a new version, so nothing is lost."""

from base64 import b64decode
from typing import Any

from django.db import transaction
from django.db.models import Q

from poolplanner.common.columns import unpacked
from poolplanner.common.wording import moment
from poolplanner.inventory.contents import subject_of
from poolplanner.inventory.models import PART_MODELS, Cluster, Part, Snapshot
from poolplanner.scenarios import history, parts, services
from poolplanner.scenarios.assembly import parts_of
from poolplanner.scenarios.kept import rows_after
from poolplanner.scenarios.models import Edit, HeldDump, Scenario
from poolplanner.scenarios.moving import files_of
from poolplanner.scenarios.new_snapshot import (
    attach_under_edits,
    keep_on_top,
    plan_of,
    take_out_live,
)
from scheduling.api.objects import unpack

Row = dict[str, Any]
_NO_CLUSTER: Row = {"id": None, "snapshot": None}


@transaction.atomic
def restore(version: Edit) -> bool:
    """No run is queued. Returns whether it also has the snapshot that it had then.

    Other scenarios share a cluster's snapshot, so the plan is laid over the present one.
    """
    scenario = services.locked(version.scenario)
    rows = [unpacked(row.content) for row in rows_after(version)]
    then: Row = next(row["cluster"] for row in rows if "cluster" in row) or _NO_CLUSTER
    before = _objects(scenario)
    _replace_rows(scenario, rows)
    own = Cluster.objects.filter(team=scenario.team_id, id=then["id"]).first()
    if own and own != scenario.cluster:
        Cluster.objects.filter(scenarios=scenario).update(implicit=False)
        Scenario.objects.filter(id=scenario.id).update(cluster=own)
        HeldDump.objects.filter(scenario=scenario).update(cluster=own)
        scenario.cluster = own
    now = scenario.cluster.snapshot if scenario.cluster else None
    is_same: bool = then["snapshot"] == (now and str(now.id))
    if not is_same:
        was = Snapshot.objects.filter(id=then["snapshot"]).first()
        take_out_live(scenario, files_of(was) if was else set(), now)
        if was and not own and (plan := plan_of(was, now)):
            attach_under_edits(scenario, plan)
        keep_on_top(Q(scenario=scenario), now, None)
    if own and own.node_groups != then["node_groups"]:
        services.change_node_groups(scenario, then["node_groups"])
    services.mark_edited(scenario)
    after = _objects(scenario)
    pairs = {subject: (before.get(subject), after.get(subject)) for subject in before | after}
    touched = {subject: pair for subject, pair in pairs.items() if pair[0] != pair[1]}
    when = moment(version.created_at)
    history.record_touched(scenario, f"{history.WENT_BACK} the version of {when}", touched)
    return is_same


def _objects(scenario: Scenario) -> dict[str, object]:
    return {part.subject: part.manifest for part in parts_of(scenario)}


def _replace_rows(scenario: Scenario, rows: list[Row]) -> None:
    for model in PART_MODELS.values():
        model._default_manager.filter(scenario=scenario).delete()
    scenario.attachments.all().delete()
    scenario.plan_edits.all().delete()
    parts.insert([_part(scenario, row) for row in rows if "part" in row])
    for row in rows:
        if "attached" in row:
            scenario.attachments.create(snapshot_id=row["attached"], layer=row["layer"])
        elif "chosen" in row:
            sides = {side: b64decode(row[side]) for side in ("replaced", "added")}
            scenario.plan_edits.create(id=row["id"], summary=row["chosen"], **sides)
            scenario.plan_edits.filter(id=row["id"]).update(created_at=row["at"])


def _part(scenario: Scenario, row: Row) -> Part:
    objects = list(unpack(b64decode(row["part"])))
    part = parts.new_part(
        scenario, subject_of(objects[0]), row["layer"], row["offset"], row["rank"]
    )
    part.id, part.contents = row["id"], objects
    part.last_seen = row["last_seen"] and b64decode(row["last_seen"])
    return part
