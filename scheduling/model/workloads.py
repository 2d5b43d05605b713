"""Workloads: whatever makes pods from a template and replaces them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scheduling.model.selectors import Labels, Selector
from scheduling.model.source import FieldPath, Object, Source
from scheduling.model.storage import Claim

# The label by which each controller tells the revisions of its template apart.
REVISION_LABELS = {
    "Deployment": "pod-template-hash",
    "StatefulSet": "controller-revision-hash",
    "DaemonSet": "controller-revision-hash",
}
_DIGITS_IN_NAMES = str.maketrans("0123456789", "456789bcdf")


def replica_set_names(deployment: str, revision: str) -> list[str]:
    """What a revision's ReplicaSet may be named. Before 1.12, only names had the hash encoded."""
    encoded = [revision.translate(_DIGITS_IN_NAMES)] if revision.isdecimal() else []
    return [f"{deployment}-{end}" for end in (revision, *encoded)]


class Strategy(NamedTuple):
    """How pods of an old revision are replaced. Amounts are counts or percentages."""

    type: str = "RollingUpdate"
    max_surge: int | str = "25%"
    max_unavailable: int | str = "25%"
    partition: int = 0
    paused: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Workload:
    kind: str
    namespace: str
    name: str
    replicas: int | None  # None until it is known, and for a DaemonSet
    metadata: Object  # of its pods
    spec: Object  # of its pods
    selector: Selector
    position: int = 0
    source: Source | None = None
    spec_path: FieldPath = ()  # where the pod spec is in its object
    refusal: str | None = None  # why the API server would not take it
    strategy: Strategy = Strategy()  # noqa: RUF009 (it is immutable)
    ordered: bool = False  # each pod waits for the one before
    first_ordinal: int = 0
    claims: tuple[Claim, ...] = ()
    revision: int = 0
    revision_hash: str | None = None
    history: tuple[Workload, ...] = ()  # earlier revisions, to which a manifest can go back
    # Unchanged since the dump, so its controller adds missing pods but removes none.
    live: bool = False
    # The input has only its pods. Their spec has been through admission already.
    implied: bool = False
    # The pod names or nodes where an implied workload has no pod, and is not given one.
    gaps: frozenset[str] = frozenset()
    added: Object = field(default_factory=dict)  # to each of its pods, by webhooks
    managed_by: str | None = None  # what would revert a patch: "the Helm release shop"
    # A Volcano Job's other tasks, each with its own template. `replicas` counts their pods too.
    companions: tuple[Workload, ...] = ()

    @property
    def tasks(self) -> list[Workload]:
        """A workload for each of its templates. Only the last grows and shrinks with it."""
        if not self.companions:
            return [self]
        left, tasks = self.replicas or 0, []
        for task in self.companions:
            tasks.append(
                replace(task, replicas=min(task.replicas or 0, left), revision=self.revision)
            )
            left -= tasks[-1].replicas or 0
        return [*tasks, replace(self, replicas=left, companions=())]

    @property
    def id(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}"

    @property
    def labels(self) -> Labels:
        labels: Labels = self.metadata.get("labels", {})
        return labels

    def at(self, *path: str | int) -> Source | None:
        """Where a field of its pod spec was written."""
        return self.source.at(*self.spec_path, *path) if self.source else None
