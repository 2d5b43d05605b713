"""From a snapshot and the scenarios' declarations to one row for each pool."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import orjson

from poolplanner.audits.models import Audit, Declaration, PoolAudit
from poolplanner.common.columns import packed, storable
from poolplanner.inventory.contents import subject_of
from poolplanner.inventory.layers import is_stored
from poolplanner.inventory.models import NAME_LENGTH
from poolplanner.inventory.replacing import is_definition
from scheduling import InputError
from scheduling.api.audits import ObjectChange, PoolHealth, changes_behind, pool_health
from scheduling.api.objects import Input, kind_name, unpack
from scheduling.api.reports import FindingEntry

State = PoolAudit.State


class Dump:
    """A snapshot, which is judged once for each different declaration."""

    def __init__(self, load: Callable[[], Input]) -> None:
        self._load = load
        self._judged: dict[bytes, dict[str, PoolHealth]] = {}

    @cached_property
    def objects(self) -> Input:
        return self._load()

    @cached_property
    def _stored(self) -> set[str]:
        """The definitions that the cluster has. A scenario's copy of one is of the plan."""
        return {subject_of(obj) for obj in self.objects if is_definition(obj) and is_stored(obj)}

    def health(self, declaration: Declaration) -> dict[str, PoolHealth]:
        stated = unpack(bytes(declaration.packed))
        declared = Input(obj for obj in stated if subject_of(obj) not in self._stored)
        key = orjson.dumps(list(declared))
        if key not in self._judged:
            names = [obj["metadata"]["name"] for obj in declared if kind_name(obj) == "NodePool"]
            try:
                self._judged[key] = pool_health(self.objects + declared, names)
            except InputError as error:
                self._judged[key] = {name: _unproven(name, error) for name in names}
        return self._judged[key]


def _unproven(name: str, error: InputError) -> PoolHealth:
    return {
        "state": "unproven",
        "verdict": f"The {name} pool is unproven, as its scenario was refused: {error}",
        "promise": "",
        "built": True,
        "faults": [],
        "nodes": 0,
        "fullness": {},
        "monthly": None,
        "currency": "",
        "pending": 0,
    }


@dataclass(frozen=True)
class _Judged:
    declaration: Declaration
    health: PoolHealth


def pool_rows(
    audit: Audit, now: Dump, before: Dump | None, progress: Callable[[int, int], None]
) -> Iterator[PoolAudit]:
    """`before` is the snapshot of the last audit."""
    declarations = list(audit.declarations.all())
    by_name: defaultdict[str, list[_Judged]] = defaultdict(list)
    for done, declaration in enumerate(declarations):
        progress(done, len(declarations))
        for name, health in now.health(declaration).items():
            by_name[name].append(_Judged(declaration, health))
    earlier = PoolAudit.objects.filter(audit__cluster=audit.cluster_id).order_by("-audit__number")
    for name, candidates in by_name.items():
        last = earlier.filter(name=storable(name, NAME_LENGTH)).first()
        yield _row(audit, name, candidates, last, now, before)


def _chosen(
    name: str, candidates: list[_Judged], last: PoolAudit | None, old: Dump | None
) -> _Judged:
    """The scenario by which it was first sealed, so that a laxer copy hides no leak.

    Until then, it is the oldest of those that the cluster comes nearest to.
    """
    if last and last.was_sealed:
        for each in candidates:
            if each.declaration.scenario_id == last.scenario_id:
                return each

    def distance(each: _Judged) -> tuple[bool, ...]:
        health, was = each.health, old.health(each.declaration).get(name) if old else None
        was_sealed = bool(was and was["state"] == "sealed")
        return (
            not was_sealed,
            health["state"] != "sealed",
            not health["promise"],
            not health["built"],
        )

    differ = len({each.health["promise"] for each in candidates}) > 1
    return min(candidates, key=distance) if differ else candidates[0]


def _row(
    audit: Audit,
    name: str,
    candidates: list[_Judged],
    last: PoolAudit | None,
    now: Dump,
    before: Dump | None,
) -> PoolAudit:
    chosen = _chosen(name, candidates, last, before)
    health, state = chosen.health, State(chosen.health["state"])
    was_sealed = state == State.SEALED or bool(last and last.was_sealed)
    new: list[FindingEntry] = []
    changes: list[ObjectChange] = []
    if state == State.OPEN and last and last.state == State.BROKEN:
        state = State.BROKEN
    elif state == State.OPEN and before:
        # Today's declaration judges both snapshots, so that an edit of the plan breaks no seal.
        was = before.health(chosen.declaration).get(name)
        was_sealed = was_sealed or bool(was and was["state"] == "sealed")
        unseen = last and last.state == State.UNPROVEN
        known = set(map(_key, was["faults"])) if was and not unseen else set()
        if was_sealed and (new := [f for f in health["faults"] if _key(f) not in known]):
            state, changes = State.BROKEN, changes_behind(new, before.objects, now.objects)
    if not (was_sealed or health["built"]):
        state = State.UNBUILT
    unbuilt = f"The {name} pool is not built: no node has both its labels and its taints."
    faults = [] if state == State.UNBUILT else sorted(health["faults"], key=lambda f: f not in new)
    details = {
        "verdict": unbuilt if state == State.UNBUILT else health["verdict"],
        "resources": health["fullness"],
        "faults": [
            {key: fault.get(key) for key in ("code", "subject", "message")} for fault in faults
        ],
        "changes": changes,
        "otherwise": [
            each.declaration.scenario_name
            for each in candidates
            if each.health["promise"] != health["promise"]
        ],
    }
    return PoolAudit(
        audit=audit,
        name=storable(name, NAME_LENGTH),
        state=state,
        was_sealed=was_sealed,
        broke=bool(new),
        scenario_id=chosen.declaration.scenario_id,
        scenario_name=chosen.declaration.scenario_name,
        leaks=len(faults),
        nodes=health["nodes"],
        fullness=max(health["fullness"].values(), default=None),
        monthly_cost=health["monthly"],
        currency=storable(health["currency"], NAME_LENGTH),
        pending=health["pending"],
        packed=packed(details),
    )


def _key(fault: FindingEntry) -> tuple[str, str]:
    return fault["code"], fault["subject"]
