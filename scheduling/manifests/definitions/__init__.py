"""The pools of an input: our own, and those that other tools define."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from scheduling.manifests.buildable import check_pools
from scheduling.manifests.common import name_of
from scheduling.manifests.definitions import auto_mode, eksctl, karpenter, kops, machine_sets
from scheduling.manifests.definitions.additions import added_to, live_pool
from scheduling.manifests.definitions.built import less_what_is_built
from scheduling.manifests.definitions.definition import Defined, Definition, KnownNodes, as_own_pool
from scheduling.manifests.definitions.templates import template_of
from scheduling.manifests.inventory import Inventory
from scheduling.manifests.nodes import parse_node
from scheduling.manifests.pools import parse_pool
from scheduling.model.errors import InputError
from scheduling.model.findings import Finding, incomplete
from scheduling.model.groups import KARPENTER_GROUP, manager_of
from scheduling.model.nodes import Node
from scheduling.model.pools import NodeGroup, Pool
from scheduling.model.source import Manifest, Object
from scheduling.reading import sanitize
from scheduling.reading.schema.definitions import KARPENTER_POOL
from scheduling.reading.schema.own import own_object
from scheduling.supply.karpenter_pool import KarpenterPool
from scheduling.supply.node_templates import NodeTemplate

__all__ = ["Defined", "defined_pools", "pools_of"]

_READERS = {
    "ClusterConfig": eksctl.read,
    KARPENTER_POOL: karpenter.read,
    "InstanceGroup": kops.read,
}


def defined_pools(objects: Iterable[Mapping[str, Any]]) -> list[Defined]:
    """Each node group that the objects define, as a NodePool of ours, ready to be edited.

    Give the cluster's Nodes too, so that a group takes those that it has. Raises InputError.
    """
    inventory = Inventory(sanitize(objects))
    own = set(map(name_of, inventory.of("NodePool")))
    return [
        as_own_pool(each) for name, each in definitions_of(inventory).items() if name not in own
    ]


def definition_of(inventory: Inventory, pool: str) -> Manifest:
    """A pool as one whole NodePool of ours, be it stated, defined or live. Raises InputError."""
    for obj, _ in _whole_pools(inventory, inventory.node_labels()):
        if name_of(obj) == pool:
            return obj
    if live := live_pool(map(parse_node, inventory.of("Node")), pool):
        return sanitize([live])[0]
    raise InputError(f"the pool {pool} must be defined in the input itself, and not by a change")


def as_written(inventory: Inventory, pool: str) -> Object:
    """The NodePool of ours that has this name, or an empty one for an edit to start from."""
    own = (obj for obj in inventory.of("NodePool") if name_of(obj) == pool)
    return next(own, own_object("NodePool", pool, {}))


def pools_of(inventory: Inventory, nodes: Iterable[Node]) -> tuple[list[Pool], list[Finding]]:
    """The defined pools and then our own, with what was assumed. Raises InputError."""
    given = list(nodes)
    labels = [node.labels for node in given if not node.new]
    whole = list(_whole_pools(inventory, labels, given))
    pools = _linked([parse_pool(obj) for obj, _ in whole])
    check_pools(pools, labels or list(inventory.node_labels()))
    ours = {name_of(obj): obj.get("spec", {}) for obj in inventory.of("NodePool")}
    pools = [less_what_is_built(pool, ours.get(pool.name, {}), given) for pool in pools]
    deleted = {group.name for pool in pools for group in pool.groups if group.delete}
    findings = [
        incomplete(f"NodePool/{name_of(obj)}", " ".join(assumed), obj.at())
        for obj, assumed in whole
        if assumed and name_of(obj) not in deleted
    ]
    # A tainted group that a pool of ours takes in would be a second fence round the same nodes.
    named = {group.name for pool in pools for group in pool.groups}
    gone = deleted | {pool.name for pool in pools if pool.name in named and pool.dedicated}
    gone -= set(map(name_of, inventory.of("NodePool")))
    return [pool for pool in pools if pool.name not in gone], findings


def _whole_pools(
    inventory: Inventory, labels: Iterable[Mapping[str, str]], nodes: Sequence[Node] = ()
) -> Iterator[Defined]:
    """A NodePool of ours adds to the definition of its name or, with no labels, the live group."""
    own = {name_of(obj): obj for obj in inventory.of("NodePool")}
    labels = list(labels)
    defined = {name_of(each.pool): each for each in machine_sets.pools(inventory, labels)}
    defined |= {name: as_own_pool(each) for name, each in _definitions(inventory, labels).items()}
    yield from (each for name, each in defined.items() if name not in own)
    for name, obj in own.items():
        spec = obj.get("spec", {})
        if name in defined:
            base, assumed = defined[name]
            yield Defined(added_to(base, obj), [] if "newNodes" in spec else assumed)
        elif not spec.get("labels") and (
            live := live_pool(nodes or map(parse_node, inventory.of("Node")), name)
        ):
            yield Defined(added_to(live, obj), [])
        else:
            yield Defined(obj, [])


def _linked(pools: list[Pool]) -> list[Pool]:
    """An entry of `nodeGroups` that names a defined group takes charge of that group's nodes."""
    named = {group.name for pool in pools for group in pool.groups}
    defined = {
        pool.name: pool
        for pool in pools
        if pool.name in named and pool.new and manager_of(pool.labels_of_new_nodes)
    }
    return [
        replace(
            pool,
            new=None if pool.name in defined else pool.new,
            autoscale=None if pool.name in defined else pool.autoscale,
            groups=tuple(_defined_as(group, defined.get(group.name)) for group in pool.groups),
        )
        for pool in pools
    ]


def _defined_as(group: NodeGroup, definition: Pool | None) -> NodeGroup:
    if definition is None:
        return group
    autoscale = None if group.delete else group.autoscale or definition.autoscale
    return replace(group, autoscale=autoscale, definition=replace(definition, groups=()))


def node_templates(inventory: Inventory) -> dict[str, NodeTemplate]:
    """What each group of eksctl or kOps could launch. Raises InputError."""
    found = definitions_of(inventory).values()
    return {each.name: template_of(each) for each in found if each.key != KARPENTER_GROUP}


def karpenter_pools(inventory: Inventory, nodes: Iterable[Node]) -> dict[str, KarpenterPool]:
    """Raises InputError."""
    found = _definitions(inventory, [node.labels for node in nodes if not node.new]).values()
    return {d.name: karpenter.karpenter_pool(d) for d in found if d.key == KARPENTER_GROUP}


def definitions_of(inventory: Inventory) -> dict[str, Definition]:
    """Each group by name, without what a NodePool of ours adds. Raises InputError."""
    return _definitions(inventory, inventory.node_labels())


def _definitions(inventory: Inventory, nodes: Iterable[Mapping[str, str]]) -> dict[str, Definition]:
    """One cluster's groups are often spread over several ClusterConfigs of the same name.

    So it is the group, and not the object, that a later one replaces.
    """
    entries = sorted(inventory.entries(*_READERS), key=lambda entry: entry.position)
    if not entries and not any(map(auto_mode.is_auto_mode, inventory.node_labels())):
        return {}
    known = KnownNodes(nodes)
    built_in = {each.name: each for each in auto_mode.read(inventory, known)}
    return built_in | {
        definition.name: definition
        for entry in entries
        for obj in (*entry.earlier, entry.obj)
        for definition in _READERS.get(obj["kind"], karpenter.read)(obj, known)
    }
