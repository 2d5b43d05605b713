"""Why the pods that are Pending at the end of a run are so."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from scheduling.cluster import autoscalers
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.queue import GangAttempt, failed_gangs, queue_order
from scheduling.cluster.reservations.lending import scheduler_for
from scheduling.model.findings import listing
from scheduling.model.pods import Pod
from scheduling.model.resources import is_extended
from scheduling.report.groups import Grouping
from scheduling.report.schema import PendingEntry, ReasonEntry
from scheduling.report.verdicts import causes, distance, is_shortfall, shortfalls_differ
from scheduling.scheduler.arrays import Indices, Mask, distinct
from scheduling.scheduler.cycle import Cycle, refusals
from scheduling.scheduler.framework import Check, split
from scheduling.scheduler.scheduler import Scheduler

NAMED_NODES = 8


class _Refusing(NamedTuple):
    """Nodes that refuse a pod alike, the closest first."""

    entry: ReasonEntry
    checks: list[Check]
    nodes: Indices
    rank: tuple[int, float]  # a later plugin's nodes came closer, and then those that lack least


def why_pending(cluster: Cluster, subjects: Collection[str]) -> list[PendingEntry]:
    pods = [pod for pod in cluster.pods.among(cluster.pods.pending) if pod.subject in subjects]
    return Diagnosis(cluster, Grouping(cluster), pods).entries if pods else []


class Diagnosis:
    """Messages are worded for the final state, as after the scheduler's last retry."""

    def __init__(
        self,
        cluster: Cluster,
        grouping: Grouping,
        only: Iterable[Pod] | None = None,
        *,
        singly: bool = False,
    ) -> None:
        self.cluster, self.grouping = cluster, grouping
        self.scheduler = cluster.scheduler()
        self.messages: dict[int, str] = {}
        self.summaries: dict[int, str] = {}
        self.entries: list[PendingEntry] = []
        equal: dict[Hashable, list[Pod]] = {}
        waiting = sorted(only or cluster.pods.among(cluster.pods.pending), key=queue_order)
        asked = {pod.id for pod in waiting}
        for attempt in () if singly else failed_gangs(cluster, waiting):
            tried = (pod for pod in attempt.pods if not self.scheduler.held_back(pod))
            self._add_gang(attempt, [pod for pod in tried if pod.id in asked])
        for pod in (pod for pod in waiting if pod.id not in self.messages):
            own = pod.name if cluster.reservations else None  # An owner may be chosen by name.
            key = pod.template, pod.pin, pod.nominated, pod.gone_at, own
            equal.setdefault(key, []).append(pod)
        alike: dict[Hashable, list[Pod]] = {}
        for pods in equal.values():
            with scheduler_for(cluster, pods[0], self.scheduler) as scheduler:
                message = scheduler.held_back(pods[0]) or scheduler.message(pods[0])
            self.messages.update((pod.id, message) for pod in pods)
            alike.setdefault((pods[0].workload or pods[0].template, message), []).extend(pods)
        for pods in sorted(alike.values(), key=lambda pods: -len(pods)):
            with scheduler_for(cluster, pods[0], self.scheduler) as scheduler:
                self.entries.append(self._entry(pods, scheduler))
            for pod in pods:
                self.summaries.setdefault(pod.id, self.entries[-1]["summary"])
        self.entries.sort(key=lambda entry: -len(entry["pods"]))

    def _add_gang(self, attempt: GangAttempt, pods: list[Pod]) -> None:
        trial, quorum = attempt.trial, attempt.unmet[0]
        summary = quorum.shortfall(trial)
        message = f"{summary[0].upper()}{summary[1:]}, so none starts."
        left = [pod for pod in attempt.left if pod.id in quorum.pods][:1]
        why: PendingEntry | None = None
        if left and len(quorum.pods) >= quorum.least:
            (why,) = Diagnosis(trial, self.grouping, left, singly=True).entries
            summary += f"; for the next, {why['summary']}"
            message += f" For the next: {why['message']}"
        alike: dict[Hashable, list[Pod]] = {}
        for pod in pods:
            alike.setdefault(pod.workload, []).append(pod)
            self.messages[pod.id], self.summaries[pod.id] = message, summary
        for own in alike.values():
            entry: PendingEntry = {
                "subject": own[0].subject,
                "namespace": own[0].template.namespace,
                "pods": [pod.name for pod in own],
                "message": message,
                "summary": summary,
                "intended": why["intended"] if why else [],
                "reasons": why["reasons"] if why else [],
                "gang": {
                    "name": quorum.gang,
                    "task": quorum.task,
                    "minimum": quorum.least,
                    "pods": len(quorum.pods),
                    "fit": quorum.placed(trial),
                },
            }
            if why and "autoscalers" in why:
                entry["autoscalers"] = why["autoscalers"]
            self.entries.append(entry)

    def _entry(self, pods: list[Pod], scheduler: Scheduler) -> PendingEntry:
        pod, state = pods[0], self.cluster.state
        summary, intended, reasons = self.messages[pod.id], [], []
        if not scheduler.held_back(pod) and state.present.any():
            cycle, nodes = scheduler.cycle(pod), state.present
            if pod.pin:
                nodes = nodes & state.table.named(other.pin or "" for other in pods)
            intended = self._intended(pod, nodes)
            found = sorted(
                self._reasons(cycle, nodes),
                key=lambda r: (r.entry["group"] not in intended, r.rank, -len(r.nodes)),
            )
            reasons = [each.entry for each in found]
            if cycle.veto:
                summary = cycle.veto.message
            elif found and pod.pin:
                summary = self._on_own_nodes(pods, found)
            elif found:
                summary = self._summary(cycle, intended, found)
        tried = not scheduler.held_back(pod)
        if tried and (limit := autoscalers.why_not(self.cluster, pod, intended)):
            summary += f", and {limit}"
        entry: PendingEntry = {
            "subject": pod.subject,
            "namespace": pod.template.namespace,
            "pods": [other.name for other in pods],
            "message": self.messages[pod.id],
            "summary": summary,
            "intended": intended,
            "reasons": reasons,
        }
        if tried and (refused := autoscalers.refusals(self.cluster, pod)):
            entry["autoscalers"] = [
                {"name": name, "cause": cause, "message": message}
                for name, cause, message in refused
            ]
        needs_one = not pod.template.node_name and not pod.terminating
        if needs_one and scheduler.profile(pod.template.scheduler_name) is None:
            entry["cause"] = "no-scheduler"
        return entry

    def _intended(self, pod: Pod, nodes: Mask) -> list[str]:
        """The pools that list the pod, else the groups that best answer to what it asks."""
        template, table = pod.template, self.cluster.state.table.equipped
        pools = self.cluster.pools.values()
        if listed := [p.name for p in pools if p.is_member(pod.subject, template.labels)]:
            return listed
        if not (nodes & table.selected_by(template)).any():
            wanted = template.node_selector
            return [p.name for p in pools if wanted.requirements and wanted.matches(p.labels)]
        wishes = [table.selected_by(template)]
        wishes += [table.allocatable(name) > 0 for name in template.requests if is_extended(name)]
        for wish in (*wishes, table.tolerated_by(template)):
            if (nodes & wish).any():
                nodes = nodes & wish
        return [self.grouping.names[i] for i in distinct(self.grouping.ids[nodes])]

    def _reasons(self, cycle: Cycle, nodes: Mask) -> Iterator[_Refusing]:
        state, order = self.cluster.state, [stage.plugin for stage in cycle.stages]
        for stage, found in groupby(refusals(cycle.stages, nodes), key=lambda r: r.stage):
            refused = list(found)
            # Each node's set of failed checks, numbered so that equal sets share a number.
            sets = np.zeros(len(nodes), np.int64)
            for count, refusal in enumerate(refused, 1):
                sets = sets * 2 + refusal.nodes
                if count % 32 == 0:  # Numbering them afresh keeps the bits within an integer.
                    sets = np.unique(sets, return_inverse=True)[1]
            failing = np.logical_or.reduce([refusal.nodes for refusal in refused]).nonzero()[0]
            for _, alike in split(failing, sets):
                checks = [refusal.check for refusal in refused if refusal.nodes[alike[0]]]
                for group, own in split(alike, self.grouping.ids):
                    for detail, part in causes(checks, own, state):
                        far = distance(checks, part, state)
                        closest = part[far.argsort(kind="stable")]
                        entry = self._reason(group, stage.plugin, checks, detail, closest)
                        rank = -order.index(stage.plugin), float(far.min())
                        yield _Refusing(entry, checks, closest, rank)

    def _reason(
        self, group: int, plugin: str, checks: list[Check], detail: str, nodes: Indices
    ) -> ReasonEntry:
        names = self.cluster.state.table.names
        varies = plugin == "NodeResourcesFit" and len(nodes) > 1
        return {
            "group": self.grouping.names[group],
            "plugin": plugin,
            "reasons": [check.reason for check in checks],
            "detail": detail,
            "count": len(nodes),
            "nodes": [
                {
                    "node": names[nodes[i]],
                    "detail": causes(checks, nodes[i : i + 1], self.cluster.state)[0][0]
                    if varies
                    else detail,
                }
                for i in range(min(len(nodes), NAMED_NODES))
            ],
        }

    def _on_own_nodes(self, pods: list[Pod], found: list[_Refusing]) -> str:
        """Each of a DaemonSet's pods has one node, so each is told of its own."""
        state, clauses = self.cluster.state, {}
        for each in sorted(found, key=lambda each: each.rank):
            for at, node in enumerate(each.nodes.tolist()):
                name, detail = state.table.names[node], each.entry["detail"]
                alone = each.nodes[at : at + 1]
                if each.entry["plugin"] == "NodeResourcesFit":
                    detail = causes(each.checks, alone, state)[0][0]
                clauses[name] = _at(name, detail, is_shortfall(each.checks[0], alone, state))
        first = next(iter(clauses.values()))
        if len(clauses) == 1:
            return first
        self.summaries.update((pod.id, clauses[pod.pin]) for pod in pods if pod.pin in clauses)
        nodes = listing(list(clauses), NAMED_NODES)
        if all(each.entry["plugin"] == "NodeResourcesFit" for each in found):
            return f"their own nodes, {nodes}, have no room; {first}"
        return f"their own nodes, {nodes}, refuse them: {first}"

    def _summary(self, cycle: Cycle, intended: list[str], found: list[_Refusing]) -> str:
        refusing = [each for each in found if each.entry["group"] in intended]
        own = [each.entry for each in refusing]
        if intended and not own:
            return f"the {listing(intended)} pool has no nodes"
        if not own:
            template = cycle.pod
            terms = " or ".join(map(str, template.required_nodes or ()))
            rules = [*map(str, template.node_selector.requirements), *filter(None, [terms])]
            return f"no node matches {' and '.join(rules)}"
        (nearest, checks, nodes, _), state = refusing[0], self.cluster.state
        short = is_shortfall(checks[0], nodes[:1], state)
        group, count, plugin = nearest["group"], nearest["count"], nearest["plugin"]
        closest, detail = nearest["nodes"][0], nearest["detail"]
        alone = count == sum(reason["count"] for reason in own if reason["group"] == group)
        others_short = any(reason["plugin"] == plugin for reason in own[1:])
        if short and (others_short or shortfalls_differ(checks, nodes, state)):
            return f"{closest['node']} came closest, {closest['detail']}"
        if count == 1:
            return _at(closest["node"], detail, short)
        where = f"{count:,} nodes" + ("" if group == "other" else f" of the {group} pool")
        if short:
            return f"{where} are each {detail}"
        return f"{detail} ({f'the {group} pool' if alone and group != 'other' else where})"


def _at(node: str, detail: str, short: bool) -> str:
    return f"{node} is {detail}" if short else f"{detail} ({node})"
