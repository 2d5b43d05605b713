"""What the two parsers hand over, and the causes that more than one stage can name."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from scheduling.model.source import Object
from scheduling.reading import limits

TEMPLATE = (
    "this is a template with an unrendered {{ }} placeholder; "
    "render it first, for example with `helm template`"
)
TOO_DEEP = f"values are nested deeper than the limit of {limits.DEPTH} levels"
TOO_FULL = f"one object holds more than the limit of {limits.OBJECT_VALUES:,} values"
TOO_MANY = f"there are more objects than the limit of {limits.OBJECTS:,}"
METADATA_KEYS = frozenset({"name", "namespace", "labels", "annotations", "generateName"})


def lost_indentation(key: str) -> str:
    return (
        f"the indentation was lost: `{key}:` is empty and its fields stand beside it; "
        "copy the text again with its leading spaces"
    )


def may_be_list(fields: Object) -> bool:
    """Whether `items` beside these fields are objects. kubectl writes `kind` after them."""
    return str(fields.get("kind") or "List").endswith("List")


def shown(key: str) -> str:
    """A key as a message may quote it. What follows its first word could be a secret.

    So could a long run of letters and digits, which a token has and a field's name has not.
    """
    word = re.split(r"[^\w./-]|(?=[A-Za-z]*[0-9])[A-Za-z0-9]{16}", key[:80], maxsplit=1)[0]
    return word if word == key else f"{word}…"


class LinedMap(dict[str, Any]):
    """A mapping with the line of each key."""

    __slots__ = ("lines",)
    lines: dict[str, int]


class LinedList(list[Any]):
    """A sequence with the line of each entry."""

    __slots__ = ("lines",)
    lines: list[int]


@dataclass(slots=True)
class Document:
    """A whole document, or one item of a list. The list itself follows its items, emptied."""

    value: Any
    line: int
    # For an item: the fields of its list that have been read so far.
    envelope: Object | None = None
    # Whether the lines of its fields are worth keeping.
    detailed: bool = False
