"""The planning questions: each is answered whole, or as a search that is shared out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import scheduling
from poolplanner.jobs import board, claims, workers
from poolplanner.jobs.kinds import Progress, Search, Share
from poolplanner.jobs.models import Queue
from poolplanner.results import store
from poolplanner.results.models import NodeRow
from poolplanner.scenarios.models import Run
from poolplanner.scenarios.questions import AboutRun
from poolplanner.scenarios.simulations import simulation_for
from scheduling.api.questions import (
    SAVINGS_SHARES,
    Savings,
    Survive,
    against_live,
    combine_resilience,
    combine_savings,
    combine_shapes,
    optimize_share,
    rehearsal,
    right_size,
    share_trials,
    spend,
)

MARKDOWN = "text/markdown; charset=utf-8"
NODES_PER_SHARE = 25
MOST_SHARES = 100
SHORT_SEARCH_NODES = 50
SHARED_TRIAL_NODES = 100  # With fewer, a trial is over before another worker could hear of it.
_MOST_AT_TRIALS = 4  # workers; a candidate has about as many trials
_FOR_THE_ANSWER = 0.8  # of the time, while other shares wait for a worker
_FOR_ANOTHER = 0.4  # of what is left, at least


@dataclass
class Headroom(AboutRun, kind="headroom"):
    workload: str

    def answer(self, run: Run, progress: Progress) -> object:
        return scheduling.headroom(simulation_for(run), self.workload, progress=progress)


@dataclass
class Steps(AboutRun, kind="runbook"):
    """With how its rehearsal differs from the run's input, which takes a simulation to tell."""

    pool: str | None = None

    def answer(self, run: Run, progress: Progress) -> object:
        simulation = simulation_for(run)
        runbook = scheduling.steps(simulation, self.pool, progress=progress)
        rehearsed = {id(obj): obj for obj in rehearsal(simulation.input, runbook)}
        given = set(map(id, simulation.input))
        return {
            "runbook": runbook,
            "left_out": [n for n, obj in enumerate(simulation.input) if id(obj) not in rehearsed],
            "objects": [obj for key, obj in rehearsed.items() if key not in given],
        }


@dataclass
class Plan(AboutRun, kind="plan"):
    pool: str | None = None

    def answer(self, run: Run, progress: Progress) -> object:
        return scheduling.plan(simulation_for(run, progress), self.pool)


@dataclass
class Review(AboutRun, kind="review"):
    pool: str
    origin: str

    def answer(self, run: Run, progress: Progress) -> object:
        return scheduling.review(
            simulation_for(run), self.pool, origin=self.origin, progress=progress
        )


class _Search(AboutRun, Search[Run]):
    def queue(self, run: Run) -> str:
        return _queue_by_size(run)


def _queue_by_size(run: Run) -> str:
    return run.queue if _nodes(run) <= SHORT_SEARCH_NODES else Queue.LONG


def _nodes(run: Run) -> int:
    return NodeRow.objects.filter(result=store.final(run)).count()


@dataclass
class Consolidation(AboutRun, kind="consolidation"):
    spot_to_spot: bool

    def queue(self, run: Run) -> str:
        return _queue_by_size(run)

    def answer(self, run: Run, progress: Progress) -> object:
        return scheduling.consolidation(
            simulation_for(run), spot_to_spot=self.spot_to_spot, progress=progress
        )


class Resilience(_Search, kind="resilience"):
    def count_shares(self, run: Run) -> int:
        return min(_nodes(run) // NODES_PER_SHARE + 1, MOST_SHARES)

    def answer_share(self, run: Run, share: Share, progress: Progress) -> object:
        turns = (share.position, share.count)
        return scheduling.resilience(simulation_for(run), share=turns, progress=progress)

    def combine(self, answers: list[Any]) -> object:
        return combine_resilience(answers)


@dataclass
class Size(_Search, kind="size"):
    pool: str
    levels: Sequence[Survive]
    margin: int

    def count_shares(self, run: Run) -> int:
        return len(self.levels)

    def answer_share(self, run: Run, share: Share, progress: Progress) -> object:
        simulation, level = simulation_for(run), self.levels[share.position]
        return scheduling.size(simulation, self.pool, level, margin=self.margin, progress=progress)

    def combine(self, answers: list[Any]) -> object:
        return {"levels": answers}


@dataclass
class Shapes(_Search, kind="shapes"):
    pool: str
    shape: list[str]
    survive: Survive
    margin: int

    def count_shares(self, run: Run) -> int:
        return len(self.shape)

    def answer_share(self, run: Run, share: Share, progress: Progress) -> object:
        simulation, shapes = simulation_for(run), [self.shape[share.position]]
        return scheduling.compare_shapes(
            simulation, self.pool, shapes, self.survive, margin=self.margin, progress=progress
        )

    def combine(self, answers: list[Any]) -> object:
        return combine_shapes(answers)

    def best_so_far(self, answers: list[Any]) -> str:
        headline = combine_shapes(answers)["headline"]
        return f"So far, from {len(answers)} of {len(self.shape)} shapes. {headline}"


@dataclass
class Optimize(AboutRun, Search[Run], kind="optimize"):
    """The answer, the price of isolation and each freedom are shares, with one clock for all.

    For a large cluster, a worker that has none of those left to take joins in the answer's trials.
    """

    pool: list[str]
    shape: list[str]
    survive: Survive | None
    margin: int | None
    seconds: int

    def queue(self, run: Run) -> str:
        return Queue.LONG

    def count_shares(self, run: Run) -> int:
        at_trials = min(workers.alive().filter(queue=Queue.LONG).count(), _MOST_AT_TRIALS)
        return len(SAVINGS_SHARES) + max(at_trials - 1, 0) * (_nodes(run) >= SHARED_TRIAL_NODES)

    def answer_share(self, run: Run, share: Share, progress: Progress) -> object:
        asked = self.pool, self.shape, self.survive
        trials = board.of_search_in_hand() if share.count > len(SAVINGS_SHARES) else None
        if trials and share.position >= len(SAVINGS_SHARES):
            share_trials(
                simulation_for(run),
                trials,
                *asked,
                margin=self.margin,
                seconds=self.seconds,
                progress=progress,
            )
            return {"finished": True}
        return optimize_share(
            simulation_for(run),
            share.position,
            *asked,
            margin=self.margin,
            seconds=self._seconds_for(share),
            progress=progress,
            best_so_far=lambda found: claims.report_best(_so_far(found)),
            board=trials,
        )

    def weight(self, position: int) -> float:
        return (1 - _FOR_THE_ANSWER) / (len(SAVINGS_SHARES) - 1) if position else _FOR_THE_ANSWER

    def _seconds_for(self, share: Share) -> float:
        spent, waiting = claims.time_of_search()
        if share.position == 0:  # There is no answer without it, even if it is started again.
            return self.seconds * (_FOR_THE_ANSWER if waiting else 1)
        return max((self.seconds - spent) * max(1 / (waiting + 1), _FOR_ANOTHER), 1e-9)

    def combine(self, answers: list[Any]) -> object:
        return combine_savings(answers)

    def best_so_far(self, answers: list[Any]) -> str:
        found = next((each["answer"] for each in answers if "answer" in each), None)
        return f"{found['headline']} Further savings are being tried." if found else ""


def _so_far(found: Savings) -> str:
    """The bound means little until the search has ended, so it is left out."""
    was, now = found["monthly_before"], found["monthly"]
    whose, live = ("the plan's ", f" {against_live(found)}") if found["planned"] else ("", "")
    start = f"from {whose}{was:,.0f} to " if was else ""
    return f"So far: {start}{now:,.0f} {found['currency']} a month.{live}" if now else ""


@dataclass
class Spend(AboutRun, kind="spend"):
    """With the requests that could be lower. Like the search, it leaves the what-ifs out."""

    margin: int

    def answer(self, run: Run, progress: Progress) -> object:
        simulation = simulation_for(run, progress).without_what_ifs()
        return {"spend": spend(simulation), "right_sizing": right_size(simulation, self.margin)}
