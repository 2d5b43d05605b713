"""A size or a shape as an edit to the pool itself."""

from __future__ import annotations

import copy
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from scheduling.cluster.further_nodes import growing_by, kept_at
from scheduling.cluster.node_groups import (
    GroupState,
    free_name,
    group_name,
    groups_of,
    growing_group,
)
from scheduling.cluster.node_shape import shape_of
from scheduling.manifests.definitions import as_written, definition_of
from scheduling.manifests.pools import label_words, parse_new_nodes, parse_pool, stated
from scheduling.model.findings import listing
from scheduling.model.groups import (
    CAPACITY_KEYS,
    GROUP_LABELS,
    KARPENTER_CAPACITY,
    ON_DEMAND,
    OWN_GROUP,
    SPOT,
    group_of,
)
from scheduling.model.nodes import Node
from scheduling.model.pools import Pool, has_labels, name_from
from scheduling.model.resources import PODS, STORAGE
from scheduling.model.selectors import Labels
from scheduling.model.source import Object
from scheduling.planning.fixes.edits import Editor
from scheduling.reading import sanitize
from scheduling.reading.schema.own import own_object
from scheduling.simulation import Simulation
from scheduling.supply.machines import instance_type_of
from scheduling.supply.shared_gpus import ASKING

_SHAPE_FIELDS = ("instanceType", "like", "allocatable", "capacity", "hourlyCost")
_LONGEST_NAME = 36  # GKE takes 40 characters, and a serial may follow


class Sized(NamedTuple):
    objects: list[Object]
    notes: list[str]  # what the edit does beyond the count, or cannot do


def resized(
    simulation: Simulation, pool: Pool, count: int, shape: Object | None = None, **chosen: object
) -> Sized:
    """The pool with `count` nodes in all, and `chosen` in its spec. Raises InputError.

    Its groups are written with their totals, so that the edit still holds once it is carried out.
    """
    draft = _Draft(simulation, pool)
    if shape is None:
        draft.resize(count)
    else:
        draft.replace(count, shape)
    spec = {**draft.spec, "nodeGroups": list(draft.entries.values()), **chosen}
    spec = {name: value for name, value in spec.items() if value or name == "guests"}
    return Sized([{**draft.obj, "spec": spec}, *draft.patches], draft.notes)


def relabelled(simulation: Simulation, pool: Pool, group: str) -> tuple[Labels, list[Object]]:
    """The pool's labels once a new group takes over, and the patches that follow it there."""
    draft = _Draft(simulation, pool)
    draft.relabel(group)
    return draft.spec["labels"], draft.patches


class _Draft:
    def __init__(self, simulation: Simulation, pool: Pool) -> None:
        self.inventory, self.cluster, self.pool = simulation.inventory, simulation.cluster, pool
        whole = definition_of(self.inventory, pool.name)
        self.base = whole["spec"]
        fenced = {"labels": self.base["labels"], **stated(taints=self.base.get("taints"))}
        self.obj = copy.deepcopy(dict(as_written(self.inventory, pool.name)))
        self.spec: Object = copy.deepcopy(fenced) | self.obj.get("spec", {})
        self.new_nodes = self.spec.pop("newNodes", {})
        self.spec.pop("autoscale", None)
        self.entries = {entry["name"]: entry for entry in self.spec.pop("nodeGroups", ())}
        self.groups = groups_of(self.cluster, pool)
        self.lead = growing_group(self.groups)
        self.defined = {*self.cluster.catalog.node_templates, *self.cluster.pools.karpenter}
        self.patches: list[Object] = []
        self.notes: list[str] = []

    def resize(self, count: int) -> None:
        kept = kept_at(self.cluster, self.pool, count)
        shares = Counter(group_name(self.cluster, self.pool, node) for node in kept)
        implied = next((g for g in self.groups if g.planned and not g.entry), None)
        # The nodes of `newNodes` have no group's name, and nor have those that are yet to come.
        further = count - len(kept) + (0 if implied else shares[""])
        self._release({node.name for node in kept})
        for group in self.groups:
            live = group_name(self.cluster, self.pool, group.live[0]) if group.live else None
            share = shares[group.name if group.entry else live or ""] if group.entry or live else 0
            share += shares[""] * (group is implied) + further * (group is self.lead)
            if group is implied:
                self._write_new_nodes(group, share)
            elif not group.delete and share != group.count and self._is_resizable(group):
                name = group.name if group.entry else live or group.name
                self._set_count(self.entries.setdefault(name, {"name": name}), group, share)
        if further and self.lead is None:
            self._write_new_nodes(None, further)

    def replace(self, count: int, shape: Object) -> None:
        lead = self.lead
        grown = growing_by(self.cluster, self.pool, parse_new_nodes(shape))
        assert grown.new is not None
        self._release(set())
        in_place = lead and not lead.live
        if lead and in_place:
            name = self._name_of_new(lead)
        else:
            kind = shape.get("instanceType", "new")
            name = self._free(name_from(f"{self.pool.name}-{kind}", _LONGEST_NAME))
        for group in self.groups:
            old = group_name(self.cluster, self.pool, group.live[0]) if group.live else group.name
            if (group.live and self._is_resizable(group)) or (old in self.defined and old != name):
                self.entries[old] = {"name": old, "delete": True}
            elif group.entry and not (group.delete or group.live):
                self.entries.pop(group.name, None)
        if not in_place:
            self.relabel(name)
        carried = {n: str(v) for n, v in grown.new.allocatable.items() if "/" in n}
        disk = {n: spelt(v) for n, v in grown.new.capacity.items() if n == STORAGE}
        labels = {k: v for k, v in grown.new.labels.items() if k not in CAPACITY_KEYS}
        if sharing := grown.new.gpu_sharing:
            labels = {key: value for key, value in labels.items() if key not in ASKING}
        on_demand = grown.new.labels.get(KARPENTER_CAPACITY) == ON_DEMAND
        entry = {"name": name, **{k: v for k, v in shape.items() if k in _SHAPE_FIELDS}} | stated(
            allocatable=carried | shape.get("allocatable", {}),
            capacity=disk | shape.get("capacity", {}),
            gpuSharing=sharing and sharing.as_written(),
            zones=list(grown.new.zones),
            devices=list(grown.new.devices),
            labels={k: v for k, v in labels.items() if k not in (OWN_GROUP, *self.pool.labels)},
            capacityType=SPOT if lead and lead.capacity_type == SPOT and not on_demand else None,
        )
        if grown.new.hourly_cost is not None:
            entry["hourlyCost"] = grown.new.hourly_cost
        self.entries[name] = entry
        self._set_count(entry, lead, count)
        self._make_like(entry, grown)

    def _is_resizable(self, group: GroupState) -> bool:
        """Else the pool only borrows some nodes, and gives back those that it does not need."""
        held = group.manager or all(map(self.pool.holds, group.live))
        return group.planned or bool(group.whole and held)

    def _release(self, kept: set[str]) -> None:
        borrowed = [n for g in self.groups if not self._is_resizable(g) for n in g.live]
        leaving = {node.name: node for node in borrowed if node.name not in kept}
        if not leaving:
            return
        taken = [node for group in self.groups if not group.entry for node in group.live]
        names = [node.name for node in taken if node.name not in leaving]
        self.spec["existingNodes"] = stated(names=names)
        if stuck := [name for name, node in leaving.items() if self.pool.holds(node)]:
            self.notes.append(
                f"The edit cannot take {listing(stuck)} out of the pool, since the rest of their "
                "group stays. Remove the pool's label from them."
            )

    def _write_new_nodes(self, group: GroupState | None, count: int) -> None:
        """What `newNodes` and `autoscale` said, or else copies of the pool's nodes, as an entry."""
        grown = growing_by(self.cluster, self.pool, None)
        if group and group is not self.lead:
            grown = group.as_pool
        name = self._name_of_new(group) if group else self._free(self.pool.name)
        entry = {"name": name, **{k: v for k, v in self.new_nodes.items() if k != "count"}}
        self.entries = {name: entry, **self.entries}
        self._set_count(entry, group, count)
        if name in self.defined or (group and group.live):
            return
        if not entry.keys() & {*_SHAPE_FIELDS[:-1]} and "newNodes" in self.base:
            entry |= {k: v for k, v in self.base["newNodes"].items() if k in _SHAPE_FIELDS[:-1]}
        if grown.new and grown.new.devices:
            entry.setdefault("devices", list(grown.new.devices))
        if not entry.keys() & {*_SHAPE_FIELDS[:-1]}:
            model = next(node for node in self.cluster.nodes_of(self.pool) if not node.new)
            kind = instance_type_of(model.labels)
            entry |= {"instanceType": kind} if kind else {"like": model.name}
        if grown.new and grown.new.zones:
            entry.setdefault("zones", list(grown.new.zones))
        if self.pool.manager is None or name in self.pool.labels.values():
            self._make_like(entry, grown)

    def _name_of_new(self, group: GroupState) -> str:
        known = group.entry or group.live or group.name in self.defined
        return group.name if known else self._free(group.name)

    def _free(self, name: str) -> str:
        live = {group_of(node).name for node in self.cluster.input.nodes.nodes}
        listed = {group.name for pool in self.cluster.pools.values() for group in pool.groups}
        return free_name(name, {*live, *listed, *self.defined})

    def _set_count(self, entry: Object, group: GroupState | None, count: int) -> None:
        entry["count"] = count
        if group and group.autoscale:
            least, most = group.autoscale
            entry["autoscale"] = {"min": min(least, count), "max": max(most, count)}
            if not least <= count <= most:
                limits = "{min} to {max}".format(**entry["autoscale"])
                self.notes.append(f"The edit widens the range of {entry['name']}, to {limits}.")

    def _make_like(self, entry: Object, tried: Pool) -> None:
        """State the labels and pod limit in which the group would differ from what was tried."""
        spec = {"labels": self.spec["labels"], "nodeGroups": [entry]}
        pool = parse_pool(sanitize([own_object("NodePool", self.pool.name, spec)])[0])
        alone = groups_of(self.cluster, replace(pool, taints=self.pool.taints))[-1].as_pool
        wanted, made = (shape_of(self.cluster, each).node for each in (tried, alone))
        given = {*made.labels, *alone.labels, *self.pool.labels, *GROUP_LABELS, *CAPACITY_KEYS}
        if lacking := {key: value for key, value in wanted.labels.items() if key not in given}:
            entry["labels"] = entry.get("labels", {}) | lacking
        if made.allocatable[PODS] != wanted.allocatable[PODS]:
            entry["capacity"] = entry.get("capacity", {}) | {PODS: str(wanted.allocatable[PODS])}

    def relabel(self, group: str) -> None:
        """A pool that goes by its old group's label needs one that the new group can have too."""
        old = {key: value for key, value in self.pool.labels.items() if key in GROUP_LABELS}
        if not old:
            return
        labels = {key: value for key, value in self.pool.labels.items() if key not in old}
        outside = [node for node in self.cluster.state.nodes() if not self.pool.holds(node)]
        if not labels or _any_has(outside, labels):
            taken = {v for node in outside for k, v in node.labels.items() if k == "pool"}
            labels["pool"] = free_name(self.pool.name, taken)
        self.spec["labels"] = labels
        self.notes.append(
            f"The edit labels the pool {listing(label_words(labels))}, since the nodes of {group} "
            f"cannot have {listing(label_words(old))}. Workloads that select that follow it."
        )
        editor = Editor(self.inventory, self.cluster)
        for workload in self.cluster.workloads.values():
            if _following(workload.spec, old, group) != workload.spec:
                edit = editor.pods("", workload.id, lambda spec: _following(spec, old, group))
                self.patches += edit.objects if edit else []


def spelt(size: int) -> str:
    units = (("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("", 1))
    return next(f"{size // each}{unit}" for unit, each in units if size % each == 0)


def _any_has(nodes: list[Node], labels: Labels) -> bool:
    return any(has_labels(node.labels, labels) for node in nodes)


def _following(spec: Object, old: Labels, group: str) -> Object:
    """A pod's spec whose node rules say of the new group what they say of the old one."""
    if not spec.keys() & {"nodeSelector", "affinity"}:
        return spec
    spec = copy.deepcopy(dict(spec))
    for key, value in old.items():
        if spec.get("nodeSelector", {}).get(key) == value:
            spec["nodeSelector"][key] = group
    affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    required = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {})
    preferred = affinity.get("preferredDuringSchedulingIgnoredDuringExecution", ())
    terms = [*required.get("nodeSelectorTerms", ()), *(p.get("preference", {}) for p in preferred)]
    for rule in (rule for term in terms for rule in term.get("matchExpressions", ())):
        if old.get(rule.get("key")) in rule.get("values", ()):
            rule["values"] = [*rule["values"], group]
    return spec
