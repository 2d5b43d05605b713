"""Which labels and taints a node group's owner sets, and which its cloud gives or refuses.

docs/managed-clusters.md has the sources.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from scheduling.model.groups import EKSCTL_GROUP, EKSCTL_LIFECYCLE, GROUP_LABELS, lasting_taints
from scheduling.model.nodes import Node
from scheduling.model.selectors import ARCH, BETA_ZONE, HOSTNAME, OS, REGION, ZONE, Labels
from scheduling.model.taints import Taint

AKS_MODE, AKS_PRIORITY = "kubernetes.azure.com/mode", "kubernetes.azure.com/scalesetpriority"
_AKS_SYSTEM_TAINT = "CriticalAddonsOnly"

# Domains, with their subdomains. A kubelet refuses to register with a label of Kubernetes' own,
# but for those in `_KUBELETS`.
_KUBERNETES = (".kubernetes.io", ".k8s.io")
_KUBELETS = (".node.kubernetes.io", ".kubelet.kubernetes.io")
_WELL_KNOWN = (ARCH, OS, HOSTNAME, ZONE, BETA_ZONE, REGION)
_RESERVED: dict[str | None, tuple[str, ...]] = {
    "EKS": (*_KUBERNETES, ".eks.amazonaws.com"),
    "GKE": _KUBERNETES,
    "AKS": (*_KUBERNETES, ".kubernetes.azure.com"),
    "Karpenter": (".karpenter.sh", ".karpenter.k8s.aws"),
}
_GIVEN_DOMAINS = (
    ".eks.amazonaws.com",
    ".vpc.amazonaws.com",
    ".alpha.eksctl.io",
    ".k8s.aws",
    ".karpenter.sh",
    ".gke.io",
    ".kubernetes.azure.com",
    ".karpenter.azure.com",
    ".doks.digitalocean.com",
    ".feature.node.kubernetes.io",
)
_GKE_GIVES = """
    gke-accelerator gke-boot-disk gke-confidential-nodes gke-container-runtime gke-cpu-scaling-level
    gke-ephemeral-storage-local-ssd gke-gcfs gke-gpu gke-gvnic gke-image-streaming gke-local-
    gke-logging-variant gke-max-pods-per-node gke-max-shared-clients-per-gpu
    gke-memory-gb-scaling-level gke-netd-ready gke-os-distribution gke-placement-group
    gke-preemptible gke-provisioning gke-spot gke-stack-type gke-tpu- gke-windows-os-version
    machine-family metadata-proxy-ready private-node
"""
_NVIDIA_GIVES = """
    cuda. gfd. gpu-driver- gpu.clique gpu.compute. gpu.count gpu.engines. gpu.family gpu.machine
    gpu.memory gpu.mode gpu.multiprocessors gpu.product gpu.replicas gpu.sharing-strategy
    gpu.slices. mig- mig.capable mig.config.state mig.strategy mps.capable vgpu.host- vgpu.present
"""
# In these domains users set labels too, so only the known names count as given. To keep a label
# that was given costs at worst a refused command; to drop one that was not deletes it.
_GIVEN_PREFIXES = (
    "node.kubernetes.io/instance-type",
    "node.kubernetes.io/windows-build",
    "node.kubernetes.io/masq-agent-ds-ready",
    "node.kubernetes.io/kube-proxy-ds-ready",
    "projectcalico.org/ds-ready",
    *(f"cloud.google.com/{name}" for name in _GKE_GIVES.split()),
    *(f"nvidia.com/{name}" for name in _NVIDIA_GIVES.split()),
)
# Plain names that one manager gives, by the label that marks its nodes. Elsewhere users set them.
_GIVEN_BESIDE = {
    "kubernetes.azure.com/agentpool": ("storageprofile", "storagetier", "accelerator"),
    "agentpool": ("storageprofile", "storagetier", "accelerator"),
    "doks.digitalocean.com/node-pool": ("region",),
}


def _within(key: str, domains: tuple[str, ...]) -> bool:
    return f".{key.rpartition('/')[0]}".endswith(domains)


def is_given(key: str, labels: Labels) -> bool:
    """Whether a node with these labels has this one from its cloud, its kubelet or an agent."""
    if _within(key, _KUBERNETES) and not _within(key, _KUBELETS):
        return not _within(key, (".node-restriction.kubernetes.io", ".node-role.kubernetes.io"))
    return (
        key in GROUP_LABELS
        or key.startswith(_GIVEN_PREFIXES)
        or _within(key, _GIVEN_DOMAINS)
        or (key.startswith("topology.") and ".csi." in key)
        or (key.startswith("nvidia.com/gpu.deploy.") and labels.get(key) != "false")
        or (key == EKSCTL_LIFECYCLE and EKSCTL_GROUP in labels)
        or any(key in names and mark in labels for mark, names in _GIVEN_BESIDE.items())
    )


def may_set(manager: str | None, key: str) -> bool:
    """Whether the definition of one of this manager's groups can hold a label."""
    reserved = _within(key, _RESERVED.get(manager, ())) and not _within(key, _KUBELETS)
    return not reserved and key != HOSTNAME


def kubelet_may_set(key: str) -> bool:
    """Whether a kubelet starts with this key in `--node-labels`."""
    return not _within(key, _KUBERNETES) or _within(key, _KUBELETS) or key in _WELL_KNOWN


def own_labels(nodes: Sequence[Node]) -> dict[str, str]:
    """The labels that all of these nodes share, less those that they are given anyway."""
    return {
        key: value
        for first in nodes[:1]
        for key, value in first.labels.items()
        if not is_given(key, first.labels) and all(n.labels.get(key) == value for n in nodes)
    }


def shared_taints(nodes: Sequence[Node]) -> list[Taint]:
    lasting = lasting_taints(nodes[0]) if nodes else []
    return [taint for taint in lasting if all(taint in node.taints for node in nodes)]


def is_system_node(node: Node) -> bool:
    return node.labels.get(AKS_MODE, "").lower() == "system"


def system_pool_refusal(nodes: Iterable[Node], taints: Sequence[Taint]) -> str | None:
    """AKS keeps its system pools open to its own pods, which tolerate no taint of the user's."""
    for node in filter(is_system_node, nodes):
        for taint in taints:
            if taint.hard and taint.key != _AKS_SYSTEM_TAINT and taint not in node.taints:
                return (
                    f"{node.name} is in a system pool, and AKS allows a system pool only the taint "
                    f"{_AKS_SYSTEM_TAINT}, not {taint}. Give the pool new nodes, or those of a "
                    "user pool."
                )
    return None
