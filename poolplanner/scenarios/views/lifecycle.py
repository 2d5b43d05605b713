"""What can be done to a scenario as a whole."""

import re
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from poolplanner.accounts.versions import team_locked
from poolplanner.common.columns import storable
from poolplanner.common.pages import form_page, paged
from poolplanner.common.wording import moment
from poolplanner.scenarios import services
from poolplanner.scenarios.access import get_scenario, on_screen
from poolplanner.scenarios.copies import copy_of
from poolplanner.scenarios.download import yaml_response
from poolplanner.scenarios.kept import versions_of
from poolplanner.scenarios.models import Run
from poolplanner.scenarios.restoring import restore


@require_POST
def run(request: HttpRequest, id: UUID) -> HttpResponse:
    scenario = get_scenario(request, id)
    services.start_run(scenario)
    return redirect(scenario)


@require_POST
def copy(request: HttpRequest, id: UUID) -> HttpResponse:
    scenario = get_scenario(request, id)
    source = on_screen(request, scenario)
    with transaction.atomic():
        duplicate = copy_of(source, f"Copy of {scenario.name}")
        services.start_run(duplicate)
    of = f" of the run of {moment(source.created_at)}" if isinstance(source, Run) else ""
    said = f"This is a copy{of}. What you change here leaves the original as it is."
    messages.success(request, said)
    return redirect("scenarios:edit", duplicate.id)


@require_safe
def download(request: HttpRequest, id: UUID) -> StreamingHttpResponse:
    return yaml_response(on_screen(request, get_scenario(request, id)))


@require_safe
def history(request: HttpRequest, id: UUID) -> HttpResponse:
    scenario = get_scenario(request, id)
    page, latest = paged(request, scenario.edits.all()), versions_of(scenario).first()
    context = {"scenario": scenario, "page": page, "latest": latest}
    return render(request, "scenarios/history.html", context)


@require_POST
def go_back(request: HttpRequest, id: UUID) -> HttpResponse:
    """To `version`. `seen` is the latest version that the page knew of."""
    with team_locked(request):
        scenario = get_scenario(request, id)
        versions, wanted = versions_of(scenario), request.POST.get("version", "")
        if (latest := versions.first()) and request.POST.get("seen") != str(latest.id):
            said = f"Nothing was changed, as there is an edit that you had not seen: {latest}."
            messages.warning(request, said)
            return redirect("scenarios:history", scenario.id)
        if not re.fullmatch("[0-9]{1,18}", wanted):
            raise Http404
        version = get_object_or_404(versions, id=wanted)
        has_its_snapshot = restore(version)
        new_run = services.start_run(scenario)
    when = moment(version.created_at)
    said = f"The plan is again as it was on {when}. History keeps the later versions."
    if not has_its_snapshot:
        said += " The cluster's snapshot has changed since, and the plan lies over the present one."
    messages.success(request, said)
    pool = request.POST.get("pool", "")
    if pool and scenario.nodepools.filter(name=storable(pool)).exists():
        return redirect(reverse("pools:pools", args=[new_run.id], query={"pool": pool}))
    return redirect(new_run)


@form_page
def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    scenario = get_scenario(request, id)
    if request.method == "POST":
        services.delete_scenario(scenario)
        messages.success(request, f"Deleted {scenario}.")
        return redirect("scenarios:home")
    return render(request, "scenarios/delete.html", {"scenario": scenario})
