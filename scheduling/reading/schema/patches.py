"""Our Patch: the fields of one object that a plan sets or removes."""

from __future__ import annotations

from typing import Any

from scheduling.model.refs import Ref
from scheduling.reading.field_types import TEXT, Shape, Struct, Trail, Walk
from scheduling.reading.schema import cluster, own, pods, reservations, workloads
from scheduling.reading.schema.common import Kind, custom_object
from scheduling.reading.schema.own import OWN_VERSION

TARGETS = {
    kind.shape.name: kind
    for kind in (*workloads.KINDS, *pods.KINDS, *cluster.KINDS, *reservations.KINDS)
    if kind.shape.name != "Node"
} | {kind.shape.name: kind for kind in own.KINDS if kind.shape.name == "NodePool"}


def _spec(fields: Struct) -> Struct:
    was = {"was": fields} if fields.name == "NodePool" else {}
    return Struct("PatchSpec", "", target=TEXT, set=fields, remove=fields, **was)


class _Spec(Shape):
    """The fields go through the allow-list of the target's kind, so that they keep no secret."""

    go_type, wanted = "v1.PatchSpec", "a map"

    def __init__(self) -> None:
        self._by_kind = {name: _spec(kind.shape) for name, kind in TARGETS.items()}
        self._without_fields = Struct("PatchSpec", "set remove", target=TEXT)

    def read(self, value: Any, at: Trail, walk: Walk) -> Any:
        target = value.get("target") if isinstance(value, dict) else None
        kind = Ref.parse(target).kind if isinstance(target, str) else ""
        return self._by_kind.get(kind, self._without_fields).read(value, at, walk)


KINDS = [Kind(OWN_VERSION, custom_object("Patch", spec=_Spec()), "cluster")]
