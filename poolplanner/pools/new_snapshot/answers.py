"""The job that says what a new snapshot did to one scenario."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import scheduling
from poolplanner.inventory.forms.notation import show_member
from poolplanner.inventory.layers import part_type
from poolplanner.inventory.models import ImportedWorkload, Snapshot, implied_in
from poolplanner.jobs.kinds import Progress
from poolplanner.pools.models import PoolFindingRow, VerdictRow
from poolplanner.pools.new_snapshot.progress import how_far
from poolplanner.scenarios.models import Run
from poolplanner.scenarios.questions import AboutRun
from poolplanner.scenarios.simulations import simulation_for
from scheduling.api.objects import Input, Ref, identity
from scheduling.api.questions import unmatched_in_changes, unmatched_in_pools

Entry = dict[str, Any]


@dataclass
class SnapshotEffect(AboutRun, kind="renewal"):
    """The run may have failed, as when a change names a node that has gone."""

    before: str | None
    snapshot: str

    def answer(self, run: Run, progress: Progress) -> object:
        earlier = Run.objects.filter(id=UUID(self.before)).first() if self.before else None
        settled = simulation_for(run, progress, 0)
        unmatched = [
            *unmatched_in_pools(settled, show_member),
            *_in_edits(settled.input, _gone(earlier, run, self.snapshot)),
        ]
        if not run.done:
            unmatched += unmatched_in_changes(settled)
        verdicts = list(_changed_verdicts(earlier, run)) if earlier and run.done else []
        plan = None
        if run.done:
            before = scheduling.plan(simulation_for(earlier, progress)) if earlier else None
            plan = how_far(scheduling.plan(simulation_for(run, progress)), before)
        return {"verdicts": verdicts, "unmatched": unmatched, "plan": plan}


def _changed_verdicts(before: Run, after: Run) -> Iterator[Entry]:
    """A verdict has changed if its state has, or who is at fault."""
    (was, old_faults), (now, new_faults) = _proof(before), _proof(after)
    for pool in dict.fromkeys([*now, *was]):
        old, new = old_faults.get(pool, {}), new_faults.get(pool, {})
        states = [each.get(pool, {}).get("state") for each in (was, now)]
        if states[0] != states[1] or old.keys() != new.keys():
            yield {
                "pool": pool,
                "before": states[0],
                "after": states[1],
                "verdict": now.get(pool, {}).get("verdict"),
                "faults_added": [new[key] for key in new if key not in old],
                "faults_gone": [old[key] for key in old if key not in new],
            }


def _proof(run: Run) -> tuple[dict[str, Entry], dict[str, dict[tuple[str, str], str]]]:
    """By pool: its verdict, and the message of each fault."""
    verdicts = [row.read() for row in VerdictRow.objects.filter(result__run=run)]
    faults: dict[str, dict[tuple[str, str], str]] = {}
    for row in PoolFindingRow.objects.filter(result__run=run):
        if (found := row.read())["severity"] == "error":
            of_pool = faults.setdefault(found["pool"], {})
            of_pool[found["code"], found["subject"]] = found["message"]
    return {each["name"]: each for each in verdicts}, faults


def _in_edits(objects: Input, gone: set[str]) -> Iterator[Entry]:
    """Whatever still has the name of a workload that has gone was laid over the dump."""
    edited = [obj for obj in objects if obj["kind"] != "Pod" and part_type(obj) == "workload"]
    named = {identity(obj) for obj in edited if obj["metadata"].get("namespace")}
    # A chart's output names no namespace, and is laid over its namesake.
    loose = {(o["kind"], o["metadata"]["name"]) for o in edited if identity(o) not in named}
    patched = {obj["spec"]["target"] for obj in objects if part_type(obj) == "patch"}
    for name in sorted(gone):
        kind, _, bare = Ref.parse(name)
        if name in named or (kind, bare) in loose:
            message = "The dump no longer has it, so your version of it runs as a new workload."
        elif name in patched:
            message = "The dump no longer has it, so your edit to it has no effect."
        else:
            continue
        yield {"kind": "workload", "subject": name, "message": message}


def _gone(before: Run | None, after: Run, snapshot: str) -> set[str]:
    """The workloads that the earlier dump had, and that this one lacks."""
    if before is None:
        return set()
    replaced, new = before.snapshots.exclude(runs=after), Snapshot.objects.filter(id=UUID(snapshot))
    return _workloads_in(*replaced) - _workloads_in(*new)


def _workloads_in(*snapshots: Snapshot) -> set[str]:
    listed = ImportedWorkload.objects.filter(snapshot__in=snapshots)
    return {*listed.values_list("identity", flat=True), *implied_in(*snapshots)}
