"""What a step does to a cluster: whom it moves, and whom it harms."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal, TypedDict

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.stalls import stalls
from scheduling.model.findings import listing, plural
from scheduling.model.refs import Ref
from scheduling.model.selectors import ARCH
from scheduling.model.taints import untolerated
from scheduling.planning.runbook.doubts import is_unknown
from scheduling.report.pending import why_pending
from scheduling.scheduler.plugins.node_unschedulable import CORDON

# `evicts` is for the pods of a controller that is not modelled, which may go anywhere.
MoveAction = Literal["moves", "restarts", "starts", "stops", "evicts"]


class Move(TypedDict):
    subject: str
    action: MoveAction
    pods: int
    left: list[str]
    reached: list[str]


def _unplaced(cluster: Cluster) -> Counter[str]:
    waiting = cluster.pods.among(cluster.pods.pending)
    waiting += [
        p for w in cluster.workloads.refused for p in cluster.pods.of(w) if p.status == "rejected"
    ]
    return Counter(pod.subject for pod in waiting)


def _remedy(cluster: Cluster, subjects: Iterable[str]) -> str:
    """For the first of them whose pods are refused, as a further sentence."""
    for subject in subjects:
        for pod in cluster.pods.of(subject):
            if pod.status == "rejected":
                why = pod.message or ""
                if re.search(r"\.requests\S*: Invalid value: .* or equal to \S+ limit of", why):
                    mend = f"Lower the requests of {subject} to its limits, or raise the limits"
                elif "exceeded quota" in why:
                    mend = f"Raise the quota, or lower what {subject} takes of it"
                else:
                    mend = f"Change {subject}, or the rule that refuses its pods"
                return f" {mend}, and then ask for the steps again."
    return ""


def new_stall(before: Cluster, fork: Cluster) -> str | None:
    known = {(finding.code, finding.subject) for finding in stalls(before)}
    for finding in stalls(fork):
        if finding.severity == "error" and (finding.code, finding.subject) not in known:
            causes = why_pending(fork, _unplaced(fork) - _unplaced(before))
            room = "".join(f" No room: {entry['summary']}." for entry in causes[:1])
            return finding.message + room + _remedy(fork, [finding.subject])
    return None


def harm_done(before: Cluster, fork: Cluster, evicted: Collection[str] = ()) -> str | None:
    """`evicted` are the workloads whose pods the step is meant to evict."""
    more = _unplaced(fork) - _unplaced(before)
    for entry in why_pending(fork, more):
        pods = plural(more[entry["subject"]], "pod")
        return f"{pods} of {entry['subject']} would be Pending: {entry['summary']}."
    for subject in more:
        refused = (pod for pod in fork.pods.of(subject) if pod.status == "rejected")
        why = "".join(f": {pod.message}" for pod in islice(refused, 1)).removesuffix(".")
        return f"pods of {subject} would be rejected{why}.{_remedy(fork, [subject])}"
    for pod in fork.pods.values():
        unplanned = pod.status == "evicted" and (pod.preempted_by or pod.subject not in evicted)
        if unplanned and pod.id in before.pods and before.pods[pod.id].placed:
            why = f"{pod.key} would be evicted. {pod.message}."
            cordoned = before.state.table.node(before.pods[pod.id].node or "").cordoned
            if cordoned and not untolerated([CORDON], pod.template.tolerations):
                why += (
                    " It tolerates the cordon, so it can come back after the drain. Narrow the "
                    f"tolerations of {pod.subject} first."
                )
            return why
    for pod_id in sorted(fork.pods.deadlines.keys() - before.pods.deadlines.keys()):
        if pod_id in before.pods:
            return f"{fork.pods[pod_id].key} would be evicted when its tolerationSeconds run out."
    return None


def lost_agents(found: list[Move]) -> list[str]:
    """A DaemonSet's controller deletes a pod at once when its node no longer matches."""
    kept = {(move["subject"], node) for move in found for node in move["reached"]}
    return [
        f"{move['subject']} stops running on {listing(nodes)}."
        for move in found
        if Ref.parse(move["subject"]).kind == "DaemonSet" and move["action"] == "stops"
        if (nodes := [node for node in move["left"] if (move["subject"], node) not in kept])
    ]


def architectures(cluster: Cluster, names: Iterable[str]) -> set[str]:
    table = cluster.state.table
    return {arch for name in names if (arch := table.node(name).labels.get(ARCH))}


def other_architecture(subjects: list[str], arch: str, verb: str) -> str:
    return (
        f"{listing(subjects, len(subjects))} {verb} on {arch} for the first time. Make sure "
        f"that every image has a build for {arch}: the scheduler does not look, and a pod "
        "without one crashes."
    )


def new_architectures(before: Cluster, fork: Cluster, found: list[Move]) -> list[str]:
    subjects: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for move in found:
        nodes = {pod.node or "" for pod in before.pods.of(move["subject"]) if pod.placed}
        if known := architectures(before, nodes):
            for arch in sorted(architectures(fork, move["reached"]) - known):
                subjects[arch][move["subject"]] = None
    return [other_architecture([*own], arch, "will run") for arch, own in subjects.items()]


def moves(before: Cluster, fork: Cluster) -> list[Move]:
    left: defaultdict[str, list[str]] = defaultdict(list)
    reached: defaultdict[str, list[str]] = defaultdict(list)
    for old, new, nodes in ((before, fork, left), (fork, before, reached)):
        for pod in old.pods.values():
            if pod.placed and not (pod.id in new.pods and new.pods[pod.id].placed):
                nodes[pod.subject].append(pod.node or "")
    return [
        {
            "subject": subject,
            "action": action,
            "pods": len(gone or come),
            "left": sorted(set(gone)),
            "reached": sorted(set(come)),
        }
        for subject in sorted(left.keys() | reached.keys())
        for action, gone, come in _parts(before, subject, left[subject], reached[subject])
        if gone or come
    ]


def _parts(
    before: Cluster, subject: str, gone: list[str], come: list[str]
) -> Iterator[tuple[MoveAction, list[str], list[str]]]:
    """`gone` and `come` have a node for each pod. An agent belongs to its node, and never moves."""
    agent = Ref.parse(subject).kind == "DaemonSet"
    if gone and is_unknown(before.workloads.get(subject)):
        yield "evicts", gone, []
    elif len(gone) == len(come) and not agent:
        yield "restarts" if Counter(gone) == Counter(come) else "moves", gone, come
    else:
        same = Counter(gone) & Counter(come)
        gone, come = (sorted((Counter(nodes) - same).elements()) for nodes in (gone, come))
        moved = 0 if agent else min(len(gone), len(come))
        yield "restarts", list(same.elements()), list(same.elements())
        yield "moves", gone[:moved], come[:moved]
        yield "stops", gone[moved:], []
        yield "starts", [], come[moved:]


def describe(move: Move) -> str:
    left, reached = listing(move["left"]), listing(move["reached"])
    where = {
        "moves": f"from {left} to {reached}",
        "evicts": f"from {left}, to a place that is unproven",
    }.get(move["action"], f"on {left or reached}")
    pods = plural(move["pods"], "pod")
    return f"{move['action'].capitalize()} {pods} of {move['subject']} {where}."
