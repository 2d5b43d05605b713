"""NodeResourcesBalancedAllocation: prefer the node whose resources end up equally used."""

from __future__ import annotations

import math

import numpy as np

from scheduling.model.pods import PodTemplate
from scheduling.model.resources import PODS
from scheduling.model.source import Object
from scheduling.scheduler.arrays import Mask
from scheduling.scheduler.framework import MAX_SCORE, NodeScore, Plugin
from scheduling.scheduler.plugins.node_resources_fit import is_scored, resource_weights
from scheduling.scheduler.state import ClusterState


class NodeResourcesBalancedAllocation(Plugin):
    points = frozenset({"score"})

    def __init__(self, args: Object) -> None:
        self.resources = list(resource_weights(args.get("resources", [])))

    def score(self, pod: PodTemplate, state: ClusterState) -> NodeScore | None:
        if not any(name in pod.requests for name in self.resources):
            return None
        return _Score([n for n in self.resources if is_scored(n, pod.requests)], pod, state)


class _Score(NodeScore):
    """The floating-point steps keep kube-scheduler's order, since the result is truncated."""

    def __init__(self, resources: list[str], pod: PodTemplate, state: ClusterState) -> None:
        table, shares = state.table, []
        has_all: Mask | bool = True
        self.parts = []
        for name in resources:
            (room, has), step = table.divisor(name), pod.requests.get(name, 0)
            taken = np.minimum(state.requested(name) + step, room)
            shares.append(taken / room)
            has_all = has_all & has
            self.parts.append((step + (name == PODS), taken.data, table.allocatable(name).data))
        if len(resources) == 2:
            deviation = np.abs((shares[0] - shares[1]) * 0.5)
            if has_all is not True:
                deviation *= has_all
            super().__init__(((1 - deviation) * MAX_SCORE).astype(np.int64))
        else:
            parts = [(taken, room) for _, taken, room in self.parts]
            rows = ([t[node] / r[node] for t, r in parts if r[node]] for node in range(table.size))
            super().__init__(np.fromiter(map(_balance, rows), np.int64, table.size))
        self.cells = self.column.data

    def placed(self, node: int) -> int:
        shares = []
        for step, taken, allocatable in self.parts:
            if room := allocatable[node]:
                used = taken[node] + step
                taken[node] = used = used if used < room else room
                shares.append(used / room)
        before, after = self.cells[node], _balance(shares)
        self.cells[node] = after
        return after - before


def _balance(shares: list[float]) -> int:
    deviation = 0.0
    if len(shares) == 2:
        deviation = abs((shares[0] - shares[1]) / 2)
    elif len(shares) > 2:
        mean = sum(shares) / len(shares)
        deviation = math.sqrt(sum((s - mean) * (s - mean) for s in shares) / len(shares))
    return int((1 - deviation) * MAX_SCORE)
