"""The engine's verdict on some nodes: pods are placed afresh in several orders, and nodes are lost.

A trial has no controllers, quotas or budgets. It only asks the scheduler.
"""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from scheduling.cluster.budgets import Budgets
from scheduling.cluster.changes.resizing import forget_new_volumes
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.queue import Queue, Watch
from scheduling.cluster.quota import Quotas
from scheduling.cluster.settling import settle
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.resources import CPU, MEMORY
from scheduling.model.selectors import Requirement, Selector
from scheduling.planning.savings.board import Sharing, Verdict, digest
from scheduling.planning.savings.targets import Target
from scheduling.scheduler.cycle import Cycle
from scheduling.supply.machines import instance_type_of

SIDE = "poolplanner/side"  # a label of trials alone: a node's fence, architecture and terms
MOST_LOSSES = 24
MANY_PODS = 2000


@dataclass(eq=False, slots=True)
class Need:
    """A pod that must have a place."""

    pod: Pod
    home: Target
    tied: bool = False  # to a zone, so that no other can take it
    extra: bool = False  # the margin has added it
    sides: tuple[str, ...] | None = None  # where there must be room for it, if not anywhere
    after_node: bool = False  # it must find a place after the loss of a node
    after_zone: bool = False


class Order(NamedTuple):
    seed: int  # 0 for the input's
    kept: bool = False  # each pod is kept to its `sides`


class Failure(NamedTuple):
    why: str
    needs: Sequence[Need] = ()
    zones: frozenset[str | None] = frozenset()  # where a further node could take the first
    kept: bool = False


class Laid(NamedTuple):
    """An answer's very objects, laid over the input."""

    as_it_is: Cluster
    needs: dict[int, Need]  # by their pods' ids there
    pods: Sequence[Pod]  # that stand for the needs' own


def stripped(cluster: Cluster, pods: Iterable[Pod] = ()) -> Cluster:
    """A fork without these pods, in which only DaemonSets make any and no pool grows."""
    bare = cluster.fork()
    bare.pools.allow_growth(False)
    bare.quotas, bare.budgets = Quotas(), Budgets((), bare.state.matcher, bare.workloads)
    for workload in [w for w in bare.workloads.values() if w.kind != "DaemonSet"]:
        bare.workloads.remove(workload.id)
    waiting = [pod for pod in bare.pods.among(bare.pods.pending) if not pod.pin]
    for pod in (*pods, *waiting):
        if pod.id in bare.pods:
            bare.delete(pod)
            if pod.template.claims:
                forget_new_volumes(bare, pod)
    return bare


def take_off(cluster: Cluster, names: set[str]) -> list[Pod]:
    """Remove nodes, and return the pods that they had."""
    pods = [pod for name in sorted(names) for pod in cluster.pods_on(name)]
    for pod in (*pods, *(p for p in cluster.pods.among(cluster.pods.pending) if p.pin in names)):
        cluster.delete(pod)
    cluster.state.remove_nodes(names)
    return pods


def add_static_pods(cluster: Cluster, nodes: Iterable[Node], pods: Sequence[Pod]) -> None:
    """A new node runs the static pods of the old ones, such as kube-proxy on GKE."""
    for node in nodes if pods else ():
        for pod in pods:
            name = f"{pod.name}-on-{node.name}"
            cluster.record(pod._replace(id=cluster.pods.new_id(), name=name, node=node.name))


def fullest(cluster: Cluster, nodes: Sequence[Node]) -> list[Node]:
    """All of a few nodes. Of many, by turns the fullest of each type and zone by each measure."""
    index, ranks = cluster.state.table.index, dict[str, int]()
    alike: defaultdict[object, list[Node]] = defaultdict(list)
    for node in nodes:
        alike[instance_type_of(node.labels), node.zone].append(node)
    for resource in (CPU, MEMORY):
        used = cluster.state.requested(resource).tolist()
        for own in alike.values():
            for rank, node in enumerate(sorted(own, key=lambda n: -used[index[n.name]])):
                ranks[node.name] = min(ranks.get(node.name, rank), rank)
    return sorted(nodes, key=lambda node: ranks[node.name])[:MOST_LOSSES]


def after_loss(
    cluster: Cluster, lost: Sequence[Node], needs: dict[int, Need], zone: str | None = None
) -> tuple[Cluster, list[Need]]:
    """A fork without some nodes, and who finds no place there. `needs` go by their pods' ids."""
    fork = cluster.fork()
    if zone:
        fork.pools.lose_zone(zone)
    moving = [pod for pod in take_off(fork, {node.name for node in lost}) if pod.id in needs]
    return fork, [needs[pod.id] for pod in _place(fork, moving, needs)]


def _place(
    cluster: Cluster, pods: list[Pod], needs: dict[int, Need], watch: Watch | None = None
) -> list[Pod]:
    """Returns those that find no node. One that is preempted is placed again."""
    left: list[Pod] = []
    while pods:
        for pod in pods:
            cluster.record(Pod(pod.id, pod.name, pod.template, None, pod.position))
        if cluster.pools.grow or cluster.reservations or any(p.template.claims for p in pods):
            settle(cluster, watch)
        else:
            bindings = -1
            while bindings != cluster.pods.bindings and cluster.pods.pending:
                bindings = cluster.pods.bindings
                Queue(cluster, watch).drain()
        now = cluster.pods.among(pod.id for pod in (*left, *pods))
        left = [pod for pod in now if pod.status in ("pending", "rejected")]
        victims = [cluster.pods.newest(key) for pod in now for key in pod.victims]
        pods = [v for v in dict.fromkeys(victims) if v and v.id in needs and v.status == "evicted"]
    return left


def orders_for(needs: Sequence[Need]) -> list[Order]:
    """The fewer the pods, the more shuffles."""
    shuffles = min(max(4000 // max(len(needs), 1), 3), 16)
    kept = [Order(0, True), Order(1, True)] if any(need.sides for need in needs) else []
    return [Order(0), *kept, *map(Order, range(1, shuffles + 1))]


class Trial:
    """Judges clusters from which the needs' pods have been taken."""

    def __init__(
        self, needs: Sequence[Need], tick: Callable[[], None], sharing: Sharing | None = None
    ) -> None:
        self.needs, self.orders = needs, orders_for(needs)
        self._clock_tick, self._sharing = tick, sharing
        self._brief = (
            2 + 2 * any(order.kept for order in self.orders) + 3 * (len(needs) <= MANY_PODS)
        )
        self._kept: dict[tuple[PodTemplate, tuple[str, ...]], PodTemplate] = {}

    def _tick(self) -> None:
        self._clock_tick()
        if self._sharing:
            self._sharing.tick()

    def failure(
        self, empty: Cluster, scope: set[str], name: str | None, laid: Laid | None = None
    ) -> Failure | None:
        """`scope` names the nodes whose loss is tried, and `name` tells `empty` from any other.

        Unless it is `laid` it is a sketch, which gets only the orders that have failed most lately.
        """
        pods = laid.pods if laid else None
        trials: dict[Order | None, Callable[[], Failure | None]] = {}
        if laid:
            trials[None] = partial(self.losses, laid.as_it_is, scope, laid.needs)
        for order in self.orders if laid else self.orders[: self._brief]:
            trials[order] = partial(self._in_order, empty, scope, order, pods)
        failed, failure = self._first_failure(trials, name)
        if failed:  # The same order is the likeliest to fail the next candidate too.
            self._brief += self.orders.index(failed) >= self._brief
            self.orders = [failed, *(other for other in self.orders if other != failed)]
        return failure

    def _in_order(
        self, empty: Cluster, scope: set[str], order: Order, pods: Sequence[Pod] | None
    ) -> Failure | None:
        cluster, needs, left = self.placed(empty, order, pods)
        how = "in the input's order" if not order.seed else "in a shuffled order"
        how += " and kept to today's kind of node" * order.kept
        failure = _failure(cluster, left, f"if all pods were placed afresh {how}", order.kept)
        if failure or order.kept or order.seed > (2 if len(self.needs) <= MANY_PODS else 0):
            return failure
        return self.losses(cluster, scope, needs, brief=pods is None)

    def _first_failure(
        self, trials: dict[Order | None, Callable[[], Failure | None]], name: str | None
    ) -> tuple[Order | None, Failure | None]:
        if not (self._sharing and name):
            failures = ((order, trial()) for order, trial in trials.items())
            return next((each for each in failures if each[1]), (None, None))
        named = {
            digest(name, self._name, order): partial(self._verdict, trial)
            for order, trial in trials.items()
        }
        if (found := self._sharing.first_failure(named)) is None:
            return None, None
        position, verdict = found
        needs = [self.needs[index] for index in verdict["needs"]]
        failure = Failure(verdict["why"], needs, frozenset(verdict["zones"]), verdict["kept"])
        return list(trials)[position], failure

    @cached_property
    def _name(self) -> str:
        return digest([(need.pod.key, need.extra) for need in self.needs])

    def _verdict(self, trial: Callable[[], Failure | None]) -> Verdict:
        if (failure := trial()) is None:
            return {}
        positions = {need: index for index, need in enumerate(self.needs)}
        needs = [positions[need] for need in failure.needs]
        return failure._asdict() | {"needs": needs, "zones": list(failure.zones)}

    def placed(
        self, empty: Cluster, order: Order, pods: Sequence[Pod] | None = None
    ) -> tuple[Cluster, dict[int, Need], list[Need]]:
        """A fork with the pods, the needs by their ids there, and those without a place."""
        self._tick()
        cluster, chance = empty.fork(), random.Random(order.seed)
        given = [need.pod for need in self.needs] if pods is None else pods
        singly = order.seed % 4 == 3 and len(given) <= 1500
        turns: defaultdict[object, int] = defaultdict(lambda: chance.getrandbits(40))
        fresh, needs = [], {}
        for index, (need, pod) in enumerate(zip(self.needs, given, strict=True)):
            position = turns[index if singly else need.pod.subject] if order.seed else pod.position
            template = self._keeping(pod.template, need.sides) if order.kept else pod.template
            fresh.append(Pod(cluster.pods.new_id(), f"trial-{index}", template, None, position))
            needs[fresh[-1].id] = need
        left = _place(cluster, fresh, needs, Watch(progress=lambda *_: self._tick()))
        return cluster, needs, [needs[pod.id] for pod in left]

    def _keeping(self, template: PodTemplate, sides: tuple[str, ...] | None) -> PodTemplate:
        if sides is None:
            return template
        if (template, sides) not in self._kept:
            selector = template.node_selector & Selector((Requirement(SIDE, "In", sides),))
            self._kept[template, sides] = replace(template, node_selector=selector)
        return self._kept[template, sides]

    def losses(
        self, cluster: Cluster, scope: set[str], needs: dict[int, Need], brief: bool = False
    ) -> Failure | None:
        homes = {need.home for need in self.needs if need.after_zone}
        zones = {node.zone for home in homes for node in home.nodes or cluster.state.nodes()}
        if None in zones:
            return Failure("its nodes have no zone label")
        for zone, lost in self._to_lose(cluster, scope, needs, brief):
            self._tick()
            fork, left = after_loss(cluster, lost, needs, zone)
            left = [need for need in left if (need.after_zone if zone else need.after_node)]
            what = f"the zone {zone}" if zone else f"a node in {lost[0].zone or 'the pool'}"
            if failure := _failure(fork, left, f"after the loss of {what}"):
                return failure._replace(zones=failure.zones - {zone}) if zone else failure
        return None

    def _to_lose(
        self, cluster: Cluster, scope: set[str], needs: dict[int, Need], brief: bool
    ) -> Iterator[tuple[str | None, list[Node]]]:
        everywhere = cluster.state.nodes()
        nodes = [node for node in everywhere if node.name in scope or node.grown]
        if any(need.after_zone for need in self.needs):
            for zone in sorted({node.zone for node in nodes if node.zone}):
                yield zone, [node for node in everywhere if node.zone == zone]
        # Where a zone's loss is survived, a node's seldom fails but for a spread.
        brief = brief and not any(r.hard for n in self.needs for r in n.pod.template.spread)
        lasting = (i for i, n in needs.items() if n.after_node and not (brief and n.after_zone))
        hosts = {cluster.pods[pod].node for pod in lasting}
        for node in fullest(cluster, [node for node in nodes if node.name in hosts]):
            yield None, [node]


def _failure(cluster: Cluster, left: list[Need], when: str, kept: bool = False) -> Failure | None:
    if not left:
        return None
    template, state = left[0].pod.template, cluster.state
    profile, open_nodes = cluster.catalog.profile(template.scheduler_name), state.present
    for check in Cycle(profile, template, state).checks if profile else ():
        if not check.local or not check.moves:
            open_nodes = open_nodes & ~check.refused
    zones = frozenset(node.zone for node in state.nodes(open_nodes))
    return Failure(f"{left[0].pod.subject} would be Pending {when}", left, zones, kept)
