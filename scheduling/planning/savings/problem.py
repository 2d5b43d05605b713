"""A cluster as the search sees it: pods that need a place, and columns of nodes that may give one.

Pools that could take each other's pods, or whose pods mind where the other's are, form one part.
Parts are solved apart.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.controllers.making import Maker
from scheduling.cluster.reservations import holding
from scheduling.cluster.settling import settle
from scheduling.model.groups import SPOT
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.resources import CPU, MEMORY, PODS
from scheduling.model.selectors import ARCH, HOSTNAME, PodQuery
from scheduling.planning.savings.answer import Ask
from scheduling.planning.savings.kinds import Kind, Zone, bought_as, kinds_of
from scheduling.planning.savings.survival import Survival, keeps_apart_by, tied_subjects
from scheduling.planning.savings.targets import Target, is_agent, targets_of
from scheduling.planning.savings.trials import SIDE, Need, add_static_pods, stripped
from scheduling.scheduler.arrays import Floats, Mask
from scheduling.scheduler.cycle import Cycle
from scheduling.supply.machines import instance_type_of

# Devices of every driver, counted alike. That can only lower the bound, and trials judge the rest.
DEVICES = "devices"


class Reach(NamedTuple):
    """The nodes of the showroom that might take a pod, wherever the other pods are."""

    allowed: Mask  # by its rules alone
    fits: Mask  # and with room beside the DaemonSets


@dataclass(eq=False)
class Column:
    """Nodes that are alike. Without a kind they are there already, and stay."""

    target: Target
    kind: Kind | None
    zone: Zone
    row: int  # of one of them in the showroom
    free: Floats  # by resource, beside DaemonSets and pods that stay
    nodes: list[Node] = field(default_factory=list)  # those that stay


class Problem:
    def __init__(
        self,
        cluster: Cluster,
        ask: Ask,
        survival: Mapping[str, Survival],
        tick: Callable[[], None],
        hold: Callable[[Target], bool] = lambda _: False,
    ) -> None:
        """The pools for which `hold` is true keep their nodes. Raises InputError."""
        self.cluster, self.ask, self.targets = cluster, ask, targets_of(cluster, ask)
        self.open = [t for t in self.targets if not t.left_alone and not hold(t)]
        self.owner = {node.name: target for target in self.targets for node in target.nodes}
        pods = [p for p in cluster.pods.values() if p.status not in ("evicted", "rejected")]
        self.pods = [pod for pod in pods if not is_agent(pod)]
        self.idle = list(self._idle())
        templates = {*(pod.template for pod in pods), *self.idle}
        selected, scratch = {key for each in templates for key in _keys(each)}, cluster.fork()
        self.kinds = [k for target in self.open for k in kinds_of(scratch, target, ask, selected)]
        tick()
        self.static = {target: self._static_pods(target) for target in self.open}
        self._build_showroom()
        asked = {name for each in templates for name, amount in each.requests.items() if amount}
        table = self.showroom.state.table
        further = sorted(n for n in asked - {CPU, MEMORY, PODS} if table.allocatable(n).any())
        self.resources = [CPU, MEMORY, PODS, *further]
        self.resources += [DEVICES] * any(each.resource_claims for each in templates)
        self._reach: dict[PodTemplate, Reach] = {}
        self._sided: dict[tuple[str, ...], Mask] = {}
        self.anchored: list[Pod] = []
        self.left_pending: list[Pod] = []
        self.needs = list(self._needs(survival))
        tick()
        self.needs += self._margin()
        self.columns = self._columns()
        self.unused = self._unused()

    def _idle(self) -> Iterator[PodTemplate]:
        """Workloads with no pod today, such as a CronJob between its runs."""
        for workload in self.cluster.workloads.values():
            if workload.kind != "DaemonSet" and not self.cluster.pods.of(workload.id):
                yield Maker(self.cluster, workload).admitted.template

    def _static_pods(self, target: Target) -> list[Pod]:
        each = (
            [p for p in self.cluster.pods_on(n.name) if p.template.mirror] for n in target.nodes
        )
        return min(each, key=len, default=[])

    def side(self, node: Node, target: Target) -> str:
        fence = self.targets.index(target) if target.dedicated else "open"
        return f"{fence}.{node.labels.get(ARCH, 'amd64')}.{bought_as(node)}"

    def sided(self, node: Node, target: Target) -> Node:
        return node.labelled({SIDE: self.side(node, target)})

    def _build_showroom(self) -> None:
        """Today's nodes and one of each kind in each zone, with only their agents."""
        room = self.showroom = stripped(self.cluster, self.pods)
        shown: list[Node] = []
        for number, kind in enumerate(self.kinds):
            for zone, node in kind.nodes.items():
                name = f"kind-{number}-{zone}"
                node = self.sided(replace(node, name=name), kind.target)
                kind.nodes[zone] = node.labelled({HOSTNAME: name})
                shown.append(kind.nodes[zone])
        room.put_nodes(shown)
        for kind in self.kinds:
            add_static_pods(room, kind.nodes.values(), self.static[kind.target])
        settle(room)
        crowded = {pod.pin for pod in room.pods.among(room.pods.pending)}
        agents = {k: {p.workload for p in room.pods_on(k.node.name)} for k in self.kinds}
        usual: dict[object, set[str | None]] = {}
        for kind in (kind for kind in self.kinds if kind.today):
            usual[kind.group] = usual.get(kind.group, agents[kind]) & agents[kind]
        self.kinds = [
            kind
            for kind in self.kinds
            if kind.today
            or (kind.node.name not in crowded and agents[kind] >= usual.get(kind.group, set()))
        ]
        self._sides = [
            node.labels.get(SIDE)
            or (self.side(node, o) if (o := self.owner.get(node.name)) else "")
            for node in room.state.table.nodes
        ]

    def reach(self, pod: PodTemplate) -> Reach:
        if pod not in self._reach:
            state, profile = self.showroom.state, self.showroom.catalog.profile(pod.scheduler_name)
            allowed = fits = ~state.table.all
            if profile and not pod.node_name:
                cycle = Cycle(profile, pod, state)
                allowed = fits = ~cycle.barred
                for check in cycle.checks:
                    if check.local and not check.lifted_by_binding:
                        fits = fits & ~check.refused
            self._reach[pod] = Reach(allowed, fits)
        return self._reach[pod]

    def on_sides(self, sides: tuple[str, ...] | None) -> Mask:
        if sides is None:
            return self.showroom.state.table.all
        if sides not in self._sided:
            self._sided[sides] = np.array([side in sides for side in self._sides])
        return self._sided[sides]

    def _needs(self, survival: Mapping[str, Survival]) -> Iterator[Need]:
        cluster, table = self.cluster, self.showroom.state.table
        settings, tied = cluster.catalog.settings, tied_subjects(cluster)
        loaded = settings.load == "max" or settings.surge or settings.idle_cron_jobs
        kept = [n.name for t in self.targets if t not in self.open for n in t.nodes]
        lasting = table.named([*kept, *(n.name for k in self.kinds for n in k.nodes.values())])
        homes = {subject: target for target in self.targets for subject in target.members}
        arches: defaultdict[str, set[str]] = defaultdict(set)
        for pod in (pod for pod in self.pods if pod.placed and pod.node in self.owner):
            arches[pod.subject].add(self._sides[table.index[pod.node or ""]].split(".")[1])
        known: dict[object, tuple[bool, tuple[str, ...] | None]] = {}
        for pod in (pod for pod in self.pods if not pod.terminating):
            here = self.owner.get(pod.node or "") if pod.placed else None
            fits, home = self.reach(pod.template).fits & lasting, homes.get(pod.subject)
            side = self._sides[table.index[pod.node or ""]] if here else None
            if (key := (pod.template, pod.subject, side)) not in known:
                sides = self._sides_for(fits, side, home, arches[pod.subject])
                known[key] = bool((fits & self.on_sides(sides)).any()), sides
            movable, sides = known[key]
            if here and (not movable or (pod.status == "running" and not pod.workload)):
                self.anchored.append(pod)
                continue
            if not here:
                wanted = loaded or (home in self.open and home and home.name in cluster.pools)
                hosts = (k.target for k in self.kinds if fits[table.index[k.node.name]])
                home = home or next(hosts, None)
                wanted = wanted and home in self.open and home and home.autoscaler != "Karpenter"
                if not (wanted and movable) or cluster.scheduler().held_back(pod):
                    self.left_pending += [pod] * (pod.status == "pending")
                    continue
            home = home if home and (sides or not here) else here
            assert home is not None
            level, is_tied = survival[home.name], pod.subject in tied
            lasts = pod.workload is not None
            yield Need(
                pod,
                home,
                is_tied,
                False,
                sides,
                lasts and level.node,
                lasts and level.zone > is_tied,
            )

    def _sides_for(
        self, fits: Mask, side: str | None, home: Target | None, arches: set[str]
    ) -> tuple[str, ...] | None:
        """A member keeps its pool, and a pod its architecture and a node that is not spot."""
        reached = {self._sides[row] for row in fits.nonzero()[0].tolist()}
        fence = str(self.targets.index(home)) if home else None
        inside = {each for each in reached if each.split(".")[0] == fence} or reached
        kept = {
            each
            for each in inside
            if side is None
            or (
                (self.ask.freedom == "arm" or each.split(".")[1] in arches)
                and (self.ask.freedom == "spot" or side.endswith(SPOT) or not each.endswith(SPOT))
            )
        }
        kept = kept or inside
        return None if kept == reached else tuple(sorted(kept))

    def margin_of(self, target: Target) -> int:
        own = target.pool.margin if target.pool else 0
        if target.left_alone or target.autoscaler == "Karpenter":
            return 0
        return own if self.ask.margin is None else self.ask.margin

    def _margin(self) -> list[Need]:
        """Further replicas have no volume yet, so they are tied to none."""
        replicas: defaultdict[tuple[str, int], list[Need]] = defaultdict(list)
        for need in self.needs:
            if need.pod.workload and (margin := self.margin_of(need.home)):
                replicas[need.pod.subject, margin].append(need)
        further: list[Need] = []
        for (subject, margin), own in replicas.items():
            count = math.ceil(len(own) * margin / 100)
            self.cluster.check_pod_limit(len(further) + count, self.cluster.workloads[subject])
            pod = own[0].pod._replace(template=without_claims(own[0].pod.template))
            further += [replace(own[i % len(own)], pod=pod, extra=True) for i in range(count)]
        return further

    def _columns(self) -> list[Column]:
        state = self.showroom.state
        index, counts = (
            state.table.index,
            [len(state.residents[i]) for i in range(state.table.size)],
        )
        used = [np.array(counts) if r == PODS else state.requested(r) for r in self.resources]
        sizes = [state.table.allocatable(r) for r in self.resources]
        free = (np.array(sizes, float) - np.array(used, float)).T
        if DEVICES in self.resources:
            free[:, -1] = state.devices.free_by_node(state.table)
        for pod in self.anchored:
            free[index[pod.node or ""]] -= self.size_of(pod.template)
        free = free.clip(0)
        held = {pod.node for pod in self.anchored}
        held |= {reservation.node for reservation in holding.available(self.cluster)}
        staying = [node for t in self.targets if t not in self.open for node in t.nodes]
        kinded = {node.name for kind in self.kinds for node in kind.today}
        for target in self.open:
            for group in target.groups if target.autoscaler != "Karpenter" else ():
                last = (
                    i + 1
                    for i, n in enumerate(group.nodes)
                    if n.name in held or n.name not in kinded
                )
                group.fixed = -(-max(last, default=0) // group.step) * group.step
                staying += group.nodes[: group.fixed]
        columns = []
        for kind in self.kinds:
            for zone, node in kind.nodes.items():
                rows = [index[node.name], *(index[each.name] for each in kind.today)]
                columns.append(Column(kind.target, kind, zone, rows[0], free[rows].max(0)))
        masks = {mask.tobytes(): mask for reach in self._reach.values() for mask in reach}
        profile = np.array([*masks.values(), state.present]).T
        alike: dict[object, Column] = {}
        for node in staying:
            row, target = index[node.name], self.owner[node.name]
            key = target, node.zone, instance_type_of(node.labels), self._sides[row]
            column = Column(target, None, node.zone, row, free[row])
            column = alike.setdefault((key, profile[row].tobytes()), column)
            column.free = np.maximum(column.free, free[row])
            column.nodes.append(node)
        return [*columns, *alike.values()]

    def size_of(self, pod: PodTemplate) -> Floats:
        size = np.array([r == PODS or pod.requests.get(r, 0) for r in self.resources], float)
        if pod.resource_claims:
            size[-1] = self.cluster.state.devices.fewest_for(pod)
        return size

    def _unused(self) -> set[Target]:
        """Pools that no pod could run in. The input may well lack their workloads."""
        used = {need.home for need in self.needs} | {
            self.owner[p.node or ""] for p in self.anchored
        }
        return {target for part in self._linked() if not part & used for target in part}

    def parts(self) -> list[tuple[list[Column], list[Need]]]:
        return [
            (
                [column for column in self.columns if column.target in part],
                [need for need in self.needs if need.home in part],
            )
            for part in self._linked()
            if not part <= self.unused
        ]

    def _linked(self) -> list[frozenset[Target]]:
        rows = np.array([column.row for column in self.columns], int)
        linked = {target: {target} for target in self.targets}
        matcher, homes = self.cluster.state.matcher, defaultdict[int, set[Target]](set)
        pods = dict.fromkeys((n.pod.template, n.home) for n in self.needs)
        for template, home in pods:
            homes[matcher.label_set(template)].add(home)
        for template, home in pods:
            hosts = {self.columns[i].target for i in self.reach(template).fits[rows].nonzero()[0]}
            for search in map(matcher.search, _minded_across_nodes(template)):
                hosts = hosts.union(*(homes[each] for each in matcher.label_sets_of[search]))
            if not hosts <= linked[home]:
                joined = linked[home].union(*map(linked.__getitem__, hosts))
                linked |= dict.fromkeys(joined, joined)
        return list(dict.fromkeys(frozenset(linked[target]) for target in self.open))

    def alone_on_a_node(self, needs: Sequence[Need]) -> Counter[str]:
        """How many replicas each workload has that keeps them on different nodes."""
        rules = {n.pod.template: None for n in needs if n.pod.template.anti_affinity}
        apart = {each for each in rules if HOSTNAME in keeps_apart_by(self.cluster, each)}
        others = {need.pod.subject for need in needs if need.pod.template not in apart}
        return Counter(n.pod.subject for n in needs if n.pod.subject not in others)


def without_claims(pod: PodTemplate) -> PodTemplate:
    return replace(pod, claims=()) if pod.claims else pod


def _minded_across_nodes(pod: PodTemplate) -> Iterator[PodQuery]:
    """The pods whose places, even on another pool's nodes, decide where this one may go."""
    terms = (*pod.affinity, *pod.anti_affinity)
    yield from (term.query for term in terms if term.topology_key != HOSTNAME)
    for rule in pod.spread:
        if rule.hard and rule.selector and rule.selector.requirements:
            yield PodQuery(rule.selector, (pod.namespace,))


def _keys(pod: PodTemplate) -> Iterator[str]:
    for selector in (pod.node_selector, *(term.labels for term in pod.required_nodes or ())):
        yield from (rule.key for rule in selector.requirements)
    yield from (term.topology_key for term in (*pod.affinity, *pod.anti_affinity))
    yield from (rule.topology_key for rule in pod.spread if rule.hard)
