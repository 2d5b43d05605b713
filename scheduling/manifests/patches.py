"""Edits to single fields of an object, which hold whatever else changes in it.

A Patch `remove`s some fields and then `set`s others. Maps merge by key. The lists in `_KEYS` merge
entry by entry, so two patches may each add a toleration. So may two each add a node rule: see
`node_terms`. Any other list is replaced whole.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Hashable
from typing import Any

import orjson

from scheduling.manifests import node_terms
from scheduling.manifests.common import blaming
from scheduling.model.findings import listing
from scheduling.model.pools import name_from
from scheduling.model.source import Manifest, Object
from scheduling.reading import identity
from scheduling.reading.schema.own import OWN_VERSION
from scheduling.reading.schema.patches import TARGETS

_STAMPS = ("uid", "creationTimestamp")


def _fields(*names: str, **defaults: str) -> Callable[[Object], Hashable]:
    given = dict.fromkeys(names, "") | defaults
    return lambda entry: tuple(entry.get(name) or default for name, default in given.items())


def _whole(entry: object) -> Hashable:
    return orjson.dumps(entry, option=orjson.OPT_SORT_KEYS)


# Lists of a pool in which an entry is told from another by all that it says.
SETS = ("members", "guests", "taints", "startupTaints", "names")
# What tells one entry of a list from another.
_KEYS: dict[str, Callable[[Object], Hashable]] = {
    **dict.fromkeys(SETS, _whole),
    "nodeGroups": _fields("name"),
    "containers": _fields("name"),
    "initContainers": _fields("name"),
    "volumes": _fields("name"),
    "schedulingGates": _fields("name"),
    "ports": _fields("containerPort", protocol="TCP"),
    "tolerations": _fields("key", "value", "effect", operator="Equal"),
    "topologySpreadConstraints": _fields("topologyKey", "whenUnsatisfiable"),
}
# Their entries are patched field by field. An entry of the other lists is set or removed whole.
_CONTAINERS = ("containers", "initContainers", "nodeGroups")


def as_applied(obj: Object) -> Object:
    """An object without what a cluster wrote into it, which would make it a fact of a dump."""
    metadata = {key: value for key, value in obj["metadata"].items() if key not in _STAMPS}
    return {key: value for key, value in obj.items() if key != "status"} | {"metadata": metadata}


def target_of(patch: Manifest) -> str:
    """Raises InputError."""
    target: str = patch.get("spec", {}).get("target", "")
    with blaming(patch, "spec", "target"):
        kind = TARGETS.get(target.partition("/")[0])
        if kind is None or target.count("/") != (2 if kind.scope == "namespace" else 1):
            raise ValueError(
                "a Patch needs a spec.target such as Deployment/shop/web, of one of these kinds: "
                f"{listing(sorted(TARGETS), len(TARGETS))}"
            )
    with blaming(patch, "spec", "set", "metadata"):
        for fields in (patch["spec"].get("set", {}), patch["spec"].get("remove", {})):
            if {"name", "namespace", *_STAMPS} & {
                *fields.get("metadata", {})
            } or "status" in fields:
                raise ValueError("a Patch cannot change a name, a namespace or a status")
    return target


def patched(obj: Object, patch: Object) -> Object:
    """A manifest of the object with the patch made. It shares the unchanged parts."""
    spec = patch["spec"]
    manifest: Object = _set(_remove(as_applied(obj), spec.get("remove", {})), spec.get("set", {}))
    return manifest


def patch_between(old: Object, new: Object, name: str | None = None) -> Object | None:
    """The Patch that makes one version of an object into another, unless they are the same."""
    before, after = as_applied(old), as_applied(new)
    fields = {"set": _added(before, after), "remove": _removed(before, after)}
    if not any(fields.values()):
        return None
    spec = {"target": identity(old)} | {key: value for key, value in fields.items() if value}
    digest = zlib.crc32(orjson.dumps(spec, option=orjson.OPT_SORT_KEYS))
    name = name or f"{name_from(old['metadata']['name'], 54)}-{digest:08x}"
    return {"apiVersion": OWN_VERSION, "kind": "Patch", "metadata": {"name": name}, "spec": spec}


def patch_without(patch: Object, *fields: Object) -> Object | None:
    """The Patch less what it sets or removes in these parts of its target, if anything is left."""
    ways = {way: patch["spec"].get(way) for way in ("set", "remove")}
    for each in filter(None, fields):
        ways = {way: part and _untouched(part, each) for way, part in ways.items()}
    left = {way: part for way, part in ways.items() if part}
    return {**patch, "spec": {"target": patch["spec"]["target"], **left}} if left else None


def _untouched(value: Any, fields: Any, field: str = "") -> Any:
    if isinstance(value, dict) and isinstance(fields, dict) and fields:
        left = {k: _untouched(v, fields[k], k) if k in fields else v for k, v in value.items()}
        return {key: part for key, part in left.items() if part is not None} or None
    if not (_keyed(field, value, fields) and fields):
        return None
    touched, kept = _by_key(field, fields), []
    for entry in value:
        other = touched.get(_KEYS[field](entry))
        if other is None:
            kept.append(entry)
        elif field in _CONTAINERS and len(other) > 1 and (rest := _untouched(entry, other)):
            kept.append({"name": entry.get("name", "")} | rest)
    return kept or None


def _keyed(field: str, *lists: Any) -> bool:
    return field in _KEYS and all(
        isinstance(entries, list) and (field in SETS or all(isinstance(e, dict) for e in entries))
        for entries in lists
    )


def _by_key(field: str, entries: list[Object]) -> dict[Hashable, Object]:
    return {_KEYS[field](entry): entry for entry in entries}


def _set(value: Any, wanted: Any, field: str = "") -> Any:
    if isinstance(value, dict) and isinstance(wanted, dict):
        return value | {key: _set(value.get(key), part, key) for key, part in wanted.items()}
    if node_terms.are(field, value, wanted):
        return node_terms.with_set(value, wanted)
    if not _keyed(field, value, wanted):
        return wanted
    key, new, known = _KEYS[field], _by_key(field, wanted), _by_key(field, value)
    if field in _CONTAINERS:
        kept = [_set(entry, new.get(key(entry), {})) for entry in value]
    else:
        kept = [new.get(key(entry), entry) for entry in value]
    merged = kept + [entry for entry in wanted if key(entry) not in known]
    if field == "nodeGroups" and known.keys() <= new.keys():  # It names them all, so in order.
        merged.sort(key=lambda entry: [*new].index(key(entry)))
    return merged


def _remove(value: Object, unwanted: Object) -> Object:
    kept = dict(value)
    for field in unwanted.keys() & value.keys():
        part, gone = value[field], unwanted[field]
        rest: Any = None
        if isinstance(part, dict) and isinstance(gone, dict) and gone:
            rest = _remove(part, gone)
        elif node_terms.are(field, part, gone):
            rest = node_terms.without(part, gone)
        elif _keyed(field, part, gone) and gone:
            rest = _without_entries(field, part, _by_key(field, gone))
        if rest or rest == part:
            kept[field] = rest
        else:
            del kept[field]
    return kept


def _without_entries(
    field: str, entries: list[Object], unwanted: dict[Hashable, Object]
) -> list[Object]:
    """A container goes whole only if it is given by its name alone."""
    kept = []
    for entry in entries:
        gone = unwanted.get(_KEYS[field](entry))
        if gone is None:
            kept.append(entry)
        elif field in _CONTAINERS and (parts := {k: v for k, v in gone.items() if k != "name"}):
            kept.append(_remove(entry, parts))
    return kept


def _added(old: Object, new: Object) -> Object:
    fields: Object = {}
    for field, part in new.items():
        was = old.get(field)
        if part == was:
            continue
        if isinstance(part, dict) and isinstance(was, dict):
            if more := _added(was, part):
                fields[field] = more
            elif not part:
                fields[field] = part
        elif node_terms.are(field, was, part):
            if terms := node_terms.between(old[field], part).added:
                fields[field] = terms
        elif _keyed(field, was, part) and part:
            if entries := _added_entries(field, _by_key(field, old[field]), part):
                fields[field] = entries
        else:
            fields[field] = part
    return fields


def _added_entries(field: str, old: dict[Hashable, Object], new: list[Object]) -> list[Object]:
    entries = []
    for entry in new:
        was = old.get(_KEYS[field](entry))
        if was and field in _CONTAINERS:
            if more := _added(was, entry):
                entries.append({"name": entry.get("name", "")} | more)
        elif entry != was:
            entries.append(entry)
    return entries


def _removed(old: Object, new: Object) -> Object:
    fields: Object = {}
    for field, was in old.items():
        part = new.get(field)
        gone: Any = None
        if isinstance(part, dict) and isinstance(was, dict):
            gone = _removed(was, part)
        elif node_terms.are(field, was, part):
            gone = node_terms.between(was, new[field]).removed
        elif _keyed(field, was, part or []):
            gone = _removed_entries(field, was, _by_key(field, part or []))
        if gone or field not in new:
            fields[field] = gone or was
    return fields


def _removed_entries(field: str, old: list[Object], new: dict[Hashable, Object]) -> list[Object]:
    entries = []
    for entry in old:
        kept = new.get(_KEYS[field](entry))
        name = {"name": entry.get("name", "")} if field in _CONTAINERS else {}
        if kept is None:
            entries.append(name if field in _CONTAINERS else entry)
        elif field in _CONTAINERS and (gone := _removed(entry, kept)):
            entries.append(name | gone)
    return entries
