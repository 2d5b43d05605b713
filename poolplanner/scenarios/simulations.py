"""A run's objects and simulation, with a cache of settled clusters in each worker.

What is kept is the cluster as it settles before any change. Runs that differ only in their
changes therefore share it, and runs that differ in more still share its unpacked snapshots.
"""

import gc
import hashlib
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from poolplanner.inventory.layers import part_type
from poolplanner.inventory.models import Snapshot
from poolplanner.jobs.kinds import Progress
from poolplanner.scenarios.models import Run, RunInput
from scheduling import InputError
from scheduling.api.objects import Input, Manifest, identity, pack, unpack
from scheduling.api.questions import Simulation, Watch
from scheduling.api.running import CutLists, noted_cuts, noting_cuts

_LARGE_BYTES = 20 * 2**20  # a smaller cluster loads in a moment, so any worker will do


@dataclass(frozen=True)
class _Ready:
    simulation: Simulation
    snapshots: dict[str, Input]
    cuts: CutLists  # of the sentences that were written as it settled


_ready: dict[str, _Ready] = {}  # by key; the least recently used comes first


def simulation_for(
    run: Run, progress: Progress | None = None, steps: int | None = None
) -> Simulation:
    """The run's cluster after its first `steps` changes, or all. Raises InputError.

    It is a fork, so the caller may change it. Only jobs may call this.
    """
    stored, watch = RunInput.objects.get(run=run), Watch(None, progress)
    key, changes = _key_and_changes(stored)
    if key in _ready:
        _ready[key] = _ready.pop(key)
    else:
        snapshots = _snapshots(stored)
        objects = stored.load(snapshots)
        if changes:
            objects = Input(obj for obj in objects if not _is_change_list(obj))
        _ready[key] = _settled(objects, watch, snapshots)
    settled = _ready[key].simulation
    _note(_ready[key].cuts)
    _trim()
    return settled.then(changes, watch, steps)


def _settled(objects: Input, watch: Watch, snapshots: dict[str, Input]) -> _Ready:
    try:
        with noting_cuts() as cuts:
            return _Ready(Simulation(objects, watch, steps=0), snapshots, cuts)
    except InputError:
        _note(cuts)
        raise


def _note(cuts: CutLists) -> None:
    for text, rests in cuts.items():
        noted_cuts().setdefault(text, {}).update(rests)


def objects_of(run: Run) -> Input:
    """What `run.load_input()` gives, without unpacking a snapshot that is ready."""
    stored = RunInput.objects.get(run=run)
    return stored.load(_snapshots(stored))


def needed_by(run_id: UUID) -> set[str]:
    """The names of what would speed up a job of this run."""
    stored = RunInput.objects.filter(run=run_id).first()
    return {_key_and_changes(stored)[0], *stored.snapshot_ids} if stored else set()


def kept() -> list[str]:
    """The names of what is ready here, and worth sending a job here for."""
    return [
        name
        for key, ready in list(_ready.items())
        if ready.simulation.footprint() >= _LARGE_BYTES
        for name in (key, *ready.snapshots)
    ]


def _key_and_changes(stored: RunInput) -> tuple[str, Input]:
    """The key of the cluster to keep, and the Scenario objects that are left out of it."""
    own = unpack(bytes(stored.packed))
    changes = Input(filter(_is_change_list, own))
    if not _can_come_last(changes, stored):
        changes = Input()
    # Slices of a snapshot are summed, so that the key does not depend on where the changes stood.
    before: dict[str, int] = {}
    places, others = [], []
    for snapshot, start, stop in stored.slices:
        if snapshot:
            before[snapshot] = before.get(snapshot, 0) + stop - start
            continue
        for obj in own[start:stop]:
            if not (changes and _is_change_list(obj)):
                places.append(sum(before.values()))
                others.append(obj)
    return hashlib.sha256(
        repr((before, places)).encode() + pack(Input(others))
    ).hexdigest(), changes


def _can_come_last(changes: Input, stored: RunInput) -> bool:
    """Whether moving these Scenario objects to the end of the input leaves the report the same.

    Their place matters only if one has a fault, two share a name, or a snapshot holds others.
    """
    counts = Snapshot.objects.filter(id__in=stored.snapshot_ids).values_list("counts", flat=True)
    return (
        not any(obj.faults for obj in changes)
        and len(set(map(identity, changes))) == len(changes)
        and not any("Scenario" in each for each in counts)
    )


def _is_change_list(obj: Manifest) -> bool:
    return obj["kind"] == "Scenario" and part_type(obj) == "changelist"


def _snapshots(stored: RunInput) -> dict[str, Input]:
    loaded = {key: each for ready in _ready.values() for key, each in ready.snapshots.items()}
    return {
        key: loaded[key] if key in loaded else Snapshot(id=UUID(key)).load()
        for key in stored.snapshot_ids
    }


def _trim() -> None:
    while sum(each.simulation.footprint() for each in _ready.values()) > settings.READY_BYTES:
        large = _ready.pop(next(iter(_ready))).simulation.footprint() >= _LARGE_BYTES
        if large:
            gc.collect()  # a cluster holds cycles, and the collector seldom runs during a job
