"""The report for a terminal: the answer, what is wrong and what to do, and then the pools."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from scheduling.model.changes import spelt_duration
from scheduling.model.findings import listing, plural
from scheduling.model.groups import capacity_type_of
from scheduling.model.quantity import percent, readable
from scheduling.model.resources import CPU, MEMORY, PODS, is_extended
from scheduling.report.causes import by_severity
from scheduling.report.comparison import subject_of
from scheduling.report.cost import hourly
from scheduling.report.gpus import sort_of
from scheduling.report.layout import Document, Grid, Line, Part, Shortlist, Tone, Verbose
from scheduling.report.schema import (
    CostEntry,
    GroupEntry,
    PendingEntry,
    PodEntry,
    QuotaEntry,
    ReportDict,
    ReservationEntry,
    StepEntry,
)
from scheduling.report.states import dedicated
from scheduling.supply.machines import instance_type_of
from scheduling.supply.prices import money

_ROWS = 20


def as_document(report: ReportDict, advice: Iterable[Part] = ()) -> Document:
    errors, warnings, notes = by_severity(report["findings"])
    sections: dict[str, Iterable[Part]] = {
        "Pending": [_pending(report["pending"])],
        "Rejected": [_ended(report["pods"], "rejected", "error")],
        "Errors": errors,
        "Warnings": warnings,
        "Evicted": [_ended(report["pods"], "evicted", "plain")],
        "Still due": [_due(report["timeline"])],
        "What to do": advice,
        "Pools": _pools(report),
        "Isolation": (pool["verdict"] for pool in report["isolation"]["pools"]),
        "GPUs": _gpus(report["groups"]),
        "Timeline": _timeline(report["timeline"]),
        "Launched": [_launched(report)],
        "Reservations": [_reservations(report["reservations"])],
        "Quotas": [_quotas(report["quotas"])],
        "Notes": notes,
        "Placements": [Verbose("the placements", _placements(report["pods"]))],
        "Verdicts": _verdicts(report["pods"]),
        "Assumed": _assumed(report),
    }
    wrong = errors or report["counts"]["pending"] or report["counts"]["rejected"]
    return Document(report["headline"], sections, "error" if wrong else "plain")


def _pools(report: ReportDict) -> Iterator[Part]:
    groups, cost = report["groups"], report["cost"]
    offered = {name for group in groups for name, has in group["allocatable"].items() if has}
    # EC2's network devices are on most nodes, and of no interest until a pod asks for one.
    asked = {name for group in groups for name, amount in group["requested"].items() if amount}
    offered -= {name for name in offered - asked if name.startswith("vpc.amazonaws.com/")}
    resources = [CPU, MEMORY, *sorted(filter(is_extended, offered)), PODS]
    states = dedicated(report["isolation"]["pools"])

    def use(group: GroupEntry, name: str, whole: bool) -> str:
        used, total = group["requested"].get(name, 0), group["allocatable"].get(name, 0)
        if not total:
            return "-"
        share = f"{percent(used, total)}%"
        return f"{readable(name, used)}/{readable(name, total)} ({share})" if whole else share

    def row(group: GroupEntry, whole: bool) -> list[object]:
        monthly = money(cost["groups"].get(group["name"]), cost.get("currency", ""))
        return [
            group["name"],
            f"{group['nodes']:,}",
            *(use(group, name, whole) for name in resources),
            "" if cost["monthly"] is None else monthly,
            states.get(group["name"], ""),
            ", ".join(group["taints"]) if whole else "",
        ]

    header = ["Pool", "Nodes", *resources, "A month", "State", "Taints"]
    if groups:
        whole, brief = (Grid(header, [row(g, w) for g in groups], _ROWS) for w in (True, False))
        yield Verbose("the pools' amounts", [whole], [brief])
        yield from _cost(cost)


def _cost(cost: CostEntry) -> Iterator[Part]:
    if cost["monthly"] is None:
        by = "by instance type, or by name for a node or group that has no type"
        yield Line(f"No node has a price: give yours with --prices, {by}.", tone="aside")
        return
    left_out = cost["unpriced_nodes"]
    without = f", without {plural(left_out, 'node')} with no price" if left_out else ""
    yield f"{money(cost['monthly'], cost.get('currency', ''))} a month in all{without}."
    if basis := cost.get("basis"):
        yield Line(basis, tone="aside")


def _gpus(groups: list[GroupEntry]) -> Iterator[Part]:
    for group in groups:
        for entry in group.get("gpus", ()):
            yield Line(f"{group['name']}, {sort_of(entry)}", [entry["summary"]])


def _launched(report: ReportDict) -> Part:
    alike = defaultdict(list)
    for node in report["nodes"]:
        if launch := node.get("launch"):
            labels, price = node["labels"], "no price"
            if "price" in node:
                amount = hourly(node["price"]["hourly"])
                price = f"{amount} {report['cost'].get('currency')} an hour"
            kind = filter(None, (instance_type_of(labels), capacity_type_of(labels), price))
            alike[", ".join(kind), launch["why"]].append(node["name"])
    return Shortlist(
        [
            Line(f"{listing(names, 6)}: {what}", [Verbose("the reasons for launches", [why])])
            for (what, why), names in alike.items()
        ],
        noun="case",
    )


def _placements(pods: list[PodEntry]) -> Iterator[Part]:
    nodes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pod in pods:
        if pod["status"] in ("running", "scheduled"):
            nodes[subject_of(pod)][pod["node"] or ""] += 1
    for subject, counts in sorted(nodes.items()):
        places = (f"{node} x{n}" if n > 1 else node for node, n in sorted(counts.items()))
        yield f"- {subject}, {plural(counts.total(), 'pod')}: {', '.join(places)}"


def _pending(entries: list[PendingEntry]) -> Part:
    causes = defaultdict(list)
    for entry in entries:
        causes[entry["summary"]].append(entry)
    return Shortlist([_waiting(alike) for alike in causes.values()], noun="cause")


def _waiting(entries: list[PendingEntry]) -> Part:
    first, *others = entries
    if not others:
        return Line(f"{_who(first)}: {first['summary']}", _reasons(first), "error")
    pods = plural(sum(len(entry["pods"]) for entry in entries), "pod")
    each = [
        Line(f"- {_who(e)}", [Verbose("each workload's reasons", _reasons(e))]) for e in entries
    ]
    return Line(f"{pods}: {first['summary']}", [Shortlist(each)], "error")


def _who(entry: PendingEntry) -> str:
    return f"{entry['subject']}, {plural(len(entry['pods']), 'pod')}"


def _reasons(entry: PendingEntry) -> Iterator[Part]:
    reasons, refusals = entry["reasons"], entry.get("autoscalers", ())
    yield Shortlist(
        [f"- {plural(r['count'], 'node')} of {r['group']}: {r['detail']}" for r in reasons], 3
    )
    yield Shortlist([f"- no new node of {r['name']}: {r['message']}" for r in refusals], 3)
    if entry["message"] != entry["summary"] and "gang" not in entry:
        yield Verbose("kube-scheduler's words", [f"- kube-scheduler: {entry['message']}"])


def _ended(pods: list[PodEntry], status: str, tone: Tone) -> Part:
    causes = defaultdict(list)
    for pod in pods:
        if pod["status"] == status:
            # The API server's refusal quotes the pod's name, and is the same but for that.
            causes[(pod["message"] or status).replace(f'"{pod["name"]}"', '"..."')].append(pod)

    def who(pod: PodEntry) -> str:
        return f"{pod['namespace']}/{pod['name']}" + (f" from {pod['node']}" if pod["node"] else "")

    def line(cause: str, alike: list[PodEntry]) -> Part:
        if len(alike) == 1:
            return Line(f"{who(alike[0])}: {alike[0]['message']}", tone=tone)
        names = Shortlist([f"- {who(pod)}" for pod in alike], 3)
        return Line(f"{plural(len(alike), 'pod')}: {cause}", [names], tone)

    return Shortlist([line(cause, alike) for cause, alike in causes.items()], noun="cause")


def _due(steps: list[StepEntry]) -> Part:
    """What happens by itself after the last change, the soonest first."""
    alike = defaultdict(list)
    for each in steps[-1].get("due", ()) if steps else ():
        who = f"{each['pod']} on {each['node']}" if "pod" in each else each["subject"]
        alike[each["after"], each["cause"]].append(f"- {who}")
    return Shortlist(
        [
            Line(f"In {spelt_duration(after)}: {cause}", [Shortlist(who)], "warning")
            for (after, cause), who in alike.items()
        ],
        noun="case",
    )


def _timeline(steps: list[StepEntry]) -> Iterator[Part]:
    for step in steps:
        counts = {
            "evicted": len(step["evicted"]),
            "placed": len(step["placed"]),
            "removed": len(step["removed"]),
            "rejected": len(step["rejected"]),
            "Pending": step["counts"]["pending"],
        }
        outcome = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        text = f"{step['step']}. {step['description']}{f': {outcome}' if outcome else ''}"
        yield Line(text, [Shortlist([f"- {note}" for note in step["notes"]])])


def _reservations(reservations: list[ReservationEntry]) -> Part:
    rows = [
        [r["name"], r["status"], r["node"] or "-", listing(r["owners"]) or "-", r["message"] or ""]
        for r in reservations
    ]
    return Grid(["Name", "Status", "Node", "Used by", "Note"], rows, _ROWS)


def _quotas(quotas: list[QuotaEntry]) -> Part:
    def line(quota: QuotaEntry) -> str:
        uses = (f"{use['resource']} {use['used']}/{use['hard']}" for use in quota["resources"])
        return f"{quota['namespace']}/{quota['name']}: {', '.join(uses)}"

    def fullest(quota: QuotaEntry) -> int:
        return max((use["percent"] for use in quota["resources"]), default=0)

    return Shortlist([line(quota) for quota in sorted(quotas, key=fullest, reverse=True)])


def _verdicts(pods: list[PodEntry]) -> Iterator[Part]:
    for pod in pods:
        lines = []
        for candidate in pod.get("candidates", ()):
            scores = ", ".join(f"{plugin} {score}" for plugin, score in candidate["scores"].items())
            lines.append(f"- {candidate['node']}: {candidate['total']} ({scores})")
        for refusal in pod.get("refusals", ()):
            lines.append(f"- {refusal['node']}: {refusal['detail']} ({refusal['plugin']})")
        if lines:
            yield Line(f"{pod['namespace']}/{pod['name']}: {pod['node'] or 'Pending'}", lines)


def _assumed(report: ReportDict) -> Iterator[Part]:
    def counted(title: str, counts: dict[str, int]) -> list[Part]:
        kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items())
        return [f"{title}: {kinds}"] if kinds else []

    read = report["input"]
    yield report["kubernetes"]["statement"]
    yield report["load"]
    yield from report["provider"]["applies"]
    yield Verbose("what was read", counted("Read", read["read"]))
    yield from counted("Passed over", read["passed_over"])
    if read["replaced"]:
        yield f"Replaced by a later object: {listing(read['replaced'], 10)}"
    if read["finished_pods"]:
        yield f"Finished, and holding no room: {plural(read['finished_pods'], 'pod')}"
