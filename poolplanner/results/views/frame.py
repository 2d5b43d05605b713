"""What the pages of a run share: its heading, its tabs, and its progress until it is done."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from poolplanner.common.columns import unpacked
from poolplanner.common.cuts import cut
from poolplanner.jobs.names import quote
from poolplanner.results import store
from poolplanner.results.answers import result_after
from poolplanner.results.colours import Palette
from poolplanner.results.models import Result, StepRow
from poolplanner.results.rows import Summary
from poolplanner.scenarios.access import get_run
from poolplanner.scenarios.models import Question, Run, Scenario

LISTED_RUNS = 20


@dataclass(frozen=True)
class Page:
    """A request for something about a run that is done: at its end, or after one `step`."""

    request: HttpRequest
    run: Run
    result: Result
    summary: Summary
    step: int | None

    def render(self, template: str, **context: Any) -> HttpResponse:
        shared = heading(self.request, self.run.scenario, self.run, self.step)
        shared["summary"], shared["result"] = self.summary, self.result
        shared["palette"] = Palette.of(self.summary["legend"])
        return render(self.request, template, shared | context)


def heading(
    request: HttpRequest, scenario: Scenario, run: Run | None, step: int | None = None
) -> dict[str, Any]:
    quote(request, [run])
    runs = cut(request, scenario.runs.all(), LISTED_RUNS, "runs")
    context = {"scenario": scenario, "run": run, "runs": runs}
    if step is None:
        return context
    steps = StepRow.objects.filter(result__run=run, result__step=None)
    description = steps.values_list("description", flat=True).get(position=step)
    return context | {"step": step, "last_step": steps.count() - 1, "step_description": description}


def htmx_target(request: HttpRequest) -> str | None:
    return request.headers.get("HX-Target")


def show(
    request: HttpRequest,
    run: Run,
    view: Callable[..., HttpResponse],
    step: int | None = None,
    **arguments: Any,
) -> HttpResponse:
    """The view's page, or the state of the job that it waits for."""
    if not run.done:
        return render(request, "results/unfinished.html", heading(request, run.scenario, run))
    if (found := store.final(run) if step is None else result_after(run, step)) is None:
        raise Http404
    if isinstance(found, Question):
        context = heading(request, run.scenario, run, step) | {"question": found}
        return render(request, "results/replaying.html", context)
    return view(Page(request, run, found, unpacked(found.summary), step), **arguments)


def run_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Makes a Django view of a function that takes a Page."""

    @require_safe
    @vary_on_headers("HX-Target")
    @wraps(view)
    def by_run_id(request: HttpRequest, run_id: UUID, **arguments: Any) -> HttpResponse:
        return show(request, get_run(request, run_id), view, **arguments)

    return by_run_id
