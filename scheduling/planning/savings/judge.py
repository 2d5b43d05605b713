"""The last word: on nodes that are sketched for speed, and then on the answer's very objects."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.settling import settle
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.model.selectors import HOSTNAME
from scheduling.model.source import Object
from scheduling.planning.savings.board import Sharing, digest
from scheduling.planning.savings.edits import groups_for
from scheduling.planning.savings.part import Layout, Part
from scheduling.planning.savings.problem import without_claims
from scheduling.planning.savings.targets import Target, is_agent
from scheduling.planning.savings.trials import (
    Failure,
    Laid,
    Need,
    Trial,
    add_static_pods,
    stripped,
    take_off,
)
from scheduling.simulation import Simulation


class Today:
    """What no answer may make worse."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.placed, self.waiting = _census(simulation.cluster)

    @cached_property
    def sealed(self) -> set[str]:
        fenced = any(pool.fence for pool in self.simulation.cluster.pools.values())
        return _sealed(self.simulation) if fenced else set()

    def harm(self, laid: Simulation) -> Failure | None:
        placed, waiting = _census(laid.cluster)
        for subject in sorted((self.placed - placed) | (waiting - self.waiting)):
            return Failure(f"{subject} would lose a pod once the edits are made")
        for pool in sorted(self.sealed - _sealed(laid)) if self.sealed else ():
            return Failure(f"the {pool} pool would no longer be sealed")
        return None


def _census(cluster: Cluster) -> tuple[Counter[str], Counter[str]]:
    """By workload, the pods that have a node, and an agent's that wait for one."""
    pods = [pod for pod in cluster.pods.values() if not pod.terminating]
    return (
        Counter(pod.subject for pod in pods if pod.placed and not is_agent(pod)),
        Counter(p.subject for p in pods if p.status in ("pending", "rejected") and is_agent(p)),
    )


def _sealed(simulation: Simulation) -> set[str]:
    return {pool["name"] for pool in simulation.proof()[0]["pools"] if pool["sealed"]}


def owners_in(laid: Cluster, targets: Sequence[Target]) -> dict[str, Target]:
    """The pool of each node, once edits are laid over the input."""
    owners = {node.name: target for target in targets for node in target.nodes if not node.new}
    for target in targets:
        if pool := laid.pools.get(target.name):
            owners = {node.name: target for node in laid.nodes_of(pool)} | owners
    return {n.name: owners[n.name] for n in laid.state.nodes() if n.name in owners}


class Judge:
    def __init__(
        self,
        part: Part,
        today: Today,
        tick: Callable[[], None],
        spared: Container[str] = (),
        sharing: Sharing | None = None,
    ) -> None:
        """The pools that are `spared` keep their pods in every trial."""
        self.part, self.problem, self.today, self._tick = part, part.problem, today, tick
        self._sharing = sharing
        self.members = {column.target for column in part.columns}
        self._prepare([need for need in part.needs if need.home.name not in spared])
        if any(need.home not in part.targets for need in self.trial.needs):
            self._spare_those_left_alone()

    def _prepare(self, needs: list[Need]) -> None:
        self.trial = Trial(needs, self._tick, self._sharing)
        self._empty = stripped(self.problem.cluster, (n.pod for n in needs if not n.extra))
        self._mark(self._empty, self.problem.owner)

    def _spare_those_left_alone(self) -> None:
        """A pool that is left alone, and could not be filled afresh today, keeps its pods."""
        stuck: set[Target] = set()
        for order in self.trial.orders:
            stuck |= {need.home for need in self.trial.placed(self._empty, order)[2]}
        if stuck := stuck - set(self.part.targets):
            self._prepare([need for need in self.trial.needs if need.home not in stuck])

    def _mark(self, cluster: Cluster, owners: dict[str, Target]) -> None:
        if any(order.kept for order in self.trial.orders):
            nodes = [node for node in cluster.state.nodes() if node.name in owners]
            marked = (self.problem.sided(node, owners[node.name]) for node in nodes)
            cluster.state.put_nodes(marked, as_dumped=True)

    def sketched(self, layout: Layout) -> Failure | None:
        cluster, gone = self._empty.fork(), set[str]()
        added: defaultdict[Target, list[Node]] = defaultdict(list)
        for target, groups in groups_for(self.part, layout).items():
            gone |= {n.name for group, count in groups.kept.items() for n in group.nodes[count:]}
            for kind, zones, _ in groups.further:
                for zone in zones:
                    name = f"{kind.nodes[zone].name}-{len(added[target])}"
                    node = replace(kind.nodes[zone], name=name)
                    added[target].append(node.labelled({HOSTNAME: name}))
        take_off(cluster, gone)
        cluster.put_nodes(node for nodes in added.values() for node in nodes)
        for target, nodes in added.items():
            add_static_pods(cluster, nodes, self.problem.static[target])
        settle(cluster)
        scope = {n.name for own in (*added.values(), *(t.nodes for t in self.members)) for n in own}
        new = ((n.name, n.labels, n.allocatable) for own in added.values() for n in own)
        shared_as = digest(list(new), sorted(gone), sorted(scope)) if self._sharing else None
        return self.trial.failure(cluster, scope, shared_as)

    def laid(
        self, laid: Simulation, growing: bool = False, objects: Sequence[Object] = ()
    ) -> Failure | None:
        """`laid` has the answer's objects over the input. Karpenter may be `growing` its pools.

        Other workers share in the trials only if the `objects` are given.
        """
        if failure := self.today.harm(laid):
            return failure
        cluster, needs = laid.cluster, self.trial.needs
        pods = self._stand_ins(cluster, needs)
        if isinstance(pods, Failure):
            return pods
        moved = {pod.id: need for pod, need in zip(pods, needs, strict=True) if not need.extra}
        if waiting := [need for i, need in moved.items() if not cluster.pods[i].placed]:
            return Failure(f"{waiting[0].pod.subject} would stay Pending", waiting)
        owners = owners_in(cluster, self.problem.targets)
        scope = {name for name, target in owners.items() if target in self.members}
        late = self._late(cluster, moved.keys())
        as_it_is = stripped(cluster, late)
        empty = stripped(cluster, [*late, *cluster.pods.among(moved)])
        self._mark(empty, owners)
        for target in self.part.targets:
            new = [n for n in empty.state.nodes() if n.new and owners.get(n.name) is target]
            add_static_pods(empty, new, self.problem.static[target])
        trial = self.trial
        if growing:
            trial = Trial([replace(need, sides=None) for need in needs], self._tick)
            for each in (as_it_is, empty):
                each.pools.allow_growth(True)
        name = digest(objects, sorted(scope)) if objects and self._sharing else None
        return trial.failure(empty, scope, name, Laid(as_it_is, moved, pods))

    def _late(self, cluster: Cluster, needed: Container[int]) -> list[Pod]:
        """Pods that were Pending and have found room. None is owed to them."""
        had = {pod.key for pod in self.problem.pods if pod.placed}
        waiting = {pod.subject for pod in self.problem.left_pending}
        pods = (pod for pod in cluster.pods.values() if pod.subject in waiting and pod.placed)
        return [pod for pod in pods if pod.id not in needed and pod.key not in had]

    def _stand_ins(self, cluster: Cluster, needs: Iterable[Need]) -> list[Pod] | Failure:
        """Each need's pod in the edited cluster, which may have patched or replaced it."""
        needs = list(needs)
        named = {need.pod.key for need in needs if not need.extra}
        others = {pod.key for pod in self.problem.pods} - named
        spare: defaultdict[str, list[Pod]] = defaultdict(list)
        for pod in cluster.pods.values():
            there = pod.status in ("running", "scheduled", "pending") and not pod.terminating
            if there and pod.key not in named:
                spare[pod.subject].append(pod)
        for own in spare.values():
            own.sort(key=lambda pod: (pod.placed, pod.key not in others))
        found: list[Pod] = []
        first: dict[str, Pod] = {}
        for need in needs:
            subject, same = need.pod.subject, cluster.pods.named(need.pod.key)
            if need.extra:
                found.append(first[subject])
                continue
            if same and not same.placed and spare[subject] and spare[subject][-1].placed:
                same = None
            if not (same or spare[subject]):
                return Failure(f"{subject} would lose a pod once the edits are made")
            found.append(same or spare[subject].pop())
            if subject not in first:
                first[subject] = found[-1]._replace(template=without_claims(found[-1].template))
        return found
