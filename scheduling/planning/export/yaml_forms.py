"""A pool as an eksctl ClusterConfig, as a Karpenter NodePool, and as its members' Helm values."""

from __future__ import annotations

import math
from typing import Any

from scheduling.manifests.definitions.auto_mode import (
    DEFAULT_CLASS,
    built_in_refusal,
    is_auto_mode,
    is_built_in,
)
from scheduling.manifests.pools import stated
from scheduling.manifests.rules import toleration_of
from scheduling.model.errors import InputError
from scheduling.model.groups import (
    EKSCTL_CLUSTER,
    EKSCTL_GROUP,
    KARPENTER_CAPACITY,
    KARPENTER_GROUP,
)
from scheduling.model.pools import Pool
from scheduling.model.quantity import parse_quantity
from scheduling.model.resources import CPU, MEMORY
from scheduling.model.selectors import ARCH, OS, ZONE
from scheduling.model.source import Object
from scheduling.model.taints import Taint
from scheduling.planning.comments import comment
from scheduling.planning.export.group import NodeGroup
from scheduling.planning.export.introduction import introduction
from scheduling.planning.export.merging import merged
from scheduling.planning.export.wanted import Groups
from scheduling.reading import to_yaml
from scheduling.reading.schema.definitions import PLANNED_NODES
from scheduling.supply.karpenter_pool import CLASS_LABELS, NODES
from scheduling.supply.machines import INSTANCE_TYPE, MIB, find_machine
from scheduling.supply.reserves import GIB

# What a new group takes from the one whose nodes it replaces, and from that one's file.
_NETWORK = ("privateNetworking", "subnets", "securityGroups")
_SECTIONS = ("managedNodeGroups", "nodeGroups")
_PLACES = ("availabilityZones", "vpc")


def helm_values(pool: Pool) -> str:
    tolerations = list(map(toleration_of, pool.taints))
    heading = comment(
        f"Values for each chart that belongs in the pool {pool.name}. Most charts take these two "
        "keys at the top level; some take them under each component."
    )
    return heading + to_yaml([{"nodeSelector": pool.labels, "tolerations": tolerations}])


def eksctl(groups: Groups, written: list[NodeGroup]) -> str:
    configs = list(map(_eksctl_config, written))
    config: Object = {}
    for each in configs:
        config |= {
            key: [*config.get(key, ()), *part] if key in _SECTIONS else config.get(key, part)
            for key, part in each.items()
        }
    how = []
    if new := [group.name for group in written if not group.exists]:
        only = f" --include={','.join(new)}" * (len(new) < len(written))
        how.append(f"Create it with: eksctl create nodegroup --config-file FILE{only}")
    how += [
        f"{group.name} exists. Give it this size with: eksctl scale nodegroup --config-file FILE "
        f"--name={group.name}. That changes nothing else in it."
        for group in written
        if group.exists
    ]
    deleting = "eksctl delete nodegroup --cluster=CLUSTER-NAME --name={}"
    heading = introduction(groups, written, how, "EKS", deleting)
    return heading + to_yaml([config] if config else [])


def _eksctl_config(group: NodeGroup) -> Object:
    source = group.definition
    if source and source.obj["kind"] != "ClusterConfig":
        source = None
    managed = EKSCTL_GROUP not in group.pool.labels
    if source and group.as_defined:
        managed = source.path[0] == "managedNodeGroups"
    named = source.obj["metadata"] if source else {}
    labelled = group.wanted.get(EKSCTL_CLUSTER) or group.cluster.get(EKSCTL_CLUSTER)
    cluster, region = named.get("name") or labelled, named.get("region") or group.region
    if not cluster or not region:
        group.notes.append("Fill in what metadata has in capitals: the input does not say.")
    entry = _eksctl_entry(group, managed)
    if source and group.as_defined:
        entry = _edited_entry(source.entry, _eksctl_entry(group.as_defined, managed), entry)
    elif source:
        entry |= {key: value for key, value in source.entry.items() if key in _NETWORK}
    else:
        entry["privateNetworking"] = True
        group.notes.append(
            "The input does not say which subnets to use, so the nodes get private ones. Drop "
            "privateNetworking if they must have public addresses."
        )
    if "subnets" in entry and "availabilityZones" in entry:
        _choose_subnets(group, entry)
    return {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": cluster or "CLUSTER-NAME", "region": region or "REGION"},
        **{key: source.obj[key] for key in _PLACES if source and key in source.obj},
        "managedNodeGroups" if managed else "nodeGroups": [entry],
    }


def _eksctl_entry(group: NodeGroup, managed: bool) -> Object:
    machines: Object = stated(instanceType=group.instance_type, spot=group.spot)
    if group.spot and not managed:
        distribution = stated(instanceTypes=group.instance_types)
        distribution |= {"onDemandBaseCapacity": 0, "onDemandPercentageAboveBaseCapacity": 0}
        machines = {"instancesDistribution": distribution}
    elif group.other_types and managed:
        machines = stated(instanceTypes=group.instance_types, spot=group.spot)
    elif group.by_size:
        machines = stated(instanceSelector=_instance_selector(group), spot=group.spot)
    return {
        "name": group.name,
        **machines,
        "desiredCapacity": group.count,
        "minSize": group.least,
        "maxSize": group.maximum(),
        **stated(
            amiFamily=group.wanted.get(OS) == "windows" and "WindowsServer2022CoreContainer",
            availabilityZones=group.zones,
            maxPodsPerNode=group.pods,
            volumeSize=group.disk_gib,
            labels=group.labels,
            taints=_taints(group.pool.registered_taints),
            # The Cluster Autoscaler learns of an empty group's labels and taints from its tags.
            propagateASGTags=group.pool.autoscale is not None,
        ),
    }


def _instance_selector(group: NodeGroup) -> Object:
    """It matches exact sizes, so it takes those of a type that exists, if one is large enough."""
    size = group.machine.nominal if group.machine else group.size
    arch = group.wanted.get(ARCH, "amd64")
    return {
        "vCPUs": math.ceil(size[CPU] / 1000),
        "memory": f"{math.ceil(size[MEMORY] / GIB)}GiB",
        "gpus": 0,
        "cpuArchitecture": "x86_64" if arch == "amd64" else arch,
    }


def _edited_entry(original: Object, before: Object, after: Object) -> Object:
    """eksctl has several ways to name types, and refuses a group that uses two."""
    entry = merged(original, before, after)
    # Each size is the default of another, so they are only safe together.
    entry |= {key: after[key] for key in ("desiredCapacity", "minSize", "maxSize")}
    if (types := _types(after)) != _types(before):
        for key in ("instanceType", "instanceTypes", "instanceSelector"):
            entry.pop(key, None)
        if spread := entry.get("instancesDistribution"):
            entry["instancesDistribution"] = spread | {"instanceTypes": types}
        else:
            entry |= {key: after[key] for key in ("instanceType", "instanceTypes") if key in after}
    return entry


def _types(entry: Object) -> list[str]:
    listed = entry.get("instancesDistribution", entry).get("instanceTypes")
    return list(filter(None, listed or [entry.get("instanceType")]))


def _choose_subnets(group: NodeGroup, entry: Object) -> None:
    """eksctl takes subnets or zones, and not both."""
    if subnets := group.subnets():
        entry["subnets"] = [subnet.name for subnet in subnets]
        del entry["availabilityZones"]
    else:
        del entry["subnets"]
        group.notes.append(
            "The group's subnets are not in all of the pool's zones, so eksctl picks the "
            f"{'private' if entry.get('privateNetworking') else 'public'} ones of those zones."
        )


def karpenter(groups: Groups, written: list[NodeGroup]) -> str:
    pools = list(map(_karpenter_pool, written))
    verb = "Change" if all(group.exists for group in written) else "Create"
    how = [f"{verb} it with: kubectl apply -f FILE"] if written else []
    deleting = "kubectl delete nodepools.karpenter.sh {}"
    return introduction(groups, written, how, "Karpenter", deleting) + to_yaml(pools)


def _karpenter_pool(group: NodeGroup) -> Object:
    spec = _karpenter_spec(group)
    if group.definition and group.as_defined:
        original = group.definition.entry.get("spec", {})
        before = _karpenter_spec(group.as_defined)
        if is_built_in(group.name, _claim(original).get("nodeClassRef", {})):
            raise InputError(built_in_refusal(group.name), group.pool.source)
        wanted = [_claim(each).get("requirements", []) for each in (original, before, spec)]
        spec = merged(original, before, spec)
        if wanted[1] != wanted[2]:
            _claim(spec)["requirements"] = _edited_requirements(*wanted)
        if "replicas" in spec:
            spec = _static(group, spec, original.get("limits", {}).get(NODES))
    else:
        group.notes.append("It uses the {kind} named {name}.".format_map(_node_class(group)))
        if group.least:
            group.notes.append("Karpenter keeps no minimum: it adds a node when a pod needs one.")
        if "limits" not in spec and group.most:
            group.notes.append("Set limits.cpu to the most vCPUs that the pool may have.")
        if group.definition and group.definition.entry.get("privateNetworking"):
            group.notes.append("Its nodes are private: the node class must select such subnets.")
    settings = stated(**{"kubelet.maxPods": group.pods, "the volumeSize, in Gi": group.disk_gib})
    group.notes += [f"In the node class, set {name}: {n}." for name, n in settings.items()]
    pool = {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": group.name, "annotations": {PLANNED_NODES: str(group.count)}},
        "spec": spec,
    }
    if group.definition and group.as_defined:  # Its fields are those of its own version.
        pool["apiVersion"] = group.definition.obj["apiVersion"]
    return pool


def _static(group: NodeGroup, spec: Object, most: int | str | None) -> Object:
    """A static pool takes no weight, and no limit but that on its nodes."""
    spec = {key: value for key, value in spec.items() if key not in ("limits", "weight")}
    if group.least != group.most:
        group.notes.append(
            "A NodePool with replicas keeps that many nodes, and cannot be changed into one that "
            "grows. For a range, make a new one."
        )
    if most is not None and parse_quantity(most).amount(NODES) < group.count:
        group.notes.append(f"Its limits.nodes is raised from {most}, so that it gets them all.")
        most = group.count
    return spec | {"replicas": group.count} | ({} if most is None else {"limits": {NODES: most}})


def _claim(spec: Object) -> Object:
    claim: Object = spec.get("template", {}).get("spec", {})
    return claim


def _edited_requirements(
    original: list[Object], before: list[Object], after: list[Object]
) -> list[Object]:
    changed = {each["key"] for each in (*before, *after) if (each in before) != (each in after)}
    if INSTANCE_TYPE in changed:  # What narrowed the old types could rule out the new one.
        changed |= {e["key"] for e in original if e["key"] == ARCH or "/instance-" in e["key"]}
    kept = [each for each in original if each["key"] not in changed]
    return kept + [each for each in after if each["key"] in changed]


def _node_class(group: NodeGroup) -> Object:
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    beside = [node.labels for node in group.models if KARPENTER_GROUP in node.labels]
    if any(map(is_auto_mode, beside)) if beside else group.auto_mode:
        reference = DEFAULT_CLASS
    named = (node.labels.get(CLASS_LABELS[reference["kind"]]) for node in group.models)
    return reference | {"name": next(filter(None, named), "default")}


def _at_least(group: NodeGroup) -> list[Object]:
    domain = (
        "eks.amazonaws.com" if _node_class(group)["kind"] == "NodeClass" else "karpenter.k8s.aws"
    )
    least = {"cpu": group.size[CPU] / 1000, "memory": group.size[MEMORY] / MIB}
    return [
        {"key": f"{domain}/instance-{name}", "operator": "Gt", "values": [str(math.ceil(n) - 1)]}
        for name, n in least.items()
    ]


def _karpenter_spec(group: NodeGroup) -> Object:
    wanted = group.wanted
    allowed: dict[str, Any] = {
        **{key: [v] for key, v in wanted.items() if key in (ARCH, OS) or "aws/instance-" in key},
        INSTANCE_TYPE: [] if group.by_size else group.instance_types,
        ZONE: group.zones,
        KARPENTER_CAPACITY: list(group.capacity_types),
    }
    claim = stated(
        nodeClassRef=_node_class(group),
        requirements=[
            {"key": key, "operator": "In", "values": values}
            for key, values in stated(**allowed).items()
        ]
        + (_at_least(group) if group.by_size else []),
        taints=_taints(group.pool.taints),
        startupTaints=_taints(group.pool.startup_taints),
    )
    spec: Object = {"template": stated(metadata=stated(labels=group.labels), spec=claim)}
    # A limit of zero would never make a node, and today's size is no limit of a live NodePool.
    unlimited = group.pool.manager == "Karpenter" and not group.pool.autoscale
    sizes = [machine.vcpus for machine in map(find_machine, group.instance_types) if machine]
    if sizes and group.most and not unlimited:
        spec["limits"] = {"cpu": group.most * max(sizes)}
    return spec


def _taints(taints: tuple[Taint, ...]) -> list[Object]:
    return [stated(**taint._asdict()) for taint in taints]
