"""What a person changed between the inputs of two runs."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson

from poolplanner.inventory.contents import bare, by_subject, patches_in, with_patches, written_in
from poolplanner.inventory.layers import is_stored
from poolplanner.inventory.merging import differences
from scheduling.api.objects import Input, Manifest, Object, Ref
from scheduling.api.reports import listing, plural

_UNSAID = ("spec", "template", "resources")
_SPELT_FIELDS = 4


def edits_between(before: Input, after: Input) -> list[str]:
    """A sentence for each object. What a dump or a sketch brought is counted by kind.

    Scenario objects are left out, as the reports name their changes.
    """
    old, new = by_subject(before), by_subject(after)
    edits, live = list[str](), Counter[str]()
    for subject in old | new:
        was, now, kind = old.get(subject, []), new.get(subject, []), Ref.parse(subject).kind
        if was == now or kind == "Scenario":
            continue
        if patches_in(was) == patches_in(now) and all(map(_is_live, _written(was, now))):
            live[kind] += 1
        else:
            edits += _edit(subject, _effective(subject, was), _effective(subject, now))
    if live:
        kinds = [plural(count, kind) for kind, count in live.most_common()]
        edits.append(f"The cluster differs in {listing(kinds, len(kinds))}")
    return edits


def _written(*sides: list[Manifest]) -> Iterator[Manifest]:
    return filter(None, map(written_in, sides))


def _is_live(obj: Manifest) -> bool:
    owned = (obj.get("metadata") or {}).get("ownerReferences")
    return bool(obj["kind"] == "Node" or is_stored(obj) or owned or obj.get("status"))


def _effective(subject: str, objects: list[Manifest]) -> Object | None:
    written, patches = written_in(objects), patches_in(objects)
    return with_patches(written or bare(subject), patches) if objects else None


def _edit(subject: str, was: Object | None, now: Object | None) -> Iterator[str]:
    if was is None and now and now["kind"] == "ClusterSettings":
        was = {**now, "spec": {}}
    if was is None or now is None:
        yield f"{'Added' if now else 'Removed'} {subject}"
    elif fields := [_spelt(*each) for each in differences(dict(was), dict(now))]:
        for start in range(0, len(fields), _SPELT_FIELDS):
            yield f"{subject}: {', '.join(fields[start : start + _SPELT_FIELDS])}"


def _spelt(path: tuple[str, ...], was: Any, now: Any) -> str:
    # An entry of a list that has no name, such as a toleration, is known by its whole content.
    keys = [key for key in path if key not in _UNSAID and not key.startswith("[")]
    field = ".".join(keys or path)
    if was is None or now is None:
        return f"{field} {'removed' if now is None else f'set to {_value(now)}'}"
    return f"{field} {_value(was)} → {_value(now)}"


def _value(value: Any) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode().replace('"', "")
