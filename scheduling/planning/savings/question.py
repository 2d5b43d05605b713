"""`optimize`, and the shares into which its work splits."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from scheduling.collector import collecting_seldom
from scheduling.manifests.changes import scenario_of
from scheduling.manifests.pools import MOST_MARGIN
from scheduling.model.changes import Resize
from scheduling.model.errors import Inapplicable, InputError
from scheduling.model.findings import nearest
from scheduling.model.pools import SURVIVE, Survive
from scheduling.model.source import Object
from scheduling.planning.asking import Given, Progress, simulation_of
from scheduling.planning.runbook.planner import steps
from scheduling.planning.savings import baselines
from scheduling.planning.savings.answer import Ask, Baseline, FreedomName, Savings, Share
from scheduling.planning.savings.board import Board, Sharing
from scheduling.planning.savings.clock import Clock, OutOfTime
from scheduling.planning.savings.document import savings
from scheduling.planning.savings.freedoms import FREEDOMS, granting
from scheduling.planning.savings.isolation import prices_of_isolation
from scheduling.planning.savings.launching import Launching, is_launched
from scheduling.planning.savings.optimizing import Optimizing
from scheduling.planning.shape_comparison import name_of, parse_shape
from scheduling.planning.spend import spend
from scheduling.simulation import Simulation, check_objects

SECONDS = 60
SHARES = ("answer", "isolation", *FREEDOMS)
BestSoFar = Callable[[Savings], None] | None
_FOR_THE_ANSWER = 0.8  # of the time, at most
_FOR_THE_STEPS = 0.15  # of the answer's time, with the baselines


@collecting_seldom()
def optimize(
    given: Given,
    pools: Sequence[str] = (),
    shapes: Sequence[Object | str] = (),
    survive: Survive | None = None,
    *,
    margin: int | None = None,
    seconds: float = SECONDS,
    extras: bool = True,
    progress: Progress = None,
    best_so_far: BestSoFar = None,
) -> Savings:
    """The cheapest nodes for the named pools, or for all. Raises InputError.

    Without `extras`, no time goes to the freedoms and the price of isolation. `best_so_far` is
    given each better answer, once the engine has confirmed it.
    """
    ask = _ask(pools, shapes, survive, margin, seconds)
    whole = Clock(seconds, progress)
    simulation = simulation_of(given).without_what_ifs()
    names, shares = SHARES if extras else SHARES[:1], []
    for position, name in enumerate(names):
        left = len(names) - position
        part = 1 if left == 1 else _FOR_THE_ANSWER if not position else max(1 / left, 0.4)
        clock = Clock(max(whole.left * part, 1e-9), lambda *_: whole.report())
        shares.append(_share(simulation, ask, name, clock, best_so_far))
    return combine(shares)


@collecting_seldom()
def optimize_share(
    given: Given,
    position: int,
    pools: Sequence[str] = (),
    shapes: Sequence[Object | str] = (),
    survive: Survive | None = None,
    *,
    margin: int | None = None,
    seconds: float = SECONDS,
    progress: Progress = None,
    best_so_far: BestSoFar = None,
    board: Board | None = None,
) -> Share:
    """One of `SHARES`, which stops after `seconds` of its own. None depends on another.

    The answer's trials are shared with whoever calls `share_trials` with the same `board`.
    """
    ask, clock = _ask(pools, shapes, survive, margin, seconds), Clock(seconds, progress)
    simulation = simulation_of(given).without_what_ifs()
    return _share(simulation, ask, SHARES[position], clock, best_so_far, board)


@collecting_seldom()
def share_trials(
    given: Given,
    board: Board,
    pools: Sequence[str] = (),
    shapes: Sequence[Object | str] = (),
    survive: Survive | None = None,
    *,
    margin: int | None = None,
    seconds: float = SECONDS,
    progress: Progress = None,
) -> None:
    """Do trials for the answer's search, until that has ended."""
    sharing = Sharing(board, helping=True)

    def report(done: int, total: int) -> None:
        sharing.check_ended()
        if progress:
            progress(done, total)

    ask, clock = _ask(pools, shapes, survive, margin, seconds), Clock(seconds, report)
    with suppress(OutOfTime):
        sharing.check_ended()
        Optimizing(simulation_of(given).without_what_ifs(), ask, clock, sharing=sharing).run()


def combine(shares: Iterable[Share]) -> Savings:
    """Join shares in any order. The first of `SHARES` must be among them."""
    parts = list(shares)
    found = next(part["answer"] for part in parts if "answer" in part).copy()
    monthly = found["monthly"] or 0
    freedoms = [part["freedom"].copy() for part in parts if "freedom" in part]
    for freedom in freedoms:
        freedom["saving"] = round(monthly - freedom["monthly"], 2)
    worth = [each for each in freedoms if each["saving"] > max(monthly / 200, 0)]
    found["freedoms"] = sorted(worth, key=lambda each: (-each["saving"], each["name"]))
    found["isolation"] = [price for part in parts for price in part.get("isolation", ())]
    if found["finished"] and not all(part["finished"] for part in parts):
        late = "Time ran out before all the freedoms and prices of isolation were worked out."
        found["finished"], found["assumptions"] = False, [*found["assumptions"], late]
    return found


def _ask(
    pools: Sequence[str],
    shapes: Sequence[Object | str],
    survive: Survive | None,
    margin: int | None,
    seconds: float,
) -> Ask:
    if survive is not None and survive not in SURVIVE:
        raise Inapplicable(f"a pool cannot survive {survive!r}.{nearest(survive, SURVIVE)}")
    if not 0 <= (margin or 0) <= MOST_MARGIN:
        raise Inapplicable(f"the margin must be a percentage from 0 to {MOST_MARGIN:,}")
    if not seconds > 0:
        raise Inapplicable("the search needs more than 0 seconds")
    stated = tuple(parse_shape(shape) if isinstance(shape, str) else shape for shape in shapes)
    for shape in stated:
        try:
            check_objects([scenario_of(Resize("any", 0, 0, stated_shape=shape))])
        except InputError as error:
            cause = str(error).rpartition("newNodes.")[2]
            raise Inapplicable(f"the shape {name_of(shape)}: {cause}") from None
    names = [pools] if isinstance(pools, str) else pools
    return Ask(tuple(dict.fromkeys(names)), stated, survive, margin)


def _share(
    simulation: Simulation,
    ask: Ask,
    name: str,
    clock: Clock,
    best: BestSoFar,
    board: Board | None = None,
) -> Share:
    share: Share = {}
    if name == "answer":
        share["answer"] = _answer(simulation, ask, clock, best, board)
    with suppress(OutOfTime):
        if name == "isolation":
            clock.tick()
            share["isolation"] = []
            share["isolation"].extend(prices_of_isolation(simulation, ask, clock))
        for freedom in (each for each in FREEDOMS if each == name):
            clock.tick()
            share |= _freedom(simulation, ask._replace(freedom=freedom), freedom, clock)
    share["finished"] = not clock.cut_short
    return share


def _search(run: Optimizing) -> Launching | None:
    launched, clock = any(map(is_launched, run.targets)), run.clock
    end, launching = clock.end, None
    clock.end -= clock.left * (0.5 if launched else 0 if run.ask.freedom else _FOR_THE_STEPS)
    run.run()
    clock.end = end
    if run.sharing:
        run.sharing.end()
    with suppress(OutOfTime):
        if launched and run.searched:
            launching = Launching(run)
            run.left_alone |= dict.fromkeys(launching.held, "it has pods that cannot move")
            launching.improve()
            run.whole_bound = launching.bound() if run.ask.freedom is None else 0
    return launching


def _answer(
    simulation: Simulation, ask: Ask, clock: Clock, best: BestSoFar, board: Board | None
) -> Savings:
    today, sharing = spend(simulation), Sharing(board) if board else None
    run = Optimizing(
        simulation, ask, clock, (), lambda r: best(savings(r, today)) if best else None, sharing
    )
    launching = _search(run)
    found: list[Baseline] = [baselines.single_type(run)]
    with suppress(OutOfTime):
        if run.objects:
            clock.tick()
            run.blockers = steps(run.laid, progress=lambda *_: clock.tick())["blockers"]
        found.extend(baselines.tried(run, launching) if run.searched else ())
    if not any(each["name"] == "today" for each in found):
        found.append(baselines.today(run, "time ran out before it was tried"))
    return savings(run, today, found)


def _freedom(simulation: Simulation, ask: Ask, name: FreedomName, clock: Clock) -> Share:
    if (grant := granting(simulation, ask)) is None:
        return {}
    run = Optimizing(simulation, ask, clock, grant.objects)
    _search(run)
    if not run.objects or any(search.best is None for search in run.must_change):
        return {}
    return {
        "freedom": {
            "name": name,
            "title": FREEDOMS[name],
            "risk": grant.risk,
            "monthly": run.monthly,
            "saving": 0,
            "objects": run.edits,
        }
    }
