"""A layout as node groups, and those as edits to the plan."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from scheduling.cluster.node_groups import free_name, zones_to_fill
from scheduling.manifests.definitions import as_written, definition_of
from scheduling.manifests.pools import MOST_NODES, stated
from scheduling.model.groups import GROUP_LABELS, SPOT, group_of
from scheduling.model.nodes import Node
from scheduling.model.pools import has_labels, name_from
from scheduling.model.refs import Ref
from scheduling.model.resources import CPU
from scheduling.model.source import Object
from scheduling.planning.fixes.edits import Editor
from scheduling.planning.savings.answer import Ask
from scheduling.planning.savings.kinds import Kind, Zone
from scheduling.planning.savings.part import Layout, Part
from scheduling.planning.savings.targets import Group, Target
from scheduling.simulation import Simulation

_LONGEST_NAME = 36  # GKE takes 40 characters, and a serial may follow


class Further(NamedTuple):
    """Nodes that are added to a group that exists, or that make up a new one."""

    kind: Kind
    zones: list[Zone]  # one for each node
    group: Group | None = None


class Groups(NamedTuple):
    kept: dict[Group, int]
    further: list[Further]

    def count(self, group: Group) -> int:
        return self.kept[group] + sum(len(f.zones) for f in self.further if f.group is group)


def groups_for(part: Part, layout: Layout) -> dict[Target, Groups]:
    """For each pool that changes. A group that exists keeps as many of its nodes as it can."""
    found = {}
    for target in part.targets:
        own = [i for i, c in enumerate(part.columns) if c.target is target and c.kind]
        if (layout[own] != part.today[own]).any():
            wanted = Counter[tuple[Kind, Zone]]()
            for kind, columns in part.of_kind.items():
                for index in columns if kind.target is target else ():
                    wanted[kind, part.columns[index].zone] = int(layout[index])
            found[target] = _groups(target, +wanted)
    return found


def _groups(target: Target, wanted: Counter[tuple[Kind, Zone]]) -> Groups:
    kinds = list(dict.fromkeys(kind for kind, _ in wanted))
    kind_of = {node.name: kind for kind in kinds for node in kind.today}
    found = Groups({}, [])
    for group in target.groups:
        count = group.fixed
        while group.exists and (batch := group.nodes[count : count + group.step]):
            asked = Counter((kind_of.get(node.name), node.zone) for node in batch)
            if not asked <= wanted:
                break
            wanted.subtract(asked)  # type: ignore[arg-type]
            count += len(batch)
        found.kept[group] = count
        own = {kind_of.get(node.name) for node in group.nodes}
        if group.exists and count == len(group.nodes) and len(own) == 1 and (kind := own.pop()):
            rest = Counter({zone: n for (k, zone), n in wanted.items() if k is kind and n})
            zones: list[Zone] = [*zones_to_fill(group.state.shape.zones, group.nodes, rest.total())]
            zones = zones or [None] * rest.total()
            if rest and Counter(zones) == rest and not len(zones) % group.step:
                found.further.append(Further(kind, zones, group))
                wanted.subtract((kind, zone) for zone in zones)
    for kind in kinds:
        left = {zone: wanted[kind, zone] for zone in kind.nodes}
        # The cloud picks the zone of an odd node, so a new group has as many in each.
        while zones := [zone for zone, count in left.items() if count]:
            rounds = min(left[zone] for zone in zones)
            found.further.append(Further(kind, zones * rounds))
            left = {zone: left[zone] - rounds for zone in zones}
    return found


def objects_for(simulation: Simulation, ask: Ask, changes: Mapping[Target, Groups]) -> list[Object]:
    writer = Writer(simulation, ask)
    pools = [writer.pool(target, groups) for target, groups in changes.items()]
    return [*pools, *writer.patches()]


class _Heirs(NamedTuple):
    names: list[str]  # of the groups that stand for an old one
    labels: Mapping[str, str]  # that all of them have


class Writer:
    def __init__(self, simulation: Simulation, ask: Ask) -> None:
        self.inventory, self.cluster, self.ask = simulation.inventory, simulation.cluster, ask
        self.taken = {
            group_of(node).name for node in self.cluster.state.table.nodes if not node.new
        }
        self.taken |= {group.name for pool in self.cluster.pools.values() for group in pool.groups}
        self.taken |= {*self.cluster.catalog.node_templates, *self.cluster.pools}
        self.heirs: dict[tuple[str, str], _Heirs] = {}

    def draft(self, target: Target) -> Object:
        """The pool's NodePool, without what `nodeGroups` will say."""
        base = definition_of(self.inventory, target.name)["spec"]
        obj = dict(as_written(self.inventory, target.name))
        spec = {
            "labels": base["labels"],
            **stated(taints=base.get("taints")),
            **obj.get("spec", {}),
        }
        dropped = ["newNodes", "autoscale", "existingNodes"]
        dropped += ["margin"] * (self.ask.margin == 0) + ["survive"] * (self.ask.survive == "none")
        spec |= stated(margin=self.ask.margin, survive=self.ask.survive)
        if target.name not in self.cluster.pools and target.members:
            refs = map(Ref.parse, sorted(target.members))
            spec["members"] = [{"kind": k, "namespace": ns, "name": name} for k, ns, name in refs]
        return copy.deepcopy(obj | {"spec": {k: v for k, v in spec.items() if k not in dropped}})

    def pool(self, target: Target, groups: Groups) -> Object:
        obj = self.draft(target)
        spec = obj["spec"]
        given = {entry["name"]: entry for entry in spec.get("nodeGroups", ())}
        entries = [entry for entry in given.values() if entry.get("delete")]
        cpu = sum(_cpu(g.nodes[:n]) for g, n in groups.kept.items())
        cpu += sum(_cpu([f.kind.node]) * len(f.zones) for f in groups.further)
        for group in target.groups:
            entry = given.get(group.name) or self._implied(target, group)
            entry = {k: v for k, v in entry.items() if k not in ("count", "autoscale")}
            if count := groups.count(group):
                limits = group.state.autoscale
                span = limits and {"min": min(limits[0], count), "max": max(limits[1], count)}
                entries.append(entry | stated(count=count, autoscale=span))
            elif group.exists:
                entries.append(entry | {"delete": True})
        added: dict[Group | None, list[str]] = {}
        for kind, zones, _ in (each for each in groups.further if not each.group):
            stem = f"{target.name}-{kind.entry.get('instanceType', 'new')}"
            stem += "-spot" * (kind.entry.get("capacityType") == SPOT)
            name = free_name(name_from(stem, _LONGEST_NAME), self.taken)
            self.taken.add(name)
            added.setdefault(kind.group, []).append(name)
            entry = {"name": name, **copy.deepcopy(kind.entry)}
            entry |= stated(zones=[*filter(None, dict.fromkeys(zones))], count=len(zones))
            entries.append(entry | stated(autoscale=_range(target, len(zones), cpu)))
        spec["nodeGroups"] = entries
        if added:
            self._relabel(target, spec, added)
        return obj

    def _implied(self, target: Target, group: Group) -> Object:
        """An entry for a group that had none. It keeps the price that the pool gave its nodes."""
        new = target.pool.new if target.pool and group.state.planned else None
        priced = new and new.hourly_cost is not None
        fields = {"instanceType": new.instance_type, "hourlyCost": new.hourly_cost} if new else {}
        return {"name": group.name, **(stated(**fields) if priced else {})}

    def _relabel(self, target: Target, spec: Object, added: dict[Group | None, list[str]]) -> None:
        """A pool that goes by a group's label needs one that further groups can have too."""
        labels = {key: value for key, value in spec["labels"].items() if key not in GROUP_LABELS}
        inside = {node.name for node in target.nodes}
        outside = [node for node in self.cluster.state.nodes() if node.name not in inside]
        if labels != spec["labels"]:
            if not labels or any(has_labels(node.labels, labels) for node in outside):
                used = {key for node in target.nodes for key in node.labels}
                key = free_name("pool", used)
                labels[key] = free_name(target.name, {n.labels.get(key, "") for n in outside})
            spec["labels"] = labels
        for group, names in added.items():
            for key, value in group.nodes[0].labels.items() if group and group.nodes else ():
                if key in GROUP_LABELS:
                    self.heirs[key, value] = _Heirs(names, labels)

    def patches(self) -> Iterator[Object]:
        """Workloads that select an old group follow it."""
        editor, change = Editor(self.inventory, self.cluster), partial(_following, self.heirs)
        for workload in self.cluster.workloads.values() if self.heirs else ():
            if change(workload.spec) != workload.spec and (
                edit := editor.pods("", workload.id, change)
            ):
                yield from edit.objects


def _cpu(nodes: list[Node]) -> int:
    return sum(node.allocatable.get(CPU, 0) for node in nodes)


def _range(target: Target, count: int, cpu: int) -> Object | None:
    """A new group's share of the range: the pool can shrink and grow by as much CPU as before."""
    if not (spans := [(g, g.state.autoscale) for g in target.groups if g.state.autoscale]):
        return None
    least, most = (
        sum(span[end] * _cpu(g.nodes[:1]) for g, span in spans) * count / max(cpu, 1)
        for end in (0, 1)
    )
    return {
        "min": min(math.ceil(least), count),
        "max": min(max(math.ceil(most), count), MOST_NODES),
    }


def _following(heirs: Mapping[tuple[str, str], _Heirs], spec: Object) -> Object:
    if not spec.keys() & {"nodeSelector", "affinity"}:
        return spec
    spec = {
        **spec,
        **{k: copy.deepcopy(spec[k]) for k in spec.keys() & {"nodeSelector", "affinity"}},
    }
    for key, value in list(spec.get("nodeSelector", {}).items()):
        if own := heirs.get((key, value)):
            del spec["nodeSelector"][key]
            spec["nodeSelector"] |= own.labels
    affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    preferred = affinity.get("preferredDuringSchedulingIgnoredDuringExecution", ())
    terms = [*required.get("nodeSelectorTerms", ()), *(p.get("preference", {}) for p in preferred)]
    for rule in (rule for term in terms for rule in term.get("matchExpressions", ())):
        for value in list(rule.get("values", ())):
            if own := heirs.get((rule.get("key"), value)):
                rule["values"] = [*rule["values"], *own.names]
    return spec
