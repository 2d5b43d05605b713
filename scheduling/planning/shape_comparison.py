"""A pool sized for several node shapes, ranked by what each would cost."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypedDict

from scheduling.cluster import gaps
from scheduling.cluster.pools import find_pool
from scheduling.model.errors import Inapplicable
from scheduling.model.findings import listing, plural
from scheduling.model.source import Object
from scheduling.planning.asking import (
    Answer,
    Given,
    Priced,
    Progress,
    Table,
    answer,
    priced,
    simulation_of,
)
from scheduling.planning.sizing import Survive, size
from scheduling.reading.doubts import doubtful_unit
from scheduling.supply.prices import money


class ShapeOption(TypedDict):
    name: str
    nodes: int | None
    monthly_cost: float | None  # None when it has no price
    price_basis: str
    waste: dict[str, int]
    why: str | None  # when no count was found
    stopped_at: int | None  # as in `Size`
    objects: list[Object]


class Shapes(Answer, Priced):
    pool: str
    survive: Survive
    options: list[ShapeOption]  # the cheapest first, then those with no price by their waste


def name_of(shape: Object) -> str:
    sizes = shape.get("allocatable") or shape.get("capacity") or {}
    stated = ",".join(f"{name}={amount}" for name, amount in sizes.items())
    return str(
        shape.get("instanceType") or (f"like {shape['like']}" if "like" in shape else stated)
    )


def parse_shape(text: str) -> Object:
    """`m6i.large`, `m6i.large,price=0.1` or `cpu=8,memory=30Gi,price=0.38`, as `newNodes`."""
    shape: Object = {}
    for part in filter(None, map(str.strip, text.split(","))):
        name, equals, value = map(str.strip, part.partition("="))
        if not equals:
            shape["instanceType"] = name
        elif name == "price":
            try:
                shape["hourlyCost"] = float(value)
            except ValueError:
                raise Inapplicable(f"the price {value!r} is not a number such as 0.38") from None
        elif doubt := doubtful_unit(name, value):
            raise Inapplicable(f"in the shape {text}, {name}: {doubt}")
        else:
            shape.setdefault("allocatable", {})[name] = value
    if not shape.keys() - {"hourlyCost"}:
        raise Inapplicable(f"{text!r} is neither an instance type nor a shape such as cpu=8")
    return shape


def compare_shapes(
    given: Given,
    pool: str,
    shapes: Sequence[Object | str],
    survive: Survive | None = None,
    *,
    margin: int | None = None,
    progress: Progress = None,
) -> Shapes:
    """Each shape is text for `parse_shape`, or a pool's `newNodes`. Raises InputError."""
    if not shapes:
        raise Inapplicable("give at least one shape or instance type to compare")
    simulation = simulation_of(given)
    survive = survive or find_pool(simulation.cluster, pool).survive
    options: list[ShapeOption] = []
    assumptions: list[str] = []

    def trying(done: int, total: int) -> None:
        if progress:
            progress(len(options) * total + done, len(shapes) * total)

    for shape in (parse_shape(s) if isinstance(s, str) else s for s in shapes):
        found = size(simulation, pool, survive, margin=margin, shape=shape, progress=trying)
        assumptions += found["assumptions"]
        options.append(
            {
                "name": name_of(shape),
                "nodes": found["nodes"],
                "monthly_cost": found["monthly_cost"],
                "price_basis": found["price_basis"],
                "waste": found["waste"],
                "why": found["why"] if found["nodes"] is None else None,
                "stopped_at": found["stopped_at"],
                "objects": found["objects"],
            }
        )
    base = answer(simulation.cluster, "", *assumptions, needs=[gaps.AGENTS])
    prices = priced(simulation.cluster, ())
    return combine([{**base, **prices, "pool": pool, "survive": survive, "options": options}])


def combine(shares: Iterable[Shapes]) -> Shapes:
    """Join the answers for different shapes of one pool."""
    parts = list(shares)
    options = sorted(
        (option for part in parts for option in part["options"]),
        key=lambda o: (
            o["nodes"] is None,
            o["monthly_cost"] is None,
            o["monthly_cost"],
            sum(o["waste"].values()),
        ),
    )
    best, pool = options[0], parts[0]["pool"]
    headline = f"No number of nodes of these shapes holds the {pool} pool."
    if any(option["stopped_at"] is not None for option in options):
        headline = f"No count that was tried of these shapes holds the {pool} pool."
    if best["nodes"] == 0:
        headline = f"There is nothing to size the {pool} pool for: no workload needs a node of it."
    elif best["nodes"] is not None:
        nodes = f"{plural(best['nodes'], 'node')} of {best['name']}"
        headline = f"No shape has a price. The least waste for the {pool} pool is with {nodes}."
        if best["monthly_cost"] is not None:
            cost = money(best["monthly_cost"], parts[0]["currency"])
            headline = f"Cheapest for the {pool} pool: {nodes}, at {cost} a month."
    assumptions = list(dict.fromkeys(line for part in parts for line in part["assumptions"]))
    return {
        **parts[0],
        "headline": headline,
        "assumptions": assumptions,
        "price_basis": _price_basis(options),
        "options": options,
    }


def _price_basis(options: list[ShapeOption]) -> str:
    """Where the shapes' prices have different sources, each source names its shapes."""
    names: dict[str, list[str]] = {}
    for option in options:
        if option["monthly_cost"] is not None and option["price_basis"]:
            names.setdefault(option["price_basis"], []).append(option["name"])
    if len(names) < 2:
        return "".join(names)
    return " ".join(f"For {listing(own, 12)}: {basis}" for basis, own in names.items())


def table(found: Shapes) -> Table:
    return _table(found, lambda cost: money(cost, found["currency"]))


def sheet(found: Shapes) -> Table:
    """With costs as numbers. The release's saved answers name no currency."""
    header, *rows = _table(found, float)
    return [
        [*header, "Currency", "Prices"],
        *(
            [*row, found.get("currency", ""), option.get("price_basis", "")]
            for row, option in zip(rows, found["options"], strict=True)
        ),
    ]


def _table(found: Shapes, spelt: Callable[[float], str | float]) -> Table:
    rows: Table = [["Shape", "Nodes", "Monthly cost", "CPU waste %", "Memory waste %", "Note"]]
    for option in found["options"]:
        figures = (
            option["nodes"],
            None if option["monthly_cost"] is None else spelt(option["monthly_cost"]),
            *map(option["waste"].get, ("cpu", "memory")),
        )
        note = option["why"] or ("no price" if option["monthly_cost"] is None else "")
        if option.get("stopped_at") is not None:  # The release's saved answers lack it.
            note = f"the search stopped at {plural(option['stopped_at'] or 0, 'node')}: {note}"
        rows.append([option["name"], *("" if f is None else f for f in figures), note])
    return rows
