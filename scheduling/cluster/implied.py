"""Manifests for the workloads that a dump shows only by their pods or their ReplicaSets."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from scheduling.cluster.adoption import FINISHED, phase_of
from scheduling.cluster.ownership import Ownership, implied_workload
from scheduling.manifests.inventory import Entry, Inventory
from scheduling.manifests.patches import target_of
from scheduling.manifests.workloads import WORKLOAD_KINDS
from scheduling.model.refs import Ref
from scheduling.model.source import Manifest, Object
from scheduling.model.taints import CONDITION_PREFIX
from scheduling.model.workloads import REVISION_LABELS, Workload
from scheduling.reading import Input, sanitize

# What admission has written into a stored pod, and would refuse to be given.
_COMPUTED = ("nodeName", "priority", "preemptionPolicy", "overhead")


def inventory_of(objects: Input) -> Inventory:
    """The input's inventory, in which a Patch holds for such a workload too."""
    inventory = Inventory(objects)
    targets = map(Ref.parse, map(target_of, inventory.of("Patch")))
    lacking = ["/".join(ref) for ref in targets if _may_be_implied(inventory, ref)]
    if workloads := _implied(inventory, lacking) if lacking else []:
        inventory = Inventory(objects + sanitize(list(map(manifest_of, workloads))))
        inventory.implied = frozenset(workload.id for workload in workloads)
    return inventory


def implied_manifests(objects: Iterable[Manifest]) -> Input:
    """Of each such workload, what a Patch is made to. Raises InputError."""
    inventory = Inventory(obj for obj in objects if obj["kind"] in (*WORKLOAD_KINDS, "Pod"))
    return sanitize(list(map(manifest_of, _implied(inventory))))


def _may_be_implied(inventory: Inventory, ref: Ref) -> bool:
    return ref.kind in REVISION_LABELS and not inventory.find(*ref)


def _implied(inventory: Inventory, wanted: list[str] | None = None) -> list[Workload]:
    ownership = Ownership(inventory, [])
    pods: dict[str, list[Entry]] = {name: [] for name in ownership.declared}
    for entry in inventory.entries("Pod"):
        runs = phase_of(entry.obj) not in (None, *FINISHED)
        owner = ownership.owner_id(entry.obj)
        if runs and owner and "deletionTimestamp" not in entry.obj["metadata"]:
            pods.setdefault(owner, []).append(entry)
    return [
        ownership.declared.get(name) or implied_workload(name, pods[name])
        for name in dict.fromkeys(pods if wanted is None else wanted)
        if name in pods and _may_be_implied(inventory, Ref.parse(name))
    ]


def as_requested(spec: Object, *, agent: bool = False) -> Object:
    """A stored pod's spec, less what admission and the DaemonSet controller give every pod."""
    own = [
        toleration
        for toleration in spec.get("tolerations", ())
        if not toleration.get("key", "").startswith(CONDITION_PREFIX)
        or toleration.get("tolerationSeconds", None if agent else 0) not in (None, 300)
    ]
    stated = {key: value for key, value in spec.items() if key not in (*_COMPUTED, "tolerations")}
    return stated | ({"tolerations": own} if own else {})


def manifest_of(workload: Workload) -> Object:
    """For a workload that the input shows only by its pods or its ReplicaSets."""
    labels = {k: v for k, v in workload.labels.items() if k not in REVISION_LABELS.values()}
    expressions = [
        {"key": r.key, "operator": r.operator, "values": list(r.values)}
        for r in workload.selector.requirements
    ]
    spec: Object = {
        "selector": {"matchExpressions": expressions},
        "template": {
            "metadata": {"labels": labels},
            "spec": as_requested(workload.spec, agent=workload.kind == "DaemonSet"),
        },
    }
    if workload.kind != "DaemonSet":
        spec["replicas"] = workload.replicas
    if workload.claims:
        spec["volumeClaimTemplates"] = [{"metadata": {"name": c.name}} for c in workload.claims]
    metadata = {"name": workload.name, "namespace": workload.namespace}
    manifest = {"apiVersion": "apps/v1", "kind": workload.kind, "metadata": metadata, "spec": spec}
    return copy.deepcopy(manifest)
