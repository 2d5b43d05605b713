"""The pages about one pool: its size, its shape and cost, its steps and its review."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

from django.http import HttpResponse
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt

from poolplanner.common.pages import paged, query_text
from poolplanner.planning import asking, charts
from poolplanner.planning.prices import prices_of
from poolplanner.planning.views.frame import LISTED, Context, about_a_pool, asked, pools_of, show
from poolplanner.results import store
from poolplanner.results.views.frame import Page
from scheduling.api.questions import Runbook, Shapes, Size
from scheduling.api.reports import listing

DRAWN_NODES = 200  # of a zone
LEVELS = {"none": "Hold its members", "node": "Lose any one node", "zone": "Lose any one zone"}
_PURPOSES = {
    "none": "to hold its members",
    "node": "to survive losing a node",
    "zone": "to survive losing a zone",
}
# With raw HTML off, all that the document holds is escaped.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def size(page: Page) -> HttpResponse:
    found = about_a_pool(page, asking.Sizes, _levels)
    if "answered" in found:
        found |= _cost_today(page, found["pool"], found["answer"])
    return show(page, "size.html", **found)


def _cost_today(page: Page, pool: str, answer: Mapping[str, Any]) -> Context:
    """With the basis of the run's prices, where the answer's does not say it already."""
    cost = store.field(page.result, "cost")
    amount, said = cost["groups"].get(pool), answer.get("price_basis", "")
    unsaid = [each for each in re.split(r"(?<=\.) ", cost.get("basis", "")) if each not in said]
    return {
        "cost_today": amount,
        "currency_today": cost.get("currency", ""),
        "basis_today": " ".join(unsaid) if amount else "",
    }


def _levels(found: dict[str, list[Size]]) -> Context:
    sizes = found["levels"]
    first = sizes[0]
    needs = [f"{s['nodes']:,} {_PURPOSES[s['survive']]}" for s in sizes if s["nodes"] is not None]
    headline = first["headline"]
    if first["nodes"] is not None and first["members"]:
        needs[0] = needs[0].replace(" ", " node " if first["nodes"] == 1 else " nodes ", 1)
        spelt = listing(needs, len(needs))
        headline = f"The {first['pool']} pool needs {spelt}. The plan has {first['today']:,}."
    assumed = list(dict.fromkeys(each for size in sizes for each in size["assumptions"]))
    return {
        "answer": {**first, "headline": headline, "assumptions": assumed},
        "enough": bool(first["members"])
        and all(each["nodes"] is not None and each["nodes"] <= each["today"] for each in sizes),
        "levels": list(map(_level, sizes)),
    }


def _level(found: Size) -> Context:
    nodes = found["nodes"] or 0
    rows = found["zones"] | {"No zone": nodes - sum(found["zones"].values())}
    return {
        "size": found,
        "title": LEVELS[found["survive"]],
        "more": max(nodes - found["today"], 0),
        "fewer": max(found["today"] - nodes, 0),
        "zones": [(zone, n, range(min(n, DRAWN_NODES))) for zone, n in rows.items() if n],
    }


def shapes(page: Page) -> HttpResponse:
    def present(found: Shapes) -> Context:
        return {
            "answer": found,
            "chart": charts.cost_chart(found["options"]),
            "unpriced": sum(
                each["nodes"] is not None and each["monthly_cost"] is None
                for each in found["options"]
            ),
            **_cost_today(page, found["pool"], found),
        }

    query, saved = page.request.GET, prices_of(page.run.scenario)
    prices = list(saved.get("prices", {}) | saved.get("spotPrices", {}))
    offered = prices if len(prices) <= asking.MOST_SHAPES else []
    return show(
        page,
        "shapes.html",
        typed="\n".join(query.getlist("shape") or offered),
        price_count=len(prices),
        levels=LEVELS,
        **about_a_pool(page, asking.Shapes, present, ask="shape" in query),
    )


def steps(page: Page) -> HttpResponse:
    def present(found: dict[str, Any]) -> Context:
        runbook: Runbook = found["runbook"]
        numbered = list(enumerate(runbook["steps"], 1))
        runs = (list(run) for _, run in groupby(numbered, lambda pair: pair[1]["phase"]))
        return {
            "answer": runbook,
            "rehearsal": f"steps to {query_text(page.request, 'pool') or 'the plan'}",
            "cautious": any(step["cautions"] for step in runbook["steps"]),
            "phases": [
                {
                    "name": run[0][1]["phase"],
                    "first": run[0][0],
                    "page": (run[0][0] - 1) // LISTED + 1,
                    "steps": len(run),
                    "pods": sum(move["pods"] for _, step in run for move in step["moves"]),
                    "cautions": sum(len(step["cautions"]) for _, step in run),
                }
                for run in runs
            ],
            "shown": paged(page.request, numbered, LISTED),
        }

    if query_text(page.request, "pool"):
        return show(page, "steps.html", **about_a_pool(page, asking.Steps, present))
    return show(page, "steps.html", **asked(page, asking.Steps(data={}), present))


def review(page: Page) -> HttpResponse:
    def present(text: str) -> Context:
        tokens = _MARKDOWN.parse(text)
        verdict = next(token for token in tokens if token.content.startswith("**"))
        return {
            "verdict": "".join(part.content for part in verdict.children or ()),
            "document": mark_safe(_MARKDOWN.render(text).replace("<pre>", '<pre class="copy">')),
        }

    if not query_text(page.request, "pool") and len(pools := pools_of(page)) > 1:
        return show(page, "review.html", pools=pools)
    return show(page, "review.html", **about_a_pool(page, asking.Review, present))
