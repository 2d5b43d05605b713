"""Which nodes a pool keeps at another size, and what its further ones are like."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.node_groups import (
    group_name,
    groups_of,
    growing_group,
    in_order_of_keeping,
)
from scheduling.cluster.node_shape import shape_of
from scheduling.model.groups import (
    EKSCTL_CLUSTER,
    KARPENTER_CAPACITY,
    ON_DEMAND,
    SPOT,
    identity_keys,
    is_hardware_label,
)
from scheduling.model.nodes import Node
from scheduling.model.pools import NewNodes, Pool
from scheduling.model.resources import STORAGE, Amounts
from scheduling.model.selectors import ARCH, OS, Labels, Selector
from scheduling.supply.machines import GPU, GPU_REPLICAS, MIG, find_machine, instance_type_of
from scheduling.supply.mig import layout_fault, model_of
from scheduling.supply.shared_gpus import GKE_LABELS, asking_labels

# What follows from the machine, so that another shape has its own or none.
_OF_HARDWARE = ("nvidia.com/", "amd.com/", "aws.amazon.com/", "vpc.amazonaws.com/", "google.com/")
_GPU_SETTINGS = ("nvidia.com/mig.", "nvidia.com/device-plugin.config", GPU_REPLICAS)
_OF_THE_OLD_GROUP = (
    "eks.amazonaws.com/nodegroup-image",
    "k8s.io/cloud-provider-aws",
    EKSCTL_CLUSTER,
)


def kept_at(cluster: Cluster, pool: Pool, count: int) -> list[Node]:
    """The pool's order says how many each group keeps, and the group's own order says which.

    Nodes that it has grown by are left out: they went where pods asked, and a count does not.
    """
    own = [node for node in cluster.nodes_of(pool) if not node.grown]
    claimed = {name for group in groups_of(cluster, pool) for name in group.claimed}
    shares = Counter(
        group_name(cluster, pool, node) for node in in_order_of_keeping(own, claimed)[:count]
    )
    return [
        node
        for name, share in shares.items()
        for node in in_order_of_keeping(
            [n for n in own if group_name(cluster, pool, n) == name], claimed
        )[:share]
    ]


def growing_by(cluster: Cluster, pool: Pool, shape: NewNodes | None) -> Pool:
    """The pool, or the one group of it, that further nodes are made from."""
    lead = growing_group(groups_of(cluster, pool))
    alone = lead.as_pool if lead and lead.as_pool.group else replace(pool, groups=())
    planned = alone.new or NewNodes(0)
    own = cluster.nodes_of(pool)
    known = own if planned.like or not all(node.new for node in own) else cluster.state.nodes()
    zones = planned.zones or tuple(sorted({node.zone for node in known if node.zone}))
    alone = replace(alone, new=replace(planned, zones=zones), autoscale=None)
    if shape is None:
        return alone
    new = in_place_of(cluster, alone, replace(shape, zones=shape.zones or zones))
    if _must_be_on_demand(cluster, own, {**new.labels, **pool.labels}):
        new = replace(new, labels={**new.labels, KARPENTER_CAPACITY: ON_DEMAND})
    return replace(pool, new=new, autoscale=None, groups=())


def _must_be_on_demand(cluster: Cluster, nodes: list[Node], labels: Labels) -> bool:
    """Karpenter may mix spot and on-demand nodes. One shape for all must suit the pods of both."""
    if labels.get(KARPENTER_CAPACITY) != SPOT:
        return False
    names = {node.name for node in nodes if node.labels.get(KARPENTER_CAPACITY) == ON_DEMAND}

    def shuns_spot(selector: Selector) -> bool:
        rules = (rule for rule in selector.requirements if rule.key == KARPENTER_CAPACITY)
        return not all(rule.holds(SPOT) for rule in rules)

    return any(
        shuns_spot(pod.node_selector)
        or (pod.required_nodes and all(shuns_spot(term.labels) for term in pod.required_nodes))
        for pod in {
            pod.template for pod in cluster.pods.values() if pod.node in names and not pod.pin
        }
    )


def in_place_of(cluster: Cluster, pool: Pool, shape: NewNodes) -> NewNodes:
    """Another shape keeps what people chose: labels, disk, extended resources and price."""
    planned = pool.new or NewNodes(0)
    try:
        old = shape_of(cluster, pool).node
    except LookupError:
        old = Node("", planned.labels, planned.allocatable)
    # A stated allocatable says nothing of the hardware, so the pool's OS and architecture stay.
    staying = (OS,) if shape.instance_type or shape.like else (OS, ARCH)
    dropped = {key for key in identity_keys(replace(old, taints=())) if "/" in key}
    labels = {
        key: value
        for key, value in old.labels.items()
        if not (key in dropped or key in _OF_THE_OLD_GROUP or key.endswith(("/zone", "/region")))
        and (not is_hardware_label(key) or (key in staying and value not in ("linux", "amd64")))
    }
    extended = {
        name: amount
        for name, amount in old.allocatable.items()
        if amount and "/" in name and not name.startswith(_OF_HARDWARE)
    }
    gpus, settings = _divided_gpus(old, shape)
    after = find_machine(shape.instance_type or "")
    if shape.gpu_sharing or (planned.gpu_sharing and after):
        sharing, gpus, settings = shape.gpu_sharing or planned.gpu_sharing, {}, {}
        labels = {key: value for key, value in labels.items() if key not in GKE_LABELS}
        model = model_of({}, after)
        able = (
            after
            and after.gpus
            and sharing
            and not (sharing.mig and layout_fault(sharing.mig, model))
        )
        if sharing and able:
            shape, settings = replace(shape, gpu_sharing=sharing), asking_labels(sharing, model)
    same = shape.instance_type and shape.instance_type == instance_type_of(old.labels)
    chosen = STORAGE in planned.capacity or not all(n.new for n in cluster.nodes_of(pool))
    disk = old.capacity.get(STORAGE) if chosen and shape.instance_type else None
    return replace(
        shape,
        capacity={**({STORAGE: disk} if disk else {}), **shape.capacity},
        labels={**labels, **settings, **shape.labels},
        allocatable={
            **{name: n for name, n in {**extended, **gpus}.items() if name not in shape.capacity},
            **shape.allocatable,
        },
        devices=shape.devices or (planned.devices if same else ()),
        hourly_cost=planned.hourly_cost
        if same and shape.hourly_cost is None
        else shape.hourly_cost,
    )


def _divided_gpus(old: Node, shape: NewNodes) -> tuple[Amounts, Labels]:
    """GPUs that are sliced or shared stay so on a type with the same model, card for card."""
    slices = {n: amount for n, amount in old.allocatable.items() if amount and n.startswith(MIG)}
    settings = {key: value for key, value in old.labels.items() if key.startswith(_GPU_SETTINGS)}
    before = find_machine(instance_type_of(old.labels) or "")
    after = find_machine(shape.instance_type or "")
    if shape.like or not (slices or GPU_REPLICAS in settings):
        return {}, {}
    if after is None:
        return slices, settings
    if not after.gpus or (before and before.gpu_name != after.gpu_name):
        return {}, {}
    cards = before.gpus if before else after.gpus
    each = {GPU: old.allocatable.get(GPU, 0), **slices}
    return {name: amount * after.gpus // cards for name, amount in each.items()}, settings
