"""The fewest nodes with which a pool holds its members, with or without a loss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from scheduling.cluster import gaps
from scheduling.cluster.autoscalers import karpenter
from scheduling.cluster.changes.resizing import members_of
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.costs import monthly_cost, unpriced
from scheduling.cluster.further_nodes import growing_by
from scheduling.cluster.node_groups import range_of
from scheduling.cluster.pools import find_pool
from scheduling.manifests.changes import scenario_of
from scheduling.manifests.definitions import definition_of
from scheduling.manifests.pool_patches import with_pool_patches
from scheduling.manifests.pools import MOST_NODES, parse_new_nodes
from scheduling.model.changes import Remove, Resize
from scheduling.model.errors import Inapplicable, InputError, SchedulingError
from scheduling.model.findings import listing, nearest, plural
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.model.pools import SURVIVE, NewNodes, NodeChoice, Pool, Survive
from scheduling.model.quantity import percent
from scheduling.model.refs import Ref
from scheduling.model.resources import CPU, MEMORY
from scheduling.model.source import Object
from scheduling.planning.asking import (
    Answer,
    Given,
    Priced,
    Progress,
    Table,
    answer,
    priced,
    simulation_of,
)
from scheduling.planning.size_bounds import Bounds, Loss
from scheduling.planning.size_edits import Sized, resized
from scheduling.planning.size_search import Failure, Outcome, search
from scheduling.planning.unrequested import caution, unrequested
from scheduling.report.pending import why_pending
from scheduling.simulation import Simulation, check_objects
from scheduling.supply.machines import INSTANCE_TYPE
from scheduling.supply.prices import money

__all__ = ["SURVIVE", "Size", "Survive", "size", "table"]

_LOSSES = {
    "none": "",
    "node": " and survive the loss of any one",
    "zone": " and survive the loss of any zone",
}


class Trial(TypedDict):
    nodes: int
    passes: bool
    why: str | None


class Size(Answer, Priced):
    pool: str
    survive: Survive
    margin: int
    nodes: int | None  # the pool's total; None when no count was found
    stopped_at: int | None  # the highest count tried, when none passed and yet another might
    today: int
    counted_as: str | None  # the type of the nodes that it adds, where Karpenter has a choice
    why: str | None  # what fails with one node fewer, with any number, or at `stopped_at`
    advice: str  # the end of the headline: what may help if no count does, or else a caution
    members: list[str]
    without_requests: list[str]  # the members that request neither CPU nor memory
    without_toleration: list[str]  # the members that the taints of the pool's nodes keep out
    zones: dict[str, int]
    waste: dict[str, int]  # the percentage of cpu and of memory that no pod requests
    monthly_cost: float | None  # None when a node has no price
    unpriced_nodes: int
    within_max: bool | None  # whether the pool's `autoscale.max` is enough
    trials: list[Trial]
    objects: list[Object]  # the edit that gives the pool that size; none if no count was found


class _Question:
    def __init__(
        self, simulation: Simulation, pool: str, survive: Survive, margin: int, shape: Object | None
    ) -> None:
        self._simulation, cluster = simulation, simulation.cluster
        self.cluster, self.pool, self.survive = cluster, find_pool(cluster, pool), survive
        self.pools = simulation.inventory.of("NodePool")
        self.margin, self.members = margin, members_of(cluster, self.pool)
        self.held = self.members.once_resized(self.pool)
        self.bare = sorted(subject for subject in self.held if Ref.parse(subject).kind == "Pod")
        stated = Resize(pool, 0, margin, stated_shape=shape)
        check_objects([scenario_of(stated)])
        self._resize = replace(stated, shape=parse_new_nodes(shape) if shape else None)
        self.bounds = Bounds(cluster, self._resize, self.held)
        self.range = range_of(cluster, self.pool)
        self.usual_type = None if shape else _usual_type(cluster, self.pool)

    def edit(self, count: int) -> Sized:
        survive, shape = self.survive != "none" and self.survive, self._resize.stated_shape
        try:
            definition_of(self._simulation.inventory, self.pool.name)
        except InputError:
            return Sized([], ["A change of the scenario makes the pool, so no edit can size it."])
        edit = resized(
            self._simulation, self.pool, count, shape, margin=self.margin, survive=survive
        )
        try:
            after = self._simulation.then(edit.objects).cluster
        except InputError as error:
            if not any(self._simulation.inventory.of("Scenario")):
                raise
            # A what-if may name a node that the edit takes away.
            edit.notes.append(f"With the edit, the scenario would not run: {error.cause}")
            return edit
        grown = len(after.nodes_of(after.pools[self.pool.name]))
        if grown > count and any(node.grown for node in after.state.nodes()):
            edit.notes.append(f"Left to its autoscaler, the pool then grows to {grown} nodes.")
        subjects = {*self.members.whole, *self.members.shares}
        for pod in after.pods.among(after.pods.pending):
            if pod.subject in subjects:
                left = _pending(after, pod).removesuffix(".")
                note = f"The edit alone moves no pod that can stay, so with it {left}."
                edit.notes.append(note)
                break
        return edit

    def step(self, count: int) -> Resize:
        return replace(self._resize, count=count)

    def judge(self, trial: Simulation) -> Failure | None:
        sized = trial.cluster
        nodes = sized.nodes_of(self.pool)
        names = {node.name for node in nodes}
        if failure := self._unplaced(sized, names, Loss()):
            return failure
        if self.survive == "zone" and not all(node.zone for node in nodes):
            return Failure("its nodes have no zone label", "larger")
        for name, choice, loss in self._losses(sized, nodes):
            fork = trial.then([Remove(choice)]).cluster
            if failure := self._unplaced(fork, names, loss):
                return failure._replace(why=f"without {name}, {failure.why}")
        return None

    def _losses(self, sized: Cluster, nodes: list[Node]) -> Iterator[tuple[str, NodeChoice, Loss]]:
        """The fullest node comes first, as the most likely to fail."""
        if self.survive == "zone":
            for zone in sorted({node.zone or "" for node in nodes}):
                yield f"the zone {zone}", NodeChoice(zone=zone), Loss(zone=zone)
        elif self.survive == "node":
            used, index = sized.state.requested(CPU), sized.state.table.index
            for node in sorted(nodes, key=lambda node: -used[index[node.name]]):
                yield node.name, NodeChoice((node.name,)), Loss(node=node.name)

    def _unplaced(self, cluster: Cluster, nodes: set[str], loss: Loss) -> Failure | None:
        for subject in sorted(cluster.workloads.refused & self.held):
            for pod in cluster.pods.of(subject):
                if pod.status == "rejected":
                    why = f"{subject} is rejected: {pod.message}"
                    return Failure(why, "all" if self.bounds.always_rejects(pod) else "this")
        for subject in self.bare:
            bare = cluster.pods.newest(Ref.parse(subject).key)
            if bare and bare.preempted_by:
                return Failure(f"{subject} would be preempted, and nothing replaces it", "this")
        waiting = cluster.pods.among(cluster.pods.pending)
        pods = [pod for pod in waiting if pod.subject in self.held or pod.pin in nodes]
        if not pods:
            return None
        for pod in {pod.template: pod for pod in pods if not pod.pin}.values():
            if self.bounds.never_fits(cluster, pod, loss):
                return Failure(_pending(cluster, pod), "all")
        for pod in pods:
            if pod.pin and self.bounds.agent_never_fits(pod):
                return Failure(_pending(cluster, pod), "larger")
        return Failure(_pending(cluster, pods[0]), "this")


def _usual_type(cluster: Cluster, pool: Pool) -> str | None:
    """What is counted in a pool where Karpenter has a choice of types."""
    for each in karpenter.pools_of(cluster):
        one_type = len(each.node_requirements.allowed(INSTANCE_TYPE).listed) == 1
        if each.name == pool.name and not (one_type or each.shape):
            return (growing_by(cluster, pool, None).new or NewNodes(0)).instance_type
    return None


def _pending(cluster: Cluster, pod: Pod) -> str:
    entries = why_pending(cluster, {pod.subject})
    entry = next((each for each in entries if pod.name in each["pods"]), entries[0])
    count = plural(len(entry["pods"]), "pod")
    return f"{count} of {pod.subject} would be Pending: {entry['summary']}"


def size(
    given: Given,
    pool: str,
    survive: Survive | None = None,
    *,
    margin: int | None = None,
    shape: Object | None = None,
    progress: Progress = None,
) -> Size:
    """Raises InputError. `margin` is a percentage more replicas of each member.

    It and `survive` are by default the pool's own.
    `shape`, spelt as a pool's `newNodes`, replaces all of the pool's nodes.
    """
    if survive is not None and survive not in SURVIVE:
        raise Inapplicable(
            f"a pool cannot be sized to survive {survive!r}.{nearest(survive, SURVIVE)}"
        )
    simulation = simulation_of(given)
    own = find_pool(simulation.cluster, pool)
    survive, margin = survive or own.survive, own.margin if margin is None else margin
    question = _Question(simulation, pool, survive, margin, shape)
    trials: dict[int, Failure | None] = {}

    def tick() -> None:
        if progress:
            progress(len(trials), len(trials) + 4)

    def fails(count: int) -> Failure | None:
        if count not in trials:
            tick()
            trials[count] = question.judge(simulation.then([question.step(count)]))
        return trials[count]

    bounds = question.bounds
    outcome = search(fails, bounds.least(survive), bounds.most, bounds.zones, bounds.pods_with)
    tick()
    if not outcome.passes:
        return _answer(question, outcome, None, trials)
    # The search leans on bounds, so the answer and one node fewer are always tried.
    if fails(outcome.nodes) or (outcome.nodes and not fails(outcome.nodes - 1)):
        raise SchedulingError(f"a trial does not confirm {outcome.nodes} nodes for {pool}")
    sized = simulation.then([question.step(outcome.nodes)]).cluster
    return _answer(question, outcome, sized, trials)


def _headline(question: _Question, outcome: Outcome, today: int, why: str | None) -> str:
    pool, nodes = question.pool, plural(outcome.nodes, "node")
    kind = f" of {question.usual_type}" if question.usual_type else ""
    nodes += kind
    goal = f"hold its members{_LOSSES[question.survive]}"
    if not outcome.passes and outcome.proved:
        return f"No number of nodes{kind} lets the {pool.name} pool {goal}: {why}."
    if not outcome.passes:
        return (
            f"No count that was tried lets the {pool.name} pool {goal}. "
            f"The search stopped at {nodes}, where {why}."
        )
    headline = f"The {pool.name} pool needs {nodes} to {goal}; it has {today}."
    if question.range and question.range[1] < MOST_NODES:
        most = question.range[1]
        headline += f" Its maximum of {most} is {'' if outcome.nodes <= most else 'not '}enough."
    return headline


def _advice(question: _Question, outcome: Outcome, without_requests: list[str]) -> Iterator[str]:
    if outcome.passes:
        if without_requests:
            yield caution(without_requests)
        return
    if outcome.proved and question.usual_type:
        yield "Karpenter is not bound to that type."
    zones = {node.zone for node in question.cluster.nodes_of(question.pool)}
    if question.survive == "zone" and question.bounds.zones == 1 and None not in zones:
        yield "All its nodes are in one zone, so add zones to the pool."


def _assumptions(question: _Question, outcome: Outcome) -> Iterator[str]:
    yield (
        "Members are kept inside the pool and placed afresh, and strangers start outside. "
        "Pods come in the input's order, and another order may need more nodes."
    )
    if question.usual_type:
        yield (
            "Karpenter picks a type for each node, and so may launch fewer or more. "
            f"Further nodes are counted as {question.usual_type}."
        )
    if not question.pool.members:
        yield "It lists no members, so it is sized for what selects it or runs there."
    if shares := sorted(question.members.shares):
        yield (
            "Of a workload that also runs elsewhere, only the pods that are in the pool now "
            f"count: {listing(shares)}."
        )
    if question.bare and question.survive != "none":
        yield f"Nothing replaces a bare pod that is lost with its node: {listing(question.bare)}."
    if question.margin:
        yield f"Each member has {question.margin}% more replicas, rounded up."
    if outcome.passes and not outcome.proved:
        yield "The pool is too large to try every smaller count. Those just below this one fail."


def _answer(
    question: _Question, outcome: Outcome, sized: Cluster | None, trials: dict[int, Failure | None]
) -> Size:
    pool, cluster = question.pool, question.cluster
    today = len(cluster.nodes_of(pool))
    count = outcome.nodes if outcome.passes else None
    failure = trials.get(outcome.nodes - outcome.passes)
    why = failure.why if failure else None
    within = None if count is None or question.range is None else count <= question.range[1]
    members = sorted({*question.members.whole, *question.members.shares})
    subjects = set(members)
    pods = [pod for pod in cluster.pods.values() if pod.subject in subjects]
    lacking, templates = unrequested(pods), {(pod.subject, pod.template) for pod in pods}
    barred = {subject for subject, each in templates if not question.bounds.tolerates(each)}
    advice = " ".join(_advice(question, outcome, lacking.neither))
    headline = f"{_headline(question, outcome, today, why)} {advice}".rstrip()
    # Members that match nothing are most likely mistyped, so no edit is offered to empty the pool.
    unmatched = bool(pool.members) and not members
    if unmatched:
        headline = (
            f"There is nothing to size the {pool.name} pool for: its members match no workload of "
            "the input, DaemonSets aside. Check their spelling, or add their manifests."
        )
    elif not members:
        headline += " It lists no members, and no workload selects it or runs there."
    edit = Sized([], []) if count is None or unmatched else question.edit(count)
    assumptions = [*_assumptions(question, outcome), *lacking.assumptions(), *edit.notes]
    nodes = sized.nodes_of(pool) if sized else []
    return {
        **answer(cluster, headline, *assumptions, needs=[gaps.AGENTS]),
        "pool": pool.name,
        "survive": question.survive,
        "margin": question.margin,
        "nodes": count,
        "stopped_at": None if outcome.passes or outcome.proved else outcome.nodes,
        "today": today,
        "counted_as": question.usual_type,
        "why": why,
        "advice": advice,
        "members": members,
        "without_requests": lacking.neither,
        "without_toleration": sorted(barred),
        "zones": dict(sorted(Counter(node.zone for node in nodes if node.zone).items())),
        "waste": {name: _waste(sized, nodes, name) for name in (CPU, MEMORY)} if sized else {},
        "monthly_cost": monthly_cost(sized, nodes) if sized else None,
        "unpriced_nodes": unpriced(sized or cluster, nodes),
        **priced(sized or cluster, nodes),
        "within_max": within,
        "trials": [
            {"nodes": n, "passes": not failure, "why": failure.why if failure else None}
            for n, failure in sorted(trials.items())
        ],
        "objects": with_pool_patches(question.pools, edit.objects),
    }


def _waste(cluster: Cluster, nodes: list[Node], resource: str) -> int:
    own = cluster.state.table.named(node.name for node in nodes)
    total = int(cluster.state.table.allocatable(resource)[own].sum())
    used = int(cluster.state.requested(resource)[own].sum())
    return 100 - percent(used, total) if total else 0


def cost_lines(found: Size) -> list[str]:
    if not found["nodes"]:
        return []
    cost = money(found["monthly_cost"], found["currency"], found["unpriced_nodes"])
    return [cost if found["monthly_cost"] is None else f"{cost} a month"]


def table(found: Size) -> Table:
    rows: Table = [["Nodes", "Outcome"]]
    return rows + [[trial["nodes"], trial["why"] or "passes"] for trial in found["trials"]]
