"""The input, sorted by kind, with each object that is given twice counted once."""

from __future__ import annotations

import copy
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from scheduling.manifests.charts import RunningNamespaces, is_idle_hook
from scheduling.manifests.patches import as_applied, patched, target_of
from scheduling.manifests.pool_patches import with_whole_pools
from scheduling.model.findings import Finding, incomplete, nearest
from scheduling.model.refs import Ref
from scheduling.model.selectors import Labels
from scheduling.model.source import Manifest
from scheduling.reading import identity, kind_name
from scheduling.reading.schema.custom import is_volcano_job

OWN_KINDS = ("NodePool", "Scenario")  # no other object is read differently for them


class Entry(NamedTuple):
    """An object, its place in the input, and the earlier versions that it stands for."""

    obj: Manifest
    position: int
    earlier: tuple[Manifest, ...] = ()


class Inventory:
    """As with `kubectl apply`, a later object replaces an earlier one and keeps its place."""

    def __init__(
        self, objects: Iterable[Manifest], start: int = 0, running: Iterable[str] = ()
    ) -> None:
        """`running` names the workloads of a cluster to which the objects are applied."""
        self._kinds: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        self.stubs: dict[str, Manifest] = {}
        self.stub_positions: dict[str, int] = {}  # of those that make pods here
        self.passed_over: Counter[str] = Counter()
        self.replaced: dict[str, None] = {}
        self.implied: frozenset[str] = frozenset()  # written from their pods, and never given
        self.end = start
        given = with_whole_pools(objects)
        namespaces = RunningNamespaces(given, running)
        self.findings = namespaces.findings
        for obj in given:
            if is_idle_hook(obj):
                self.passed_over[f"{obj['kind']} (Helm hook)"] += 1
            elif obj["kind"] == "PassedOver":
                self.passed_over.update(obj.get("counts", {}))
            elif kind := kind_name(obj):
                known = _without_unknown_fields(obj) if obj.faults else obj
                self._add(kind, namespaces.with_namespace(known))
            else:
                self.stubs[identity(obj)] = obj
                if is_volcano_job(obj):
                    self.stub_positions.setdefault(identity(obj), self.end)
                    self.end += 1
                else:
                    self.passed_over[obj["kind"]] += 1
        self._make_patches()

    def _make_patches(self) -> None:
        """A patch holds for the last version of its target, wherever it stands in the input."""
        for patch in self.of("Patch"):
            target = target_of(patch)
            entries = self._kinds.get(Ref.parse(target).kind, {})
            if target not in entries:
                hint = nearest(target, entries)
                message = f"It is for {target}, which the input lacks, so it has no effect.{hint}"
                self.findings.append(
                    incomplete(identity(patch), message, patch.at("spec", "target"))
                )
                continue
            obj = entries[target].obj
            if (new := patched(obj, patch)) != as_applied(obj):
                self._add(obj["kind"], Manifest(new, obj.source, obj.faults))

    def with_own(self, objects: Iterable[Manifest]) -> Inventory:
        """A copy with the pools and Scenarios of an input that is otherwise the same."""
        own = Inventory(o for o in objects if o["kind"] in OWN_KINDS and kind_name(o) in OWN_KINDS)
        other, before = copy.copy(self), set(map(identity, self.of(*OWN_KINDS)))
        other._kinds = self._kinds | own._kinds
        other.end += max(own.end - len(before), 0)
        kept = (name for name in self.replaced if name not in before or name in own.replaced)
        other.replaced = dict.fromkeys([*kept, *own.replaced])
        return other

    def with_objects(self, objects: Iterable[Manifest]) -> Inventory:
        """A copy in which these stand for the objects of the same names."""
        other = copy.copy(self)
        other._kinds = defaultdict(dict, {kind: dict(own) for kind, own in self._kinds.items()})
        for obj in objects:
            entries, name = other._kinds[obj["kind"]], identity(obj)
            entries[name] = entries[name]._replace(obj=obj)
        return other

    def _add(self, kind: str, obj: Manifest) -> None:
        entries, name = self._kinds[kind], identity(obj)
        if earlier := entries.get(name):
            entries[name] = Entry(obj, earlier.position, (*earlier.earlier, earlier.obj))
            self.replaced[name] = None
        else:
            entries[name] = Entry(obj, self.end)
            self.end += 1

    def entries(self, *kinds: str) -> list[Entry]:
        return [entry for kind in kinds for entry in self._kinds.get(kind, {}).values()]

    def of(self, *kinds: str) -> list[Manifest]:
        return [entry.obj for entry in self.entries(*kinds)]

    def find(self, kind: str, namespace: str, name: str) -> Entry | None:
        return self._kinds.get(kind, {}).get(f"{kind}/{namespace}/{name}")

    def node_labels(self) -> Iterator[Labels]:
        return (obj["metadata"].get("labels", {}) for obj in self.of("Node"))

    def counts(self) -> dict[str, int]:
        return {kind: len(entries) for kind, entries in sorted(self._kinds.items())}

    def __iter__(self) -> Iterator[Manifest]:
        return iter(self.of(*self._kinds))

    def unknown_fields(self) -> Iterator[Finding]:
        for obj in self:
            for fault in obj.faults:
                if fault.kind == "unknown":
                    source = obj.at(*fault.path)
                    yield Finding("unknown-field", "warning", identity(obj), fault.message, source)


def _without_unknown_fields(obj: Manifest) -> Manifest:
    """The reader leaves an unknown key with no value; a cluster drops it."""

    def pruned(value: Any) -> Any:
        if isinstance(value, Manifest) and value is not obj:
            return value
        if isinstance(value, dict):
            return {key: pruned(part) for key, part in value.items() if part is not None}
        return list(map(pruned, value)) if isinstance(value, list) else value

    return Manifest(pruned(obj), obj.source, obj.faults)
