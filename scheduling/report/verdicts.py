"""Each node's verdict on a pod, read from the cycle that decided on it."""

from __future__ import annotations

import numpy as np

from scheduling.model.findings import listing
from scheduling.model.pods import Pod
from scheduling.model.resources import PODS
from scheduling.report.schema import Candidate, Explanation, Refusal
from scheduling.scheduler.arrays import Floats, Indices
from scheduling.scheduler.cycle import Cycle, refusals
from scheduling.scheduler.framework import Check
from scheduling.scheduler.plugins.node_resources_fit import Shortage
from scheduling.scheduler.scheduler import Decision, Scheduler
from scheduling.scheduler.state import ClusterState


def candidates(pod: Pod, cycle: Cycle, scheduler: Scheduler) -> list[Candidate]:
    """The feasible nodes, best first."""
    feasible = cycle.feasible()
    if pod.pin is not None:
        feasible = feasible[scheduler.nodes_for(pod)[feasible]]
    if not len(feasible):
        return []
    by_plugin, names = cycle.ranking.by_plugin(feasible), cycle.state.table.names
    found: list[Candidate] = []
    for place, node in enumerate(feasible.tolist()):
        scores = {plugin: column[place] for plugin, column in by_plugin.items()}
        found.append({"node": names[node], "total": sum(scores.values()), "scores": scores})
    return sorted(found, key=lambda candidate: -candidate["total"])


def causes(checks: list[Check], nodes: Indices, state: ClusterState) -> list[tuple[str, Indices]]:
    """Split nodes that fail the same checks by cause. A shortage names the reservations in it."""
    short = {check.resource for check in checks if isinstance(check, Shortage)}
    if len(checks) == 1 and not short:
        return list(checks[0].explain(nodes))
    parts = [cause for check in checks for cause, _ in check.explain(nodes)]
    held = [
        pod.name
        for node in state.holdings.get("reservations", ())
        if node in nodes
        for pod in state.residents[node].values()
        if pod.reserves and short & {PODS, *pod.template.requests}
    ]
    if held:
        noun = "reservation" if len(held) == 1 else "reservations"
        parts.append(f"room is held by the {noun} {listing(sorted(held))}")
    return [("; ".join(parts), nodes)]


def is_shortfall(check: Check, nodes: Indices, state: ClusterState) -> bool:
    """Whether the nodes have some of a resource and too little, so that an amount is missing."""
    if not isinstance(check, Shortage) or check.resource == PODS:
        return False
    return bool(state.table.allocatable(check.resource)[nodes].any())


def shortfalls_differ(checks: list[Check], nodes: Indices, state: ClusterState) -> bool:
    return any(
        isinstance(check, Shortage) and np.ptp(check.excess[nodes]) > 0
        for check in checks
        if is_shortfall(check, nodes, state)
    )


def distance(checks: list[Check], nodes: Indices, state: ClusterState) -> Floats:
    """How far each node is from having room: its shortfalls, as shares of what the pod needs.

    A node that has none of a resource is farther than one that has run out of it.
    """
    total = np.zeros(len(nodes))
    for check in checks:
        if isinstance(check, Shortage):
            total += np.maximum(check.excess[nodes], 0) / max(check.step, 1)
            total += check.refused[nodes] & (state.table.allocatable(check.resource)[nodes] == 0)
    return total


def node_refusals(pod: Pod, cycle: Cycle, scheduler: Scheduler) -> list[Refusal]:
    """Those of the nodes that lack only room come first, the closest leading."""
    state = cycle.state
    if cycle.veto:
        cause = cycle.veto.message
        return [
            {"node": node.name, "plugin": "PreFilter", "reason": cause, "detail": cause}
            for node in state.nodes()
        ]
    refused = list(refusals(scheduler.stages(pod, cycle), state.present))
    found: list[Refusal] = [
        {
            "node": state.table.names[node],
            "plugin": stage.plugin,
            "reason": check.reason,
            "detail": detail,
        }
        for stage, check, mask in refused
        for node in mask.nonzero()[0].tolist()
        for detail, _ in causes([check], np.array([node]), state)
    ]
    far, index = np.zeros(state.table.size), state.table.index
    for _, check, mask in refused:
        far[mask] += distance([check], mask.nonzero()[0], state)
    far[far == 0] = np.inf
    return sorted(found, key=lambda refusal: (far[index[refusal["node"]]], index[refusal["node"]]))


def explanation(pod: Pod, scheduler: Scheduler, decision: Decision | None = None) -> Explanation:
    """Every node's verdict when the pod was placed or, with no decision given, now."""
    explained: Explanation = {
        "namespace": pod.template.namespace,
        "name": pod.name,
        "moment": "placed" if decision else "now",
        "candidates": [],
        "refusals": [],
    }
    if pod.status != "rejected" and not scheduler.held_back(pod):
        cycle = decision.cycle if decision else scheduler.cycle(pod)
        explained["candidates"] = candidates(pod, cycle, scheduler)
        explained["refusals"] = node_refusals(pod, cycle, scheduler)
    return explained
