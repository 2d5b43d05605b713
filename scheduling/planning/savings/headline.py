"""The answer of `optimize` in a few sentences."""

from __future__ import annotations

import math

from scheduling.model.findings import listing
from scheduling.planning.savings.answer import Savings


def start_title(planned: bool) -> str:
    """What the nodes that the search starts from are called."""
    return "As planned" if planned else "Today"


def _whole(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:,.2f}"


def headline(found: Savings, failure: str, untried: str = "") -> str:
    """`failure` is why the nodes that the search starts from do not pass, if they do not.

    `untried` has the sentences on shapes that might cost less, and that only the user can name.
    """
    was, monthly, gap = found["monthly_before"], found["monthly"], found["gap"]
    if monthly is None:
        return "No node has a price, so nothing can be saved yet. Give your prices."
    unit = "US dollars" if found["currency"] == "USD" else found["currency"]
    near = "" if gap is None else f", within {math.ceil(gap)}% of the least possible"
    near = ", the least possible" if gap == 0 else near
    cost = f"{_whole(monthly)} {unit} a month"
    whose = "the plan's" if found["planned"] else "today's"
    late = " Time ran out." * (not found["finished"] and gap != 0)
    if not failure and all(pool["left_alone"] for pool in found["pools"]):
        stays = f"{whose} cost" if found["planned"] else "the cost"
        return f"No pool can be changed, so {stays} stays at {cost}."
    nodes = f"{whose.capitalize()} nodes"
    kept = listing(found["kept_failing"])
    if not found["objects"]:
        start = "Nothing is cheaper" if gap == 0 and not untried else "Nothing cheaper was found"
        fails = f" {nodes} of {kept} do not pass the checks: {failure}." * bool(failure)
        return f"{start} than {whose} {cost}{near if gap else ''}.{fails}{untried}{late}"
    start = "" if was is None else f"From {whose} " * found["planned"] + f"{_whole(was)} to "
    sentences = [f"{start}{cost}{near}."]
    if who := listing(found["unaided"]):
        sentences.append(f"There is nothing to edit: {who} will consolidate to that.")
    if kept:
        keeps = f"That keeps {whose} nodes of {kept}"
        sentences.append(f"{keeps}, which do not pass the checks: {failure}.")
    elif failure:
        sentences.append(f"{nodes} do not pass the checks: {failure}.")
    elif was is not None and monthly > was:
        sentences.append(f"{nodes} fall short of what is asked.")
    return " ".join(sentences) + untried


def against_live(found: Savings) -> str:
    """What becomes of today's bill, where the search starts from a plan."""
    live, monthly = found["monthly_live"], found["monthly"]
    if live is None or monthly is None:
        return "Some live nodes have no price, so the change to today's bill is not known."
    if not live:
        return "The input shows no bill for these pools today, so all of that is new cost."
    more = round(monthly - live, 2)
    change = f"{'rise' if more > 0 else 'fall'} by {_whole(abs(more))}" if more else "not change"
    return f"The live nodes cost {_whole(live)}, so today's bill would {change}."
