"""The placement grid, which is the first page of a scenario and of a run."""

from dataclasses import replace
from uuid import UUID

from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from poolplanner.common.cuts import Cut, cut, wants_all
from poolplanner.common.pages import paged, query_text
from poolplanner.results import grid, store
from poolplanner.results.colours import LEGEND
from poolplanner.results.filters import Filters, shows
from poolplanner.results.models import ON_NODE, FindingRow, UnplacedGroup
from poolplanner.results.rows import LISTED
from poolplanner.results.trials import stated_settings
from poolplanner.results.usage import Gauge, gauge, gauges, is_gpu
from poolplanner.results.views.compare import baseline
from poolplanner.results.views.frame import Page, heading, show
from poolplanner.scenarios.access import get_scenario
from poolplanner.scenarios.views.changes import builder_for

LISTED_PENDING = 3
LISTED_CHART_FINDINGS = 6


@require_safe
@vary_on_headers("HX-Target")
def scenario(request: HttpRequest, scenario_id: UUID) -> HttpResponse:
    found = get_scenario(request, scenario_id)
    if run := found.latest_run:
        return show(request, run, placement)
    return render(request, "results/unfinished.html", heading(request, found, None))


def placement(page: Page) -> HttpResponse:
    filters = Filters.of(page.request.GET)
    reserving = _reserving(page, filters)
    nodes = grid.matching_nodes(page.result, filters, reserving)
    by, sections = _sections(page, nodes)
    shown = paged(page.request, sections, grid.SECTIONS_PER_PAGE)
    reserved = grid.reserved_shares(page.result) if page.summary["reservations"] else {}
    grid.lay_out(page.result, filters, list(shown), reserved)
    pending = UnplacedGroup.objects.filter(result=page.result, status="pending")
    listed = list(pending[:LISTED_PENDING])
    return page.render(
        "results/placement.html",
        tab="placement",
        filters=filters,
        shows=shows(page.summary, ON_NODE),
        by=by,
        sections=shown,
        node_count=len(nodes),
        unplaced=grid.count_matches(page.result, filters, list(shown)),
        pending=[(each, each.read()) for each in listed],
        more_pending=pending.count() - LISTED_PENDING if len(listed) == LISTED_PENDING else 0,
        baseline=baseline(page) if page.step is None else None,
        stated=stated_settings(page.run),
        legend=_legend(page, filters),
        nodeless_reservations=reserving.count(""),
        chart=_chart_findings(page),
        workload=store.workload_entry(page.result, filters.workload),
        **_pools(page),
    )


def _reserving(page: Page, filters: Filters) -> list[str]:
    """The node of each reservation that the search finds. It is empty for one that has none."""
    found = filters.reservations(page.result).values_list("node", flat=True)
    return list(found) if page.summary["reservations"] else []


def _legend(page: Page, filters: Filters) -> Cut[tuple[str, int]]:
    """The workloads with their pods on nodes, as far as those pass every filter but its own."""
    filters, summary = replace(filters, workload=""), page.summary
    if filters.active or wants_all(page.request, "legend"):
        pods = filters.listed_pods(page.result).filter(status__in=ON_NODE).values_list("subject")
        counts = list(pods.annotate(pods=Count("id")).order_by("-pods", "subject"))
        return cut(page.request, counts, LEGEND, "legend")
    largest = [(subject, count) for subject, _, count in summary["legend"]]
    return cut(page.request, largest, LEGEND, "legend", summary["workload_count"])


def _chart_findings(page: Page) -> list[FindingRow]:
    """What manifests, such as a Helm chart's, did to the dump that they were laid over."""
    rows = FindingRow.objects.filter(result=page.result)
    most = LISTED_CHART_FINDINGS
    found = [row for code, _ in page.summary["chart"] for row in rows.filter(code=code)[:most]]
    return found[:most]


def section(page: Page) -> HttpResponse:
    """The cards of one section, a page at a time."""
    filters = Filters.of(page.request.GET)
    by, found = _section(page, filters)
    nodes = paged(page.request, found.nodes, grid.CARDS_PER_PAGE, "cards")
    part = "#more" if "HX-Request" in page.request.headers else ""
    return page.render(
        f"results/section.html{part}",
        tab="placement",
        by=by,
        section=found,
        nodes=nodes,
        cards=grid.cards(page.result, filters, list(nodes)),
    )


def what_if(page: Page) -> HttpResponse:
    """The builder, for just those nodes of a section that the filters leave."""
    _, found = _section(page, Filters.of(page.request.GET))
    return builder_for(page.request, page.run, [node.name for node in found.nodes])


def _section(page: Page, filters: Filters) -> tuple[str, grid.Section]:
    by, sections = _sections(
        page, grid.matching_nodes(page.result, filters, _reserving(page, filters))
    )
    found = next((each for each in sections if each.key == page.request.GET.get("section")), None)
    if found is None:
        raise Http404
    return by, found


def _sections(page: Page, nodes: list[grid.Node]) -> tuple[str, list[grid.Section]]:
    by = query_text(page.request, "by") or "pool"
    pools = [group["name"] for group in page.summary["groups"]]
    return by, grid.sections(page.result, nodes, by, pools)


def _pools(page: Page) -> dict[str, object]:
    groups = page.summary["groups"]
    pools = [
        {
            "entry": group,
            "labels": list(group["labels"].items()),
            "strangers": page.summary["group_strangers"][group["name"]],
            "cost": page.summary["group_costs"][group["name"]],
            "uneven_taints": page.summary["uneven_taints"][group["name"]],
            "has_all_taints": len(page.summary["uneven_taints"][group["name"]]) < LISTED,
            "cpu": gauge(group, "cpu"),
            "memory": gauge(group, "memory"),
            "gpus": [each for each in gauges(group) if is_gpu(each.resource)]
            or [Gauge(s["resource"], s["used"], s["total"], 0, 0) for s in group.get("gpus", ())],
            "slots": gauge(group, "pods"),
        }
        for group in groups
    ]
    return {
        "pools": pools,
        "any_gpu": any(pool["gpus"] for pool in pools),
        "gpu_groups": [group for group in groups if "gpus" in group],
    }
