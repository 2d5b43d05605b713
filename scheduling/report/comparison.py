"""What differs between two reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

from scheduling.model.findings import listing, plural
from scheduling.model.taints import UNREACHABLE, UNSCHEDULABLE
from scheduling.report.moves import Side, moved
from scheduling.report.moves import subject_of as subject_of
from scheduling.report.schema import FindingEntry, NodeEntry, ReportDict
from scheduling.supply.prices import money


class SubjectChange(TypedDict):
    """A workload or a bare pod whose pods differ. Pairs are before and after."""

    subject: str
    placed: tuple[int, int]
    pending: tuple[int, int]
    rejected: tuple[int, int]
    evicted: tuple[int, int]
    moved: int
    left: dict[str, int]  # the nodes that have fewer of its pods, and by how many
    reached: dict[str, int]
    reason: str | None  # why its pods are Pending or rejected afterwards


class NodeChange(TypedDict):
    node: str
    what: str  # cordoned, uncordoned, unreachable, tainted, untainted, relabelled or resized
    detail: str


class Comparison(TypedDict):
    headline: str
    steps_added: list[str]  # the changes that only the later report makes
    steps_gone: list[str]
    pods_added: int
    pods_removed: int
    moved: int
    newly_pending: int
    no_longer_pending: int
    newly_rejected: int
    newly_evicted: int
    subjects: list[SubjectChange]  # the worst first
    afresh: list[SubjectChange]  # those that the two runs only placed differently
    resized: list[str]  # workloads whose pods request other amounts
    nodes_changed: list[NodeChange]
    nodes_added: list[str]
    nodes_removed: list[str]
    monthly_cost: tuple[float | None, float | None]  # before and after; None unless all is priced
    unpriced_nodes: tuple[int, int]
    currency: tuple[str, str]  # empty for a report that names none
    price_basis: tuple[str, str]
    findings_added: list[FindingEntry]
    findings_gone: list[FindingEntry]


def finding_key(finding: FindingEntry) -> tuple[str, ...]:
    """What makes two findings the same. Naming another node or count makes no new error."""
    by_message = finding["severity"] != "error" and "pool" not in finding
    return (
        finding["code"],
        finding["subject"],
        finding["message"] if by_message else finding.get("pool", ""),
    )


def compare(before: ReportDict, after: ReportDict) -> Comparison:
    old, new = Side(before), Side(after)
    subjects: list[SubjectChange] = []
    afresh: list[SubjectChange] = []
    resized, added, removed = [], 0, 0
    for subject in sorted(old.tallies.keys() | new.tallies.keys()):
        was, now = old.tallies[subject], new.tallies[subject]
        if was.sizes and now.sizes and was.sizes != now.sizes:
            resized.append(subject)
        if (was.nodes, was.statuses) == (now.nodes, now.statuses):
            continue
        change: SubjectChange = {
            "subject": subject,
            "placed": (was.nodes.total(), now.nodes.total()),
            "pending": (was.statuses["pending"], now.statuses["pending"]),
            "rejected": (was.statuses["rejected"], now.statuses["rejected"]),
            "evicted": (was.statuses["evicted"], now.statuses["evicted"]),
            "moved": moved(subject, old, new),
            "left": dict(sorted((was.nodes - now.nodes).items())),
            "reached": dict(sorted((now.nodes - was.nodes).items())),
            "reason": now.reason,
        }
        added += max(now.pods - was.pods - _rise(change["evicted"][::-1]), 0)
        removed += max(was.pods - now.pods - _rise(change["evicted"]), 0)
        same = (was.pods, was.statuses) == (now.pods, now.statuses) and not change["moved"]
        (afresh if same and not subject.startswith("DaemonSet/") else subjects).append(change)
    subjects.sort(key=lambda s: [-_rise(s[field]) for field in ("pending", "rejected", "evicted")])
    nodes = [old.nodes.keys(), new.nodes.keys()]
    steps = [Counter(s["description"] for s in each["timeline"][1:]) for each in (before, after)]
    keys = [set(map(finding_key, report["findings"])) for report in (before, after)]
    comparison: Comparison = {
        "headline": "",
        "steps_added": list((steps[1] - steps[0]).elements()),
        "steps_gone": list((steps[0] - steps[1]).elements()),
        "pods_added": added,
        "pods_removed": removed,
        "moved": sum(change["moved"] for change in subjects),
        "newly_pending": sum(_rise(change["pending"]) for change in subjects),
        "no_longer_pending": sum(
            min(_rise(change["pending"][::-1]), _rise(change["placed"])) for change in subjects
        ),
        "newly_rejected": sum(_rise(change["rejected"]) for change in subjects),
        "newly_evicted": sum(_rise(change["evicted"]) for change in subjects),
        "subjects": subjects,
        "afresh": afresh,
        "resized": resized,
        "nodes_changed": [
            {"node": name, "what": what, "detail": detail}
            for name, node in new.nodes.items()
            if name in old.nodes and not node["grown"]
            for what, detail in _node_changes(old.nodes[name], node)
        ],
        "nodes_added": sorted(nodes[1] - nodes[0]),
        "nodes_removed": sorted(nodes[0] - nodes[1]),
        "monthly_cost": (_whole_cost(before), _whole_cost(after)),
        "unpriced_nodes": (before["cost"]["unpriced_nodes"], after["cost"]["unpriced_nodes"]),
        "currency": (before["cost"].get("currency", ""), after["cost"].get("currency", "")),
        "price_basis": (before["cost"].get("basis", ""), after["cost"].get("basis", "")),
        "findings_added": [f for f in after["findings"] if finding_key(f) not in keys[0]],
        "findings_gone": [f for f in before["findings"] if finding_key(f) not in keys[1]],
    }
    comparison["headline"] = _headline(comparison)
    return comparison


def _node_changes(was: NodeEntry, now: NodeEntry) -> Iterator[tuple[str, str]]:
    if was["cordoned"] != now["cordoned"]:
        yield "cordoned" if now["cordoned"] else "uncordoned", ""
    old, new = ({t for t in n["taints"] if not t.startswith(UNSCHEDULABLE)} for n in (was, now))
    if lost := {taint for taint in new - old if taint.startswith(UNREACHABLE)}:
        yield "unreachable", ""
    for what, taints in (("tainted", new - old - lost), ("untainted", old - new)):
        if taints:
            yield what, ", ".join(sorted(taints))
    if was["labels"] != now["labels"]:
        given = [f"{key}={value}" for key, value in now["labels"].items() - was["labels"].items()]
        taken = [f"{key}-" for key in was["labels"].keys() - now["labels"].keys()]
        yield "relabelled", ", ".join(sorted(given + taken))
    if was["allocatable"] != now["allocatable"]:
        differing = now["allocatable"].items() ^ was["allocatable"].items()
        yield "resized", ", ".join(sorted({resource for resource, _ in differing}))


def _whole_cost(report: ReportDict) -> float | None:
    return None if report["cost"]["unpriced_nodes"] else report["cost"]["monthly"]


def _rise(pair: tuple[int, int]) -> int:
    return max(pair[1] - pair[0], 0)


def _codes(findings: list[FindingEntry]) -> str:
    if len(findings) == 1:
        return f"{findings[0]['code']} on {findings[0]['subject']}"
    return listing(list(dict.fromkeys(finding["code"] for finding in findings)))


def _headline(comparison: Comparison) -> str:
    changed = Counter(each["what"] for each in comparison["nodes_changed"])
    counts = (
        *((count, "node", what) for what, count in changed.items()),
        (comparison["pods_added"], "pod", "added"),
        (comparison["pods_removed"], "pod", "removed"),
        (len(comparison["resized"]), "workload", "with other requests"),
        (comparison["newly_pending"], "pod", "newly Pending"),
        (comparison["no_longer_pending"], "pod", "no longer Pending"),
        (comparison["newly_rejected"], "pod", "newly rejected"),
        (comparison["newly_evicted"], "pod", "evicted"),
        (comparison["moved"], "pod", "moved"),
        (len(comparison["nodes_added"]), "node", "added"),
        (len(comparison["nodes_removed"]), "node", "removed"),
        (len(comparison["findings_added"]), "finding", "new"),
        (len(comparison["findings_gone"]), "finding", "gone"),
    )
    parts = [f"{plural(count, noun)} {what}" for count, noun, what in counts if count]
    was, now = comparison["monthly_cost"]
    earlier, currency = comparison["currency"]
    if was is not None and now is not None:
        if earlier != currency and ((earlier and currency) or was != now):
            parts.append(f"{money(was, earlier)} a month before and {money(now, currency)} after")
        elif was != now:
            change = money(abs(now - was), currency)
            parts.append(f"{change} a month {'more' if now > was else 'less'}")
    if parts:
        named = (("New", comparison["findings_added"]), ("Gone", comparison["findings_gone"]))
        names = "".join(f" {what}: {_codes(findings)}." for what, findings in named if findings)
        return f"{', '.join(parts)}.{names}"
    if differing := len(comparison["subjects"]):
        return f"The count of pods differs for {plural(differing, 'workload')}."
    if afresh := len(comparison["afresh"]):
        whose = plural(afresh, "workload")
        return f"No pod has to move. Placed afresh, those of {whose} land elsewhere."
    if comparison["steps_added"] or comparison["steps_gone"]:
        return "The changes differ, and no pod or node does."
    return "Nothing differs."


def new_errors(comparison: Comparison) -> int:
    return sum(finding["severity"] == "error" for finding in comparison["findings_added"])
