"""The state of a pool in words. Headlines, pages and commands all count and say it from here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from scheduling.model.findings import listing
from scheduling.report.schema import IsolationEntry, PoolState, PoolVerdict

# The most pressing first: how a sentence about one pool ends, and one about several.
_ENDINGS: dict[PoolState, tuple[str, str]] = {
    "open": ("is not sealed", "are not sealed"),
    "unproven": ("is unproven", "are unproven"),
    "planned": (
        "would be sealed once the plan is carried out; today it is not",
        "would be sealed once the plan is carried out; today they are not",
    ),
    "sealed": ("is sealed", "are sealed"),
}
STATES = tuple(_ENDINGS)
OPEN_TO_ALL = "is open to all"  # of a pool that is not dedicated


def verdict_on(pool: str, isolation: IsolationEntry) -> PoolVerdict:
    return next(verdict for verdict in isolation["pools"] if verdict["name"] == pool)


def state_of(pool: PoolVerdict) -> PoolState:
    """A report that was saved before pools had states says only whether each is sealed."""
    return pool.get("state") or ("sealed" if pool["sealed"] else "open")


def summary(states: Mapping[str, PoolState]) -> Iterator[str]:
    """A sentence for each state that some pool has. They are given by name."""
    for state, (one, several) in _ENDINGS.items():
        if names := [name for name, its in states.items() if its == state]:
            ending = f"pool {one}" if len(names) == 1 else f"pools {several}"
            yield f"The {listing(names)} {ending}."


def dedicated(pools: Iterable[PoolVerdict]) -> dict[str, PoolState]:
    """The pools that count. A node group that is open on purpose has no promise to keep."""
    return {pool["name"]: pool["state"] for pool in pools if pool["dedicated"]}
