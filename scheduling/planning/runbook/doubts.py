"""What a step cannot promise, since the simulation takes more for granted than the dump shows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from scheduling.cluster.cluster import Cluster
from scheduling.manifests.workloads import WORKLOAD_KINDS
from scheduling.model.findings import listing
from scheduling.model.pods import Pod
from scheduling.model.selectors import HOSTNAME
from scheduling.model.taints import untolerated
from scheduling.model.workloads import REVISION_LABELS, Workload

_FEWEST_FOR_A_PATTERN = 3  # Two replicas are on two nodes by chance.


def is_unknown(workload: Workload | None) -> bool:
    """Whether its controller is not modelled. The simulation lets a ReplicaSet stand in for it."""
    return workload is not None and workload.implied and workload.kind not in WORKLOAD_KINDS


def unknown_evicted(before: Cluster, fork: Cluster) -> list[Pod]:
    """The pods of such controllers that a step takes off their nodes."""
    return [
        pod
        for workload in filter(is_unknown, before.workloads.values())
        for pod in before.pods.of(workload.id)
        if pod.placed and not pod.terminating
        if not (pod.id in fork.pods and fork.pods[pod.id].placed)
    ]


def _as_guests(pods: Iterable[Pod]) -> str:
    entries = {f"{{kind: {p.ref.kind}, namespace: {p.ref.namespace}}}": None for p in pods}
    return f"add {listing(list(entries))} to the pool's guests, beside {{kind: DaemonSet}}"


def unknown_cautions(pods: list[Pod], *, strangers: bool) -> list[str]:
    """`strangers` is whether they are evicted only for being no guests of a pool."""
    if not pods:
        return []
    caution = (
        f"The controller of {listing(sorted({pod.subject for pod in pods}), 10)} is not modelled. "
        "It may make an evicted pod again on the same node, on any other, or not at all, so look "
        "before you go on."
    )
    return [caution + f" If such pods may stay, {_as_guests(pods)}." * strangers]


def bound_to_node(today: Cluster, pods: list[Pod], *, strangers: bool) -> str | None:
    """Why evicting one of these pods of unknown controllers would not move it."""
    for pod in pods:
        if pod.status == "running" and (signs := list(_signs_of_binding(today, pod))):
            remedy = "Take it off the node through its controller, and take a new dump."
            if strangers:
                remedy = f"To let it stay, {_as_guests([pod])}. Or else t{remedy[1:]}"
            return (
                f"The pod {pod.key} seems bound to {pod.node}: {'; '.join(signs)}. Its controller, "
                f"the {pod.ref.kind} {pod.ref.name}, is not modelled, and may make it again there "
                f"whatever the node's taints. {remedy}"
            )
    return None


def _signs_of_binding(today: Cluster, pod: Pod) -> Iterator[str]:
    node = today.state.table.node(pod.node or "")
    names = {node.name, node.labels.get(HOSTNAME) or node.name}
    within = re.compile(rf"(^|[-.])({'|'.join(map(re.escape, names))})($|[-.])")
    if keys := [key for key, value in pod.template.labels.items() if value in names]:
        yield f"its label {keys[0]} names the node"
    elif within.search(pod.ref.name):
        yield "its owner is named for the node"
    elif within.search(pod.name):
        yield "it is named for the node"
    if _is_one_on_each_node(today, pod):
        yield "each node that takes such a pod has exactly one"
    volumes = today.workloads[pod.subject].spec.get("volumes", ())
    if any("hostPath" in volume for volume in volumes):
        yield "it mounts a host path"


def _is_one_on_each_node(today: Cluster, pod: Pod) -> bool:
    """A pod that asks to be spread is so by the scheduler's doing, which is no sign."""

    def sort(each: Pod) -> tuple[object, ...]:
        containers = [(c.name, c.image) for c in each.template.resources.containers]
        return each.ref.kind, each.ref.namespace, containers

    template = pod.template
    if template.anti_affinity or template.preferred_pods or template.spread:
        return False
    alike = Counter(
        each.node
        for workload in filter(is_unknown, today.workloads.values())
        for each in today.pods.of(workload.id)
        if each.status == "running" and not each.terminating and sort(each) == sort(pod)
    )
    taking = (
        node.name
        for node in today.state.nodes()
        if not node.new and template.node_selector.matches(node.labels)
        if not untolerated([taint for taint in node.taints if taint.hard], template.tolerations)
    )
    once = len(alike) >= _FEWEST_FOR_A_PATTERN and max(alike.values()) == 1
    return once and all(name in alike for name in taking)


def _revision(pod: Pod) -> str | None:
    return pod.template.labels.get(REVISION_LABELS.get(pod.ref.kind, ""))


def _dumped(today: Cluster, subject: str) -> list[Pod]:
    return [p for p in today.pods.of(subject) if p.status == "running" and not p.terminating]


def endless_wait(today: Cluster, subject: str) -> list[str]:
    """The simulation takes each new pod to become ready, though the last ones have not."""
    pods, workload = _dumped(today, subject), today.workloads.get(subject)
    if pods and workload and workload.kind == "Deployment":  # It does not wait for its old pods.
        newest = workload.revision_hash
        if newest not in map(_revision, pods):
            newest = _revision(max(pods, key=lambda pod: (pod.started, not pod.ready)))
        pods = [pod for pod in pods if _revision(pod) == newest]
    if not (names := [pod.name for pod in pods if not pod.ready]):
        return []
    return [
        f"{listing(names)} of {subject} {'is' if len(names) == 1 else 'are'} not ready in the "
        "dump. Its new pods may fail in the same way, and then the wait for them may never end. "
        "Mend that first."
    ]


def unknown_count(today: Cluster, subject: str) -> list[str]:
    """In mid-rollout a Deployment has more pods than replicas."""
    pods, workload = _dumped(today, subject), today.workloads.get(subject)
    rolling = len(set(map(_revision, pods))) > 1
    if not (rolling and workload and workload.implied and workload.kind == "Deployment"):
        return []
    return [
        f"{subject} is in mid-rollout, and the input has only its {len(pods):,} pods. They are "
        "all counted here, but it may end with fewer."
    ]
