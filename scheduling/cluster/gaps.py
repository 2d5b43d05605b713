"""Findings that name the kinds which a dump lacks, for the answers that depend on them."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scheduling.cluster.cluster import Cluster
from scheduling.manifests.common import is_stored, name_of, namespace_of
from scheduling.manifests.inventory import Inventory
from scheduling.model.findings import Finding, incomplete, listing
from scheduling.model.groups import KARPENTER_GROUP
from scheduling.model.source import Object
from scheduling.model.workloads import Workload
from scheduling.reading import identity
from scheduling.reading.dumped_kinds import OPTIONAL
from scheduling.reading.schema.definitions import KARPENTER_POOL

BUDGETS, AGENTS = "PodDisruptionBudget", "DaemonSet"
QUOTAS, AUTOSCALERS = "ResourceQuota", "HorizontalPodAutoscaler"
_ASSUMED = {
    BUDGETS: "no budget holds up a drain or steers a preemption",
    AGENTS: "new nodes run only the agents that the dump's pods show on every node",
    QUOTAS: "no quota refuses a pod",
    AUTOSCALERS: "every workload keeps its replicas",
}
_SAME = {AUTOSCALERS: "ScaledObject"}
# Controllers whose pods do not show what to edit, each with the kind that usually owns it.
_OWNERS = {"ReplicaSet": "Deployment", "Job": "CronJob", "ReplicationController": None}


def _fetch(kind: str) -> str:
    return f"`kubectl get {OPTIONAL.get(kind, kind.lower())} --all-namespaces -o json`"


def lacking(inventory: Inventory) -> frozenset[str]:
    """Of a dump, the kinds that matter and that it neither has nor is known to have listed."""
    snapshots = [obj.get("spec", {}) for obj in inventory.of("Snapshot")]
    dumped = snapshots or any(_is_dumped(obj) for obj in inventory.of("Node", "Pod", "Deployment"))
    listed = {kind for spec in snapshots for kind in spec.get("listed", ())}
    return frozenset(
        kind
        for kind in (_ASSUMED if dumped else ())
        if kind not in listed
        and inventory.implied.issuperset(map(identity, inventory.of(kind, _SAME.get(kind, ""))))
    )


def _is_dumped(obj: Object) -> bool:
    return is_stored(obj) or (obj["kind"] == "Pod" and "status" in obj)


def without(cluster: Cluster, *kinds: str) -> Iterator[Finding]:
    """A finding for each of these kinds that the dump lacks."""
    for kind in kinds:
        if kind in cluster.input.lacks:
            message = (
                f"The dump has no {kind}s, so it is assumed that {_ASSUMED[kind]}. "
                f"If the cluster has any, add the output of {_fetch(kind)}."
            )
            yield incomplete(kind, message)


def _unknown_node_pools(cluster: Cluster) -> Iterator[Finding]:
    named = {node.labels.get(KARPENTER_GROUP) for node in cluster.input.nodes.nodes}
    missing = sorted(filter(None, named - cluster.pools.karpenter.keys()))
    if missing and any(pod.status == "pending" for pod in cluster.pods.values()):
        message = (
            f"The input has nodes of Karpenter's {listing(missing)}, but no such NodePool, so "
            f"Pending pods may get a node that is not shown. Add the output of "
            f"{_fetch(KARPENTER_POOL)}."
        )
        yield incomplete(KARPENTER_POOL, message)


def lacks_controller(workload: Workload) -> bool:
    return workload.implied and workload.kind in _OWNERS


def without_controllers(workloads: Sequence[Workload]) -> str:
    """What the input lacks of these workloads, and the command that gives it."""
    kinds = sorted({workload.kind for workload in workloads})
    owners = [owner for kind in kinds if (owner := _OWNERS[kind])]
    first, *others = {workload.namespace for workload in workloads}
    place = "--all-namespaces" if others else f"-n {shlex.quote(first)}"
    resources = ",".join(f"{kind.lower()}s" for kind in (*owners, *kinds))
    them = "it" if len(workloads) == 1 else "them"
    above = f", and any {' or '.join(owners)} that owns {them}" if owners else ""
    return (
        f"The input lacks {listing(sorted(w.id for w in workloads))}{above}, so no fix can change "
        f"the pods' rules. Add the output of `kubectl get {resources} {place} -o json`. "
        "The workload's own manifest will do too."
    )


def _unknown_controllers(cluster: Cluster) -> Iterator[Finding]:
    """Sealing a pool takes edits to workloads."""
    if any(pool.dedicated for pool in cluster.pools.values()) and (
        missing := list(filter(lacks_controller, cluster.workloads.values()))
    ):
        yield incomplete("Controllers", without_controllers(missing))


def of_run(cluster: Cluster) -> Iterator[Finding]:
    yield from _unknown_node_pools(cluster)
    yield from _unknown_controllers(cluster)
    if not cluster.input.lacks:
        return
    if cluster.drains or any(pod.victims for pod in cluster.pods.values()):
        yield from without(cluster, BUDGETS)
    if any(node.new for node in cluster.state.table.nodes):
        yield from without(cluster, AGENTS)
    if cluster.catalog.settings.load != "current":
        yield from without(cluster, AUTOSCALERS)


def forbidden(inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.of("Snapshot"):
        if kinds := obj.get("spec", {}).get("forbidden"):
            message = (
                f"The snapshot was not allowed to list {listing(kinds, 30)}, so none are assumed. "
                f"Someone who may can add them, as with {_fetch(kinds[0])}."
            )
            yield incomplete("Snapshot", message, obj.at())


def surprises(cluster: Cluster, inventory: Inventory) -> Iterator[Finding]:
    """Pods that the real scheduler could not place, and that we place on a node as it was."""
    for obj in inventory.of("Pod"):
        status = {} if obj.faults else obj.get("status", {})
        if status.get("phase") != "Pending" or status.get("nominatedNodeName"):
            continue
        key = f"{namespace_of(obj)}/{name_of(obj)}"
        pod = cluster.pods.named(key)
        if not pod or pod.status != "scheduled" or pod.node in cluster.state.changed:
            continue
        for each in status.get("conditions", ()):
            if each.get("type") == "PodScheduled" and each.get("reason") == "Unschedulable":
                message = (
                    f"The dump calls {key} unschedulable, yet it is placed on {pod.node} here: "
                    "we are missing something, unless a manifest has made room. "
                    f"The scheduler said: {each.get('message', 'nothing')}"
                )
                finding = incomplete(f"Pod/{key}", message, obj.at())
                yield replace(finding, cause="placed-unschedulable")
