"""What is asked of `optimize`, and what it answers. All money is by the month."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypedDict

from scheduling.model.pools import Survive
from scheduling.model.source import Object
from scheduling.planning.asking import Answer, Priced
from scheduling.planning.spend import Spend

FreedomName = Literal["arm", "spot", "pack", "zones", "right-size"]


class Ask(NamedTuple):
    pools: tuple[str, ...] = ()
    shapes: tuple[Object, ...] = ()
    survive: Survive | None = None
    margin: int | None = None
    freedom: FreedomName | None = None


class NodeCount(TypedDict):
    instance_type: str
    capacity_type: str
    count: int
    zones: dict[str, int]
    monthly: float | None


class PoolSavings(TypedDict):
    name: str
    dedicated: bool
    autoscaler: str | None
    survives: Survive | None  # the loss that it is held to; None if it is left alone
    left_alone: str | None  # why, as a clause
    changed: bool
    before: list[NodeCount]
    after: list[NodeCount]
    monthly_before: float | None
    monthly: float | None


class Baseline(TypedDict):
    name: Literal["today", "single-type", "consolidation"]
    title: str
    monthly: float | None  # None if none was found
    passes: bool  # the same checks as the answer
    why: str | None  # if it does not
    nodes: list[str]  # for the single types, as in "general: 3 m5.large"


class Freedom(TypedDict):
    name: FreedomName
    title: str
    risk: str
    monthly: float
    saving: float  # beyond the answer's
    objects: list[Object]  # in place of the answer's


class IsolationPrice(TypedDict):
    pool: str
    monthly: float  # the least cost with its fence, less the least without, by the solver


class Savings(Answer, Priced):
    monthly_before: float | None  # of the pools that were named, or of all nodes with a price
    planned: bool  # whether `monthly_before` is of other nodes than the live ones
    monthly_live: float | None  # what those pools cost today; None if it cannot be compared
    monthly: float | None
    lower_bound: float | None  # nothing that is allowed costs less
    saving: float | None  # on `monthly_before`
    gap: float | None  # by what percentage `monthly` is above `lower_bound`
    kept_failing: list[str]  # pools that do not pass, and stay as they are; `gap` is then None
    without_requests: list[str]  # the pools' workloads that request neither CPU nor memory
    passes: bool  # False if any pool, as the answer leaves it, fails its checks
    finished: bool  # False if time ran out, so that another run may give another answer
    unpriced_nodes: int
    trials: int
    pools: list[PoolSavings]
    baselines: list[Baseline]
    freedoms: list[Freedom]  # those that save more, the most first
    isolation: list[IsolationPrice]
    spend: Spend
    objects: list[Object]  # edits to the plan, or the what-if of `unaided`; none if no saving
    unaided: list[str]  # the autoscalers that get there by consolidating, with no edit
    blockers: list[str] | None  # of the steps for `objects`; None if time ran out before those


class Share(TypedDict, total=False):
    """One part of the work, as plain data."""

    answer: Savings
    freedom: Freedom
    isolation: list[IsolationPrice]
    finished: bool
