"""The ways to a new scenario: an upload, a sketch, or a saved cluster."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

import scheduling
from poolplanner.common.pages import form_page, paged, posted
from poolplanner.inventory.access import get_cluster
from poolplanner.inventory.documents import name_after
from poolplanner.inventory.forms.cluster import ClusterNameForm, node_group_forms
from poolplanner.inventory.forms.upload import NamedUploadForm
from poolplanner.inventory.layers import Layer
from poolplanner.inventory.models import Cluster
from poolplanner.inventory.node_groups import NodeGroup
from poolplanner.inventory.upload_progress import progress_saver, upload_page
from poolplanner.jobs.names import quote
from poolplanner.scenarios import services
from poolplanner.scenarios.access import visible_scenarios
from poolplanner.scenarios.examples import EXAMPLES
from poolplanner.scenarios.models import with_latest_run

_FIRST_GROUP = NodeGroup(
    name="general",
    count=3,
    allocatable={"cpu": "4", "memory": "16Gi"},
    zones=["zone-a", "zone-b", "zone-c"],
    labels={},
    taints=[],
)


@upload_page
def home(request: HttpRequest) -> HttpResponse:
    form = NamedUploadForm(
        posted(request), request.FILES or None, label_suffix="", on_progress=progress_saver(request)
    )
    if form.is_valid():
        name = form.cleaned_data["name"] or name_after(form.documents)
        return redirect(services.create_from_layer(name, form.layer))
    page = paged(request, with_latest_run(visible_scenarios(request)))
    quote(request, [scenario.latest_run for scenario in page])
    context = {
        "form": form,
        "page": page,
        "examples": EXAMPLES,
        "dump_command": scheduling.DUMP_COMMAND,
    }
    return render(request, "scenarios/home.html", context)


@form_page
def sketch(request: HttpRequest) -> HttpResponse:
    form = ClusterNameForm(posted(request), label_suffix="")
    groups = node_group_forms([_FIRST_GROUP], posted(request))
    if form.is_valid() and groups.is_valid():
        name = form.cleaned_data["name"]
        return _start_on(Cluster.objects.create(name=name, node_groups=groups.result))
    return render(request, "scenarios/sketch.html", {"form": form, "groups": groups})


@require_POST
def start(request: HttpRequest, cluster_id: UUID) -> HttpResponse:
    return _start_on(get_cluster(request, cluster_id))


def _start_on(cluster: Cluster) -> HttpResponse:
    scenario = services.create_from_layer(cluster.name, Layer(None, []), cluster=cluster)
    return redirect("scenarios:edit", scenario.id)
