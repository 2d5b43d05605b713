"""Who changed what in a scenario."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import unified_diff
from typing import Any

import orjson
import yaml

from poolplanner.accounts.acting import Access, acting
from poolplanner.common.columns import column_text, packed, unpacked
from poolplanner.inventory.merging import Path, changed_fields
from poolplanner.inventory.models import Part
from poolplanner.scenarios.kept import keep
from poolplanner.scenarios.models import Edit, Scenario
from scheduling.api.reports import plural

UNDID, WENT_BACK = "Undid:", "Went back to"  # how the summaries of these edits start
_NAMED_PARTS = 5
_SEARCHED_EDITS = 200

Touched = dict[str, tuple[Any, Any]]  # by subject, what it was and what it is


def record(
    scenarios: Iterable[Scenario], summary: str, diff: str = "", touched: Touched | None = None
) -> None:
    """Call it once the change is made, since it keeps the version."""
    author = (acting.get() or Access()).author
    fields = {subject: changed_fields(*pair) for subject, pair in (touched or {}).items()}
    edits = Edit.objects.bulk_create(
        Edit(
            scenario=each,
            author=author,
            summary=column_text(summary),
            diff=diff,
            fields=packed(fields),
        )
        for each in scenarios
    )
    for edit in edits:
        keep(edit)


def record_touched(scenario: Scenario, summary: str, touched: Touched) -> None:
    sides = [{subject: pair[side] for subject, pair in touched.items()} for side in (0, 1)]
    if len(touched) == 1:
        sides = list(*touched.values())
    record([scenario], summary, difference(*sides), touched)


def conflicting(
    scenario: Scenario, subject: str, fields: Iterable[Path], after: int = 0
) -> list[Edit]:
    """The edits that last changed these fields of an object, the latest first."""
    wanted, found = list(fields), []
    for edit in scenario.edits.filter(id__gt=after, fields__isnull=False)[:_SEARCHED_EDITS]:
        changed = unpacked(edit.fields or b"").get(subject, ())
        if met := [field for field in wanted if any(_overlap(field, each) for each in changed)]:
            found.append(edit)
            wanted = [field for field in wanted if field not in met]
    return found


def _overlap(one: Sequence[str], other: Sequence[str]) -> bool:
    return all(a == b for a, b in zip(one, other, strict=False))


def difference(before: object, after: object) -> str:
    """Of plain data, as lines of YAML. It is empty if they are the same."""
    lines = list(unified_diff(_lines(before), _lines(after), n=2, lineterm=""))[3:]
    return "\n".join("…" if line.startswith("@@") else line for line in lines)


def record_added(
    scenario: Scenario, parts: Sequence[Part], others: Mapping[str, int], touched: Touched
) -> None:
    """`others` counts by kind the objects of a dump, which cannot be edited."""
    names = [str(part) for part in parts[:_NAMED_PARTS]]
    if rest := sum(others.values()) + len(parts) - len(names):
        names.append(f"{rest:,} {'more ' if names else ''}object{'s' if rest > 1 else ''}")
    if names:
        diff = difference(*touched[parts[0].subject]) if len(parts) == 1 else ""
        if rest:
            counted = (plural(count, f"{kind} object") for kind, count in others.items())
            diff = "\n".join(filter(None, [*(f"+{each}" for each in (*parts, *counted)), diff]))
        record([scenario], f"Added {', '.join(names)}", diff, touched)


def _lines(data: object) -> list[str]:
    if not data:
        return []
    plain = orjson.loads(orjson.dumps(data))  # with no subclass of dict, and no shared part
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True).splitlines()
