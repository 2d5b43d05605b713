"""A change to a cluster reaches the cluster's scenarios, and never their saved runs."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from poolplanner.accounts.models import lock_team
from poolplanner.inventory.models import Cluster
from poolplanner.inventory.node_groups import NodeGroup
from poolplanner.scenarios import history
from poolplanner.scenarios.models import Scenario

# Each is sent with the `cluster`, in the transaction that changes its snapshot.
snapshot_leaving, snapshot_arrived = Signal(), Signal()


def locked_cluster(cluster: Cluster) -> Cluster:
    """As it stands, with other writers held off until the transaction ends."""
    lock_team(cluster.team_id)
    return Cluster.objects.get(id=cluster.id)


def sharing(cluster: Cluster) -> QuerySet[Cluster]:
    """It, and those that differ only in their sketched nodes. They change snapshot as one."""
    same = Q(snapshot=cluster.snapshot_id) if cluster.snapshot_id else Q(id=cluster.id)
    return Cluster.objects.filter(same, team=cluster.team_id)


def scenarios_on(cluster: Cluster) -> QuerySet[Scenario]:
    """Those that a new snapshot of the cluster reaches."""
    return Scenario.objects.filter(cluster__in=sharing(cluster))


@transaction.atomic
def change_cluster(cluster: Cluster, name: str, groups: list[NodeGroup]) -> None:
    stored = locked_cluster(cluster)
    if name != stored.name:
        renamed: history.Touched = {"cluster": ({"name": stored.name}, {"name": name})}
        history.record(cluster.scenarios.all(), f"Renamed its cluster to {name}", "", renamed)
    cluster.name, cluster.node_groups = name, groups
    cluster.save(update_fields=["name", "node_groups"])
    if groups != stored.node_groups:
        cluster.scenarios.update(edited_at=timezone.now())
        diff = history.difference(stored.node_groups, groups)
        what, touched = f"Changed the node groups of {stored}", (stored.node_groups, groups)
        of_cluster = ({"nodes": stored.node_groups}, {"nodes": groups})
        history.record(
            cluster.scenarios.all(), what, diff, {"nodes": touched, "cluster": of_cluster}
        )
