"""The kinds of node that a pool may have, each as the engine would make it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.costs import hourly_cost
from scheduling.cluster.further_nodes import in_place_of
from scheduling.cluster.node_groups import groups_of
from scheduling.cluster.node_shape import pod_limit
from scheduling.cluster.pools import new_nodes
from scheduling.manifests.pools import parse_new_nodes, stated
from scheduling.model.errors import Inapplicable
from scheduling.model.groups import (
    CAPACITY_KEYS,
    GROUP_LABELS,
    ON_DEMAND,
    OWN_GROUP,
    SPOT,
    capacity_type_of,
    is_hardware_label,
    lasting_taints,
    manager_of,
)
from scheduling.model.nodes import Node
from scheduling.model.pools import NewNodes, NodeGroup, Pool
from scheduling.model.quantity import readable
from scheduling.model.resources import CPU, MEMORY, PODS, Amounts
from scheduling.model.selectors import ARCH, OS
from scheduling.model.source import Object
from scheduling.planning.savings.answer import Ask
from scheduling.planning.savings.targets import Group, Target
from scheduling.planning.shape_comparison import name_of
from scheduling.planning.size_edits import spelt
from scheduling.supply.machines import (
    GKE_ACCELERATOR,
    GPU,
    Machine,
    find_machine,
    instance_type_of,
    machines,
)
from scheduling.supply.offerings import is_sold
from scheduling.supply.prices import HOURS_A_MONTH

# Types that burst, are bare metal, are sold in few zones or are on their way out.
_UNUSUAL = re.compile(
    r"t\d.*\..*|.*-flex\..*|.*metal.*|hpc.*|a1\..*|[a-z]+[1-4][a-z]*\..*(?#EC2)"
    r"|e2-(micro|small|medium)|[fg]1-.*|h\d.*-.*|Standard_(B|A|D\d+$|DS\d+$|H|.*Promo).*"
)
_HYPERDISK_ONLY = re.compile(r"[a-z]4[a-z]?-.*")  # Compute Engine's persistent disks do not attach.
_MANAGERS = ("amazonaws.com", "eksctl.io", "karpenter.sh", "k8s.aws", "azure.com", "gke.io")
_GKE_CPUS = "cloud.google.com/gke-cpu-scaling-level"
_PROBE = "\0"

Zone = str | None


@dataclass(eq=False)
class Kind:
    target: Target
    group: Group | None  # whose labels and disk it has
    name: str
    entry: Object  # for `nodeGroups`, without a name, zones and a count
    monthly: float
    nodes: dict[Zone, Node]  # one for each zone
    today: list[Node]  # the nodes that are of this kind already
    offered: bool

    @property
    def node(self) -> Node:
        return next(iter(self.nodes.values()))


def bought_as(node: Node) -> str:
    return capacity_type_of(node.labels) or ON_DEMAND


def type_or_size(node: Node) -> str:
    sizes = (f"{name}={readable(name, node.allocatable.get(name, 0))}" for name in (CPU, MEMORY))
    return instance_type_of(node.labels) or ",".join(sizes)


def kinds_of(cluster: Cluster, target: Target, ask: Ask, selected: set[str]) -> list[Kind]:
    """`selected` are the label keys by which pods choose nodes. Raises InputError."""
    alike: dict[object, tuple[Group | None, list[Node]]] = {}
    for group in target.groups:
        for node in group.nodes:
            chosen = [
                (key, node.labels.get(key))
                for key in sorted(selected)
                if key in (ARCH, OS) or not (is_hardware_label(key) or _is_place(key))
            ]
            machine = find_machine(instance_type_of(node.labels) or "")
            devices = machine and (machine.gpu_name, *machine.accelerators)
            flavour = bought_as(node), node.labels.get(ARCH), devices, *chosen
            alike.setdefault(flavour, (group, []))[1].append(node)
    if not target.nodes:
        alike[None] = next(iter(target.groups), None), []
    return [
        kind
        for group, nodes in alike.values()
        for kind in _Maker(cluster, target, group, nodes, ask, selected).kinds()
    ]


def _is_place(key: str) -> bool:
    return key.endswith(("/zone", "/zone-id", "/region", "/hostname", "/node"))


class _Maker:
    """Makes the kinds that could stand in for some nodes which differ only in type and zone."""

    def __init__(
        self,
        cluster: Cluster,
        target: Target,
        group: Group | None,
        nodes: list[Node],
        ask: Ask,
        selected: set[str],
    ) -> None:
        assert target.pool is not None
        self.cluster, self.target, self.group, self.pool = cluster, target, group, target.pool
        self.nodes, self.ask, self.selected = nodes, ask, selected
        self.alone = replace(group.state.as_pool, group=None) if group else self.pool
        self.planned = self.alone.new or NewNodes(0)
        everywhere = {node.zone for node in cluster.state.nodes()}
        zones = {node.zone for node in nodes} | set(self.planned.zones) or everywhere
        if len(zones) < 2 and "zone" in (ask.survive, self.pool.survive):
            zones |= everywhere
        kept = [node.zone for node in nodes]
        self.zones = list(dict.fromkeys(filter(None, [*kept, *sorted(filter(None, zones))])))
        self.terms = bought_as(nodes[0]) if nodes else ON_DEMAND
        self.machine = find_machine((nodes and instance_type_of(nodes[0].labels)) or "")
        self._probes: dict[str, Pool] = {}
        self._carried: NewNodes | None = None

    def kinds(self) -> Iterator[Kind]:
        own: dict[str, list[Node]] = {}
        for node in self.nodes:
            own.setdefault(name_of(self._shape_of(node)), []).append(node)
        asked = {name_of(shape): shape for shape in self.ask.shapes}
        shapes = asked or {name: {"instanceType": name} for name in self._types()}
        for name, nodes in own.items():
            shape = self._shape_of(nodes[0])
            repriced = "hourlyCost" in asked.get(name, ()) and hourly_cost(
                self.cluster, nodes[0]
            ) not in (None, asked[name]["hourlyCost"])
            if name in asked and not repriced:
                shape |= shapes.pop(name)
            offered = not asked or (name in asked and not repriced)
            if kind := self._kind(shape, self.terms, nodes, offered):
                yield kind
        for terms in dict.fromkeys([self.terms, *[SPOT] * (self.ask.freedom == "spot")]):
            for name, shape in shapes.items():
                is_new = asked or name not in own or terms != self.terms
                if is_new and (kind := self._kind(shape, terms, [], True)):
                    yield kind

    def _shape_of(self, node: Node) -> Object:
        if kind := instance_type_of(node.labels):
            if not node.new or kind != self.planned.instance_type:
                return {"instanceType": kind}
            sizes = _written(self.planned.allocatable), _written(self.planned.capacity)
            return stated(instanceType=kind, allocatable=sizes[0], capacity=sizes[1])
        if node.slices and not node.new:
            return {"like": node.name}
        devices = list(self.planned.devices) if node.new else []
        return stated(allocatable=_written(node.allocatable), devices=devices)

    def _types(self) -> list[str]:
        """Of types that no pod could tell apart, only the cheapest."""
        old, prices = self.machine, self.cluster.prices
        dumped = {instance_type_of(node.labels) for node in self.cluster.input.nodes.nodes}
        attached = old and not old.gpus and GKE_ACCELERATOR in self.nodes[0].labels
        if attached or not self.nodes:
            return []
        if old is None:  # Outside the catalogue, the dump's other types are all that is known.
            nodes, own = self.cluster.input.nodes.nodes, _hardware(self.nodes[0])
            alike = {instance_type_of(node.labels) for node in nodes if _hardware(node) == own}
            return sorted(filter(None, alike))
        best: dict[object, tuple[float, str]] = {}
        by_facts = any(key.startswith("karpenter.") for key in self.selected)
        for machine in machines(old.cloud).values():
            price = prices.hourly(machine.name, self.terms)
            if price is None or not self._suits(machine, old):
                continue
            labels = machine.labels() | (machine.karpenter_labels() if by_facts else {})
            key = (
                *(machine.vcpus, machine.memory_mib, machine.arch, machine.pods),
                machine.branches * self.cluster.catalog.detected.pod_eni,
                *(machine.reserved_pods, *machine.accelerators.items()),
                *(labels.get(key) for key in sorted(self.selected)),
                machine.name in dumped and machine.name,
            )
            best[key] = min(best.get(key, (price, machine.name)), (price, machine.name))
        return [name for _, name in sorted(best.values())]

    def _suits(self, machine: Machine, old: Machine) -> bool:
        arches = {old.arch, "arm64"} if self.ask.freedom == "arm" else {old.arch}
        wants_spot = SPOT in (self.terms, self.ask.freedom)
        return (
            machine.arch in arches
            and (machine.family == old.family or not _UNUSUAL.fullmatch(machine.name) or bool(
                old.accelerators and "metal" not in machine.name
            ))
            and not (bursts(machine.name) or ("metal" in machine.name and "metal" not in old.name))
            and machine.gpu_name == old.gpu_name
            and machine.accelerators.keys() == old.accelerators.keys()
            and (bool(machine.local_gb) or not old.local_gb)
            and (machine.spot or not wants_spot)
            and bool(_HYPERDISK_ONLY.fullmatch(machine.name))
            == bool(_HYPERDISK_ONLY.fullmatch(old.name))
            and (old.cloud != "Azure" or _has_premium_disks(machine) >= _has_premium_disks(old))
            and all(is_sold(machine, zone) for zone in self.zones)
        )  # fmt: skip

    def _probe(self, terms: str) -> Pool:
        """A further group of the pool, with the labels and taints that the engine would give it."""
        if terms not in self._probes:
            entry = NodeGroup(_PROBE, capacity_type=SPOT if terms == SPOT else None)
            pool = replace(self.pool, groups=(*self.pool.groups, entry))
            probe = groups_of(self.cluster, pool)[-1].as_pool
            # It goes by the old group's name, since workloads that select that will follow it.
            model = self.nodes[0].labels if self.nodes else self.pool.labels
            labels = {key: value for key, value in probe.labels.items() if value != _PROBE}
            labels |= {key: model[key] for key in GROUP_LABELS if key in model}
            self._probes[terms] = replace(probe, labels=labels, group=None)
        return self._probes[terms]

    def _in_place(self, shape: Object, is_own: bool) -> NewNodes:
        """All plain types take the same from the old nodes."""
        new = parse_new_nodes(shape)
        if is_own or self.ask.shapes or not self.machine or self.machine.accelerators:
            return in_place_of(self.cluster, self.alone, new)
        self._carried = self._carried or in_place_of(self.cluster, self.alone, new)
        return replace(self._carried, instance_type=new.instance_type, hourly_cost=None)

    def _kind(self, shape: Object, terms: str, today: list[Node], offered: bool) -> Kind | None:
        cluster, probe = self.cluster, self._probe(terms)
        new = self._in_place(shape, bool(today))
        model = self.nodes[0] if self.nodes else Node("", {}, {})
        given = {_GKE_CPUS, OWN_GROUP, *CAPACITY_KEYS, *GROUP_LABELS, *self.pool.labels}
        labels = {
            key: value
            for key, value in new.labels.items()
            if key not in given
            and (key in self.selected or not key.partition("/")[0].endswith(_MANAGERS))
            and (terms == self.terms or capacity_type_of({key: value}) is None)
        }
        machine = find_machine(new.instance_type or "")
        capacity = dict(new.capacity)
        if machine and self.machine and not today and PODS in model.allocatable:
            usual, theirs = (
                pod_limit(each, model.labels, manager_of(model.labels))[0]
                for each in (self.machine, machine)
            )
            if model.allocatable[PODS] < min(usual, theirs):  # Someone has chosen a lower limit.
                capacity.setdefault(PODS, model.allocatable[PODS])
        entry = {key: shape[key] for key in ("instanceType", "like") if key in shape} | stated(
            allocatable=_written(new.allocatable),
            capacity=_written(capacity),
            labels=labels,
            devices=list(new.devices),
            capacityType=SPOT if terms == SPOT else None,
        )
        marks = probe.new.labels if probe.new else {}
        made = replace(new, zones=tuple(self.zones), labels={**labels, **marks}, capacity=capacity)
        nodes = new_nodes(
            cluster, replace(probe, new=made), len(self.zones) or 1, from_first_zone=True
        )
        if not nodes:
            if self.ask.shapes and not today:
                raise Inapplicable(f"the instance type {name_of(shape)} is unknown")
            return None
        if terms == SPOT and bought_as(nodes[0]) != SPOT:
            return None
        kind = instance_type_of(nodes[0].labels) or ""
        listed = cluster.prices.hourly(kind, terms)
        hourly = hourly_cost(cluster, today[0]) if today else None
        if hourly is None and terms == self.terms:
            hourly = shape.get("hourlyCost")
        if hourly is None:
            hourly = hourly_cost(cluster, replace(nodes[0], group=_PROBE))
        if hourly is None and self.ask.shapes and offered and terms == self.terms:
            raise Inapplicable(f"{name_of(shape)} has no price. Give one, as in price=0.38")
        if hourly is not None and hourly != listed:
            entry["hourlyCost"] = hourly
        fenced = {*lasting_taints(model)} <= {*nodes[0].taints}
        if not today and (hourly is None or not fenced):
            return None
        by_zone = {node.zone: node for node in nodes}
        monthly = (hourly or 0) * HOURS_A_MONTH
        offered = offered and hourly is not None and fenced
        return Kind(
            self.target, self.group, name_of(shape), entry, monthly, by_zone, today, offered
        )


def _hardware(node: Node) -> object:
    devices = {name for name, amount in node.allocatable.items() if amount and "/" in name}
    return devices, *map(node.labels.get, (ARCH, OS, f"{GPU}.product"))


def _has_premium_disks(machine: Machine) -> bool:
    return machine.karpenter_labels()["karpenter.azure.com/sku-storage-premium-capable"] == "true"


def bursts(instance_type: str) -> bool:
    return bool(
        re.match(r"t\d.*\.|.*-flex\.|e2-(micro|small|medium)|[fg]1-|Standard_B", instance_type)
    )


def _written(amounts: Amounts) -> dict[str, str]:
    return {
        name: f"{n}m" if name == CPU else str(n) if "/" in name or name == PODS else spelt(n)
        for name, n in amounts.items()
        if n
    }
