"""Node pools: a label that keeps members in, and a taint that keeps strangers out."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scheduling.model.gpu_sharing import GpuSharing
from scheduling.model.groups import manager_of
from scheduling.model.nodes import Node
from scheduling.model.refs import Ref
from scheduling.model.resources import Amounts
from scheduling.model.selectors import Labels
from scheduling.model.source import Object, Source
from scheduling.model.taints import Taint

Survive = Literal["none", "node", "zone"]
SURVIVE: tuple[Survive, ...] = ("none", "node", "zone")


def has_labels(labels: Labels, wanted: Labels) -> bool:
    return wanted.items() <= labels.items()


def name_from(text: str, longest: int) -> str:
    """A name that every tool takes: lower-case letters, digits and inner dashes."""
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")[:longest].rstrip("-") or "pool"


class NodeChoice(NamedTuple):
    """Nodes by name, labels, pool and zone. Whatever is given must hold."""

    names: tuple[str, ...] = ()
    labels: Labels = {}
    pool: str | None = None
    zone: str | None = None

    @property
    def empty(self) -> bool:
        return not any(self)

    def __str__(self) -> str:
        parts = [", ".join(self.names)] if self.names else []
        if self.labels:
            parts.append(f"nodes with {','.join(f'{k}={v}' for k, v in self.labels.items())}")
        if self.pool:
            parts.append(f"the {self.pool} pool")
        if self.zone:
            parts.append(f"zone {self.zone}")
        return " in ".join(parts)


class Membership(NamedTuple):
    """Workloads by namespace, kind, name and pod labels. Whatever is given must hold."""

    namespace: str | None = None
    kind: str | None = None
    name: str | None = None
    labels: Labels = {}

    def includes(self, subject: str, labels: Labels) -> bool:
        for kind, namespace, name in Ref.parse(subject).with_cron_job:
            named = self.kind in (None, kind) and self.name in (None, name)
            if named and self.namespace in (None, namespace):
                return has_labels(labels, self.labels)
        return False

    def __str__(self) -> str:
        fields = [
            f"{key}: {value}" for key, value in self._asdict().items() if key != "labels" and value
        ]
        labels = ", ".join(f"{key}: {value}" for key, value in self.labels.items())
        return "{" + ", ".join([*fields, f"labels: {{{labels}}}"] if labels else fields) + "}"


@dataclass(frozen=True, slots=True)
class NewNodes:
    """Nodes that a pool adds. Their shape is stated, copied from a node, or an instance type's."""

    count: int
    zones: tuple[str, ...] = ()
    allocatable: Amounts = field(default_factory=dict)
    capacity: Amounts = field(default_factory=dict)
    labels: Labels = field(default_factory=dict)
    like: str | None = None
    instance_type: str | None = None
    hourly_cost: float | None = None
    devices: tuple[Object, ...] = ()  # as stated; they take the place of a copied node's
    gpu_sharing: GpuSharing | None = None

    @property
    def has_shape(self) -> bool:
        return bool(self.instance_type or self.like or self.allocatable or self.capacity)


@dataclass(frozen=True, slots=True)
class NodeGroup:
    """An entry of `nodeGroups`. What it leaves out stays as the live or defined group has it."""

    name: str
    shape: NewNodes = NewNodes(0)  # its count is not used
    count: int | None = None  # the group's total
    autoscale: tuple[int, int] | None = None
    capacity_type: str | None = None
    delete: bool = False
    definition: Pool | None = None  # as eksctl, Karpenter or kOps defines the group


@dataclass(frozen=True, slots=True)
class Pool:
    name: str
    labels: Labels
    taints: tuple[Taint, ...] = ()
    existing: NodeChoice = NodeChoice()  # noqa: RUF009 (it is immutable)
    new: NewNodes | None = None
    autoscale: tuple[int, int] | None = None
    members: tuple[Membership, ...] = ()
    guests: tuple[Membership, ...] = (Membership(kind="DaemonSet"),)
    source: Source | None = None
    startup_taints: tuple[Taint, ...] = ()  # its new nodes have them until an agent lifts them
    groups: tuple[NodeGroup, ...] = ()  # as stated; `groups_of` gives all that it is made of
    margin: int = 0  # the percentage more replicas that it was sized for
    survive: Survive = "none"  # and the loss
    group: str | None = None  # set where this stands for only one of the pool's groups
    built: str | None = None  # the live group made for `newNodes`, whose count is what it lacks
    # A pool may list thousands of members, so they are filed by their name, or under None.
    _by_name: dict[str | None, list[Membership]] = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_by_name", {})
        for entry in self.members:
            self._by_name.setdefault(entry.name, []).append(entry)

    @property
    def manager(self) -> str | None:
        """What makes its nodes, when the pool is a whole node group: EKS, Karpenter, kOps, GKE."""
        return manager_of(self.labels)

    @property
    def labels_of_new_nodes(self) -> Labels:
        return {**(self.new.labels if self.new else {}), **self.labels}

    @property
    def grows(self) -> bool:
        return bool(self.autoscale or any(group.autoscale for group in self.groups))

    @property
    def fence(self) -> list[Taint]:
        """The taints that keep strangers out."""
        return [taint for taint in self.taints if taint.hard]

    @property
    def registered_taints(self) -> tuple[Taint, ...]:
        """All that a node joins with, which a group's definition must state."""
        return (*self.taints, *self.startup_taints)

    @property
    def dedicated(self) -> bool:
        """An imported group with no taint or members is open on purpose, as is its successor."""
        replaced = any(
            group.name == self.name
            and (group.delete or (len(self.groups) > 1 and not group.shape.has_shape))
            for group in self.groups
        )
        return bool(not (self.manager or replaced) or self.members or self.fence)

    def at(self, name: str) -> Source | None:
        """Where a field of its spec was written."""
        return self.source and self.source.at("spec", name)

    def holds(self, node: Node) -> bool:
        return has_labels(node.labels, self.labels)

    def is_member(self, subject: str, labels: Labels) -> bool:
        names = *(ref.name for ref in Ref.parse(subject).with_cron_job), None
        return any(e.includes(subject, labels) for n in names for e in self._by_name.get(n, ()))

    def is_guest(self, subject: str, labels: Labels) -> bool:
        return any(entry.includes(subject, labels) for entry in self.guests)

    def welcomes(self, subject: str, labels: Labels) -> bool:
        return self.is_member(subject, labels) or self.is_guest(subject, labels)
