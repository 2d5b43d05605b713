"""The nodes that Karpenter may disrupt, and what holds each of the others."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from scheduling.cluster.autoscalers.karpenter.hosts import is_starting
from scheduling.cluster.autoscalers.refusals import Unmet
from scheduling.cluster.cluster import Cluster
from scheduling.manifests.common import parse_duration
from scheduling.model.changes import spelt_duration
from scheduling.model.findings import listing
from scheduling.model.groups import KARPENTER_CAPACITY
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.selectors import ZONE
from scheduling.model.taints import NO_SCHEDULE, Taint, untolerated
from scheduling.supply.karpenter_pool import KarpenterPool
from scheduling.supply.machines import INSTANCE_TYPE, instance_type_of

DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
DISRUPTED = Taint("karpenter.sh/disrupted", "", NO_SCHEDULE)
_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"


class _Load(NamedTuple):
    pods: list[Pod]  # that need a place
    disruption: float
    active: list[Pod]
    annotated: list[Pod]


def _load_of(residents: list[Pod]) -> _Load:
    pods = list(filter(needs_a_place, residents))
    active = [pod for pod in residents if not pod.terminating]
    annotated = [pod for pod in active if DO_NOT_DISRUPT in pod.template.annotations]
    return _Load(pods, 1 + sum(_eviction_cost(pod.template) for pod in pods), active, annotated)


class Candidate:
    """A node of a NodePool, at one moment."""

    def __init__(
        self, cluster: Cluster, node: Node, pool: KarpenterPool, earlier: Candidate | None = None
    ) -> None:
        """What was worked out at an `earlier` moment holds if the node's pods are the same."""
        self._cluster, self.node, self.pool = cluster, node, pool
        self.name, self.type = node.name, instance_type_of(node.labels) or ""
        self.capacity_type = node.labels.get(KARPENTER_CAPACITY)
        self._residents = cluster.pods_on(node.name)
        same = earlier is not None and earlier._residents == self._residents
        self._load: _Load = earlier._load if earlier and same else _load_of(self._residents)
        self.pods, self.disruption = self._load.pods, self._load.disruption

    @cached_property
    def hourly(self) -> float | None:
        """A reservation is paid for already, so Karpenter finds nothing cheaper."""
        if self.capacity_type == "reserved":
            return 0
        return self._cluster.prices.hourly(self.type, self.capacity_type)

    @property
    def empty(self) -> bool:
        """Pods whose eviction costs nothing do not count."""
        return self.disruption <= 1

    def turn(self) -> tuple[float, float, str]:
        """The node that saves most for the disruption goes first."""
        return -(self.hourly or 0) / self.disruption, self.disruption, self.name

    def held_itself(self) -> Unmet | None:
        if is_starting(self.node):
            return Unmet("starting", "It has not finished starting.")
        if not self.node.new and self.node.annotations.get(DO_NOT_DISRUPT) == "true":
            return Unmet("do-not-disrupt", f"It has the annotation {DO_NOT_DISRUPT}.")
        return None

    def held_by_pods(self) -> Unmet | None:
        cluster = self._cluster
        for pod in self._load.annotated:
            if (span := _protection(pod, cluster.now)) is not None:
                marked = f"The pod {pod.key} has the annotation {DO_NOT_DISRUPT}{span}."
                return Unmet("do-not-disrupt", marked)
        for pod in self._load.active if cluster.budgets.all else ():
            if is_evicted(pod) and (why := _budget_against(cluster, pod)):
                return Unmet("pod-budget", why)
        return None

    def not_consolidated(self) -> Unmet | None:
        """Why its NodePool, or its lack of a label, keeps it from consolidation."""
        rules, pool = self.pool.disruption, f"The NodePool {self.pool.name}"
        if self.pool.replicas is not None:
            return Unmet("static", f"{pool} is static, with replicas: {self.pool.replicas}.")
        if rules.consolidate_after is None:
            return Unmet("never", f"{pool} has consolidateAfter: Never.")
        if self.empty:
            return None
        if rules.policy == "WhenEmpty":
            return Unmet("policy", f"{pool} has consolidationPolicy: WhenEmpty, and it has pods.")
        absent = [k for k in (INSTANCE_TYPE, KARPENTER_CAPACITY, ZONE) if k not in self.node.labels]
        # A node that is launched has a zone in the cluster, even if the input names none.
        if absent and not self.node.launch:
            return Unmet("unlabelled", f"Without {listing(absent)}, Karpenter cannot price it.")
        return None


def needs_a_place(pod: Pod) -> bool:
    """A StatefulSet makes its pod again only once the terminating one is gone."""
    owner = pod.template.owner
    kind = owner.kind if owner else pod.ref.kind
    ending = pod.terminating and kind != "StatefulSet"
    return not (ending or pod.template.mirror or kind == "DaemonSet")


def is_evicted(pod: Pod) -> bool:
    """Whether Karpenter asks the Eviction API for it. The others end with their node."""
    return not pod.template.mirror and bool(untolerated([DISRUPTED], pod.template.tolerations))


def _eviction_cost(pod: PodTemplate) -> float:
    cost = 1 + pod.priority / 2**25
    if stated := pod.annotations.get(_DELETION_COST):
        with suppress(ValueError, OverflowError):
            cost += int(stated) / 2**27
    return min(max(cost, 0), 10)


def _protection(pod: Pod, now: int) -> str | None:
    """If the annotation holds the pod, the words for how long."""
    stated = pod.template.annotations.get(DO_NOT_DISRUPT)
    if stated is None or stated == "true":
        return stated and ""
    try:
        length = parse_duration(stated)
    except ValueError:
        return None
    left = min(pod.started, now) + length - now
    return f", for another {spelt_duration(left)}" if left > 0 else None


def _budget_against(cluster: Cluster, pod: Pod) -> str | None:
    budgets = cluster.budgets
    covering = budgets.covering(pod)
    if len(covering) > 1:
        names = listing([budgets.all[number].key for number in covering])
        return f"The pod {pod.key} cannot be evicted: it has several PodDisruptionBudgets, {names}."
    for number in covering:
        budget = budgets.all[number]
        if budgets.allowances()[number] <= 0 and (pod.ready or not budget.always_allows_unready):
            return f"The PodDisruptionBudget {budget.key} {budgets.describe(number)}."
    return None
