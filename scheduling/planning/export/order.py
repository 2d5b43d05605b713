"""What must be done to workloads before a pool is made, and what after."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from scheduling.model.pools import Pool
from scheduling.model.refs import Ref
from scheduling.model.taints import NO_EXECUTE
from scheduling.model.workloads import REVISION_LABELS
from scheduling.planning.asking import Given
from scheduling.planning.comments import comment
from scheduling.planning.fixes.edits import kubectl
from scheduling.planning.patch_file import Patched, patch_file
from scheduling.planning.plan.commands import commands_of, patch_manifest, target_words
from scheduling.planning.plan.diff import Diff, diff
from scheduling.planning.plan.operations import ON_OBJECTS, Operation, PatchObject
from scheduling.planning.plan.ownership import pod_spec, with_pod_spec
from scheduling.planning.runbook.doubts import endless_wait
from scheduling.planning.runbook.live import live_simulation


class WorkloadChanges(TypedDict):
    titles: list[str]
    nodes_stay: bool  # the plan has nothing left to do to the pool itself
    first: list[str]  # the commands to run before the pool is made
    last: list[str]
    patches: str  # YAML, for `kubectl patch --patch-file`


def tolerations_first(pool: Pool) -> list[str]:
    evicting = [str(taint) for taint in pool.taints if taint.effect == NO_EXECUTE]
    return [
        "Tolerations first: before you apply this, give the pool's members and DaemonSets a "
        f"toleration of {taint}, and let them roll out. That taint at once evicts every pod "
        "without one, budgets or not. `poolplanner steps` writes the commands in order."
        for taint in evicting
    ]


def workload_changes(given: Given, pool: str) -> WorkloadChanges:
    """What the plan has still to do to workloads for one pool. Raises InputError."""
    found = diff(given).for_pool(pool)
    own: list[Operation] = [each for each in found.operations if isinstance(each, ON_OBJECTS)]
    first, last = list[PatchObject](), own
    if found.pool and tolerations_first(found.pool):
        parts = list(map(_split, own))
        first, last = [one for one, _ in parts if one], [other for _, other in parts if other]
    rolled = (each.target for each in first if Ref.parse(each.target).kind in REVISION_LABELS)
    patches = [
        Patched(each.before, each.after, patch_manifest(each))
        for each in own
        if isinstance(each, PatchObject)
    ]
    return {
        "titles": [each.title for each in own],
        "nodes_stay": len(own) == len(found.operations),
        "first": [line for each in first for line in commands_of(each, found.cluster)]
        + list(_waits(found, list(rolled))),
        "last": [line for each in last for line in commands_of(each, found.cluster)],
        "patches": patch_file(patches, found.simulation.inventory),
    }


def _waits(found: Diff, rolled: list[str]) -> Iterator[str]:
    if rolled:
        today = live_simulation(found.simulation.input, ()).cluster
        for target in rolled:
            yield from comment(*endless_wait(today, target)).splitlines()
            yield kubectl("rollout", "status", *target_words(target))


def _split(operation: Operation) -> tuple[PatchObject | None, Operation | None]:
    """A patch's tolerations, and the rest: a selector would strand pods until the pool is there."""
    if not isinstance(operation, PatchObject):
        return None, operation
    old, new = pod_spec(operation.before), pod_spec(operation.after)
    if not new.get("tolerations") or new["tolerations"] == old.get("tolerations"):
        return None, operation
    halfway = with_pod_spec(operation.before, old | {"tolerations": new["tolerations"]})
    rest = replace(operation, before=halfway) if halfway != operation.after else None
    return replace(operation, after=halfway), rest
