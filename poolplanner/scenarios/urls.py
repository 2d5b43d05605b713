from django.urls import include, path

from poolplanner.inventory import upload_progress
from poolplanner.scenarios.views import changes, clusters, editor, home, lifecycle, parts, sharing

_of_scenario = [
    path("edit/", editor.edit, name="edit"),
    path("details/", editor.details, name="details"),
    path("nodes/", editor.nodes, name="nodes"),
    path("cluster/", clusters.choose, name="choose-cluster"),
    path("manifests/", editor.add_manifests, name="manifests"),
    path("manifests/<uuid:attachment_id>/remove/", editor.remove_manifests, name="detach"),
    path("imported/", parts.imported, name="imported"),
    path("imported/<uuid:snapshot_id>/<int:index>/", parts.override, name="override"),
    path("changes/", changes.builder, name="changes"),
    path("changes/run/", changes.run, name="run-changes"),
    path("changes/<int:number>/", changes.edit, name="change"),
    *(
        path(f"changes/<int:number>/{way}/", changes.rearrange, {"shift": by}, name=f"change-{way}")
        for way, by in (("up", -1), ("down", 1), ("remove", None))
    ),
    path("history/", lifecycle.history, name="history"),
    path("history/back/", lifecycle.go_back, name="go-back"),
    path("links/", sharing.share, name="share"),
    path("links/<uuid:link_id>/revoke/", sharing.revoke, name="revoke-link"),
    path("copy/", lifecycle.copy, name="copy"),
    path("run/", lifecycle.run, name="run"),
    path("download/", lifecycle.download, name="download"),
    path("delete/", lifecycle.delete, name="delete"),
    path("edit/<slug:collection>/new/", parts.edit, name="add-part"),
    path("edit/<slug:collection>/<uuid:part_id>/", parts.edit, name="part"),
    path("edit/<slug:collection>/<uuid:part_id>/yaml/", parts.edit_yaml, name="part-yaml"),
    path("edit/<slug:collection>/<uuid:part_id>/remove/", parts.remove, name="remove-part"),
]

app_name = "scenarios"
urlpatterns = [
    path("", home.home, name="home"),
    path("sketch/", home.sketch, name="sketch"),
    path("uploads/<uuid:id>/", upload_progress.progress, name="upload"),
    path("teams/<uuid:team_id>/links/", sharing.links, name="links"),
    path("clusters/", clusters.clusters, name="clusters"),
    path("clusters/<uuid:id>/", clusters.edit, name="cluster"),
    path("clusters/<uuid:id>/delete/", clusters.delete, name="delete-cluster"),
    path("clusters/<uuid:cluster_id>/scenarios/", home.start, name="start"),
    path("scenarios/<uuid:id>/", include(_of_scenario)),
]
