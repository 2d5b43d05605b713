"""Two runs side by side, and the page on which to choose the other one."""

from uuid import UUID

from django.http import HttpResponse

from poolplanner.common.columns import unpacked
from poolplanner.common.cuts import cut
from poolplanner.common.pages import paged
from poolplanner.jobs.names import quote
from poolplanner.results import store
from poolplanner.results.answers import Difference
from poolplanner.results.filters import Filters
from poolplanner.results.rows import Summary
from poolplanner.results.views.frame import Page
from poolplanner.scenarios.access import get_run, visible_runs
from poolplanner.scenarios.copies import copied_run
from poolplanner.scenarios.models import Run
from scheduling.api.reports import Comparison, new_errors, plural

SUBJECTS_PER_PAGE = 50
LISTED_FINDINGS = 50
LONGEST_HEADLINE = 120


def baseline(page: Page) -> Run | None:
    """What this run is most likely to be set against: the one before it, or the one copied."""
    run, done = page.run, visible_runs(page.request).filter(state=Run.State.DONE)
    earlier = done.filter(scenario=run.scenario, created_at__lt=run.created_at).first()
    return earlier or copied_run(run.scenario, done)


def choose(page: Page) -> HttpResponse:
    words, scenario = Filters.of(page.request.GET).q, page.run.scenario
    done = visible_runs(page.request).filter(state=Run.State.DONE).exclude(id=page.run.id)
    done = done.select_related("scenario")
    earlier = done.filter(scenario=scenario, created_at__lt=page.run.created_at)
    latest = done.filter(scenario=scenario.original_id).first()
    likely = {
        "The run before": earlier.first(),
        "The original": (copied := copied_run(scenario, done)),
        "The original's latest run": latest if latest != copied else None,
        "Its latest copy": done.filter(scenario__original=scenario).first(),
    }
    shown = paged(page.request, done.filter(scenario__name__icontains=words))
    quote(page.request, [*likely.values(), *shown])
    return page.render(
        "results/choose_run.html",
        tab="compare",
        likely=[(role, run) for role, run in likely.items() if run],
        words=words,
        shown=shown,
    )


def compare(page: Page, before_id: UUID) -> HttpResponse:
    before = get_run(page.request, before_id)
    quote(page.request, [before])
    if not before.done:
        return page.render("results/compare.html", tab="compare", before=before)
    question = Difference(str(before.id)).ask(page.run)
    if not question.done:
        return page.render("results/compare.html", tab="compare", before=before, question=question)
    comparison = question.read()
    was, now = _figures(unpacked(store.final(before).summary)), _figures(page.summary)
    edits = [
        *comparison["edits"],
        *comparison["steps_added"],
        *(f"Without the change: {each}" for each in comparison["steps_gone"]),
    ]
    return page.render(
        "results/compare.html",
        tab="compare",
        before=before,
        comparison=comparison,
        edits=edits,
        **_lead(edits, comparison),
        afresh=cut(page.request, comparison["afresh"], SUBJECTS_PER_PAGE, "afresh"),
        figures=[(name, was[name], now[name], now[name] - was[name]) for name in now],
        shown=paged(page.request, comparison["subjects"], SUBJECTS_PER_PAGE),
        finding_lists=[
            (title, cut(page.request, comparison[key], LISTED_FINDINGS, key))
            for title, key in (("New findings", "findings_added"), ("Gone", "findings_gone"))
            if comparison[key]
        ],
    )


def _lead(edits: list[str], comparison: Comparison) -> dict[str, str]:
    """The edit and all that it did, if that is short. Or else the harm, above the `detail`."""
    outcome, cause = comparison["headline"], ""
    if edits:
        others = f", and {plural(len(edits) - 1, 'other change')}" * (len(edits) > 1)
        cause = f"{edits[0]}{others}. "
        outcome = "Every pod stays as it was." if outcome == "Nothing differs." else outcome
    if len(cause + outcome) <= LONGEST_HEADLINE:
        return {"headline": cause + outcome}
    harms = [
        f"{plural(count, 'pod')} newly {state}"
        for state, count in (
            ("Pending", comparison["newly_pending"]),
            ("rejected", comparison["newly_rejected"]),
            ("evicted", comparison["newly_evicted"]),
        )
        if count
    ]
    if errors := new_errors(comparison):
        harms.append(plural(errors, "new error"))
    harm = f"{', '.join(harms)}." if harms else "No pod is newly Pending, rejected or evicted."
    if len(edits) > 1 or len(cause + harm) > LONGEST_HEADLINE:
        cause = f"The inputs differ in {plural(len(edits), 'way')}. "
    return {"headline": cause + harm, "detail": outcome}


def _figures(summary: Summary) -> dict[str, int]:
    """The rows of the side-by-side table."""
    counts = summary["counts"]
    return {
        "Nodes": summary["nodes"],
        "Pods on nodes": counts.get("running", 0) + counts.get("scheduled", 0),
        "Pending": counts.get("pending", 0),
        "Rejected": counts.get("rejected", 0),
        "Evicted": counts.get("evicted", 0),
        "Strangers in a pool": summary["strangers"],
        "Errors": summary["findings"].get("error", 0),
        "Warnings": summary["findings"].get("warning", 0),
    }
