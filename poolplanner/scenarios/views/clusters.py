from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from poolplanner.accounts.versions import editing_page
from poolplanner.common.cuts import all_or_none
from poolplanner.common.pages import form_page, paged, posted
from poolplanner.inventory.access import get_cluster, visible_clusters
from poolplanner.inventory.forms.cluster import ClusterNameForm, node_group_forms
from poolplanner.scenarios.access import get_scenario
from poolplanner.scenarios.clusters import change_cluster, sharing
from poolplanner.scenarios.forms import ClusterChoiceForm
from poolplanner.scenarios.moving import delete_cluster, give_cluster
from poolplanner.scenarios.versions import Opened
from poolplanner.scenarios.views.editor import after_saving


@require_safe
def clusters(request: HttpRequest) -> HttpResponse:
    rows = visible_clusters(request).annotate(uses=Count("scenarios")).order_by("-created_at", "id")
    page = paged(request, rows)
    return render(request, "scenarios/clusters.html", {"page": page})


@editing_page
def edit(request: HttpRequest, id: UUID) -> HttpResponse:
    cluster = get_cluster(request, id)
    seen = Opened(request, cluster, "cluster", {"name": cluster.name, "nodes": cluster.node_groups})
    form = ClusterNameForm(posted(request), initial=seen.content, label_suffix="")
    groups = node_group_forms(seen.content["nodes"], posted(request))
    if form.is_valid() and groups.is_valid():
        joined = seen.joined({"name": form.cleaned_data["name"], "nodes": groups.result})
        if not seen.stale:
            change_cluster(cluster, joined["name"], joined["nodes"])
            messages.success(request, f"Saved {cluster}.")
            return redirect("scenarios:clusters")
    context = {"cluster": cluster, "form": form, "groups": groups, "seen": seen}
    return render(request, "scenarios/cluster.html", context)


@form_page
def delete(request: HttpRequest, id: UUID) -> HttpResponse:
    cluster = get_cluster(request, id)
    form = ClusterChoiceForm(posted(request), visible_clusters(request).exclude(id=id), False)
    if form.is_valid():
        successor = form.cleaned_data["cluster"]
        names = [each.name for each in delete_cluster(cluster, successor)]
        fate = f"Now on {successor}" if successor else "Now without a cluster"
        moved = all_or_none(names) or f": its {len(names):,} scenarios"
        messages.success(request, f"Deleted {cluster}." + f" {fate}{moved}." * bool(names))
        return redirect("scenarios:clusters")
    context = {
        "cluster": cluster,
        "form": form,
        "scenarios": cluster.scenarios.all(),
        "sharing": sharing(cluster).exclude(id=id),
    }
    return render(request, "scenarios/delete_cluster.html", context)


@form_page
def choose(request: HttpRequest, id: UUID) -> HttpResponse:
    scenario = get_scenario(request, id)
    others = visible_clusters(request).exclude(scenarios=scenario)
    form = ClusterChoiceForm(posted(request), others, True)
    if form.is_valid():
        cluster = form.cleaned_data["cluster"]
        give_cluster(scenario, cluster)
        return after_saving(request, scenario, f"It is now on the cluster {cluster}.")
    return render(request, "scenarios/choose_cluster.html", {"scenario": scenario, "form": form})
