"""Patches of our NodePools, and what a pool loses to a later object.

Such a Patch stands for the whole NodePool that it makes, at its own place in the input. So a
NodePool that is given after it replaces its work, as with any object that is given twice.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from scheduling.manifests.common import is_stored
from scheduling.manifests.patches import SETS, as_applied, patch_between, patched, target_of
from scheduling.model.source import FieldPath, Manifest, Object
from scheduling.reading import identity, kind_name, sanitize
from scheduling.reading.schema.definitions import KARPENTER_POOL, MADE_FROM
from scheduling.reading.schema.own import own_object

_GROUPS = "nodeGroups"
# By a field's name, where it is written and its value. An entry of a set is a field of its own.
_Fields = dict[tuple[str, str], tuple[FieldPath, Any]]


def _pool_named_by(obj: Object) -> str | None:
    """The pool that this states or patches."""
    if obj["kind"] not in ("NodePool", "Patch") or kind_name(obj) != obj["kind"]:
        return None
    name = identity(obj) if obj["kind"] == "NodePool" else obj.get("spec", {}).get("target")
    return name if isinstance(name, str) and name.startswith("NodePool/") else None


def _in_order(objects: list[Manifest]) -> Iterator[tuple[Manifest, Manifest | None, Manifest]]:
    """Each object, the pool that it replaces, and what it comes to. A Patch waits for its pool."""
    last = {identity(obj): obj for obj in objects if obj["kind"] == "Patch"}
    given = {_pool_named_by(obj) for obj in objects if obj["kind"] == "NodePool"}
    pools: dict[str, Manifest] = {}
    waiting: defaultdict[str, list[Manifest]] = defaultdict(list)
    for obj in objects:
        name = _pool_named_by(obj)
        if name is None or name not in given:
            yield obj, None, obj
        elif obj["kind"] == "Patch" and last[identity(obj)] is not obj:
            continue
        elif obj["kind"] == "Patch" and name not in pools:
            waiting[name].append(obj)
        else:
            for each in (obj, *waiting.pop(name, ())):
                before = pools.get(name)
                pools[name] = _made(before, each) if before and each["kind"] == "Patch" else each
                yield each, before, pools[name]


def _made(pool: Manifest, patch: Manifest) -> Manifest:
    target_of(patch)
    source = patch.source if patch.faults else pool.source
    return Manifest(patched(pool, patch), source, pool.faults + patch.faults)


def with_whole_pools(objects: Iterable[Manifest]) -> list[Manifest]:
    """The objects, with the NodePool that each Patch of one makes. Raises InputError."""
    given = list(objects)
    if not any(obj["kind"] == "Patch" and _pool_named_by(obj) for obj in given):
        return given
    return [whole for _, _, whole in _in_order(given)]


def with_pool_patches(pools: Iterable[Object], edits: Iterable[Object]) -> list[Object]:
    """An answer's edits, with a Patch in place of each new version of one of these pools."""
    known, found = {identity(pool): pool for pool in pools}, []
    for obj in edits:
        name = _pool_named_by(obj) if obj["kind"] == "NodePool" else None
        found.append(_patch(known[name], obj) if name in known else obj)
        if name:
            known[name] = obj
    return found


def _patch(old: Object, new: Object) -> Object:
    old, new = (as_applied(sanitize([dict(each)])[0]) for each in (old, new))
    idle = own_object("Patch", old["metadata"]["name"], {"target": identity(old)})
    patch: Object = orjson.loads(orjson.dumps(patch_between(old, new) or idle))
    spec, names = patch["spec"], _group_names(new)
    if _group_names(patched(old, patch)) != names:
        fields = spec.setdefault("set", {}).setdefault("spec", {})
        stated = {entry.get("name"): entry for entry in fields.get(_GROUPS, ())}
        fields[_GROUPS] = [stated.get(name, {"name": name}) for name in names]
    if was := _overwritten(old.get("spec", {}), new.get("spec", {})):
        spec["was"] = {"spec": orjson.loads(orjson.dumps(was))}
    return patch


def _group_names(pool: Object) -> list[str]:
    return [entry.get("name") for entry in pool.get("spec", {}).get(_GROUPS, ())]


def _overwritten(old: Object, new: Object) -> Object:
    """The values that a Patch takes away, and that its `remove` does not show."""
    lost: Object = {}
    for field, was in old.items():
        now = new.get(field)
        part: Any = None
        if field == _GROUPS:
            kept = {entry.get("name"): entry for entry in now or ()}
            rest = ((e, _overwritten(e, kept[e["name"]]) if e["name"] in kept else e) for e in was)
            part = [{"name": entry["name"]} | fields for entry, fields in rest if fields] or None
        elif isinstance(was, dict) and isinstance(now, dict):
            part = _overwritten(was, now) or None
        elif field not in SETS and now not in (None, was):
            part = was
        if part is not None:
            lost[field] = part
    return lost


def made_from(pool: Object) -> dict[str, str]:
    """The annotation for an edited copy of Karpenter's NodePool, which no Patch can change."""
    return {MADE_FROM: f"{zlib.crc32(_spelt(pool.get('spec', {})).encode()):08x}"}


def _of_karpenter(objects: list[Manifest]) -> Iterator[tuple[Manifest, Manifest, Manifest]]:
    """To replace a dump's NodePool is what a plan is for, and so is to replace it by an answer."""
    pools: dict[str, Manifest] = {}
    for obj in (obj for obj in objects if kind_name(obj) == KARPENTER_POOL):
        before, marks = pools.get(identity(obj)), obj["metadata"].get("annotations")
        mark = marks.get(MADE_FROM) if isinstance(marks, dict) else None
        if before and not is_stored(before) and mark != made_from(before)[MADE_FROM]:
            yield obj, before, obj
        pools[identity(obj)] = obj


def overridden(objects: Iterable[Manifest]) -> Iterator[str]:
    """Says where a pool does not stand as it was written. Raises InputError.

    A Patch that finds the values which it was made for overrides nothing.
    """
    given = [obj for obj in objects if obj["kind"] in ("NodePool", "Patch")]
    yield from _overrides(_in_order(list(filter(_pool_named_by, given))))
    for each in _of_karpenter(given):
        yield from _overrides([each])


def _overrides(versions: Iterable[tuple[Manifest, Manifest | None, Manifest]]) -> Iterator[str]:
    writers: dict[tuple[str, tuple[str, str]], tuple[FieldPath, Manifest]] = {}
    for obj, before, after in versions:
        name, is_patch = identity(after), obj["kind"] == "Patch"
        old, new = _fields(before or {}), _fields(after)
        changed = [key for key in old | new if _value(old, key) != _value(new, key)]
        said = changed if before else []
        if is_patch:
            known = _fields(obj["spec"].get("remove")) | _fields(obj["spec"].get("was"))
            said = [key for key in said if _value(old, key) not in (None, _value(known, key))]
        if before and said:
            how = "patches" if is_patch else "gives"
            lines = [
                f"{_place(obj)} {how} the pool {after['metadata']['name']}"
                f"{'' if is_patch else ' again'}, and overrides what came before it:"
            ]
            for key in said:
                path, writer = writers.get((name, key), (old[key][0] if key in old else (), before))
                lines.append(f"  {_difference(key, old, new)} {_place(writer, *path)}")
            yield "\n".join(lines)
        for key in (key for key in changed if key in new) if is_patch else new:
            writers[name, key] = (() if is_patch else new[key][0]), obj


def _place(obj: Manifest, *path: str | int) -> str:
    return str(obj.at(*path) or identity(obj))


def _value(fields: _Fields, key: tuple[str, str]) -> str | None:
    return _spelt(fields[key][1]) if key in fields else None


def _spelt(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    plain = isinstance(value, str) and value
    return plain or orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def _difference(key: tuple[str, str], old: _Fields, new: _Fields) -> str:
    (field, entry), was, now = key, _value(old, key), _value(new, key)
    if entry:
        return f"{field} {'has' if now else 'lacks'} {entry}, which is {'not ' * bool(now)}in"
    if was is None:
        return f"{field} is {now}, which is not in"
    return f"{field} is {now or 'left out'}, but {was} in"


def _fields(pool: Any) -> _Fields:
    spec = pool.get("spec") if isinstance(pool, dict) else None
    return dict(_leaves(spec, "", ("spec",))) if isinstance(spec, dict) else {}


def _leaves(
    value: Any, name: str, path: FieldPath
) -> Iterator[tuple[tuple[str, str], tuple[FieldPath, Any]]]:
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _leaves(part, f"{name}.{key}" if name else key, (*path, key))
    elif isinstance(value, list) and path[-1] in (*SETS, "requirements"):
        for i, entry in enumerate(value):
            yield (name, _spelt(entry)), ((*path, i), entry)
    elif isinstance(value, list) and path[-1] == _GROUPS:
        for i, entry in enumerate(value):
            if isinstance(entry, dict):
                yield from _leaves(entry, f"{name}[{entry.get('name')}]", (*path, i))
    elif value is not None:
        yield (name, ""), (path, value)
