"""Run a scenario: build its cluster, let it settle, and report."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

from scheduling.cluster import building, changes, gaps
from scheduling.cluster.catalog import Catalog
from scheduling.cluster.checkpoints import Checkpoints
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.extent import Extent, check_extent
from scheduling.cluster.implied import inventory_of
from scheduling.cluster.reservations.lending import scheduler_for
from scheduling.cluster.settling import Watch, settle
from scheduling.collector import collecting_seldom
from scheduling.manifests.changes import is_what_if, parse_changes, scenario_of
from scheduling.manifests.common import name_of
from scheduling.manifests.definitions import pools_of
from scheduling.manifests.inventory import OWN_KINDS, Inventory
from scheduling.manifests.nodes import parse_node
from scheduling.manifests.policies import parse_budget, parse_quota
from scheduling.manifests.pool_patches import with_whole_pools
from scheduling.manifests.reservations import parse_reservation
from scheduling.manifests.workloads import WORKLOAD_KINDS, parse_workload
from scheduling.model.changes import Apply, Change, EditPool
from scheduling.model.errors import InputError
from scheduling.model.findings import nearest
from scheduling.model.pods import Pod
from scheduling.planning.isolation.live import Live
from scheduling.planning.isolation.proof import Isolation, prove
from scheduling.reading import Input, identity, kind_name, sanitize
from scheduling.report import verdicts
from scheduling.report.builder import Carryover, build_report
from scheduling.report.result import Report
from scheduling.report.schema import Candidate, Explanation, InputEntry, StepEntry
from scheduling.report.timeline import Timeline
from scheduling.scheduler.scheduler import Decision, Scheduler

Objects = Iterable[Mapping[str, Any]]
Edit = Change | EditPool | Mapping[str, Any]
# Estimates, on the high side.
_BYTES_EACH = {"object": 2500, "node": 5000, "workload": 10_000, "pod": 800}


class Simulation:
    """A scenario's cluster, settled after its first `steps` changes, or after all of them."""

    @collecting_seldom()
    def __init__(
        self, objects: Objects, watch: Watch | None = None, steps: int | None = None
    ) -> None:
        self.input = Input(with_whole_pools(sanitize(objects)))
        self._read(inventory_of(self.input))
        self._checkpoints = Checkpoints.of(self.inventory)
        self.live, self._carryover = Live(self.input), Carryover()
        self._settle(watch)
        self._make_changes(steps, watch)

    def _read(self, inventory: Inventory, extent: Extent | None = None) -> None:
        self.inventory, self._planned = inventory, _planned(inventory)
        self._extent = extent or check_extent(inventory, self._planned)
        self._tried: tuple[Change, ...] = ()  # made, but in neither the input nor the timeline

    def _settle(self, watch: Watch | None, settled: Cluster | None = None) -> None:
        self.timeline: list[StepEntry] = []
        self.cluster = settled or self._checkpoints.built(self.inventory)
        if not settled:
            settle(self.cluster, watch)
            for surprise in gaps.surprises(self.cluster, self.inventory):
                self.cluster.note(surprise)

    def _make_changes(self, steps: int | None, watch: Watch | None) -> None:
        if self._planned:
            timeline = Timeline(self.cluster, self.timeline)
            for change in self._planned[self._made : steps]:
                timeline.record(change.action, changes.make(self.cluster, change, watch))
            self.timeline = timeline.steps

    @property
    def _made(self) -> int:
        return max(len(self.timeline) - 1, 0)

    @collecting_seldom()
    def then(
        self, edits: Iterable[Edit], watch: Watch | None = None, steps: int | None = None
    ) -> Simulation:
        """Try changes, and objects laid over the input, on a fork. This one stays as it is.

        The result is that of a full run, and only what the edits can alter is worked out again.
        Changes alone cost least, since their timeline waits until a report is asked for.
        """
        later, given = copy.copy(self), list(edits)
        tried = [edit for edit in given if isinstance(edit, Change)]
        if given and tried == given and steps is None and self._made == len(self._planned):
            later.cluster, later._tried = self.cluster.fork(), (*self._tried, *tried)
            for change in tried:
                changes.make(later.cluster, change, watch)
            return later
        objects = (
            edits if isinstance(edits, Input) else [e for e in given if isinstance(e, Mapping)]
        )
        further = _as_input(self._tried) + sanitize(objects) + _as_input(tried)
        pools = [edit for edit in given if isinstance(edit, EditPool)]
        whole = Input(with_whole_pools(self.input + further))
        # The earlier objects differ if a Patch among them has only now found its pool.
        further = whole[len(self.input) :] if whole[: len(self.input)] == self.input else whole
        later.input = reduce(_with_pool, pools, whole)
        added, inventory = Inventory(further), self.inventory.with_own(later.input)
        known = set(map(identity, self.inventory.of("Scenario")))
        fresh = [s for s in added.of("Scenario") if not s.faults and identity(s) not in known]
        rewinds = self._tried or (steps is not None and steps < self._made)
        if len(added.of(*OWN_KINDS)) < len(further) or _dated(inventory) != _dated(self.inventory):
            # The edits go beyond pools and Scenarios, or move the start, so it is all read again.
            later._read(inventory_of(later.input))
            later._checkpoints = Checkpoints.of(later.inventory, self._checkpoints)
            later.live = Live(later.input)
            later._settle(watch)
        elif pools or rewinds or len(fresh) < len(further):
            # A pool or an earlier step has changed, so the changes are made from the first.
            later._read(inventory)
            keep = self._checkpoints.with_same_placement
            moved = self._made or self._tried
            later._settle(watch, None if moved else keep(self.cluster, self.inventory, inventory))
        else:
            # Steps have only been added, so they go on from this cluster.
            later._read(inventory, self._extent.plus(_planned(added)))
            later.cluster = self.cluster.fork()
        later._make_changes(steps, watch)
        return later

    @collecting_seldom()
    def without_what_ifs(self) -> Simulation:
        """The simulation of the plan alone, from the same dump's nodes and pods."""
        kept = Input(obj for obj in self.input if not is_what_if(obj))
        if len(kept) == len(self.input) and not self._tried and self._made == len(self._planned):
            return self
        later = copy.copy(self)
        later.input = kept
        later._read(inventory_of(kept))
        later._checkpoints = Checkpoints.of(later.inventory, self._checkpoints)
        later._settle(None)
        later._make_changes(None, None)
        return later

    def footprint(self) -> int:
        """Roughly the bytes that it keeps in memory. What `then` gives shares most of them."""
        cluster = self.cluster
        counts = {
            "object": len(self.input),
            "node": cluster.state.table.size,
            "workload": len(cluster.workloads),
            "pod": len(cluster.pods),
        }
        return sum(_BYTES_EACH[what] * count for what, count in counts.items())

    def proof(self) -> Isolation:
        """The verdict on each pool, which tells what holds today from what the plan would do."""
        lacks = self.live.lacks(self.cluster, bool(self.timeline or self._tried))
        return prove(self.cluster, self._checkpoints.as_of, lacks)

    @collecting_seldom()
    def report(self, candidates: Mapping[int, list[Candidate]] | None = None) -> Report:
        if self._tried:
            return self.then([]).report(candidates)
        read: InputEntry = {
            "read": self.inventory.counts(),
            "replaced": list(self.inventory.replaced),
            "passed_over": dict(sorted(self.inventory.passed_over.items())),
            "finished_pods": len(self._checkpoints.with_pods.finished),
        }
        isolation, findings = self.proof()
        return build_report(
            self.cluster, read, isolation, findings, self.timeline, candidates, self._carryover
        )


def _with_pool(objects: Input, edit: EditPool) -> Input:
    """Pools are carved in order, so an edited one keeps the place that saving would give it."""
    named = (i for i, o in enumerate(objects) if o["kind"] == "NodePool" == kind_name(o))
    places = [i for i in named if name_of(objects[i]) == edit.replaces]
    edited = list(objects)
    edited.insert(places[-1] + 1 if places else len(objects), *sanitize([edit.pool]))
    for place in reversed(places):
        del edited[place]
    return Input(edited)


def _as_input(steps: Sequence[Change]) -> Input:
    return sanitize([scenario_of(*steps)] if steps else [])


def _dated(inventory: Inventory) -> int | None:
    """A time on a pool or a Scenario may move the start of the run."""
    return building.latest_time(Inventory(inventory.of(*OWN_KINDS)))


def _planned(inventory: Inventory) -> list[Change]:
    return [change for scenario in inventory.of("Scenario") for change in parse_changes(scenario)]


def simulate(
    objects: Objects,
    explain: bool = False,
    *,
    steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Place the pods of some Kubernetes objects, given as plain dicts. Raises InputError.

    With `explain`, each placed pod lists every feasible node with its scores. `steps` stops after
    that many of the scenario's changes. `progress` is called now and then with the pods done and
    their total; an exception from it ends the run.
    """
    candidates: dict[int, list[Candidate]] = {}

    def placing(pod: Pod, decision: Decision, scheduler: Scheduler) -> None:
        candidates[pod.id] = verdicts.candidates(pod, decision.cycle, scheduler)

    run = Simulation(objects, Watch(placing if explain else None, progress), steps)
    return run.report(candidates if explain else None)


def explain_pod(objects: Objects, pod: str, *, steps: int | None = None) -> Explanation:
    """Every node's verdict on the pod `namespace/name`, from a replay of the run."""
    seen: dict[int, Explanation] = {}

    def placing(placed: Pod, decision: Decision, scheduler: Scheduler) -> None:
        if placed.key == pod:
            seen[placed.id] = verdicts.explanation(placed, scheduler, decision)

    cluster = Simulation(objects, Watch(placing), steps).cluster
    newest = cluster.pods.newest(pod)
    return seen[newest.id] if newest and newest.id in seen else explain_unplaced(cluster, pod)


def explain_unplaced(cluster: Cluster, pod: str) -> Explanation:
    """For a pod that the run did not place, which takes no replay. It changes the cluster."""
    found = cluster.pods.newest(pod)
    if found is None:
        known = (other.key for other in cluster.pods.values())
        raise InputError(f"the run has no pod {pod}.{nearest(pod, known)}")
    if found.placed:
        cluster.delete(found)
    with scheduler_for(cluster, found, cluster.scheduler()) as scheduler:
        return verdicts.explanation(found, scheduler)


def check_objects(objects: Objects) -> None:
    """Raise the InputError that `simulate` would for one object, or for the size of them all.

    No pod is placed.
    """
    inventory = Inventory(sanitize(objects))
    planned = _planned(inventory)
    applied = (sanitize(change.objects) for change in planned if isinstance(change, Apply))
    for each in (inventory, *map(Inventory, applied)):
        _parse_all(each)
    check_extent(inventory, planned)


def _parse_all(inventory: Inventory) -> None:
    Catalog().updated(inventory)
    pools_of(inventory, ())
    parsers: dict[str, Callable[[Any], object]] = {
        "Node": parse_node,
        "PodDisruptionBudget": parse_budget,
        "Reservation": parse_reservation,
        "ResourceQuota": parse_quota,
        **dict.fromkeys(WORKLOAD_KINDS, parse_workload),
    }
    for kind, parse in parsers.items():
        for obj in inventory.of(kind):
            parse(obj)
