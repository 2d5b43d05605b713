"""The Savings page, and the press that makes one of its answers the plan."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from poolplanner.common.cuts import cut
from poolplanner.common.pages import paged
from poolplanner.planning import asking, charts
from poolplanner.planning.views.frame import Context, asked, show
from poolplanner.pools.views.edits import choose
from poolplanner.results import store
from poolplanner.results.views.frame import Page
from poolplanner.scenarios.access import get_answered
from scheduling.api.questions import SAVINGS_SECONDS, Savings, requests_caution

CONTAINERS_PER_PAGE = 20
NAMESPACES = 15
_LEVELS = {
    "": "What each pool survives today",
    "none": "No loss",
    "node": "The loss of a node",
    "zone": "The loss of a zone",
}


def savings(page: Page) -> HttpResponse:
    query = page.request.GET
    # The quick job is asked for first, so that there is something to read during the search.
    spent, given = _spend(page), asking.Optimize(data=query)
    seconds = given.validated_data["seconds"] if given.is_valid() else SAVINGS_SECONDS
    return show(
        page,
        "savings.html",
        levels=_LEVELS,
        seconds=seconds,
        longer=seconds < asking.MOST_SECONDS and min(5 * seconds, asking.MOST_SECONDS),
        groups=[group["name"] for group in store.field(page.result, "groups")],
        typed="\n".join(query.getlist("shape")),
        named=query.getlist("pool"),
        **spent,
        **asked(page, given, _present),
    )


def _present(found: Savings) -> Context:
    return {
        "answer": found,
        "caution": requests_caution(found["without_requests"]),
        "bars": charts.savings_bars(found),
        "baselines": [each for each in found["baselines"] if each["monthly"] is not None],
    }


def _spend(page: Page) -> Context:
    given = asking.Spend(data={})
    given.is_valid(raise_exception=True)
    question = given.ask(page.request, page.run)
    if not question.done:
        return {"spend_question": question}
    found = question.read()
    spend, sizing = found["spend"], found["right_sizing"]
    namespaces = cut(page.request, spend["namespaces"], NAMESPACES + 1, "namespaces")
    if total := spend["total"]:
        spend["key"] = charts.spend_segments(total, total["monthly"])
        if namespaces.left_out:
            spend["namespaces"] = _with_the_rest(spend["namespaces"])
        for rows in (spend["pools"], spend["namespaces"]):
            most = max((row["monthly"] for row in rows), default=0)
            for row in rows:
                row["segments"] = charts.spend_segments(row, most)
    containers = paged(page.request, sizing["containers"], CONTAINERS_PER_PAGE, "containers")
    return {"spend": spend, "sizing": sizing, "containers": containers, "namespaces": namespaces}


def _with_the_rest(rows: list[Any]) -> list[Any]:
    rest = rows[NAMESPACES:]
    sums = {part: sum(row[part] for row in rest) for part in ("monthly", *charts.SPEND_PARTS)}
    return [*rows[:NAMESPACES], {"name": f"{len(rest):,} others", **sums}]


@require_POST
def choose_savings(request: HttpRequest, question_id: UUID) -> HttpResponse:
    """`freedom` names one of the answer's, whose edits are then made in place of its own."""
    question = get_answered(request, question_id, "optimize")
    found = question.read()
    options: dict[str, Mapping[str, Any]] = {"": found}
    options |= {each["name"]: each for each in found["freedoms"]}
    chosen = options.get(request.POST.get("freedom", ""))
    if chosen is None or not chosen["objects"] or chosen.get("unaided"):
        raise Http404
    summary = f"Change the pools to cost {chosen['monthly']:,.2f} {found['currency']} a month"
    summary += f" ({chosen['title']})" if "title" in chosen else ""
    run = choose(request, question.run, chosen["objects"], summary)
    return redirect("planning:overview", run.id) if run else redirect(question.run.scenario)
