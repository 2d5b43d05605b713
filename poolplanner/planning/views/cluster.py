"""The pages that need no pool: the plan's changes, headroom, resilience and consolidation."""

from collections import Counter
from typing import Any

from django.http import Http404, HttpResponse

from poolplanner.common.cuts import cut
from poolplanner.common.pages import paged
from poolplanner.planning import asking, charts
from poolplanner.planning.views.frame import LISTED, Context, asked, show
from poolplanner.pools.models import VerdictRow
from poolplanner.results import store
from poolplanner.results.views.frame import Page, htmx_target
from scheduling.api.objects import Ref
from scheduling.api.questions import Consolidation, Headroom, Resilience

LOSSES_PER_PAGE = 20
_STAYS = {
    "budget": "disruption budget",
    "pod-budget": "PodDisruptionBudget",
    "do-not-disrupt": "do-not-disrupt",
    "never": "consolidateAfter: Never",
    "policy": "WhenEmpty",
    "static": "static pool",
    "no-room": "a pod fits nowhere",
    "unconfirmed": "kube-scheduler disagrees",
}
_UNSCALABLE = ("DaemonSet", "Pod")


def overview(page: Page) -> HttpResponse:
    def present(found: dict[str, Any]) -> Context:
        return {
            "plan": found,
            "shown": paged(page.request, found["operations"], LISTED),
            "parts": [
                *(pool | {"dedicated": pool["name"] in dedicated} for pool in found["pools"]),
                found,
            ],
        }

    verdicts = VerdictRow.objects.filter(result=page.result, dedicated=True)
    dedicated = set(verdicts.values_list("name", flat=True))
    edits = cut(
        page.request, page.run.scenario.plan_edits.defer("replaced", "added"), LISTED, "edits"
    )
    return show(page, "overview.html", edits=edits, **asked(page, asking.Plan(data={}), present))


def headroom(page: Page) -> HttpResponse:
    entries = store.field(page.result, "workloads")
    entries.sort(key=lambda each: -sum(each["pods"].values()))
    names = [
        each["workload"] for each in entries if Ref.parse(each["workload"]).kind not in _UNSCALABLE
    ]
    query = page.request.GET
    found = asked(page, asking.Headroom(data=query), _room) if query.get("workload") else {}
    return show(page, "headroom.html", workloads=names, **found)


def _room(found: Headroom) -> Context:
    pools = sorted(found["pools"], key=lambda pool: -pool["additional"])
    bars = [("Today", found["replicas"])]
    bars += [(pool["pool"], pool["additional"]) for pool in pools if pool["additional"]]
    total, start, segments = max(sum(count for _, count in bars), 1), 0, []
    for name, count in bars:
        segments.append((name, count, f"{start / total:.2%}", f"{count / total:.2%}"))
        start += count
    return {"answer": found, "rooms": pools, "segments": segments, "most": start}


def resilience(page: Page) -> HttpResponse:
    def present(found: Resilience) -> Context:
        nodes, undrainable = found["nodes"], {each["node"] for each in found["undrainable"]}
        shown = paged(page.request, list(enumerate(nodes)), LOSSES_PER_PAGE)
        drains = list(enumerate(found["undrainable"]))
        return {
            "answer": found,
            "survives": all(loss["survives"] for loss in nodes + found["zones"]),
            "zones": [(charts.grade(loss), loss) for loss in found["zones"]],
            "cells": charts.heat_cells(nodes, undrainable),
            "most_cells": charts.MOST_CELLS,
            "legend": charts.legend(nodes),
            "undrainable": len(undrainable),
            "shown": shown,
            "losses": [(position, charts.grade(loss), loss) for position, loss in shown],
            "drains": paged(page.request, drains, LOSSES_PER_PAGE, "drains"),
        }

    return show(page, "resilience.html", **asked(page, asking.Resilience(data={}), present))


def loss(page: Page, part: str, position: int) -> HttpResponse:
    """A side panel for htmx, and a page of its own otherwise."""

    def present(found: Resilience) -> Context:
        losses = found["nodes"] if part == "nodes" else found["zones"]
        if position >= len(losses):
            raise Http404
        lost = losses[position]
        drains = [each for each in found["undrainable"] if each["node"] == lost["name"]]
        return {
            "loss": lost,
            "part": part,
            "position": position,
            "drains": drains if part == "nodes" else [],
            "lists": [
                ("No replica left", lost["down"]),
                ("Broken budgets", lost["budgets_broken"]),
                ("Claims whose volume no node reaches", lost["stranded_claims"]),
                ("No replica until a replacement starts", lost["interrupted"]),
                ("Budgets broken until replacements are ready", lost["budgets_dipped"]),
                ("Stuck for as long as it is only unreachable", lost["stuck_while_unreachable"]),
            ],
        }

    found = asked(page, asking.Resilience(data={}), present)
    template = "loss.html#body" if htmx_target(page.request) == "panel-body" else "loss.html"
    return show(page, template, tab="resilience", **found)


def consolidation(page: Page) -> HttpResponse:
    query = page.request.GET

    def present(found: Consolidation) -> Context:
        staying = [each for each in found["nodes"] if each["action"] == "stay"]
        going = [each for each in found["nodes"] if each["action"] != "stay"]
        causes = Counter(each["cause"] for each in staying).most_common()
        staying = [each for each in staying if query.get("cause") in (None, each["cause"])]
        drifted = sorted(found["drifted"], key=lambda each: not each["stranded"])
        lists: dict[str, list[Any]] = {
            "going": going,
            "staying": staying,
            "drifted": drifted,
            "launched": found["new_nodes"],
        }
        return {
            "answer": found,
            "attention": found["lost_pods"] or any(each["action"] == "stay" for each in drifted),
            "causes": [
                (cause, _STAYS.get(cause, cause.replace("-", " ")), n) for cause, n in causes
            ],
            "has_spot": any(each["capacity_type"] == "spot" for each in found["nodes"]),
            **{name: paged(page.request, rows, LISTED, name) for name, rows in lists.items()},
        }

    given = asking.Consolidation(data=query)
    found = asked(page, given, present)
    return show(page, "consolidation.html", **given.validated_data, **found)
