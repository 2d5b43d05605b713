"""The page of one pool: its verdict and next action, nodes, members, cost and changes."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse

from poolplanner.common.columns import storable
from poolplanner.common.pages import paged, query_text
from poolplanner.inventory.forms.bindings import show_pairs
from poolplanner.pools.answers import PoolSummary
from poolplanner.pools.models import AccessRow, PoolFindingRow
from poolplanner.pools.views.frame import framed, get_pool, groups_in
from poolplanner.results import usage
from poolplanner.results.views.frame import Page

WORKLOADS_PER_PAGE = 50
FINDINGS_PER_PAGE = 50


def overview(page: Page, name: str) -> HttpResponse:
    pool = get_pool(page, name)
    entry = next((each for each in groups_in(page) if each["name"] == name), None)
    lead, stop, rest = pool.get("verdict", "").partition(". ")
    question = PoolSummary(pool=name).ask(page.run)
    found = question.read() if question.done else {}
    return page.render(
        "pools/pool.html",
        **framed(pool, "pool"),
        pool=pool,
        lead=lead + stop.strip(),
        rest=rest,
        question=question,
        chosen=found and found["manifest"]["spec"],
        guest_rule=found and _guest_rule(found["manifest"]["spec"]),
        **found,
        gpu_groups=[entry] if entry and "gpus" in entry else [],
        gauges=usage.gauges(entry)[:-1] if entry and entry["nodes"] else [],
        **findings_of(page, name, FINDINGS_PER_PAGE, query_text(page.request, "findings")),
        **matrix_of(page, [name] if pool["declared"] else []),
    )


def _guest_rule(spec: Mapping[str, Any]) -> list[str]:
    """Whom each entry admits, such as `any DaemonSet in kube-system`."""
    return [
        f"any {entry.get('kind') or 'workload'}"
        + "".join(f" {word} {value}" for word, value in _conditions(entry) if value)
        for entry in spec.get("guests", [{"kind": "DaemonSet"}]) or ()
    ]


def _conditions(entry: Mapping[str, Any]) -> Iterator[tuple[str, str | None]]:
    yield "named", entry.get("name")
    yield "in", entry.get("namespace")
    yield "labelled", show_pairs(entry.get("labels") or {}, " and ")


def findings_of(page: Page, name: str, most: int, number: str = "1") -> dict[str, Any]:
    findings = PoolFindingRow.objects.filter(result=page.result, pool=storable(name))
    shown = Paginator(findings.order_by("harm", "position"), most).get_page(number)
    return {
        "shown": shown,
        "faults": [each.read() for each in shown if not each.harm],
        "harms": [each.read() for each in shown if each.harm],
    }


def matrix_of(page: Page, names: list[str]) -> dict[str, Any]:
    """The context of `pools/matrix.html`."""
    words = query_text(page.request, "q").strip()
    found = AccessRow.objects.filter(result=page.result, subject__icontains=words)
    matrix = paged(page.request, found, WORKLOADS_PER_PAGE)
    rows = [
        (row["subject"], [(row["cells"][pool], pool in row["faults"]) for pool in names])
        for row in map(AccessRow.read, matrix)
    ]
    return {"columns": names, "words": words, "matrix": matrix, "rows": rows}
