"""How machines join a group that no cloud's tool makes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.node_groups import GroupState
from scheduling.manifests.pools import label_words, stated
from scheduling.model.findings import listing
from scheduling.model.group_rules import kubelet_may_set, own_labels
from scheduling.model.groups import OWN_GROUP, manager_of
from scheduling.model.nodes import Node
from scheduling.model.resources import CPU, MEMORY, Amounts, is_extended
from scheduling.model.selectors import ARCH, ZONE, Labels
from scheduling.model.source import Object
from scheduling.model.taints import Taint
from scheduling.model.versions import FOLLOWED, Version
from scheduling.planning.comments import comment, one_line
from scheduling.planning.fixes.edits import kubectl
from scheduling.planning.machine_size import size_words
from scheduling.reading import to_yaml
from scheduling.supply.machines import INSTANCE_TYPE, find_machine
from scheduling.supply.providers import NONE

_FIRST_WITH_V1BETA4, _FIRST_WITH_V1BETA3 = Version(1, 31), Version(1, 22)


def joins_by_hand(cluster: Cluster, group: GroupState) -> bool:
    """Whether the dump shows nothing that would make the group's machines."""
    nodes = cluster.input.nodes.nodes
    managed = group.manager or any(manager_of(node.labels) for node in nodes)
    return bool(nodes) and not managed and cluster.catalog.provider.name == NONE


def instructions(cluster: Cluster, group: GroupState, added: Sequence[Node]) -> Iterator[str]:
    """Comments, since they are for the new machines and not for the shell that has kubectl."""
    labels, taints = _labels(group, added), group.as_pool.registered_taints
    own = {key: value for key, value in labels.items() if kubelet_may_set(key)}
    flags = stated(
        **{
            "--node-labels": ",".join(label_words(own)),
            "--register-with-taints": ",".join(map(str, taints)),
        }
    )
    yield _block(f"For the group {group.name}, join machines{_size(group, added)}.")
    if flags:
        words = [f"{flag}={value}" for flag, value in flags.items()]
        yield _block("Give each kubelet these flags before it first starts:", *words)
        configuration = to_yaml([_configuration(cluster.input.version or FOLLOWED, own, taints)])
        how = "With kubeadm, merge this into the file for `kubeadm join --config`:"
        yield _block(how, *configuration.splitlines())
    zones = sorted({node.zone for node in added if node.zone}) or group.shape.zones
    if zones and ZONE not in labels:
        yield _block(f"Add each machine's {ZONE} to its labels: {listing(zones, len(zones))}.")
    if later := {key: value for key, value in labels.items() if key not in own}:
        command = kubectl("label", "nodes", "NODE", *label_words(later), "--overwrite")
        yield _block("A kubelet may not set the other labels. Once a node has joined:", command)
    if not group.live and find_machine(group.shape.instance_type or ""):
        yield _block("Or create the group from the export for eksctl, Karpenter or Terraform.")


def _labels(group: GroupState, added: Sequence[Node]) -> Labels:
    """With those that the simulated nodes have from the node that they are like."""
    shape = group.shape
    named = {} if group.entry or group.live else {OWN_GROUP: group.name}
    typed = {INSTANCE_TYPE: shape.instance_type} if shape.instance_type else {}
    return {**named, **own_labels(added), **typed, **shape.labels, **group.as_pool.labels}


def _size(group: GroupState, added: Sequence[Node]) -> str:
    shape = group.shape
    if shape.instance_type:
        return f" of the type {shape.instance_type}"
    amounts: Amounts = {**shape.allocatable, **shape.capacity}
    if added:
        amounts = {**added[0].allocatable, **added[0].capacity}
    size = {k: n for k, n in amounts.items() if n and (k in (CPU, MEMORY) or is_extended(k))}
    if not size:
        return f" like {shape.like}" if shape.like else ""
    arch = added[0].labels.get(ARCH) if added else None
    return f"{f' ({arch})' if arch else ''} that have at least {size_words(size)}"


def _configuration(version: Version, labels: Labels, taints: Sequence[Taint]) -> Object:
    flags = stated(**{"node-labels": ",".join(label_words(labels))})
    arguments: Object | list[Object] = flags
    api = "v1beta3" if version >= _FIRST_WITH_V1BETA3 else "v1beta2"
    if version >= _FIRST_WITH_V1BETA4:
        api, arguments = "v1beta4", [{"name": k, "value": v} for k, v in flags.items()]
    return {
        "apiVersion": f"kubeadm.k8s.io/{api}",
        "kind": "JoinConfiguration",
        "nodeRegistration": stated(
            kubeletExtraArgs=arguments, taints=[stated(**taint._asdict()) for taint in taints]
        ),
    }


def _block(text: str, *lines: str) -> str:
    """A comment. Its `lines` are indented and never wrapped, so that they can be copied."""
    return "\n".join([*comment(text).splitlines(), *(f"#   {one_line(line)}" for line in lines)])
