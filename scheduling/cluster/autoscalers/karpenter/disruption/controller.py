"""The controller's loop: the first method that finds a move makes it, and all begins again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

from scheduling.cluster.autoscalers.karpenter.disruption import commands
from scheduling.cluster.autoscalers.karpenter.disruption.budgets import (
    DRIFTED,
    EMPTY,
    UNDERUTILIZED,
    Allowance,
)
from scheduling.cluster.autoscalers.karpenter.disruption.candidates import DISRUPTED, Candidate
from scheduling.cluster.autoscalers.karpenter.disruption.commands import Command
from scheduling.cluster.autoscalers.karpenter.disruption.drift import Drift
from scheduling.cluster.autoscalers.karpenter.hosts import is_starting
from scheduling.cluster.autoscalers.karpenter.launching import KARPENTER, nodes_for
from scheduling.cluster.autoscalers.karpenter.pools import nodes_of, pools_of
from scheduling.cluster.autoscalers.moves import Move, Outcome, tried
from scheduling.cluster.autoscalers.refusals import Unmet
from scheduling.cluster.cluster import Cluster

_MOST_TOGETHER = 100


class Controller:
    """It works on forks: `cluster` is the one after the moves so far."""

    def __init__(self, cluster: Cluster, spot_to_spot: bool) -> None:
        self.cluster, self.drift = cluster, Drift(cluster)
        self.outcomes: list[Outcome] = []
        self.stays: dict[str, Unmet] = {}
        self.delayed: set[str] = set()  # the NodePools whose schedules close at times
        self._spot_to_spot = spot_to_spot
        # By node and reason. They are asked again only when nothing else is left to try.
        self._refused: dict[tuple[str, str], Unmet] = {}
        self._everyone: list[Candidate] = []
        self._allowances: dict[tuple[str, str], Allowance] = {}

    def run(self, progress: Callable[[int], None]) -> None:
        """Until nothing more goes. `progress` is told how many nodes have been judged."""
        while True:
            outdated = bool(self._refused)
            moved = self._turn()
            progress(sum(len(each.move.nodes) for each in self.outcomes) + len(self._refused))
            if not moved:
                if not outdated:
                    return
                self._refused.clear()

    def _turn(self) -> bool:
        earlier = {each.name: each for each in self._everyone}
        cluster, self.stays, self._everyone = self.cluster, {}, []
        for pool in pools_of(cluster):
            nodes = nodes_of(cluster, pool)
            self._everyone += (Candidate(cluster, n, pool, earlier.get(n.name)) for n in nodes)
            started = [node for node in nodes if not is_starting(node)]
            for reason in (EMPTY, DRIFTED, UNDERUTILIZED):
                allowance = Allowance(pool, started, reason, cluster.now)
                self._allowances[pool.name, reason] = allowance
                if allowance.closed and allowance.at_once and nodes:
                    self.delayed.add(pool.name)
        self._everyone.sort(key=Candidate.turn)
        holds = {
            c: c.not_consolidated() or c.held_itself() or c.held_by_pods() for c in self._everyone
        }
        free = [each for each, hold in holds.items() if not hold]
        used = [each for each in free if not each.empty]
        moved = (
            self._empty([each for each in free if each.empty])
            or self._drifted([each for each in self._everyone if each.name in self.drift.nodes])
            or self._together(used)
            or self._singly(used)
        )
        self.stays = {each.name: hold for each, hold in holds.items() if hold} | self.stays
        return moved

    def _stay(self, candidate: Candidate, why: Unmet, reason: str) -> None:
        """Of a drifted node, one wants to know what holds up its drift."""
        if reason == DRIFTED or candidate.name not in self.stays:
            self.stays[candidate.name] = why

    def _allowed(self, candidates: Iterable[Candidate], reason: str) -> Iterator[Candidate]:
        for each in candidates:
            allowance = self._allowances[each.pool.name, reason]
            if not allowance.at_once:
                self._stay(each, Unmet("budget", allowance.why_none()), reason)
            elif why := self._refused.get((each.name, reason)):
                self._stay(each, why, reason)
            else:
                yield each

    def _batch(self, candidates: Iterable[Candidate], reason: str) -> list[Candidate]:
        """The first of each NodePool, as many as its budgets let go at once."""
        taken: Counter[str] = Counter()
        batch = []
        for each in candidates:
            taken[each.pool.name] += 1
            if taken[each.pool.name] <= self._allowances[each.pool.name, reason].at_once:
                batch.append(each)
        return batch

    def _empty(self, candidates: list[Candidate]) -> bool:
        allowed = list(self._allowed(candidates, EMPTY))
        batch = self._batch(allowed, EMPTY)
        if len(batch) > 1 and not self._make(Command(batch), EMPTY):
            return True
        return any(self._decide(each, Command([each]), EMPTY) for each in allowed)

    def _drifted(self, candidates: list[Candidate]) -> bool:
        candidates.sort(key=lambda c: (c.pool.replicas is None, bool(c.pods), c.name))
        for each in self._allowed(candidates, DRIFTED):
            forced = self.drift.grace_of(each.node, each.pool) is not None
            found: Command | Unmet | None = each.held_itself() or (
                None if forced else each.held_by_pods()
            )
            if found is None and each.pool.replicas is not None:
                found = commands.static_replacement(self.cluster, each)
            found = found or commands.rescheduled(self.cluster, [each])
            if self._decide(each, found, DRIFTED, forced):
                return True
        return False

    def _together(self, candidates: list[Candidate]) -> bool:
        """A binary search for the longest run of the first nodes that can go as one."""
        batch = self._batch(candidates, UNDERUTILIZED)
        low, high, possible = 1, min(len(batch) - 1, _MOST_TOGETHER), []
        while low <= high:
            middle = (low + high) // 2
            if isinstance(found := self._consolidated(batch[: middle + 1]), Command):
                possible.append(found)
                low = middle + 1
            else:
                high = middle - 1
        return any(not self._make(command, UNDERUTILIZED) for command in reversed(possible))

    def _singly(self, candidates: list[Candidate]) -> bool:
        """The NodePools take turns."""
        by_pool: dict[str, list[Candidate]] = {}
        for each in candidates:
            by_pool.setdefault(each.pool.name, []).append(each)
        in_turn = filter(None, chain.from_iterable(zip_longest(*by_pool.values())))
        return any(
            self._decide(each, self._consolidated([each]), UNDERUTILIZED)
            for each in self._allowed(in_turn, UNDERUTILIZED)
        )

    def _consolidated(self, candidates: Sequence[Candidate]) -> Command | Unmet:
        found = commands.consolidated(self.cluster, candidates, self._spot_to_spot)
        if isinstance(found, Unmet):
            return found
        return commands.unbalanced(found, self._everyone) or found

    def _decide(
        self, candidate: Candidate, found: Command | Unmet, reason: str, forced: bool = False
    ) -> bool:
        """Returns whether the node has gone."""
        if why := found if isinstance(found, Unmet) else self._make(found, reason, forced):
            self._refused[candidate.name, reason] = why
            self._stay(candidate, why, reason)
        return not why

    def _make(self, command: Command, reason: str, forced: bool = False) -> Unmet | None:
        """Make the move, or say why kube-scheduler does not bear it out."""
        names = tuple(each.name for each in command.candidates)
        launched = nodes_for(self.cluster, command.claims)
        found = tried(
            self.cluster, Move(KARPENTER, reason.lower(), names, DISRUPTED, launched, forced)
        )
        if isinstance(found, Unmet):
            return found
        self.cluster, outcome = found
        self.outcomes.append(outcome)
        return None
