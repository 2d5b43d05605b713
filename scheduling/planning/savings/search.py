"""The search in one part: the solver's candidates are repaired until they pass, then trimmed."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from scheduling.planning.savings import solver
from scheduling.planning.savings.clock import Clock
from scheduling.planning.savings.edits import groups_for
from scheduling.planning.savings.judge import Judge
from scheduling.planning.savings.kinds import Kind
from scheduling.planning.savings.moves import cheaper, dealt, repaired
from scheduling.planning.savings.part import Layout, Part
from scheduling.planning.savings.solver import MOST_TYPES, Guess
from scheduling.planning.savings.targets import is_agent
from scheduling.planning.savings.trials import MANY_PODS, Failure

Steps = Iterator[None]  # Parts take turns, so that each has an answer when time runs out.
_SHORTLIST = 8
_REPAIRS = 12


class Search:
    def __init__(
        self,
        judge: Judge,
        clock: Clock,
        confirm: Callable[[Search, Layout], Failure | None],
        thorough: bool,
    ) -> None:
        """`confirm` judges a layout's objects, and makes it the answer if they pass."""
        self.judge, self.part, self.clock = judge, judge.part, clock
        self._confirm, self._thorough = confirm, thorough
        self.best: Layout | None = None  # confirmed, and better than no edit
        self.ceiling = math.inf  # what an answer must cost less than
        self.single = math.inf  # the least cost that has passed with one type in each pool
        self.bound = 0.0
        self.stuck = False  # it is large, and its roomiest candidate was beyond repair
        self.last_failure: Failure | None = None
        self.tried: dict[bytes, Failure | None] = {}
        self._passed: list[Layout] = []
        self._confirming = 0.0  # how many seconds that takes

    def failure(self, layout: Layout) -> Failure | None:
        if (key := layout.tobytes()) not in self.tried:
            if self.clock.left < 1.5 * self._confirming:
                self.confirm()
            self.tried[key] = self.judge.sketched(layout)
            if self.tried[key]:
                self.last_failure = self.tried[key]
            else:
                self._passed.append(layout)
                if self.types(layout) <= 1:
                    self.single = min(self.single, self.part.cost(layout))
        return self.tried[key]

    def types(self, layout: Layout) -> int:
        used = (self.part.columns[index] for index in layout.nonzero()[0])
        named = {(c.target, c.kind.name) for c in used if c.kind}
        return max(Counter(target for target, _ in named).values(), default=0)

    def confirm(self) -> None:
        """The cheapest layout that has passed as a sketch, or else the next."""
        self._passed.sort(key=lambda layout: (-self.part.cost(layout), -self._groups(layout)))
        attempt = 0
        while self._passed and self._improves(layout := self._passed.pop()):
            if self.tried[layout.tobytes()]:
                continue
            start = time.monotonic()
            failure = self._confirm(self, layout)
            self._confirming = time.monotonic() - start
            if failure:
                self.tried[layout.tobytes()] = self.last_failure = failure
                if self.best is None:
                    self._passed += self._repair(layout, MOST_TYPES, self.ceiling, attempt)
                    attempt += 1
            else:
                self.best, self.ceiling = layout, self.part.cost(layout)
        single = self.cheapest_single()
        self.single = math.inf if single is None else self.part.cost(single)

    def cheapest_single(self) -> Layout | None:
        """A sketch that costs less than the answer is one that there was no time to confirm."""
        sound = (np.frombuffer(key, int) for key, failure in self.tried.items() if not failure)
        singles = (layout for layout in sound if self.types(layout) <= 1)
        known = (layout for layout in singles if self.part.cost(layout) >= self.ceiling - 0.005)
        return min(known, key=self.part.cost, default=None)

    def _improves(self, layout: Layout) -> bool:
        if self.part.cost(layout) < self.ceiling - 0.005:
            return True
        tie = self.part.cost(layout) <= self.ceiling
        return tie and self.best is not None and self._groups(layout) < self._groups(self.best)

    def _groups(self, layout: Layout) -> int:
        changes = groups_for(self.part, layout).values()
        return sum(each.group is None for groups in changes for each in groups.further)

    def _note(self, solved: solver.Solved) -> solver.Solved:
        self.clock.cut_short |= not solved.in_time
        return solved

    def run(self) -> Steps:
        part, clock = self.part, self.clock
        relaxed = self._note(solver.by_totals(part, clock.left / 5))
        self.bound = relaxed.bound
        if math.isinf(self.bound):
            return
        yield
        kinds, starts = shortlist(part, relaxed.layout), list[Layout]()
        own = [kind for kind in part.of_kind if kind.today]
        guesses = [Guess(kinds, 1), Guess(kinds, 0.4)]
        if self._thorough:
            guesses += [Guess(own, 0.5), Guess(kinds, 0), Guess(kinds, 0, even=False)]
        large = len(part.needs) > MANY_PODS  # A trial takes seconds, so few starts are worth one.
        for guess in guesses:
            if not (self._is_least() or (large and self.best is not None)):
                starts += self._start(guess)
                self.stuck = large and not starts
                self.confirm()
                yield
        if large and self.best is not None:
            for _ in range(2):
                starts.append(self._descend(self.best, MOST_TYPES, 3, 3))
                self.confirm()
                yield
        if self._thorough:
            self.tighten()
            yield
        for _ in range(6 if self._thorough and not large else 1):
            solved = self._note(solver.candidate(part, Guess(kinds, 0.3, 1), clock.left / 4))
            if solved.layout is None or part.cost(solved.layout) >= self.single:
                break
            for start in self._repair(solved.layout, 1, self.single):
                starts += [start, self._descend(start, 1, 3 if large else 6)]
            spent = {k: part.price[c] @ solved.layout[c] for k, c in part.of_kind.items()}
            dearest = max(kinds, key=spent.__getitem__, default=None)
            kinds = [kind for kind in kinds if kind is not dearest]
            self.confirm()
            yield
        if not starts and (part.today[~part.offered] == part.fixed[~part.offered]).all():
            starts += self._repair(part.today, MOST_TYPES, math.inf)
        eager = self._thorough and not large
        distinct = {layout.tobytes(): layout for layout in starts}.values()
        for start in sorted(distinct, key=part.cost)[: 3 if eager else 1]:
            for _ in range(4):  # An order that only the objects have failed joins the sketches.
                found = self._repair(start, MOST_TYPES, math.inf)
                if self._is_least() or not found:
                    break
                start = self._descend(found[0], MOST_TYPES, 30 if eager else 8)
                self.confirm()
                yield
                if not self.tried[start.tobytes()]:
                    break
        if self.best is not None and part.fullness(tidy := dealt(part, self.best)) <= 1:
            self.failure(tidy)
        self.confirm()

    def drop_empty_nodes(self) -> None:
        """It takes no guess, so it may pass where little else does."""
        part, cluster = self.part, self.part.problem.cluster
        layout = part.today.copy()
        for kind, own in part.of_kind.items():
            empty = (n for n in kind.today if all(map(is_agent, cluster.pods_on(n.name))))
            zones = Counter(node.zone for node in empty)
            layout[own] -= [zones[part.columns[index].zone] for index in own]
        layout = layout.clip(0)
        if self._improves(layout) and part.fullness(layout) <= 1 + 1e-9:
            self.failure(layout)
            self.confirm()

    def tighten(self) -> None:
        """The whole programme raises the bound, and a small one gives a candidate too."""
        part = self.part
        if not self._is_least():
            nodes = 200 * solver.is_small(part)
            solved = self._note(solver.least_cost(part, self.clock.left / 3, nodes))
            self.bound = max(self.bound, solved.bound)
            if nodes and solved.layout is not None and self.types(solved.layout) <= MOST_TYPES:
                self.failure(solved.layout)
                self.confirm()

    def _is_least(self) -> bool:
        return self.ceiling <= self.bound + 0.005

    def _start(self, guess: Guess) -> list[Layout]:
        solved = self._note(solver.candidate(self.part, guess, self.clock.left / 4))
        self.clock.tick()
        if solved.layout is None:
            return []
        return self._repair(solved.layout, guess.types, self.ceiling * 1.25)

    def _repair(self, layout: Layout, types: int, most: float, first: int = 0) -> list[Layout]:
        """Add nodes for the pods that a trial has left Pending, until none is."""
        for attempt in range(first, _REPAIRS):
            if self.part.cost(layout) > most or self.types(layout) > types:
                break
            if not (failure := self.failure(layout)):
                return [layout]
            options = repaired(self.part, layout, failure, attempt)
            larger = next((each for each in options if self.types(each) <= types), None)
            if larger is None:
                break
            layout = larger
        return []

    def _descend(self, layout: Layout, types: int, patience: int, steps: int = 1000) -> Layout:
        """Take a cheaper neighbour that passes, until `patience` of them in a row have failed."""
        part = self.part
        worth = 0.997 if len(part.needs) > MANY_PODS else 1  # Less is not worth a trial.
        passing, failing = part.fullness(layout), 1.0 + 1e-9
        for _ in range(steps):
            options = [
                (fullness, part.cost(each), each)
                for each in cheaper(part, layout, types > 1)
                if self.bound - 0.005 <= part.cost(each) <= part.cost(layout) * worth
                and self.types(each) <= types
                and (fullness := part.fullness(each)) <= 1 + 1e-9
            ]
            for _ in range(patience):
                options = [each for each in options if not self.tried.get(each[2].tobytes())]
                if not options:
                    return layout
                # The cheapest that is no fuller than halfway to what has failed, else the emptiest.
                hope = (passing + max(failing, passing)) / 2
                fullness, _, option = min(options, key=lambda o: (max(o[0], hope), o[1]))
                if not self.failure(option):
                    layout, passing = option, max(passing, fullness)
                    break
                failing = min(failing, fullness)
            else:
                break
        return layout


def shortlist(part: Part, relaxed: Layout | None) -> list[Kind]:
    """Today's kinds, those of the bound, and in each pool the cheapest for its pods alone."""
    chosen = set[Kind]()
    sizes = np.array([d.size * d.count for d in part.demands]).reshape(-1, part.free.shape[1])
    reach = np.array([d.kept for d in part.demands], bool).reshape(-1, len(part.columns))
    usual = (sizes * sizes / np.array([[d.count] for d in part.demands]).reshape(-1, 1)).sum(0)
    usual = usual / sizes.sum(0).clip(1)

    def estimate(kind: Kind, share: float) -> tuple[int, float]:
        own = part.of_kind[kind]
        takes, free = reach[:, own].any(1), part.free[own[0]]
        room = np.maximum(free - usual / 2 * (np.arange(len(free)) < 2), free / 2).clip(1e-9)
        count = math.ceil(share * (sizes[takes].sum(0) / room).max())
        apart = max((cover.least for cover in part.covers if cover.columns[own].all()), default=0)
        return -int(takes.sum()) * (share == 1), max(count, len(own), apart) * kind.monthly

    for target in part.targets:
        own = [kind for kind in part.of_kind if kind.target is target and kind.offered]
        useful = [kind for kind in own if reach[:, part.of_kind[kind]].any()] or own
        chosen.update(sorted(useful, key=lambda kind: estimate(kind, 1))[: _SHORTLIST // 2 + 1])
        chosen.update(sorted(useful, key=lambda kind: estimate(kind, 0.5))[: _SHORTLIST // 2])
    return [
        kind
        for kind, own in part.of_kind.items()
        if kind.offered
        and (kind.today or kind in chosen or (relaxed is not None and relaxed[own].any()))
    ]
