from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from poolplanner.common.cuts import all_or_none
from poolplanner.common.pages import form_page, paged, posted
from poolplanner.inventory.access import get_cluster
from poolplanner.inventory.documents import file_documents, name_after
from poolplanner.inventory.forms.fields import FilesField
from poolplanner.inventory.models import Cluster
from poolplanner.inventory.replacing import Doubt, Replacement
from poolplanner.inventory.upload_progress import progress_saver, upload_page
from poolplanner.jobs.names import quote
from poolplanner.pools.new_snapshot.outcomes import outcome_of
from poolplanner.scenarios import held_dumps
from poolplanner.scenarios.clusters import scenarios_on
from poolplanner.scenarios.new_snapshot import go_back, rerun_all, take_snapshot
from poolplanner.scenarios.views.editor import after_saving
from scheduling import DUMP_COMMAND, InputError
from scheduling.api.reports import plural


class SnapshotForm(forms.Form):
    files = FilesField(  # type: ignore[assignment]
        allow_empty_file=True, error_messages={"required": "Choose a file."}
    )


@upload_page
def snapshot(request: HttpRequest, id: UUID) -> HttpResponse:
    cluster = get_cluster(request, id)
    form = SnapshotForm(posted(request), request.FILES or None)
    if form.is_valid():
        documents = file_documents(form.cleaned_data["files"])
        try:
            taken = take_snapshot(cluster, documents, progress_saver(request))
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if isinstance(taken, Doubt):
                upload = held_dumps.hold_for_cluster(cluster, taken, name_after(documents))
                return redirect("pools:held", id, upload.id)
            return _replaced(request, cluster, taken)
    page = paged(request, scenarios_on(cluster))
    outcomes = [outcome_of(cluster, scenario) for scenario in page]
    quote(request, [run for each in outcomes for run in (each.before, each.after)])
    context = {
        "cluster": cluster,
        "form": form,
        "earlier": cluster.earlier.select_related("snapshot"),
        "page": page,
        "outcomes": outcomes,
        "waiting": next((each.job for each in outcomes if each.waiting), None),
        "dump_command": DUMP_COMMAND,
    }
    return render(request, "pools/new_snapshot.html", context)


@form_page
def held(request: HttpRequest, id: UUID, held_id: UUID) -> HttpResponse:
    """Asks what an upload is for. An answer that comes second finds it gone."""
    cluster = get_cluster(request, id)
    upload = cluster.held.filter(id=held_id).first()
    if upload is None:
        messages.info(request, "That upload has been dealt with already.")
        return redirect("pools:snapshot", id)
    scenario, answer = upload.scenario, request.POST.get("answer")
    try:
        if answer == "replace":
            return _replaced(request, cluster, held_dumps.replace_with(upload), run=True)
        if answer == "own":
            return redirect(held_dumps.make_scenario(upload))
        if answer == "add" and scenario:
            held_dumps.add_as_manifests(upload, scenario)
            return after_saving(request, scenario, "Added the manifests.")
    except InputError as error:
        messages.error(request, f"Nothing was changed: {error}.")
    if answer == "discard":
        held_dumps.discard(upload)
        messages.success(request, f"Discarded {upload}.")
        way = ("scenarios:edit", scenario.id) if scenario else ("pools:snapshot", id)
        return redirect(*way)
    context = {"cluster": cluster, "upload": upload, "scenarios": scenarios_on(cluster)}
    return render(request, "pools/held_dump.html", context)


@require_POST
def back(request: HttpRequest, id: UUID, earlier_id: UUID) -> HttpResponse:
    cluster = get_cluster(request, id)
    if earlier := cluster.earlier.filter(id=earlier_id).first():
        go_back(earlier)
        rerun_all(cluster)
        messages.success(request, f"{cluster} has its earlier snapshot again.")
    return redirect("pools:snapshot", id)


def _replaced(
    request: HttpRequest, cluster: Cluster, new: Replacement, run: bool = False
) -> HttpResponse:
    if run or "run" in request.POST:
        rerun_all(cluster)
    kept = f" It keeps {plural(len(new.kept), 'object')} that came with the old one"
    also = f"{kept}{all_or_none(new.kept)}." if new.kept else ""
    messages.success(request, f"{cluster} has its new snapshot.{also}")
    return redirect("pools:snapshot", cluster.id)


@require_POST
def rerun(request: HttpRequest, id: UUID) -> HttpResponse:
    rerun_all(get_cluster(request, id))
    return redirect("pools:snapshot", id)
