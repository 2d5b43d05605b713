"""The live cluster: the facts of a dump, with nothing of the plan applied."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial

from scheduling.cluster import building
from scheduling.cluster.adoption import phase_of
from scheduling.cluster.autoscalers import karpenter
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.members import following_deployments
from scheduling.cluster.provider import with_automatic_taints
from scheduling.manifests.common import is_stored, name_of
from scheduling.manifests.definitions import karpenter_pools, pools_of
from scheduling.manifests.definitions.node_classes import node_classes
from scheduling.manifests.inventory import Inventory
from scheduling.manifests.pool_patches import with_whole_pools
from scheduling.manifests.workloads import WORKLOAD_KINDS
from scheduling.model.findings import listing, plural
from scheduling.model.pools import Pool
from scheduling.model.source import Manifest
from scheduling.planning.isolation.proof import Isolation, prove
from scheduling.planning.isolation.verdicts import Lacks, count_faults
from scheduling.reading import Input, identity
from scheduling.reading.schema import find_kind
from scheduling.report.states import verdict_on
from scheduling.supply.requirements import Requirements

# Their objects define pools, whether or not a cluster has stored them.
_DEFINING = ("poolplanner/", "karpenter.sh/")


def facts(objects: Input) -> Iterator[Manifest]:
    """The objects that a cluster has, and those that say how it works, such as its scheduler's.

    A dump trimmed by hand has no uid or creationTimestamp, so a status marks what is live.
    """
    has_uids = any(obj["kind"] == "Node" and is_stored(obj) for obj in objects)
    stored = stored_pools(objects)
    for obj in with_whole_pools(objects):
        kind = obj["kind"]
        if _is_karpenter_pool(obj):
            is_fact = is_stored(obj) or name_of(obj) not in stored
        elif not is_api_object(obj):
            is_fact = kind not in ("Scenario", "Patch")
        elif kind == "Pod":
            is_fact = phase_of(obj) is not None
        else:
            marked = "status" in obj or kind not in WORKLOAD_KINDS
            is_fact = is_stored(obj) or (marked and not has_uids)
        if is_fact:
            yield obj


def is_api_object(obj: Manifest) -> bool:
    """Whether it can show that a cluster has stored it: a Pod by its phase, others by a uid."""
    kind = find_kind(obj.get("apiVersion"), obj["kind"])
    if kind is None or kind.scope == "none" or kind.api_version.startswith(_DEFINING):
        return False
    return obj["kind"] == "Pod" or "uid" in getattr(kind.shape.fields["metadata"], "fields", ())


def live_cluster(objects: Iterable[Manifest]) -> Cluster:
    """Pools are declared, but no node is labelled or tainted, and no pod is placed or evicted."""
    inventory = Inventory(objects)
    cluster = Cluster(building.latest_time(inventory) or building.DEFAULT_TIME)
    building.adopt_workloads(building.adopt_pods(cluster, inventory))
    for pool in pools_of(inventory, cluster.state.nodes())[0]:
        pool = following_deployments(cluster, pool)
        pool = with_automatic_taints(cluster, pool, cluster.nodes_of(pool))
        cluster.pools.put(pool.name, replace(pool, new=None, autoscale=None, groups=()))
    cluster.pools.define(karpenter_pools(inventory, cluster.state.nodes()), node_classes(inventory))
    return cluster


def stored_pools(objects: Iterable[Manifest]) -> set[str]:
    """The Karpenter NodePools that the cluster is seen to have."""
    return {name_of(obj) for obj in objects if _is_karpenter_pool(obj) and is_stored(obj)}


def _is_karpenter_pool(obj: Manifest) -> bool:
    return obj["kind"] == "NodePool" and str(obj.get("apiVersion")).startswith("karpenter.sh/")


class Live:
    """Says whether what is proved of a plan holds already. Most inputs need no second proof."""

    def __init__(self, objects: Input) -> None:
        self._objects = objects
        self._proved: tuple[list[Pool], Isolation] | None = None

    @cached_property
    def exists(self) -> bool:
        return any(
            obj["kind"] == "Snapshot"
            or (obj["kind"] == "Pod" and phase_of(obj))
            or (is_api_object(obj) and is_stored(obj))
            or (obj["kind"] in WORKLOAD_KINDS and "status" in obj)
            for obj in self._objects
        )

    @cached_property
    def facts(self) -> list[Manifest]:
        """An edited copy of a dump's object may keep its uid, so only the first counts as live."""
        first: dict[str, Manifest] = {}
        return [
            obj
            for obj in facts(self._objects)
            if not is_api_object(obj) or first.setdefault(identity(obj), obj) is obj
        ]

    @cached_property
    def _has_manifests(self) -> bool:
        return len(self.facts) < sum(obj["kind"] != "Scenario" for obj in self._objects)

    @cached_property
    def _stored(self) -> set[str]:
        return stored_pools(self.facts)

    @cached_property
    def _cluster(self) -> Cluster:
        return live_cluster(self.facts)

    def lacks(self, plan: Cluster, changed: bool) -> Lacks | None:
        """`changed` is whether a scenario's changes have been made to the plan's cluster."""
        return partial(self._lack, plan, changed) if plan.pools and self.exists else None

    def _lack(self, plan: Cluster, changed: bool, pool: Pool) -> str | None:
        amended = changed or self._has_manifests
        if steps := list(_steps_on_nodes(plan, pool, self._stored)):
            rest = ["the rest of the plan is carried out"] * amended
            return f"once {listing([*steps, *rest], 4)}; today it is not"
        amended = amended or _changes_node_pools(plan)
        if not amended and plan.state.nodes() == list(plan.input.nodes.nodes):
            return None
        isolation = self._proof(list(plan.pools.values()))
        verdict = verdict_on(pool.name, isolation.entry)
        if verdict["state"] == "sealed":
            return None
        faults = count_faults(f for f in isolation.findings if f.pool == pool.name)
        why = faults or ("it is unproven" if verdict["members"] else "none of its members is there")
        return f"once the plan is carried out; today it is not, as {why}"

    def _proof(self, pools: list[Pool]) -> Isolation:
        if self._proved is None or self._proved[0] != pools:
            cluster = self._cluster.fork()
            cluster.pools.replace(
                {pool.name: replace(pool, new=None, autoscale=None) for pool in pools}
            )
            self._proved = pools, prove(cluster, stored=self._stored)
        return self._proved[1]


def _changes_node_pools(plan: Cluster) -> bool:
    planned, defined = (
        {(each.name, each.node_requirements, frozenset(each.taints)) for each in pools}
        for pools in (karpenter.pools_of(plan), plan.pools.karpenter.values())
    )
    return planned != defined


def _steps_on_nodes(plan: Cluster, pool: Pool, stored: set[str]) -> Iterator[str]:
    """What the pool's nodes lack in the dump, as clauses: `n1 is tainted`."""
    dumped = plan.input.nodes
    own = plan.nodes_of(pool)
    were = [dumped.node(node.name) for node in own if node.name in dumped.index]
    lacking: dict[str, list[str]] = {}
    for node in were:
        needs = ["labelled"] * (not pool.holds(node))
        needs += ["tainted"] * (not {*pool.taints} <= {*node.taints})
        if needs:
            lacking.setdefault(" and ".join(needs), []).append(node.name)
    for need, names in lacking.items():
        yield f"{listing(names)} {'is' if len(names) == 1 else 'are'} {need}"
    # A NodePool of the live cluster is fenced before it has a node.
    launching = (each for each in plan.pools.karpenter.values() if each.name in stored)
    wanted = Requirements.of_labels(pool.labels)
    supplied = any(each.node_requirements.conflict(wanted) is None for each in launching)
    if not were and not (supplied and all(node.launch for node in own)):
        nodes = plural(len(own), "new node") if own else "first node"
        yield f"its {nodes} {'are' if len(own) > 1 else 'is'} added"
