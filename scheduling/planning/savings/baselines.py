"""What simpler ways would cost, under the same checks as the answer."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from scheduling.cluster.autoscalers.shrinking import shrunk
from scheduling.model.changes import Consolidate
from scheduling.planning.savings.answer import Baseline
from scheduling.planning.savings.headline import start_title
from scheduling.planning.savings.kinds import type_or_size
from scheduling.planning.savings.launching import Launching, is_launched
from scheduling.planning.savings.optimizing import Optimizing

_OFF = ("never", "policy")  # why a NodePool is not consolidated, whatever its nodes hold


def single_type(run: Optimizing) -> Baseline:
    """Pools that no search changes count as they are."""
    singles = {search.part: search.cheapest_single() for search in run.searches}
    layouts = {part: layout for part, layout in singles.items() if layout is not None}
    found = bool(singles) and len(layouts) == len(singles)
    more = sum(part.cost(layout) - part.cost(part.today) for part, layout in layouts.items())
    counts = Counter[tuple[str, str]]()
    for part, layout in layouts.items() if found else ():
        for kind, columns in part.of_kind.items():
            counts[kind.target.name, type_or_size(kind.node)] += int(layout[columns].sum())
    monthly = round(run.before + more, 2)
    # A report rounds each pool's cost, so the answer's own nodes may come to other cents here.
    if math.isclose(monthly, run.monthly, abs_tol=0.01 * len(run.asked)):
        monthly = run.monthly
    return {
        "name": "single-type",
        "title": "The best single type for each pool",
        "monthly": monthly if found else None,
        "passes": found,
        "why": None if found else "none was found",
        "nodes": [f"{pool}: {count} {kind}" for (pool, kind), count in counts.items() if count],
    }


def tried(run: Optimizing, launching: Launching | None) -> Iterator[Baseline]:
    """Consolidation becomes the answer if it passes and costs less. It takes no edit."""
    cluster = run.given.cluster
    if any(target.autoscaler for target in run.asked) and len(run.asked) == len(run.targets):
        launching = launching or Launching(run)
        found = shrunk(cluster, False, lambda *_: run.clock.tick())
        laid = run.given.then([Consolidate(False)]) if found.outcomes else run.given
        run.held_back = {each.group: each.message for each in found.verdicts if each.cause in _OFF}
        failure, monthly = launching.failure(laid), run.monthly_in(laid.cluster)
        if not failure and monthly < run.monthly - 0.005 and not run.ask.shapes:
            run.unaided = list(dict.fromkeys(each.move.autoscaler for each in found.outcomes))
            run.accept(laid, [])
        yield {
            "name": "consolidation",
            "title": "The autoscalers' own consolidation",
            "monthly": monthly,
            "passes": not failure,
            "why": failure.why if failure else None,
            "nodes": [],
        }
    judges = launching.judges if launching else [search.judge for search in run.searches]
    for judge in judges:
        if failure := judge.laid(run.given, any(map(is_launched, judge.part.targets))):
            run.failing |= dict.fromkeys((target.name for target in judge.part.targets), failure)
    failure = next(iter((run.failing | run.spared).values()), None)
    yield today(run, failure.why if failure else None)


def today(run: Optimizing, why: str | None) -> Baseline:
    return {
        "name": "today",
        "title": start_title(run.planned),
        "monthly": round(run.before, 2) or None,
        "passes": not why,
        "why": why,
        "nodes": [],
    }
