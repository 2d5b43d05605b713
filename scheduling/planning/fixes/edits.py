"""A change to a scenario, in two forms: objects to lay over it, and what to do to the cluster."""

from __future__ import annotations

import copy
import shlex
import zlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count, cycle, islice
from typing import Any

import orjson

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.implied import as_requested, manifest_of
from scheduling.cluster.node_groups import groups_of, growing_group
from scheduling.manifests.changes import as_step, labelling, tainting
from scheduling.manifests.definitions import as_written, definition_of
from scheduling.manifests.inventory import Inventory
from scheduling.manifests.patches import patch_between
from scheduling.manifests.pool_patches import with_pool_patches
from scheduling.model.changes import Apply, Change, Delete, Restart, Uncordon
from scheduling.model.errors import InputError
from scheduling.model.findings import plural
from scheduling.model.groups import lasting_taints
from scheduling.model.nodes import Node
from scheduling.model.pools import NodeChoice, Pool
from scheduling.model.refs import Ref
from scheduling.model.resources import CPU
from scheduling.model.selectors import HOSTNAME, ZONE
from scheduling.model.source import FieldPath, Object
from scheduling.model.workloads import REVISION_LABELS, Workload
from scheduling.planning.comments import comment
from scheduling.planning.patch_file import Patched
from scheduling.planning.toleration_patch import toleration_commands, untolerating
from scheduling.reading import identity
from scheduling.reading.schema.own import OWN_VERSION

SpecChange = Callable[[Object], Object]


@dataclass(frozen=True, slots=True)
class Edit:
    title: str
    objects: list[Object] = field(default_factory=list)
    patches: list[Patched] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    caution: str | None = None
    managed_by: dict[str, str] = field(default_factory=dict)
    manifests: list[Object] = field(default_factory=list)  # what its Patches make of their targets

    def then(self, other: Edit) -> Edit:
        return Edit(
            f"{self.title}, and {other.title[0].lower()}{other.title[1:]}",
            self.objects + other.objects,
            self.patches + other.patches,
            self.commands + other.commands,
            " ".join(dict.fromkeys(filter(None, (self.caution, other.caution)))) or None,
            self.managed_by | other.managed_by,
            self.manifests + other.manifests,
        )


def kubectl(*words: str) -> str:
    return shlex.join(["kubectl", *words])


def where_to_change(workload: Workload | None) -> list[str]:
    """A comment to go before a patch that would not last."""
    if workload is None or workload.managed_by is None:
        return []
    return comment(
        f"Make this change in {workload.managed_by}, or it is soon reverted."
    ).splitlines()


def difference(old: Any, new: Any, key: str = "") -> Any:
    """A strategic merge patch. Of the lists that are changed here, only spread's is merged."""
    if isinstance(old, dict) and isinstance(new, dict):
        changed = {k: difference(old.get(k), v, k) for k, v in new.items() if old.get(k) != v}
        return changed | dict.fromkeys(old.keys() - new.keys())
    if key == "topologySpreadConstraints":
        return [*new, {"$patch": "replace"}]
    return new


class Editor:
    """Makes edits against one run: its input, and its cluster as that has settled."""

    def __init__(self, inventory: Inventory, cluster: Cluster) -> None:
        self.inventory, self.cluster = inventory, cluster
        self._applied: dict[str, Object] = {}

    def after(self, cluster: Cluster, changes: list[Change]) -> Editor:
        """An editor for the cluster that these steps have led to."""
        editor = Editor(self.inventory, cluster)
        applied = (obj for each in changes if isinstance(each, Apply) for obj in each.objects)
        editor._applied = self._applied | {identity(obj): obj for obj in applied}
        return editor

    def object(self, title: str, old: Object, new: Object) -> Edit:
        """Change the fields in which two versions of an object differ."""
        metadata = {k: v for k, v in old["metadata"].items() if k in ("name", "namespace")}
        patch = difference(old, new)
        place = ["-n", metadata.get("namespace", "default")]
        target = f"{old['kind'].lower()}/{metadata['name']}"
        header = {"apiVersion": old["apiVersion"], "kind": old["kind"], "metadata": metadata}
        objects, patches = self._patching(old, new), [Patched(old, new, header | patch)]
        if old["kind"] in ("Pod", "Job"):
            caution = f"A {old['kind']}'s placement cannot be patched in place: create it again."
            return Edit(title, objects, patches, [], caution, manifests=[new])
        workload = self.cluster.workloads.get(identity(old))
        commands, merged = where_to_change(workload), patch
        if workload:
            commands += toleration_commands(workload, old, new)
            merged = difference(untolerating(old), untolerating(new))
        if merged:
            commands.append(kubectl("patch", target, *place, "-p", orjson.dumps(merged).decode()))
        managed = {workload.id: workload.managed_by} if workload and workload.managed_by else {}
        return Edit(title, objects, patches, commands, None, managed, [new])

    def _patching(self, old: Object, new: Object) -> list[Object]:
        """A stored pod is created again, so it also loses its node and what admission gave it."""
        entry = self.inventory.find(*Ref.parse(identity(old))) if old["kind"] == "Pod" else None
        patch = patch_between(entry.obj if entry else old, new)
        return [copy.deepcopy(patch)] if patch else []

    def manifest(self, subject: str) -> Object | None:
        """A copy without uid and status, so that it is read as a manifest and not as a dump's."""
        if subject in self._applied:
            return copy.deepcopy(self._applied[subject])
        kind, namespace, name = Ref.parse(subject)
        entry = self.inventory.find(kind, namespace, name)
        if entry is None:
            workload = self.cluster.workloads.get(subject)
            return manifest_of(workload) if workload and kind in REVISION_LABELS else None
        obj = copy.deepcopy(dict(entry.obj))
        obj["metadata"].pop("uid", None)
        if obj.pop("status", None) and kind == "Pod":
            obj["spec"] = as_requested(obj.get("spec", {}))
        return None if any(fault.kind == "type" for fault in entry.obj.faults) else obj

    def pods(self, title: str, subject: str, *changes: SpecChange) -> Edit | None:
        """Change the spec of a workload's pods, or of a bare pod."""
        old = self.manifest(subject)
        if old is None:
            return None
        workload = self.cluster.workloads.get(subject)
        path: FieldPath = ("spec",) if workload is None else ("spec", "template", "spec")
        if old["kind"] == "CronJob":
            path = ("spec", "jobTemplate", *path)
        new = _changed_at(
            old, path, lambda spec: reduce(lambda s, change: change(s), changes, spec)
        )
        return None if new == old else self.object(title, old, new)

    def _definition(self, pool: Pool) -> Object | None:
        try:
            return definition_of(self.inventory, pool.name)
        except InputError:  # A step of the scenario makes it, so no object laid over can change it.
            return None

    def pool(self, title: str, pool: Pool, **fields: Any) -> Edit | None:
        """Set fields of a pool, or with None remove them. Its other fields follow the input."""
        if self._definition(pool) is None:
            return None
        ours, obj = self.inventory.of("NodePool"), as_written(self.inventory, pool.name)
        spec = {k: v for k, v in (obj.get("spec", {}) | fields).items() if v is not None}
        return Edit(title, with_pool_patches(ours, [copy.deepcopy({**obj, "spec": spec})]))

    def pool_field(self, pool: Pool, name: str, default: Any) -> Any:
        return (self._definition(pool) or {}).get("spec", {}).get(name, default)

    def changes(self, title: str, changes: list[Change], commands: list[str]) -> Edit:
        """Steps that follow the scenario's own."""
        steps = list(map(as_step, changes))
        name = f"fix-{zlib.crc32(orjson.dumps([steps, self.inventory.end])):08x}"
        spec = {"plan": True, "changes": steps}
        scenario = {"kind": "Scenario", "metadata": {"name": name}, "spec": spec}
        return Edit(title, [{"apiVersion": OWN_VERSION, **scenario}], [], commands)

    def nodes(self, title: str, names: list[str], action: str, values: Iterable[str] = ()) -> Edit:
        """Taint, label or uncordon nodes."""
        values, nodes = list(values), NodeChoice(tuple(names))
        marking = tainting if action == "taint" else labelling
        words = ["nodes", *names, *values, "--overwrite"] if values else names
        steps: list[Change] = [marking(nodes, value) for value in values] or [Uncordon(nodes)]
        return self.changes(title, steps, [kubectl(action, *words)])

    def restart(self, subject: str) -> Edit | None:
        kind, namespace, name = Ref.parse(subject)
        if kind in REVISION_LABELS:
            command = kubectl("rollout", "restart", f"{kind.lower()}/{name}", "-n", namespace)
            return self.changes(f"Restart {subject}", [Restart(subject)], [command])
        if kind == "Pod":
            obj = self.manifest(subject)
            title = f"Delete {subject} and create it again"
            caution = "It has no controller, so only you can create it again, and its work is lost."
            return Edit(title, self._patching(obj, obj), caution=caution) if obj else None
        pods = [pod for pod in self.cluster.pods.of(subject) if pod.placed]
        steps: list[Change] = [Delete(f"Pod/{pod.key}") for pod in pods]
        command = kubectl("delete", "pod", *(pod.name for pod in pods), "-n", namespace)
        edit = self.changes(f"Delete the pods of {subject}", steps, [command])
        caution = "Its pods all stop at once, whatever their budget, and their work is lost."
        return replace(edit, caution=caution) if pods else None

    def more_nodes(
        self, group: str, members: list[Node], zones: list[str], number: int
    ) -> Edit | None:
        """Grow a pool by its own shape, or any group by copies of its largest node."""
        title = f"Add {plural(number, 'node')} to the {group} pool"
        pool = self.cluster.pools.get(group)
        lead = growing_group(groups_of(self.cluster, pool)) if pool else None
        if pool and lead and lead.entry:
            total = len(self.cluster.nodes_of(lead.as_pool)) + number
            grown: Object = {"count": total}
            if lead.autoscale and total > lead.autoscale[1]:
                grown["autoscale"] = {"min": lead.autoscale[0], "max": total}
            entries = self.pool_field(pool, "nodeGroups", [])
            entries = [each | grown if each["name"] == lead.name else each for each in entries]
            return self.pool(title, pool, nodeGroups=entries)
        if pool and pool.autoscale and len(members) >= pool.autoscale[1]:
            least, most = pool.autoscale[0], len(members) + number
            raising = f"Raise the maximum of the {group} pool to {plural(most, 'node')}"
            return self.pool(raising, pool, autoscale={"min": least, "max": most})
        obj = self._definition(pool) if pool else None
        if pool and pool.new and obj and lead and lead.live and lead.planned and not pool.manager:
            # Only a total says that a live group has too few.
            spec = copy.deepcopy(obj["spec"])
            others = sum(each.count for each in groups_of(self.cluster, pool)) - lead.count
            total = len(members) - others + number
            entry = {"name": lead.name, **spec.pop("newNodes"), "count": total}
            if spec.pop("autoscale", None) and lead.autoscale:
                entry["autoscale"] = {
                    "min": lead.autoscale[0],
                    "max": max(lead.autoscale[1], total),
                }
            return self.pool(title, pool, newNodes=None, autoscale=None, nodeGroups=[entry])
        if pool and pool.new:
            new = self.pool_field(pool, "newNodes", {}) | {"count": pool.new.count + number}
            total, fields = len(members) + number, {"newNodes": new}
            if pool.autoscale and total > pool.autoscale[1]:
                fields["autoscale"] = {"min": pool.autoscale[0], "max": total}
            if edit := self.pool(title, pool, **fields):
                return edit
        members = members or self.cluster.state.nodes()
        if not members:
            return None
        model = max(members, key=lambda node: node.allocatable.get(CPU, 0))
        title = f"Add {plural(number, 'node')} like {model.name}"
        title += f" to the {group} pool" if pool else ""
        if pool and (
            edit := self.pool(
                title, pool, newNodes={"count": number, "like": model.name, "zones": zones}
            )
        ):
            return edit
        taken = self.cluster.state.table.index
        names = (name for i in count(1) if (name := f"{model.name[:50]}-copy-{i}") not in taken)
        places = islice(zip(names, cycle(zones or [""])), number)
        return Edit(title, [_node_like(model, name, zone) for name, zone in places])


def _changed_at(obj: Object, path: FieldPath, change: SpecChange) -> Object:
    if not path:
        return change(obj)
    return {**obj, str(path[0]): _changed_at(obj.get(str(path[0]), {}), path[1:], change)}


def _node_like(model: Node, name: str, zone: str) -> Object:
    def quantities(amounts: Mapping[str, int]) -> Object:
        return {key: f"{n}m" if key == CPU else str(n) for key, n in amounts.items()}

    labels = {**model.labels, HOSTNAME: name} | ({ZONE: zone} if zone else {})
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [taint._asdict() for taint in lasting_taints(model)]},
        "status": {"allocatable": quantities(model.allocatable)},
    }
