"""The lines of an object's fields."""

from __future__ import annotations

import sys
from typing import Any

from scheduling.model.source import Source
from scheduling.reading.documents import Document, LinedList, LinedMap


def locate(document: Document, file: str, kept: dict[str, Any]) -> Source:
    """The document's place, with the lines of the fields that were `kept` of it."""
    lines: dict[str, int] = {}

    def visit(raw: Any, kept: Any, path: str, parent_line: int) -> None:
        if isinstance(raw, LinedMap) and isinstance(kept, dict):
            prefix = f"{path}." if path else ""
            keys = [key for key in kept if key in raw.lines]
            children = [(prefix + key, raw[key], kept[key], raw.lines[key]) for key in keys]
        elif isinstance(raw, LinedList) and isinstance(kept, list):
            given = [pair for pair in zip(raw, raw.lines, strict=True) if pair[0] is not None]
            if len(given) > len(kept):
                # Volumes that do not matter were left out.
                names = {str(part.get("name")) for part in kept if isinstance(part, dict)}
                given = [
                    p for p in given if not isinstance(p[0], dict) or str(p[0].get("name")) in names
                ]
            pairs = enumerate(zip(given, kept, strict=False))
            children = [(f"{path}[{i}]", item, part, line) for i, ((item, line), part) in pairs]
        else:
            return
        for child_path, raw_child, kept_child, line in children:
            # A field on its parent's line is found through the parent.
            if line != parent_line:
                lines[sys.intern(child_path)] = line
            if child_path != "status.images":
                visit(raw_child, kept_child, child_path, line)

    visit(document.value, kept, "", document.line)
    return Source(file, document.line, lines)
