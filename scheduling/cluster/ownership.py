"""Which workload each pod of the input belongs to, so that a dump's workload is counted once."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache

from scheduling.cluster.controllers.stateful_set import POD_INDEX, POD_NAME
from scheduling.manifests import volcano
from scheduling.manifests.common import name_of, namespace_of, owner_of
from scheduling.manifests.inventory import Entry, Inventory
from scheduling.manifests.pods import parse_template, with_pod_defaults, with_required_nodes
from scheduling.manifests.workloads import WORKLOAD_KINDS, decoding_error, parse_workload
from scheduling.model.pods import Owner, PodTemplate
from scheduling.model.refs import Ref
from scheduling.model.selectors import Selector
from scheduling.model.source import Manifest, Object
from scheduling.model.storage import Claim
from scheduling.model.workloads import REVISION_LABELS, Strategy, Workload, replica_set_names

HASH = REVISION_LABELS["Deployment"]
# Labels that a controller adds to its pods, and that are no part of its template.
_ADDED_LABELS = {*REVISION_LABELS.values(), POD_NAME, POD_INDEX, "pod-template-generation"}


def pod_metadata(obj: Manifest) -> Object:
    """A pod that cannot be decoded has only its name."""
    metadata: Object = {} if obj.faults and decoding_error(obj) else obj["metadata"]
    return metadata


def _is_dated(obj: Manifest) -> bool:
    return "creationTimestamp" in obj["metadata"]


def as_written(workload: Workload) -> PodTemplate:
    """All that scheduling reads of a workload's template, to tell whether it has changed."""
    labels = {key: value for key, value in workload.labels.items() if key not in _ADDED_LABELS}
    return parse_template(workload.namespace, {"labels": labels}, with_pod_defaults(workload.spec))


class Ownership:
    """The workloads of an inventory. A ReplicaSet of a Deployment is part of that Deployment."""

    def __init__(self, inventory: Inventory, finished: list[Manifest]) -> None:
        self.inventory = inventory
        self.workload_of = cache(self._workload_of)
        self.replica_sets: defaultdict[str, list[Workload]] = defaultdict(list)
        self.declared: dict[str, Workload] = {}
        self._controllers: dict[str, Workload] = {}
        self.earlier: dict[str, Workload] = {}  # as it was before a later object replaced it
        self._dated = any(_is_dated(e.obj) for e in inventory.entries("Pod"))
        done = Counter(
            self.owner_id(obj) for obj in finished if obj["status"]["phase"] == "Succeeded"
        )
        for entry in inventory.entries(*WORKLOAD_KINDS):
            kind, namespace, name = entry.obj["kind"], namespace_of(entry.obj), name_of(entry.obj)
            workload = self._merged(entry, done[f"{kind}/{namespace}/{name}"])
            self._controllers[workload.id] = workload
            top = self.workload_of(namespace, Owner(kind, name), workload.labels.get(HASH))
            if top == workload.id:
                self.declared[top] = workload
            else:
                self.replica_sets[top].append(workload)
        for top, replica_sets in self.replica_sets.items():
            self.declared.setdefault(top, _deployment_of(top, replica_sets))
        self.declared |= {job.id: job for job, _ in volcano.jobs_in(inventory)}
        self._drop_assumed_cron_runs()

    def _merged(self, entry: Entry, succeeded: int) -> Workload:
        workload = parse_workload(entry.obj, entry.position, succeeded)
        versions = [parse_workload(obj) for obj in entry.earlier]
        # `kubectl create --dry-run` prints a status too, but no time as a real dump does.
        if not _is_dated(entry.obj) and (versions or self._dated):
            workload = replace(workload, live=False)
        if versions:
            self.earlier[workload.id] = next((w for w in versions[::-1] if w.live), versions[0])
        counts = [w.replicas for w in (*versions, workload) if w.replicas is not None]
        return replace(workload, replicas=counts[-1]) if versions and counts else workload

    def owner_id(self, pod: Manifest) -> str | None:
        metadata = pod_metadata(pod)
        owner = owner_of(metadata)
        if owner is None or owner.kind == "Node":
            return None
        return self.workload_of(namespace_of(pod), owner, metadata.get("labels", {}).get(HASH))

    def _workload_of(self, namespace: str, owner: Owner, revision: str | None) -> str:
        if owner.kind == "ReplicaSet":
            found = self.inventory.find(owner.kind, namespace, owner.name)
            above = found and owner_of(found.obj["metadata"])
            stem = owner.name.rpartition("-")[0]
            if above and above.kind == "Deployment":
                owner = above
            elif found and (above or not revision):
                pass
            elif self.inventory.find("Deployment", namespace, stem) or (
                not found and revision and owner.name in replica_set_names(stem, revision)
            ):
                owner = Owner("Deployment", stem)
        return f"{owner.kind}/{namespace}/{owner.name}"

    def _drop_assumed_cron_runs(self) -> None:
        """A CronJob has one run, unless a dump shows the Jobs that it has, or that it has none."""
        cron_jobs = [w for w in self.declared.values() if w.kind == "CronJob"]
        if not cron_jobs:
            return
        jobs = self.inventory.of("Job")
        shown = {(namespace_of(job), owner_of(job["metadata"])) for job in jobs}
        for pod in self.inventory.of("Pod"):
            if (owner := owner_of(pod_metadata(pod))) and owner.kind == "Job":
                stem, _, minute = owner.name.rpartition("-")
                if minute.isdecimal():
                    shown.add((namespace_of(pod), Owner("CronJob", stem)))
        lists_jobs = any("status" in job for job in jobs) or any(
            "Job" in obj.get("spec", {}).get("listed", ()) for obj in self.inventory.of("Snapshot")
        )
        for cron in cron_jobs:
            if (cron.live and lists_jobs) or (cron.namespace, ("CronJob", cron.name)) in shown:
                self.declared[cron.id] = replace(cron, replicas=0)

    def controller_of(self, namespace: str, owner: Owner | None) -> Workload | None:
        """The object in the input that a pod names as its controller."""
        return owner and self._controllers.get(f"{owner.kind}/{namespace}/{owner.name}")


def _deployment_of(workload_id: str, replica_sets: list[Workload]) -> Workload:
    """A Deployment that the input lacks, from its ReplicaSets."""
    largest = max(replica_sets, key=lambda w: (w.replicas or 0, w.position))
    requirements = tuple(r for r in largest.selector.requirements if r.key != HASH)
    return replace(
        largest,
        kind="Deployment",
        name=Ref.parse(workload_id).name,
        selector=Selector(requirements),
        strategy=Strategy(),
        revision_hash=largest.labels.get(HASH),
        live=True,
    )


def implied_workload(workload_id: str, entries: list[Entry]) -> Workload:
    """A workload that the input has only pods of. It is taken to be like the newest of them."""
    kind, namespace, name = Ref.parse(workload_id)
    sample = max(entries, key=lambda e: e.obj["metadata"].get("creationTimestamp", "")).obj
    stated = sample["metadata"].get("labels", {})
    labels = {key: value for key, value in stated.items() if key not in _ADDED_LABELS}
    spec = {key: value for key, value in sample.get("spec", {}).items() if key != "nodeName"}
    workload = Workload(
        kind,
        namespace,
        name,
        None if kind == "DaemonSet" else len(entries),
        {"labels": labels, "annotations": sample["metadata"].get("annotations", {})},
        with_required_nodes(spec, None) if kind == "DaemonSet" else spec,
        Selector.of(labels),
        entries[0].position,
        sample.source,
        ("spec",),
        strategy=Strategy() if kind == "Deployment" else Strategy("RollingUpdate", 0, 1),
        revision_hash=stated.get(REVISION_LABELS.get(kind)),
        live=True,
        implied=True,
    )
    return _as_stateful_set(workload, sample, entries) if kind == "StatefulSet" else workload


def _as_stateful_set(workload: Workload, sample: Manifest, entries: list[Entry]) -> Workload:
    """Find its ordinals from its pods' names, and its claim templates from their claims."""
    names = {name_of(entry.obj) for entry in entries}
    numbers = [name.removeprefix(f"{workload.name}-") for name in names]
    replicas = max((int(n) + 1 for n in numbers if n.isdecimal() and len(n) < 6), default=0)
    shared, claims = [], []
    for volume in workload.spec.get("volumes", ()):
        claim = volume.get("persistentVolumeClaim", {}).get("claimName", "")
        if claim.endswith(suffix := f"-{name_of(sample)}"):
            claims.append(Claim(workload.namespace, claim.removesuffix(suffix), None))
        else:
            shared.append(volume)
    return replace(
        workload,
        replicas=replicas,
        spec=workload.spec | {"volumes": shared},
        claims=tuple(claims),
        gaps=frozenset({f"{workload.name}-{i}" for i in range(replicas)} - names),
    )
