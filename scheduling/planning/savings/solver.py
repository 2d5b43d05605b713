"""The integer programme: how many nodes each column has, if pods could be split at will.

Every constraint of the bound holds of any placement that the scheduler could make, so nothing
that passes a trial costs less. Candidates add guesses at what the scheduler wastes.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from scheduling.planning.savings.clock import Clock
from scheduling.planning.savings.kinds import Kind
from scheduling.planning.savings.part import Demand, Layout, Part
from scheduling.scheduler.arrays import Floats, Mask

MOST_TYPES = 3
Terms = list[tuple[int, float]]  # variables with their factors
_SMALL = 500, 1 << 30  # Pods with less CPU and memory pack alike.
_PODS = 2  # its place among the resources, after CPU and memory
_MANY_CLASSES = 8
_MANY_APART = 20
_ROOMY = 12  # pods of the usual size
_BOTHER = 0.002  # of today's cost: what a further type must save


class Guess(NamedTuple):
    kinds: Sequence[Kind]
    waste: float = 0  # on each node, in pods of the usual size
    types: int = MOST_TYPES
    even: bool = True  # each kind is dealt round its zones


class Solved(NamedTuple):
    layout: Layout | None
    bound: float  # infinite if nothing is feasible
    in_time: bool


class _Programme:
    def __init__(self) -> None:
        self.costs: list[float] = []
        self.ranges: list[tuple[float, float]] = []
        self.whole: list[bool] = []
        self.rows: list[Terms] = []
        self.limits: list[tuple[float, float]] = []

    def variable(
        self, cost: float = 0, least: float = 0, most: float = math.inf, whole: bool = False
    ) -> int:
        self.costs.append(cost)
        self.ranges.append((least, most))
        self.whole.append(whole)
        return len(self.costs) - 1

    def require(self, terms: Terms, least: float = -math.inf, most: float = math.inf) -> None:
        self.rows.append(terms)
        self.limits.append((least, most))

    def solve(self, columns: int, seconds: float, nodes: int, gap: float) -> Solved:
        """With no `nodes` to branch on, counts may be fractions."""
        import highspy  # It takes a while to load, and no other command needs it.

        model, highs = highspy.HighsLp(), highspy.Highs()  # type: ignore[no-untyped-call]
        model.num_col_, model.num_row_ = len(self.costs), len(self.rows)
        model.col_cost_ = np.array(self.costs)
        model.col_lower_, model.col_upper_ = np.array(self.ranges).reshape(-1, 2).T.tolist()
        model.row_lower_, model.row_upper_ = np.array(self.limits).reshape(-1, 2).T.tolist()
        model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
        model.a_matrix_.start_ = np.cumsum([0, *map(len, self.rows)]).tolist()
        model.a_matrix_.index_ = [variable for row in self.rows for variable, _ in row]
        model.a_matrix_.value_ = [factor for row in self.rows for _, factor in row]
        if nodes:
            kinds = highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger
            model.integrality_ = [kinds[whole] for whole in self.whole]
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 1)
        highs.setOptionValue("time_limit", max(seconds, 0.01))
        highs.setOptionValue("mip_max_nodes", max(nodes, 1))
        highs.setOptionValue("mip_rel_gap", gap)
        highs.setOptionValue("mip_allow_restart", False)
        highs.setOptionValue("mip_pscost_minreliable", 0)
        for heuristic in ("rins", "rens", "root_reduced_cost", "feasibility_jump"):
            highs.setOptionValue(f"mip_heuristic_run_{heuristic}", False)
        highs.setOptionValue("mip_pool_soft_limit", 50)
        highs.passModel(model)
        highs.run()
        status, info = highs.getModelStatus(), highs.getInfo()
        if status == highspy.HighsModelStatus.kInfeasible:
            return Solved(None, math.inf, True)
        in_time = status != highspy.HighsModelStatus.kTimeLimit
        solved = status == highspy.HighsModelStatus.kOptimal
        bound = info.mip_dual_bound if nodes else info.objective_function_value * solved
        layout = None
        if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
            layout = np.ceil(np.array(highs.getSolution().col_value[:columns]) - 1e-4).astype(int)
        return Solved(layout, max(bound, 0) if math.isfinite(bound) else 0, in_time)


def least_cost(part: Part, seconds: float, nodes: int) -> Solved:
    """Over every kind that is offered, with any number of types."""
    programme = _programme(part, part.demands, part.offered, None)
    return programme.solve(len(part.columns), seconds, nodes, 0.002)


def by_totals(part: Part, seconds: float) -> Solved:
    """A bound that takes no time: pods with no other place fit in the sum of their nodes."""
    programme = _counts(part, part.offered)
    for loss, sets, asked in part.totals:
        left = [~part.in_zone[zone] for zone in part.to_lose()] if loss == "zone" else [1]
        for inside, amounts in ((s * k, a) for k in left for s, a in zip(sets, asked, strict=True)):
            for resource in amounts.nonzero()[0]:
                shares = inside * part.free[:, resource] / amounts[resource]
                programme.require([(i, shares.item(i)) for i in shares.nonzero()[0].tolist()], 1)
    return programme.solve(len(part.columns), seconds, 0, 0)


def is_small(part: Part) -> bool:
    """Whether it pays to branch. A large programme has a good bound without."""
    return len(part.demands) * len(part.of_kind) * (1 + len(part.to_lose())) < 2500


def bound(part: Part, clock: Clock) -> float:
    solved = least_cost(part, clock.left / 2, 200 if is_small(part) else 0)
    clock.cut_short |= not solved.in_time
    return solved.bound


def candidate(part: Part, guess: Guess, seconds: float) -> Solved:
    usable = np.array([column.kind in guess.kinds for column in part.columns]) & part.offered
    demands = [each for demand in _coarse(part.demands) for each in _by_zone(part, demand)]
    programme = _programme(part, demands, usable, guess.waste)
    _leave_a_choice(programme, part, usable | (part.fixed > 0), guess.waste)
    most = 2.0 * (len(part.needs) + len(part.zones))
    bother = part.cost(part.today) * _BOTHER
    for target in part.targets:
        named: defaultdict[str, list[int]] = defaultdict(list)
        for kind in (k for k in guess.kinds if k.target is target and k.offered):
            own = part.of_kind[kind]
            named[kind.name] += own
            for earlier, later in pairwise(own) if guess.even else ():
                programme.require([(earlier, 1), (later, -1)], 0)
            if guess.even and len(own) > 1:
                step = kind.group.step if kind.group else 1
                programme.require([(own[0], 1), (own[-1], -1)], most=float(step == 1))
        if len(named) > 1:
            used = [programme.variable(bother, most=1, whole=True) for _ in named]
            programme.require([(variable, 1) for variable in used], most=guess.types)
            for variable, own in zip(used, named.values(), strict=True):
                programme.require([(variable, -most), *((index, 1.0) for index in own)], most=0)
    return programme.solve(len(part.columns), seconds, 80, 0.015)


def _leave_a_choice(programme: _Programme, part: Part, present: Mask, waste: float) -> None:
    """Many replicas that keep apart need more nodes than their number, since some will be full.

    A node that holds only a few pods is full the soonest, so it counts for less.
    """
    covers = [cover for cover in part.covers if cover.least >= _MANY_APART]
    if covers and waste:
        sizes, counts = np.array([d.size for d in part.demands]), [d.count for d in part.demands]
        usual = np.average(sizes[:, :_PODS], 0, counts).clip(1)
        worth = ((part.free[:, :_PODS] / usual).min(1) / _ROOMY).clip(max=1)
        for cover in covers:
            own = (cover.columns & present).nonzero()[0].tolist()
            programme.require([(i, worth.item(i)) for i in own], cover.least * (1 + waste / 8))


def _coarse(demands: list[Demand]) -> list[Demand]:
    """Many classes become few, each of the mean size of pods that are within a factor of three."""
    if len(demands) <= _MANY_CLASSES:
        return demands
    alike: defaultdict[object, list[Demand]] = defaultdict(list)
    for d in demands:
        sizes = (*(np.log(np.maximum(d.size[:_PODS], _SMALL)) // 1.1), *d.size[_PODS:])
        alike[sizes, d.kept.tobytes(), d.fits.tobytes(), d.after_node, d.after_zone].append(d)
    return [
        replace(
            own[0],
            size=np.average([d.size for d in own], 0, [d.count for d in own]),
            count=sum(d.count for d in own),
            a_node=all(d.a_node for d in own) * sum(d.a_node for d in own),
            spread=False,
        )
        for own in alike.values()
    ]


def _by_zone(part: Part, demand: Demand) -> list[Demand]:
    """Pods under a hard spread have an even share in each zone, until one is lost."""
    zones = [
        zone for zone in part.in_zone.values() if (zone & demand.kept & (part.today > 0)).any()
    ]
    if (
        not (demand.spread and demand.count >= len(zones) > 1)
        or part.problem.ask.freedom == "zones"
    ):
        return [demand]
    share, rest = divmod(demand.count, len(zones))
    even = [replace(demand, count=share, kept=demand.kept & zone) for zone in zones]
    return even + [replace(demand, count=rest)] * bool(rest)


def _counts(part: Part, usable: Mask) -> _Programme:
    programme = _Programme()
    for price, fixed, varies in zip(part.price, part.fixed, usable, strict=True):
        programme.variable(price, fixed, math.inf if varies else fixed, whole=True)
    present = usable | (part.fixed > 0)
    for cover in part.covers:
        terms = [(index, 1.0) for index in (cover.columns & present).nonzero()[0].tolist()]
        programme.require(terms, cover.least)
    return programme


def _programme(part: Part, demands: list[Demand], usable: Mask, waste: float | None) -> _Programme:
    """With no `waste` it is for the bound, and has the constraints that only tighten that."""
    programme, present = _counts(part, usable), usable | (part.fixed > 0)
    counts = {index: [(index, 1.0)] for index in present.nonzero()[0].tolist()}
    _pack(programme, part, [(d, d.kept) for d in demands], counts, waste)
    lasting = [(d, d.fits) for d in demands if d.after_zone]
    for zone in part.to_lose():
        left = {index: terms for index, terms in counts.items() if not part.in_zone[zone][index]}
        _pack(programme, part, lasting, left, waste)
    if any(d.after_node and not (d.after_zone and part.to_lose()) for d in demands):
        lasting = [(d, d.fits) for d in demands if d.after_node]
        _pack(
            programme, part, lasting, _less_a_node(programme, part, lasting, usable, counts), waste
        )
    return programme


def _less_a_node(
    programme: _Programme,
    part: Part,
    lasting: list[tuple[Demand, Mask]],
    usable: Mask,
    counts: dict[int, Terms],
) -> dict[int, Terms]:
    """The counts without one node that is as dear as any other, since any may be lost."""
    own = (usable & np.any([mask for _, mask in lasting], 0)).nonzero()[0].tolist()
    lost = {index: programme.variable(most=1, whole=True) for index in own}
    programme.require([(variable, 1.0) for variable in lost.values()], most=1)
    most = 2.0 * (len(part.needs) + len(part.zones))
    for index, variable in lost.items():
        programme.require([(index, 1), (variable, -1)], 0)
    for kind, columns in part.of_kind.items():
        if columns := [index for index in columns if index in lost]:
            dearer = [(v, -most) for index, v in lost.items() if part.price[index] >= kind.monthly]
            programme.require([*((index, 1.0) for index in columns), *dearer], most=0)
    return {i: [*terms, (lost[i], -1.0)] if i in lost else terms for i, terms in counts.items()}


def _pack(
    programme: _Programme,
    part: Part,
    demands: list[tuple[Demand, Mask]],
    counts: dict[int, Terms],
    waste: float | None,
) -> None:
    """Each class is dealt among the kinds. Only one that minds the zone is dealt among columns."""
    bins: defaultdict[object, list[int]] = defaultdict(list)
    for index in counts:
        bins[part.columns[index].kind or index].append(index)
    shares: list[Terms] = [[] for _ in demands]
    reach = np.array([mask for _, mask in demands], bool).reshape(len(demands), len(part.columns))
    for columns in bins.values():
        free = part.free[columns].max(0)
        loads: defaultdict[tuple[int, ...], list[tuple[int, Demand]]] = defaultdict(list)
        for number, takes in enumerate(reach[:, columns].tolist()):
            demand = demands[number][0]
            places = [(i,) for i, takes_it in zip(columns, takes, strict=True) if takes_it]
            for place in [tuple(columns)] if all(takes) else places:
                variable = programme.variable()
                shares[number].append((variable, 1))
                for each in dict.fromkeys([place, tuple(columns)]):
                    loads[each].append((variable, demand))
                asks = demand.size > 0
                room = float((free[asks] / demand.size[asks]).min())
                most = min(math.floor(room + 1e-9), demand.a_node or demand.count, demand.count)
                if most < 0.9 * room and (
                    most < 50 if waste is None else demand.a_node or room < 4
                ):
                    nodes = [(v, -most * f) for index in place for v, f in counts[index]]
                    programme.require([(variable, 1), *nodes], most=0)
        for place, load in loads.items():
            nodes = [(v, -factor) for index in place for v, factor in counts[index]]
            for weights in _weights(free, [demand for _, demand in load], waste or 0):
                terms = [(v, w) for (v, _), w in zip(load, weights.tolist(), strict=True) if w]
                programme.require([*terms, *nodes], most=0)
    for (demand, _), terms in zip(demands, shares, strict=True):
        programme.require(terms, demand.count, demand.count)


def _weights(free: Floats, demands: list[Demand], waste: float) -> list[Floats]:
    """Ways to weigh pods, so that those on one node never weigh more than 1."""
    sizes, counts = np.array([d.size for d in demands]), np.array([d.count for d in demands])
    found = []
    for resource in (sizes.any(0) & (free > 0)).nonzero()[0]:
        size, room = sizes[:, resource], free[resource]
        if waste and resource < _PODS:
            room = max(room - waste * (size * size @ counts) / (size @ counts), size.max())
        share = size / room
        found.append(share)
        for most in (1, 2):  # A node holds no more than this many of the pods that are larger.
            rounded = (np.ceil(share * (most + 1) - 1e-9) - 1).clip(0) / most
            if (rounded > share * 1.05).any() and np.count_nonzero(rounded) > 1:
                found.append(rounded)
    return [w for w in found if not any(o is not w and (o > w).all() for o in found)]
