"""Writing a scenario's rows, one for each object. The caller holds the scenario's lock."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Max

from poolplanner.inventory import contents
from poolplanner.inventory.contents import is_patch, patches_in, subject_of, written_in
from poolplanner.inventory.layers import holder_of
from poolplanner.inventory.models import (
    ALWAYS_LISTED,
    PART_MODELS,
    ImportedWorkload,
    NodePool,
    OtherObject,
    Part,
    Workload,
    subject_column,
)
from poolplanner.scenarios.assembly import parts_of, snapshots_of
from poolplanner.scenarios.models import Attachment, Scenario
from scheduling import InputError
from scheduling.api.objects import Manifest, Ref, identity, unpack_each


class NameTakenError(InputError):
    """An object cannot have the name that it was given."""


def part_named(scenario: Scenario, subject: str) -> Part | None:
    rows = PART_MODELS[holder_of(subject)]._default_manager
    return rows.filter(scenario=scenario, subject=subject_column(subject)).first()


def part_for(scenario: Scenario, subject: str) -> Part | None:
    """Its row, or one that is yet to be saved if only a snapshot lists it."""
    if part := part_named(scenario, subject):
        return part
    part = new_part(scenario, subject, next_layer(scenario))
    if imported := part.listed:
        part.remember(imported)
    return part if imported else None


def new_part(scenario: Scenario, subject: str, layer: int, offset: int = 0, rank: int = 0) -> Part:
    model = PART_MODELS[holder_of(subject)]
    return model(
        scenario=scenario, layer=layer, offset=offset, rank=rank, subject=subject_column(subject)
    )


def next_layer(scenario: Scenario) -> int:
    holders: list[type[Attachment | Part]] = [Attachment, *PART_MODELS.values()]
    return 1 + max(
        model._default_manager.filter(scenario=scenario).aggregate(last=Max("layer"))["last"] or 0
        for model in holders
    )


def imported_objects(scenario: Scenario, subjects: Iterable[str]) -> dict[str, Manifest]:
    """Those that a snapshot has. It is read through only for what its list of workloads lacks."""
    wanted, found = set(subjects), dict[str, Manifest]()
    for snapshot in snapshots_of(scenario).values():
        rows = ImportedWorkload.objects.filter(
            snapshot=snapshot, identity__in=[*map(subject_column, wanted)]
        )
        listed = {row.identity: row.manifest for row in rows.order_by("position")}
        found |= listed
        kinds = {Ref.parse(subject).kind for subject in wanted - listed.keys()}
        if kinds := (kinds & snapshot.counts.keys()) - ALWAYS_LISTED:
            objects = (obj for obj in unpack_each(snapshot.packed()) if obj["kind"] in kinds)
            found |= {subject_of(obj): obj for obj in objects if subject_of(obj) in wanted}
    return found


def lay(
    scenario: Scenario, placed: list[tuple[int, Manifest]], layer: int
) -> list[tuple[Part, Manifest | None]]:
    """Put an upload's objects in their rows, and return each with what it was.

    As in a cluster, an object that is replaced keeps its place.
    """
    rows = {part.subject: part for part in parts_of(scenario)}
    given: dict[str, list[tuple[int, int, Manifest]]] = defaultdict(list)
    last = {identity(obj): obj for _, obj in placed if is_patch(obj)}
    for rank, (offset, obj) in enumerate(placed):
        if not is_patch(obj) or last[identity(obj)] is obj:
            given[subject_of(obj)].append((offset, rank, obj))
    for other in rows.keys() - map(subject_column, given) if last else ():
        if any(identity(patch) in last for patch in rows[other].patches):
            store(rows[other], [o for o in rows[other].contents if identity(o) not in last])
    laid, fresh = [], []
    for subject, versions in given.items():
        objects = [obj for _, _, obj in versions]
        whole = [each for each in versions if not is_patch(each[2])]
        part = rows.get(subject_column(subject)) or new_part(
            scenario, subject, layer, *(whole or versions)[0][:2]
        )
        was = [] if part._state.adding else part.contents
        if isinstance(part, NodePool) and patches_in([*was, *objects]):
            made = contents.folded([*was, *objects])
            if written_in(made):
                objects, whole = made, [(*versions[-1][:2], made[0])]
        patches = [] if whole and isinstance(part, NodePool) else patches_in(was)
        laid.append((part, part.manifest if was else None))
        if whole and patches:
            patches = contents.yielding_to(patches, part.base, whole[-1][2])
        repeated = bool(was) + len(whole) > 1 and bool(whole)
        if repeated and ((was and not written_in(was)) or _is_covered(part)):
            part.layer, (part.offset, part.rank, _) = layer, whole[-1]
        stated = [obj for _, _, obj in whole] or [obj for obj in was if not is_patch(obj)]
        patches = [patch for patch in patches if identity(patch) not in last]
        part.contents = [*stated, *patches, *patches_in(objects)]
        if was:
            part.save(force_update=True)
        else:
            fresh.append(part)
    insert(fresh)
    return laid


def store(part: Part, objects: list[Manifest]) -> None:
    """A row that holds nothing goes, and its object is again as it was imported."""
    if not objects:
        if not part._state.adding:
            type(part)._default_manager.filter(id=part.id).delete()
        part.packed = b""
        return
    if not part._state.adding and written_in(objects) != part.written and _is_covered(part):
        part.layer, part.offset = next_layer(part.scenario), 0
    part.contents = objects
    part.save(force_update=not part._state.adding)


def drop_spent_edits(scenario: Scenario) -> None:
    """Those of which nothing is left to undo."""
    edits = list(scenario.plan_edits.all())
    held = {identity(obj) for part in parts_of(scenario) for obj in part.contents} if edits else ()
    for edit in edits:
        if not any(identity(obj) in held for obj in unpack_each(bytes(edit.added))):
            edit.delete()


def insert(parts: list[Part]) -> None:
    for model in PART_MODELS.values():
        model._default_manager.bulk_create(part for part in parts if isinstance(part, model))


def check_name(scenario: Scenario, old: str | None, new: str) -> None:
    """For an object that is added, or that had the subject `old`. Raises NameTakenError."""
    if old == new:
        return
    imported = imported_objects(scenario, (s for s in (old, new) if s and _is_workload(s)))
    if old in imported:
        raise NameTakenError(
            f"{old} is in the cluster's snapshot, where it keeps its name. "
            "For another name, add a new workload."
        )
    if new in imported or part_named(scenario, new):
        raise NameTakenError(f"The name is in use: there is already {new}. Choose another.")


def _is_workload(subject: str) -> bool:
    return PART_MODELS[holder_of(subject)] is Workload


def _is_covered(part: Part) -> bool:
    """Whether a snapshot may replace the row's manifest, so that a change to it would be missed."""
    later = [each for layer, each in snapshots_of(part.scenario).items() if layer >= part.layer]
    if isinstance(part, OtherObject):
        return any(part.kind in snapshot.counts for snapshot in later)
    return ImportedWorkload.objects.filter(snapshot__in=later, identity=part.subject).exists()
