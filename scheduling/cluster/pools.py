"""Carve pools out of a cluster: label and taint its nodes, and add new ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import count, cycle, islice

from scheduling.cluster import taint_eviction
from scheduling.cluster.agents import offers
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.members import following_deployments
from scheduling.cluster.node_groups import (
    GroupState,
    group_name,
    groups_of,
    in_order_of_keeping,
    zones_to_fill,
)
from scheduling.cluster.node_shape import shape_of
from scheduling.cluster.provider import with_automatic_taints
from scheduling.cluster.removal import take_away
from scheduling.manifests.definitions import karpenter_pools, pools_of
from scheduling.manifests.definitions.additions import live_pool
from scheduling.manifests.definitions.node_classes import node_classes
from scheduling.manifests.inventory import Inventory
from scheduling.manifests.pools import MOST_NODES, parse_pool
from scheduling.model.errors import Inapplicable, InputError
from scheduling.model.findings import incomplete, invalid, nearest
from scheduling.model.groups import group_of
from scheduling.model.nodes import Node
from scheduling.model.pools import NodeChoice, Pool, has_labels
from scheduling.model.selectors import BETA_REGION, HOSTNAME, REGION, ZONE, Labels
from scheduling.reading import sanitize
from scheduling.supply.shared_gpus import is_nvidia, offered, physical_gpus

_MOST_HINTS = 3
_ALIKE = 0.65  # two letters swapped in a name of three


def chosen(cluster: Cluster, choice: NodeChoice) -> list[Node]:
    pool = cluster.pools.get(choice.pool or "")
    named = cluster.state.table.named(choice.names) if choice.names else not choice.empty
    return [
        node
        for node in cluster.state.nodes(named)
        if has_labels(node.labels, choice.labels)
        and choice.zone in (None, node.zone)
        and (choice.pool is None or (pool is not None and pool.holds(node)))
    ]


def find_pool(cluster: Cluster, name: str) -> Pool:
    """Each group of the dump is a pool too. Raises Inapplicable."""
    if name in cluster.pools:
        return cluster.pools[name]
    nodes = cluster.input.nodes.nodes
    if live := live_pool(nodes, name):
        return parse_pool(sanitize([live])[0])
    groups = {group.name: group.label for group in map(group_of, nodes)}
    if name in groups:
        raise Inapplicable(f"the nodes under {name} share no label, so they are not a pool yet")
    known = [*cluster.pools, *(group for group, label in groups.items() if label)]
    hint = nearest(name, known) or ("" if known else " The input defines none.")
    raise Inapplicable(f"there is no pool {name}.{hint}")


def carve_all(cluster: Cluster, inventory: Inventory) -> None:
    pools, assumptions = pools_of(inventory, cluster.state.nodes())
    for finding in assumptions:
        cluster.note(finding)
    cluster.pools.define(karpenter_pools(inventory, cluster.state.nodes()), node_classes(inventory))
    for pool in pools:
        carve(cluster, following_deployments(cluster, pool))


def carve(cluster: Cluster, pool: Pool) -> None:
    cluster.pools.put(pool.name, pool)
    subject = f"NodePool/{pool.name}"
    existing = chosen(cluster, pool.existing)
    source = pool.at("existingNodes")
    missing = (name for name in pool.existing.names if cluster.state.find(name) is None)
    for number, name in enumerate(missing):
        hint = nearest(name, cluster.state.table.names) if number < _MOST_HINTS else ""
        message = f"The pool {pool.name} takes the node {name}, which the input lacks.{hint}"
        cluster.note(incomplete(subject, message, source))
    if pool.existing.labels and not existing and not any(group.delete for group in pool.groups):
        message = f"The pool {pool.name} takes {pool.existing}, and the input has none."
        cluster.note(incomplete(subject, message, source))
    have = sum(node.new and not node.group for node in cluster.nodes_of(pool)) if pool.new else 0
    added = new_nodes(cluster, pool, pool.new.count - have) if pool.new else []
    cluster.put_nodes(
        [node.labelled(pool.labels).tainted(pool.taints) for node in existing] + added
    )
    taint_eviction.watch_nodes(cluster, (node.name for node in existing))
    for group in groups_of(cluster, pool) if pool.groups else ():
        if group.entry:
            _carve_group(cluster, pool, group)
    if cluster.catalog.provider.taints:
        own = cluster.nodes_of(pool)
        to_come = new_nodes(cluster, pool, 1) if pool.new and (pool.autoscale or not own) else []
        cluster.pools.put(pool.name, with_automatic_taints(cluster, pool, own + to_come))


def _carve_group(cluster: Cluster, pool: Pool, group: GroupState) -> None:
    """The nodes that stay join the pool. The pods of those that go are placed again."""
    assert group.entry is not None
    own = [node for node in cluster.state.nodes() if group_name(cluster, pool, node) == group.name]
    if group.delete and not (own or group.entry.definition):
        _note_absent(cluster, pool, group.name)
    nodes = in_order_of_keeping(own, group.claimed)
    _check_sharing(cluster, pool, group)
    kept, labels = nodes[: group.count], {**group.entry.shape.labels, **pool.labels}
    cluster.put_nodes(
        replace(node, group=group.name).labelled(labels).tainted(pool.taints) for node in kept
    )
    taint_eviction.watch_nodes(cluster, (node.name for node in kept))
    number = group.count - len(kept)
    dealt = replace(group.shape, count=0, zones=zones_to_fill(group.shape.zones, kept, number))
    alone = replace(group.as_pool, new=dealt)
    cluster.put_nodes(new_nodes(cluster, alone, number, from_first_zone=True))
    if leaving := nodes[group.count :]:
        take_away(cluster, leaving)


def _check_sharing(cluster: Cluster, pool: Pool, group: GroupState) -> None:
    """No step shares the GPUs of a running node anew, so a live group must have them so already."""
    sharing = group.shape.gpu_sharing
    for node in group.live if sharing and not group.delete else ():
        has = {name: n for name, n in node.allocatable.items() if n and is_nvidia(name)}
        if sharing and has and has != offered(sharing, physical_gpus(node) or 0):
            index = [entry.name for entry in pool.groups].index(group.name)
            path = "gpuSharing", "mig" if sharing.mig else "timeSlicing"
            raise InputError(
                f"NodePool/{pool.name}: nodeGroups[{index}].{'.'.join(path)} is not what "
                f"{node.name} of the live group {group.name} offers. To share its GPUs another "
                "way, add a group with another name, and delete this one (`delete: true`)",
                pool.source and pool.source.at("spec", "nodeGroups", index, *path),
            )


def alike_groups(name: str, groups: set[str]) -> list[str]:
    return get_close_matches(name, sorted(groups), cutoff=_ALIKE)


def _note_absent(cluster: Cluster, pool: Pool, name: str) -> None:
    """One dump cannot tell a group that has gone from one that never was, but a near name hints.

    A plan deletes last, so it has not done so while a group that it adds is still to be made.
    """
    nodes = cluster.input.nodes.nodes
    others = {group_of(node).name for node in nodes} - {group.name for group in pool.groups}
    if name not in others and (close := alike_groups(name, others)):
        message = (
            f"The pool {pool.name} deletes the group {name}, which the input lacks."
            f"{nearest(name, close)} If it has been deleted, take its entry out."
        )
        unmade = any(g.entry and g.count and not g.live for g in groups_of(cluster, pool))
        noted = invalid if unmade else incomplete
        cluster.note(noted(f"NodePool/{pool.name}", message, pool.at("nodeGroups")))


def new_nodes(
    cluster: Cluster, pool: Pool, number: int, *, from_first_zone: bool = False
) -> list[Node]:
    """Further nodes of a pool's shape, in its zones by turns, after those that it has added."""
    if number <= 0:
        return []
    try:
        shape = shape_of(cluster, pool).node
    except LookupError as lack:
        message = f"The pool {pool.name} adds no nodes: {lack}"
        cluster.note(
            incomplete(
                f"NodePool/{pool.name}",
                message,
                pool.at("nodeGroups" if pool.group else "newNodes"),
            )
        )
        return []
    if cluster.state.table.size + number > MOST_NODES:
        cause = f"with NodePool/{pool.name} there are more nodes than the limit of {MOST_NODES:,}"
        raise InputError(cause, pool.at("newNodes"))
    nodes = cluster.state.nodes()
    zones: list[str | None] = list(pool.new.zones if pool.new else ())
    if not zones:
        zones = [shape.zone] if shape.zone else [*sorted({n.zone for n in nodes if n.zone})]
    have = 0 if from_first_zone else sum(node.new and pool.holds(node) for node in nodes)
    dealt = islice(cycle(zones or [None]), have, have + number)
    places = {zone: place_labels(zone, shape, nodes) for zone in set(filter(None, zones))}
    joining = [
        replace(shape, name=name, group=pool.group)
        .labelled({HOSTNAME: name, **places.get(zone or "", {})})
        .labelled(pool.labels)
        .tainted(pool.taints)
        for zone, name in zip(dealt, _free_names(cluster, pool), strict=False)
    ]
    return offers.as_joined(cluster, pool, joining)


def place_labels(zone: str, shape: Node, nodes: list[Node]) -> Labels:
    """The zone under each key that the cluster uses, since volumes select by a driver's own."""
    neighbour = next((node for node in nodes if node.zone == zone), None)
    sample = neighbour or next((node for node in nodes if node.zone), shape)
    keys = [key for key in (*sample.labels, *shape.labels) if key.endswith("/zone")]
    region = (neighbour or shape).labels
    labels = {key: region[key] for key in (REGION, BETA_REGION) if key in region}
    return labels | dict.fromkeys([ZONE, *keys], zone)


def _free_names(cluster: Cluster, pool: Pool) -> Iterator[str]:
    names = (f"{pool.group or pool.name}-{serial}" for serial in count(1))
    return (name for name in names if name not in cluster.state.table.index)
