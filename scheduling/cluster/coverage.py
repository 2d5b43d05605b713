"""Findings for input that affects placement and is not modelled, or that is missing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from scheduling.cluster import devices, gaps
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.controllers.making import Maker
from scheduling.manifests import volcano
from scheduling.manifests.common import name_of, namespace_of, owner_of
from scheduling.manifests.definitions import machine_sets
from scheduling.manifests.inventory import Inventory
from scheduling.manifests.workloads import WORKLOAD_KINDS
from scheduling.model.findings import (
    Finding,
    incomplete,
    invalid,
    listing,
    not_simulated,
    plural,
)
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.selectors import is_subdomain
from scheduling.model.source import Manifest
from scheduling.reading import identity
from scheduling.scheduler.plugins import DEFAULTS

_MOST_NAMED = 5
_EMPTY_TOPOLOGY = (
    ". Older articles leave topologyKey out of a preferred term to mean any topology; that is "
    "now refused. Name one, such as kubernetes.io/hostname."
)
_MACHINES = ("MachineSet", "MachineDeployment", "MachinePool")
_SELECTING = ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet")


def of_input(cluster: Cluster, inventory: Inventory) -> Iterator[Finding]:
    yield from inventory.unknown_fields()
    yield from _custom_resources(inventory)
    yield from machine_sets.unread(inventory)
    yield from _scheduler(cluster, inventory)
    yield from inventory.findings
    yield from _misspelt_namespaces(inventory)
    yield from gaps.forbidden(inventory)
    for obj in inventory.of(*_SELECTING):
        if "status" in obj:
            continue
        if obj["apiVersion"] != "apps/v1":
            cause = f"no cluster serves {obj['apiVersion']} any more; use apps/v1"
        elif "selector" not in obj.get("spec", {}) and "template" in obj.get("spec", {}):
            cause = "it has no spec.selector"
        else:
            continue
        message = f"The API server would refuse it: {cause}. It is simulated as if mended."
        yield Finding("invalid-object", "warning", identity(obj), message, obj.at())


def _misspelt_namespaces(inventory: Inventory) -> Iterator[Finding]:
    typed = (obj for obj in inventory.of("Pod", *WORKLOAD_KINDS) if "status" not in obj)
    for name, obj in {namespace_of(obj): obj for obj in typed}.items():
        if "." in name or not is_subdomain(name):
            message = (
                f"The API server would refuse it: no namespace can be named {name!r}; use "
                "lower-case letters, digits and '-'. It is simulated in a namespace of that name."
            )
            source = obj.at("metadata", "namespace")
            yield Finding("invalid-object", "warning", identity(obj), message, source)


def _custom_resources(inventory: Inventory) -> Iterator[Finding]:
    """An object that owns a workload or a pod of the input is simulated through those."""
    if not inventory.stubs:
        return
    owners = {
        (namespace_of(obj), owner)
        for obj in inventory.of("Pod", *WORKLOAD_KINDS)
        if "status" in obj and not obj.faults and (owner := owner_of(obj["metadata"]))
    }
    by_kind: defaultdict[str, list[Manifest]] = defaultdict(list)
    for obj in inventory.stubs.values():
        owns = (namespace_of(obj), (obj["kind"], name_of(obj))) in owners
        if not (owns or volcano.is_read(obj)):
            by_kind[f"{obj['kind']} ({obj['apiVersion']})"].append(obj)
    for kind, objects in by_kind.items():
        message = (
            f"{kind} is not modelled. Any pods that its operator would create, and any bearing "
            "that it has on placement, are missing from this answer. Its rules for pods count "
            "in the proof of pools."
        )
        if objects[0]["kind"] in _MACHINES and "cluster.x-k8s.io/" in objects[0]["apiVersion"]:
            message = (
                f"{kind} is not read as a pool, as Cluster API keeps its nodes' type and taints "
                f"in other objects. {machine_sets.WHAT_TO_GIVE}"
            )
        if len(objects) > _MOST_NAMED:
            message += (
                f" The input has {len(objects):,} of them: {listing([*map(identity, objects)])}."
            )
            objects = objects[:1]
        yield from (not_simulated(identity(obj), message, obj.at()) for obj in objects)


def _scheduler(cluster: Cluster, inventory: Inventory) -> Iterator[Finding]:
    for obj in inventory.of("KubeSchedulerConfiguration"):
        if obj.get("extenders"):
            message = "Scheduler extenders are not simulated: pods are placed without them."
            yield not_simulated(obj["kind"], message, obj.at("extenders"))
        for profile in cluster.catalog.profiles.values():
            if profile.unprepared:
                message = (
                    f"The profile {profile.name} runs {listing(profile.unprepared)}. Its pods "
                    "would stay Pending with an error from kube-scheduler; here they are placed."
                )
                yield not_simulated(obj["kind"], message, obj.at("profiles"))
            for plugin in (name for name in profile.unknown if name != "Coscheduling"):
                like = [p.__name__ for p in DEFAULTS if p.__name__.lower() == plugin.lower()]
                message = (
                    f"The profile {profile.name} enables {plugin}, which is neither built in nor "
                    "installed. Pods are placed without it."
                ) + "".join(f" Did you mean {name}?" for name in like)
                yield not_simulated(obj["kind"], message, obj.at("profiles"))


def of_pods(cluster: Cluster) -> Iterator[Finding]:
    state = cluster.state
    if not state.table.size:
        message = (
            "The input has no nodes, so no pod can be placed. Add the output of "
            "`kubectl get nodes -o json`, or a NodePool with newNodes."
        )
        yield incomplete("Cluster", message)
    yield from gaps.of_run(cluster)
    if state.devices.slices:
        yield from devices.unknown_holders(cluster)
    homeless: defaultdict[str, list[str]] = defaultdict(list)
    samples: dict[str, Pod] = {}
    for pod in cluster.pods.values():
        node = pod.node or pod.template.node_name
        if node and node not in state.table.index:
            homeless[node].append(pod.key)
        if pod.status != "running" and (
            pod.template.resource_claims or pod.message or pod.template.preferred_nodes
        ):
            samples.setdefault(pod.subject, pod)
    for node, pods in homeless.items():
        message = (
            f"The input lacks the node {node}, which is named by {plural(len(pods), 'pod')}: "
            f"{listing(pods)}. They take no room, and count for no affinity or spread."
        )
        yield incomplete(f"Node/{node}", message)
    for workload in cluster.workloads.values():
        idle = not workload.live and not cluster.pods.owned.get(workload.id)
        if idle and (cause := workload.refusal or Maker(cluster, workload).admitted.invalid):
            message = f"It has no pods now, but the API server refuses it: {cause}"
            yield invalid(workload.id, message, workload.at())
    for subject, pod in samples.items():
        if pod.template.resource_claims:
            yield from devices.doubts(cluster, pod)
        for field, message in _unmodelled(pod.template):
            yield not_simulated(subject, message, cluster.source_of(subject, field))
        if pod.rejection and pod.rejection.code == "invalid":
            message = f"The API server refuses it: {pod.rejection}"
            if not all(term.topology_key for term in pod.template.preferred_pods):
                message += _EMPTY_TOPOLOGY
            yield invalid(subject, message, cluster.source_of(subject))


def _unmodelled(pod: PodTemplate) -> Iterator[tuple[str, str]]:
    """Fields of a pod's spec, each with what the answer leaves out about it."""
    rules = [rule for _, term in pod.preferred_nodes for rule in term.labels.requirements]
    if broken := [str(rule) for rule in rules if not rule.parsable]:
        message = (
            f"kube-scheduler cannot parse the preferred node affinity {listing(broken)}. It would "
            "leave the pods Pending with an error whenever several nodes fit; here they are placed."
        )
        yield "affinity", message
