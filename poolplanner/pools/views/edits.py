"""A choice edits the plan with one press, and another press takes it back."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from poolplanner.common.columns import storable
from poolplanner.pools.views.common import pool_url, refuse_outdated
from poolplanner.scenarios import plan, services
from poolplanner.scenarios.access import get_scenario
from poolplanner.scenarios.models import Run, Scenario
from scheduling import InputError
from scheduling.api.objects import Object


@transaction.atomic
def choose(request: HttpRequest, run: Run, objects: list[Object], summary: str) -> Run | None:
    """The run that shows the edit. What was worked out for `run` could undo the edits after it."""
    run.scenario = scenario = services.locked(run.scenario)
    if refuse_outdated(request, run):
        return None
    try:
        return edited(scenario, objects, summary)
    except InputError as error:
        messages.error(request, f"Nothing was applied: {error.cause}")
        return None


@transaction.atomic
def edited(scenario: Scenario, objects: list[Object], summary: str) -> Run:
    plan.edit_plan(scenario, objects, summary)
    return services.start_run(scenario)


@require_POST
def undo(request: HttpRequest, scenario_id: UUID) -> HttpResponse:
    """It leads back to `pool`, unless the edit was all that the plan had of it."""
    scenario = get_scenario(request, scenario_id)
    edits = (
        each
        for each in scenario.plan_edits.only("scenario")
        if str(each.id) == request.POST.get("edit")
    )
    if (edit := next(edits, None)) is None:
        messages.error(request, "That edit has been undone already.")
        return redirect(scenario)
    try:
        with transaction.atomic():
            summary = edit.summary
            plan.undo(edit)
            run = services.start_run(scenario)
    except plan.UndoError as error:
        messages.error(request, f"{error.cause} You can go back to a version before both.")
        return redirect("scenarios:history", scenario.id)
    messages.success(request, f"Undone: {summary}")
    pool = request.POST.get("pool", "")
    if pool and scenario.nodepools.filter(name=storable(pool)).exists():
        return redirect(pool_url(run, pool))
    return redirect("planning:overview", run.id)
