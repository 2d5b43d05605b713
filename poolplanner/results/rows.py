"""Turns a report into the rows that pages query."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple, NotRequired, TypedDict

from poolplanner.common.columns import packed, storable
from poolplanner.results.colours import LEGEND, Palette
from poolplanner.results.digests import digest
from poolplanner.results.steps import condensed
from poolplanner.results.usage import gauges, largest_share, troubles
from scheduling import Report
from scheduling.api.reports import (
    SEVERITIES,
    Block,
    GroupEntry,
    InputEntry,
    KubernetesEntry,
    PodEntry,
    PodStatus,
    ProviderEntry,
    subject_of,
)

Values = dict[str, object]

LISTED = 300  # of a list in the summary, which every page reads
LISTED_POOLS = 24
INCOMPLETE = "input-incomplete"
UNDETERMINED = ("launch-undetermined", "autoscaler-choice")
CHART_CODES = ("second-copy", "workload-changed", "namespace-assumed")


class Summary(TypedDict):
    headline: str
    counts: dict[PodStatus, int]
    nodes: int
    strangers: int
    strayed: int
    displacers: int
    unready: int
    troubled_nodes: int
    new_nodes: int
    groups: list[GroupEntry]
    group_count: int
    group_strangers: dict[str, int]
    group_costs: dict[str, float | None]  # a month
    cost: NotRequired[Values]  # the report's, without its groups
    uneven_taints: dict[str, list[tuple[str, int]]]  # by group: a taint, and how many nodes have it
    namespaces: list[str]
    label_keys: list[str]
    legend: list[tuple[str, int, int]]  # workload, colour, pods on nodes; the largest first
    workload_count: int
    findings: dict[str, int]  # by severity
    reservations: dict[str, int]  # by status
    quotas: int
    quota_rejections: int
    changes: int
    input: InputEntry
    replaced_count: int
    as_of: str | None
    load: str
    kubernetes: KubernetesEntry | None
    provider: ProviderEntry
    grown_nodes: int
    priced_nodes: NotRequired[int]  # absent from a run whose nodes do not carry their prices
    undetermined: NotRequired[list[str]]  # where a real autoscaler may choose otherwise
    surprises: int  # pods that the dump calls unschedulable, and that were placed
    gaps: int  # the other findings that the input is incomplete
    chart: list[tuple[str, int]]  # what manifests did to a dump: a finding's code, and its count


class ListedBlock(NamedTuple):
    """A block as one result lists it."""

    block: Block
    first: int  # the position of its first pod
    unplaced_groups: dict[int, int | None]  # by a pod's index: the position of its group


class Rows:
    """Each method gives the rows of one table, in the order of their positions."""

    def __init__(self, report: Report) -> None:
        self._report = report.outline
        self._digests = digests = list(map(digest, report.blocks))
        firsts = list(accumulate((each.size for each in digests), initial=0))[:-1]
        self.unplaced = {
            first + index: pod
            for first, each in zip(firsts, digests, strict=True)
            for index, pod in each.unplaced.items()
        }
        self._strangers = Counter(chain.from_iterable(each.strangers for each in digests))
        self._unplaced_groups = sorted(
            self._gather_unplaced_groups(), key=lambda each: -len(each[1])
        )
        self._allocatable = {node["name"]: node["allocatable"] for node in self._report["nodes"]}
        self._over_quota = self._gather_over_quota()
        group_of = {
            pod: at for at, (_, pods, _) in enumerate(self._unplaced_groups) for pod in pods
        }
        self.listed_blocks = [
            ListedBlock(block, first, {i: group_of.get(first + i) for i in each.unplaced})
            for block, first, each in zip(report.blocks, firsts, digests, strict=True)
        ]

    def summary(self) -> Summary:
        report = self._report
        groups = report["groups"][:LISTED_POOLS]
        strangers: Counter[str] = Counter()
        for node in report["nodes"]:
            strangers[node["group"]] += self._strangers[node["name"]]
        keys = Counter(key for node in report["nodes"] for key in node["labels"])
        severities = Counter(finding["severity"] for finding in report["findings"])
        codes = Counter(finding["code"] for finding in report["findings"])
        surprises = sum(each.get("cause") == "placed-unschedulable" for each in report["findings"])
        read = report["input"].copy()
        read["replaced"] = read["replaced"][:LISTED]
        namespaces = set(chain.from_iterable(each.namespaces for each in self._digests))
        sizes: Counter[str] = Counter()
        for each in self._digests:
            sizes.update(each.subjects)
        # Of all pods, so that a workload keeps its colour in the steps where it has no node.
        palette = Palette.in_turn(sizes.keys() | map(subject_of, self.unplaced.values()))
        return {
            "headline": report["headline"],
            "counts": report["counts"],
            "nodes": len(report["nodes"]),
            "strangers": self._strangers.total(),
            "strayed": sum(each.strayed for each in self._digests),
            "displacers": sum(each.displacers for each in self._digests),
            "unready": sum(each.unready for each in self._digests),
            "troubled_nodes": sum(bool(troubles(node)) for node in report["nodes"]),
            "new_nodes": sum(node["new"] for node in report["nodes"]),
            "groups": groups,
            "group_count": len(report["groups"]),
            "group_strangers": {group["name"]: strangers[group["name"]] for group in groups},
            "cost": {key: value for key, value in report["cost"].items() if key != "groups"},
            "group_costs": {g["name"]: report["cost"]["groups"].get(g["name"]) for g in groups},
            "uneven_taints": {group["name"]: self._uneven_taints(group) for group in groups},
            "namespaces": sorted(set(map(storable, namespaces)))[:LISTED],
            "label_keys": sorted(storable(key) for key, _ in keys.most_common(LISTED)),
            "legend": [
                (storable(subject), palette[subject], count)
                for subject, count in sizes.most_common(LEGEND)
            ],
            "workload_count": len(sizes),
            "findings": {each: severities[each] for each in SEVERITIES if severities[each]},
            "reservations": Counter(each["status"] for each in report["reservations"]),
            "quotas": len(report["quotas"]),
            "quota_rejections": sum(n for each in self._over_quota.values() for _, n, _ in each),
            "changes": len(report["timeline"][1:]),
            "input": read,
            "replaced_count": len(report["input"]["replaced"]),
            "as_of": report["isolation"]["as_of"],
            "load": report["load"],
            "kubernetes": report.get("kubernetes"),  # A run saved earlier may have none.
            "provider": report["provider"],
            "grown_nodes": sum(node["grown"] for node in report["nodes"]),
            "priced_nodes": sum("price" in node for node in report["nodes"]),
            "undetermined": [
                storable(each["message"], 5000)
                for each in report["findings"]
                if each["code"] in UNDETERMINED
            ][:LISTED_POOLS],
            "surprises": surprises,
            "gaps": codes[INCOMPLETE] - surprises,
            "chart": [(code, codes[code]) for code in CHART_CODES if codes[code]],
        }

    def nodes(self) -> Iterator[Values]:
        pods = Counter(chain.from_iterable(each.hosts for each in self._digests))
        for node in self._report["nodes"]:
            yield {
                "name": storable(node["name"]),
                "group": storable(node["group"]),
                "zone": storable(node["zone"]),
                "new": node["new"],
                "grown": node["grown"],
                "troubles": ", ".join(troubles(node)),
                "pods": pods[node["name"]],
                "strangers": self._strangers[node["name"]],
                "fullness": max(each.width for each in gauges(node)),
                "cpu": node["allocatable"].get("cpu", 0),
                "cpu_requested": node["requested"].get("cpu", 0),
                "memory": node["allocatable"].get("memory", 0),
                "memory_requested": node["requested"].get("memory", 0),
                "entry": packed(node),
            }

    def labels(self) -> Iterator[Values]:
        columns = defaultdict(list)
        for position, node in enumerate(self._report["nodes"]):
            for key, value in node["labels"].items():
                columns[key].append((position, storable(value)))
        for key, values in columns.items():
            yield {"key": storable(key), "values": packed(values)}

    def pod(self, pod: PodEntry, unplaced_group: int | None) -> Values:
        """One pod's row. Results that share its block have equal node sizes, so can share it."""
        requests = pod["requests"]
        return {
            "namespace": storable(pod["namespace"]),
            "name": storable(pod["name"]),
            "subject": storable(subject_of(pod)),
            "status": pod["status"],
            "node": storable(pod["node"]),
            "qos": pod["qos"],
            "cpu": requests.get("cpu", 0),
            "memory": requests.get("memory", 0),
            "share": largest_share(requests, self._allocatable.get(pod["node"] or "", {})),
            "stranger": pod.get("stranger", False),
            "strayed": pod.get("strayed", False),
            "displacer": bool(pod["victims"]),
            "unready": pod.get("unready", False),
            "setback": unplaced_group,  # the column of PodRow.unplaced_group
        }

    def unplaced_groups(self) -> Iterator[Values]:
        for status, pods, entry in self._unplaced_groups:
            yield {
                "status": status,
                "count": len(pods),
                "first_pod": pods[0],
                "entry": packed(entry),
            }

    def findings(self) -> Iterator[Values]:
        findings = self._report["findings"]
        for finding in sorted(findings, key=lambda each: SEVERITIES.index(each["severity"])):
            source = finding.get("source")
            place = [source["file"], source["line"]] if source else []
            yield {
                "severity": finding["severity"],
                "code": finding["code"],
                "subject": storable(finding["subject"]),
                "message": storable(finding["message"], len(finding["message"])),
                "source": storable(":".join(str(part) for part in place if part)),
            }

    def steps(self) -> Iterator[Values]:
        for step in condensed(self._report["timeline"]):
            yield {"description": storable(step["description"]), "entry": packed(step)}

    def quotas(self) -> Iterator[Values]:
        """Those that rejected pods come first."""
        entries = [
            (self._over_quota.get((quota["namespace"], quota["name"]), []), quota)
            for quota in self._report["quotas"]
        ]
        for rejected, quota in sorted(entries, key=lambda each: not each[0]):
            count = sum(pods for _, pods, _ in rejected)
            yield {"entry": packed({**quota, "rejected": rejected[:LISTED], "rejections": count})}

    def reservations(self) -> Iterator[Values]:
        for each in self._report["reservations"]:
            share = largest_share(each["remainder"], self._allocatable.get(each["node"] or "", {}))
            holds = any(amount for name, amount in each["remainder"].items() if name != "pods")
            yield {
                "name": storable(each["name"]),
                "node": storable(each["node"]),
                "share": share if holds else None,
                "entry": packed(each),
            }

    def _gather_over_quota(self) -> dict[tuple[str, str], list[tuple[int, int, Values]]]:
        """By a quota's namespace and name: the first pod, count and entry of what it rejected."""
        found = defaultdict(list)
        for _, pods, entry in self._unplaced_groups:
            if "quota" in (pod := self.unplaced[pods[0]]):
                found[pod["namespace"], pod["quota"]].append((pods[0], len(pods), entry))
        return found

    def _uneven_taints(self, group: GroupEntry) -> list[tuple[str, int]]:
        nodes = (node for node in self._report["nodes"] if node["group"] == group["name"])
        taints = Counter(taint for node in nodes for taint in set(node["taints"]))
        return sorted(each for each in taints.items() if each[1] < group["nodes"])[:LISTED]

    def _gather_unplaced_groups(self) -> Iterator[tuple[str, list[int], Values]]:
        """Status, the positions of the pods, and what they have in common."""
        pending: dict[tuple[str, str], int] = {}
        others: dict[tuple[str, str, str], list[int]] = defaultdict(list)
        pods = self.unplaced
        for position, pod in pods.items():
            if pod["status"] == "pending":
                pending[pod["namespace"], pod["name"]] = position
            else:
                cause = (pod["message"] or "").replace(pod["name"], "")
                others[pod["status"], subject_of(pod), cause].append(position)
        for entry in self._report["pending"]:
            positions = [pending[entry["namespace"], name] for name in entry["pods"]]
            yield "pending", positions, {**entry, "pods": []}
        for (status, subject, _), positions in others.items():
            yield status, positions, {"subject": subject, "message": pods[positions[0]]["message"]}
