"""Lay an answer's objects over the stored plan, and take them back."""

from collections.abc import Iterable

from django.db import transaction

from poolplanner.common.columns import column_text
from poolplanner.inventory import contents
from poolplanner.inventory.contents import is_patch, patches_in, written_in
from poolplanner.inventory.merging import merge
from poolplanner.inventory.models import NodePool, Part
from poolplanner.scenarios import history, parts
from poolplanner.scenarios.models import PlanEdit, Scenario
from poolplanner.scenarios.pins import release_workloads
from poolplanner.scenarios.services import locked, mark_edited
from scheduling import InputError
from scheduling.api.objects import Input, Manifest, Object, identity, pack, sanitize


class UndoError(InputError):
    """A later edit stands in the way."""


@transaction.atomic
def edit_plan(scenario: Scenario, objects: Iterable[Object], summary: str) -> PlanEdit:
    """An object that exists is patched in the fields that differ. No run is queued.

    Raises InputError.
    """
    scenario, given = locked(scenario), contents.by_subject(sanitize(objects))
    patchable = (
        s for s, each in given.items() if is_patch(each[0]) or contents.can_be_patched(each[0])
    )
    imported = parts.imported_objects(scenario, patchable)
    layer, replaced, added = parts.next_layer(scenario), list[Manifest](), list[Manifest]()
    touched: history.Touched = {}
    for rank, (subject, versions) in enumerate(given.items()):
        part = parts.part_named(scenario, subject) or parts.new_part(
            scenario, subject, layer, 0, rank
        )
        if subject in imported:
            part.remember(imported[subject])
        was = now = part.contents
        for obj in versions:
            now = _laid(now, imported.get(subject), obj)
        replaced += [obj for obj in was if obj not in now]
        added += [obj for obj in now if obj not in was]
        touched[subject] = _store(part, now)
    mark_edited(scenario)
    edit = PlanEdit.objects.create(
        scenario=scenario,
        summary=column_text(summary),
        replaced=pack(Input(replaced)),
        added=pack(Input(added)),
    )
    history.record_touched(scenario, summary, touched)
    return edit


@transaction.atomic
def undo(edit: PlanEdit) -> None:
    """Take back this edit alone: later ones stay. No run is queued. Raises UndoError."""
    scenario = locked(edit.scenario)
    stored = PlanEdit.objects.filter(id=edit.id).first()
    if stored is None:
        return
    replaced, added = stored.by_subject()
    stored.delete()
    touched: history.Touched = {}
    emptied = []
    for subject, new in added.items():
        if part := parts.part_named(scenario, subject):
            touched[subject] = _store(part, _taken_back(part, replaced.get(subject, []), new))
            emptied += [part] if isinstance(part, NodePool) and not part.contents else []
    for pool in emptied:
        touched |= release_workloads(pool)
    parts.drop_spent_edits(scenario)
    mark_edited(scenario)
    history.record_touched(scenario, f"{history.UNDID} {stored}", touched)


def _laid(held: list[Manifest], imported: Manifest | None, obj: Manifest) -> list[Manifest]:
    if is_patch(obj):
        return contents.folded(contents.including(held, obj))
    base, patches = written_in(held) or imported, patches_in(held)
    if base is None or not contents.can_be_patched(obj):
        return contents.folded([obj, *patches])
    for patch in contents.patches_between(contents.with_patches(base, patches), obj):
        held = contents.including(held, patch)
    return held


def _store(part: Part, objects: list[Manifest]) -> tuple[Object | None, Object | None]:
    """Returns the object before and after."""
    before = part.manifest if part.contents or part.imported else None
    parts.store(part, objects)
    return before, part.manifest if objects or part.imported else None


def _taken_back(part: Part, old: list[Manifest], new: list[Manifest]) -> list[Manifest]:
    names = {identity(patch) for patch in patches_in(new)}
    patches = [*(p for p in part.patches if identity(p) not in names), *patches_in(old)]
    whole = [obj for obj in part.contents if not is_patch(obj)]
    before, after, current = written_in(old), written_in(new), part.written
    if after is None or current is None or (before is None and patches):
        return [*whole, *patches]
    if current == after:
        return [*(obj for obj in old if not is_patch(obj)), *patches]
    merged, conflicts = merge(dict(after), before and dict(before), dict(current))
    if conflicts:
        later = history.conflicting(part.scenario, part.subject, conflicts)
        said = f": {later[0]}" if later else ""
        raise UndoError(
            f"Nothing was undone, as a later edit changed the same part of {part}{said}."
        )
    return [*sanitize([merged]), *patches]
