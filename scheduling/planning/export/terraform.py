"""A pool as a Terraform resource, for EKS, GKE or AKS."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from scheduling.model.errors import InputError
from scheduling.model.findings import listing
from scheduling.model.group_rules import AKS_MODE, AKS_PRIORITY, is_system_node, system_pool_refusal
from scheduling.model.nodes import Node
from scheduling.model.selectors import OS
from scheduling.model.taints import API_EFFECTS, NO_SCHEDULE, Taint
from scheduling.planning.export.group import NodeGroup, automatic_taints
from scheduling.planning.export.introduction import introduction
from scheduling.planning.export.wanted import Groups
from scheduling.planning.machine_size import size_words
from scheduling.supply.machines import GKE_ACCELERATOR, GPU, instance_type_of
from scheduling.supply.providers import PROVIDERS
from scheduling.supply.shared_gpus import GKE_LABELS, physical_gpus


class _Code(NamedTuple):
    """An expression of our own. Any other text is written as a string."""

    text: str


class _Block(NamedTuple):
    """Arguments that are None are left out."""

    header: str
    arguments: Mapping[str, Any]
    blocks: tuple[_Block, ...] = ()


def _eks(group: NodeGroup, prefix: str) -> list[_Block]:
    if group.pods:
        group.notes.append(
            f"A pod limit of {group.pods} needs a launch template that sets maxPods."
        )
    subnets = [subnet.id for subnet in group.subnets()]
    known = bool(subnets) and all(subnets)
    unnamed = _type_variable(group, f"{prefix}instance_type")
    arguments = {
        "cluster_name": _Code("var.cluster_name"),
        "node_group_name": group.name,
        "node_role_arn": _Code("var.node_role_arn"),
        "subnet_ids": subnets if known else _Code(f"var.{prefix}subnet_ids"),
        "instance_types": [_Code(f"var.{prefix}instance_type")]
        if unnamed
        else group.instance_types or None,
        "ami_type": _ami_type(group),
        "capacity_type": "SPOT" if group.spot else "ON_DEMAND",
        "disk_size": group.disk_gib,
        "labels": group.labels or None,
    }
    sizes = {"desired_size": group.count, "min_size": group.least, "max_size": group.maximum()}
    blocks = [_Block("scaling_config", sizes), *_taints(group.pool.registered_taints)]
    if group.pool.autoscale:
        ignored = {"ignore_changes": _Code("[scaling_config[0].desired_size]")}
        blocks.append(_Block("lifecycle", ignored))
    where = f", in {listing(group.zones, 10)}" if group.zones else ""
    variables = [
        _variable("cluster_name", "The EKS cluster"),
        _variable("node_role_arn", "The IAM role of its nodes"),
        *unnamed,
    ]
    if not known:
        private = group.definition and group.definition.entry.get("privateNetworking")
        description = f"The {'private ' if private else ''}subnets of the group{where}"
        variables.append(_variable(f"{prefix}subnet_ids", description, "list(string)"))
    return _with_resource(group, variables, "aws_eks_node_group", arguments, blocks)


def _ami_type(group: NodeGroup) -> str | None:
    if group.wanted.get(OS) == "windows":
        return "WINDOWS_CORE_2022_x86_64"
    if (machine := group.machine) is None:
        return None
    image = "NVIDIA" if machine.gpus else "NEURON" if machine.neurons else "STANDARD"
    return f"AL2023_{'ARM_64' if machine.arch == 'arm64' else 'x86_64'}_{image}"


def _gke(group: NodeGroup, prefix: str) -> list[_Block]:
    zones = len(group.zones) or 1
    in_each = -(-group.count // zones)
    if not group.zones:
        group.notes.append("GKE counts nodes per zone: in a regional cluster, set node_locations.")
    elif in_each * zones != group.count:
        group.notes.append(
            f"GKE puts as many nodes in each zone, so {group.count} become {in_each * zones}."
        )
    arguments = {
        "name": group.name,
        "cluster": _Code("var.cluster_id"),
        "node_locations": group.zones or None,
        "initial_node_count" if group.pool.autoscale else "node_count": in_each,
        "max_pods_per_node": group.pods,
    }
    blocks = []
    if group.pool.autoscale:
        sizes = {"total_min_node_count": group.least, "total_max_node_count": group.maximum()}
        blocks.append(_Block("autoscaling", sizes))
    unnamed = _type_variable(group, f"{prefix}machine_type")
    node = {
        "machine_type": _Code(f"var.{prefix}machine_type") if unnamed else group.instance_type,
        "image_type": "WINDOWS_LTSC_CONTAINERD" if group.wanted.get(OS) == "windows" else None,
        "spot": group.spot or None,
        "disk_size_gb": group.disk_gib,
        "labels": group.labels or None,
    }
    automatic = automatic_taints(group.pool, group.machine, PROVIDERS["GKE"])
    group.notes += [
        f"GKE adds the taint {taint} itself, so it is not stated." for taint in automatic
    ]
    taints = _taints(t for t in group.pool.registered_taints if t not in automatic)
    blocks.append(_Block("node_config", node, (*_accelerators(group), *taints)))
    variables = [_variable("cluster_id", "projects/PROJECT/locations/LOCATION/clusters/NAME")]
    variables += unnamed
    return _with_resource(group, variables, "google_container_node_pool", arguments, blocks)


def _aks(group: NodeGroup, prefix: str) -> list[_Block]:
    """In the spellings of the azurerm provider's version 4."""
    pool, labels = group.pool, dict(group.labels)
    # Any other pool is a new one, though it takes the place of a system pool's nodes.
    whole = pool.manager == "AKS" and any(map(is_system_node, group.models))
    system = whole or pool.labels.get(AKS_MODE, "").lower() == "system"
    sample = group.models if whole else [Node(group.name, {AKS_MODE: "system"}, {})]
    if system and (refusal := system_pool_refusal(sample, pool.taints)):
        raise InputError(refusal, pool.at("taints"))
    taints = list(pool.registered_taints)
    if group.spot:
        # AKS adds both, and Terraform would take them for a change if they were not stated.
        labels[AKS_PRIORITY] = "spot"
        taints.append(Taint(AKS_PRIORITY, "spot", NO_SCHEDULE))
        group.notes.append(f"AKS taints a spot pool {taints[-1]}: its members must tolerate that.")
    # A node's zone is REGION-N. A bare number is the fault domain of a node with no zone.
    zones = [zone.rpartition("-")[2] for zone in group.zones if "-" in zone]
    arguments = {
        "name": group.name,
        "kubernetes_cluster_id": _Code("var.cluster_id"),
        "mode": "System" if system else "User",
        "vm_size": group.instance_type or _Code(f"var.{prefix}vm_size"),
        "os_type": "Windows" if group.wanted.get(OS) == "windows" else None,
        "priority": "Spot" if group.spot else None,
        "eviction_policy": "Delete" if group.spot else None,
        "zones": zones or None,
        "node_count": group.count,
        "auto_scaling_enabled": bool(pool.autoscale) or None,
        "min_count": group.least if pool.autoscale else None,
        "max_count": group.maximum() if pool.autoscale else None,
        "max_pods": group.pods,
        "gpu_instance": next((f"MIG{name[:2]}" for name, _ in group.gpu_settings.mig), None),
        "os_disk_size_gb": group.disk_gib,
        "node_taints": [f"{k}={v}:{effect}" for k, v, effect in dict.fromkeys(taints)] or None,
        "node_labels": labels or None,
    }
    ignored = _Block("lifecycle", {"ignore_changes": _Code("[node_count]")})
    variables = [_variable("cluster_id", "The resource ID of the AKS cluster")]
    if not group.instance_type:
        variables.append(
            _variable(f"{prefix}vm_size", "The size of its nodes, such as Standard_D4s_v5")
        )
        group.notes.append(
            f"The pool names no size of Azure's: set {prefix}vm_size to one of its shape."
        )
    blocks = [ignored] if pool.autoscale else []
    return _with_resource(
        group, variables, "azurerm_kubernetes_cluster_node_pool", arguments, blocks
    )


def _accelerators(group: NodeGroup) -> Iterator[_Block]:
    machine, new = group.machine, group.pool.new
    stated = {**new.capacity, **new.allocatable}.get(GPU) if new else None
    seen = any(GKE_ACCELERATOR in node.labels for node in group.models)
    if machine and machine.gpus:
        yield _accelerator(group, machine.gpu_name, machine.gpus)
    elif attached := [node for node in group.models if _has_attached_gpus(node, group)]:
        kind, count = attached[0].labels[GKE_ACCELERATOR], physical_gpus(attached[0])
        yield _accelerator(group, kind, count)
    elif stated and GKE_ACCELERATOR in group.wanted:
        yield _accelerator(group, group.wanted[GKE_ACCELERATOR], stated)
    elif stated:
        group.notes.append(f"Add a guest_accelerator block for its GPUs, {stated} on each node.")
        if group.gpu_settings.per_gpu > 1:
            group.notes.append(f"Have that block say that each is {group.gpu_settings}.")
    elif seen:
        group.notes.append("Its nodes have GPUs: copy their pool's guest_accelerator block.")


def _accelerator(group: NodeGroup, kind: str, count: int | None) -> _Block:
    replicas, mig, _ = group.gpu_settings
    sharing = {"gpu_sharing_strategy": "TIME_SHARING", "max_shared_clients_per_gpu": replicas}
    arguments = {"type": kind, "count": count, "gpu_partition_size": mig[0][0] if mig else None}
    blocks = (_Block("gpu_sharing_config", sharing),) if replicas > 1 else ()
    return _Block("guest_accelerator", arguments, blocks)


def _has_attached_gpus(node: Node, group: NodeGroup) -> bool:
    """GPUs that are shared in a way that is not written here are left to the reader."""
    shared = any(key in node.labels for key in GKE_LABELS) and not any(
        group.gpu_settings.as_written()
    )
    same = instance_type_of(node.labels) == group.instance_type
    return same and not shared and GKE_ACCELERATOR in node.labels and GPU in node.capacity


def _taints(taints: Iterable[Taint]) -> list[_Block]:
    return [
        _Block("taint", {"key": key, "value": value, "effect": API_EFFECTS[effect]})
        for key, value, effect in taints
    ]


def _variable(name: str, description: str, kind: str = "string") -> _Block:
    return _Block(f'variable "{name}"', {"description": description, "type": _Code(kind)})


def _type_variable(group: NodeGroup, name: str) -> list[_Block]:
    """Where no usual type is large enough. Left out, the cloud would take a small one."""
    if group.instance_type or not group.size:
        return []
    return [_variable(name, f"A type with at least {size_words(group.size)}")]


def _identifier(group: NodeGroup) -> str:
    return re.sub(r"^(?=[0-9])", "pool_", group.name.replace("-", "_"))


def _with_resource(
    group: NodeGroup,
    variables: list[_Block],
    kind: str,
    arguments: Mapping[str, Any],
    blocks: list[_Block],
) -> list[_Block]:
    header = f'resource "{kind}" "{_identifier(group)}"'
    return [*variables, _Block(header, arguments, tuple(blocks))]


RESOURCES = {"eks": _eks, "gke": _gke, "aks": _aks}


def module(groups: Groups, written: list[NodeGroup], provider: str) -> str:
    """Several groups share the cluster's variables, and have their own for subnets and sizes."""
    blocks = {
        block.header: block
        for group in written
        for block in RESOURCES[provider](group, f"{_identifier(group)}_" * (len(written) > 1))
    }
    how = ["Drop any variable that your module has already."] if written else []
    how += [
        f"{group.name} exists: merge this into its resource, or import it first."
        for group in written
        if group.exists
    ]
    heading = introduction(groups, written, how, provider.upper(), "remove its resource.")
    ordered = sorted(blocks.values(), key=lambda block: block.header.startswith("resource"))
    return "\n".join([heading, *("\n".join(_lines(block)) + "\n" for block in ordered)])


def _lines(block: _Block) -> list[str]:
    """Laid out as `terraform fmt` would: aligned arguments, then maps, then blocks."""
    given = {name: value for name, value in block.arguments.items() if value is not None}
    sections = [_aligned({k: v for k, v in given.items() if not isinstance(v, dict)})]
    for name, pairs in given.items():
        if isinstance(pairs, dict):
            entries = _aligned({_value(key): value for key, value in pairs.items()})
            sections.append([f"{name} = {{", *(f"  {line}" for line in entries), "}"])
    sections += map(_lines, block.blocks)
    body = [line for section in filter(None, sections) for line in ("", *section)][1:]
    return [f"{block.header} {{", *(f"  {line}".rstrip() for line in body), "}"]


def _aligned(pairs: Mapping[str, Any]) -> list[str]:
    width = max(map(len, pairs), default=0)
    return [f"{name:{width}} = {_value(value)}" for name, value in pairs.items()]


def _value(value: Any) -> str:
    if isinstance(value, _Code):
        return value.text
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, int):
        return str(value).lower()
    # As escapes, `$` and `%` start no template, and a quote ends no string.
    plain = (c if c.isprintable() and c not in '"\\$%' else f"\\U{ord(c):08x}" for c in value)
    return f'"{"".join(plain)}"'
