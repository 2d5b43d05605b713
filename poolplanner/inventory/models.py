"""Clusters with their imported snapshots, and the objects that a person edits."""

from __future__ import annotations

import hashlib
import json
import uuid
from collections.abc import Mapping
from functools import lru_cache

from django.db import models

from poolplanner.accounts.models import OfATeam
from poolplanner.common.columns import Record, column_text
from poolplanner.inventory.contents import bare, patches_in, subject_of, with_patches, written_in
from poolplanner.inventory.forms.bindings import list_at
from poolplanner.inventory.pool_columns import pool_columns
from scheduling import InputError
from scheduling.api.objects import (
    Input,
    Manifest,
    identity,
    implied_manifests,
    pack,
    unpack,
    unpack_each,
)

NAME_LENGTH = 253
_SUBJECT_LENGTH = 600
# Kinds of which each one in a snapshot has an ImportedWorkload: no workload owns them.
ALWAYS_LISTED = {"Deployment", "StatefulSet", "DaemonSet", "CronJob"}


def subject_column(subject: str) -> str:
    """Even an invalid name has a row of its own, so one that fits no index gets a digest."""
    if len(subject) <= _SUBJECT_LENGTH and "\0" not in subject:
        return subject
    digest = hashlib.sha256(subject.encode()).hexdigest()
    return column_text(subject)[: _SUBJECT_LENGTH - len(digest)] + digest


class Snapshot(Record):
    """The bulk of an upload. It never changes, so clusters, scenarios and runs share it."""

    counts = models.JSONField(help_text="Objects by kind.")
    size = models.PositiveIntegerField(help_text="How many objects it holds.")

    def __str__(self) -> str:
        return f"{self.size} objects"

    @property
    def kinds(self) -> list[tuple[str, int]]:
        """Its counts, the largest first, without our own note of what was passed over."""
        counts = [(kind, count) for kind, count in self.counts.items() if kind != "PassedOver"]
        return sorted(counts, key=lambda pair: (-pair[1], pair[0]))

    def packed(self) -> bytes:
        content = SnapshotContent.objects.values_list("objects_packed", flat=True)
        return bytes(content.get(snapshot=self.id))

    def load(self) -> Input:
        return unpack(self.packed())


@lru_cache(maxsize=8)  # A snapshot never changes.
def implied_in(*snapshots: Snapshot) -> Mapping[str, Manifest]:
    """The workloads that they show only by their pods or their ReplicaSets."""
    showing = (each for each in snapshots if each.counts.keys() & {"Pod", "ReplicaSet"})
    try:
        found = implied_manifests(obj for each in showing for obj in unpack_each(each.packed()))
    except InputError:  # The run says what is wrong.
        return {}
    return {identity(obj): obj for obj in found}


class SnapshotContent(models.Model):
    """Kept apart, so that no list or join reads megabytes by accident."""

    snapshot = models.OneToOneField(Snapshot, models.CASCADE, primary_key=True)
    objects_packed = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)


class ImportedWorkload(models.Model):
    """A copy of a snapshot's top-level workload, so that a list unpacks only what it shows."""

    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    identity = models.TextField()
    packed = models.BinaryField()

    def __str__(self) -> str:
        return self.identity

    @property
    def manifest(self) -> Manifest:
        return unpack(bytes(self.packed))[0]


class Cluster(Record, OfATeam):
    """The nodes that scenarios start from: a snapshot, sketched node groups, or both."""

    name = models.CharField(max_length=NAME_LENGTH)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="clusters")
    node_groups = models.JSONField(default=list, blank=True)
    implicit = models.BooleanField(
        default=False, help_text="It was made for a scenario, and goes with its last one."
    )

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def editable(self) -> object:
        """Sorted, since PostgreSQL reorders the keys of JSON."""
        return [self.name, json.dumps(self.node_groups, sort_keys=True)]

    @property
    def node_count(self) -> int:
        imported: int = self.snapshot.counts.get("Node", 0) if self.snapshot else 0
        return imported + sum(int(group["count"]) for group in self.node_groups)


class Part(Record):
    """What a scenario's plan says of one object: its whole manifest, Patches for it, or both.

    The order of objects decides the result, so a part remembers its place: in which `layer`
    (0 is the cluster, and each later addition has its own), after how many objects of that
    layer's snapshot (`offset`), and its `rank` among the parts of that layer.
    """

    scenario = models.ForeignKey("scenarios.Scenario", models.CASCADE, related_name="%(class)ss")
    layer = models.PositiveIntegerField()
    offset = models.PositiveIntegerField(default=0)
    rank = models.PositiveIntegerField(default=0)
    kind = models.CharField(max_length=NAME_LENGTH)
    namespace = models.CharField(max_length=NAME_LENGTH, blank=True)
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    # Not a JSON column: PostgreSQL would reorder its keys, and the file and line would be lost.
    packed = models.BinaryField()
    subject = models.TextField(help_text="Such as Deployment/shop/web.")
    last_seen = models.BinaryField(
        null=True, help_text="What it patches, for when no snapshot lists that."
    )

    class Meta:
        abstract = True
        ordering = ["scenario_id", "layer", "rank", "id"]
        constraints = [
            models.UniqueConstraint(fields=["scenario", "subject"], name="one_%(class)s_row")
        ]

    def __str__(self) -> str:
        return "/".join(filter(None, [self.kind, self.namespace, self.name]))

    @property
    def editable(self) -> object:
        return self.manifest

    @property
    def contents(self) -> list[Manifest]:
        """As they go into a run's input. An upload that states it twice leaves both versions."""
        return list(unpack(bytes(self.packed))) if self.packed else []

    @contents.setter
    def contents(self, objects: list[Manifest]) -> None:
        subject, written = subject_of(objects[0]), written_in(objects)
        self.subject, self.packed = subject_column(subject), pack(Input(objects))
        stated = written or bare(subject)
        metadata = stated.get("metadata") or {}
        self.kind = stated["kind"]
        self.namespace = column_text(metadata.get("namespace", ""))[:NAME_LENGTH]
        self.name = column_text(metadata.get("name", ""))[:NAME_LENGTH]
        self.fill_columns(stated)

    def fill_columns(self, manifest: Manifest) -> None:
        """For a model that keeps some of the manifest in columns."""

    @property
    def written(self) -> Manifest | None:
        return written_in(self.contents)

    @property
    def patches(self) -> list[Manifest]:
        return patches_in(self.contents)

    @property
    def listed(self) -> Manifest | None:
        """The workload of this name in the scenario's snapshots, as they are today."""
        rows = ImportedWorkload.objects.filter(identity=self.subject)
        added = rows.filter(snapshot__attachments__scenario=self.scenario_id)
        row = (
            added.order_by("snapshot__attachments__layer", "position").last()
            or rows.filter(snapshot__clusters__scenarios=self.scenario_id).last()
        )
        return row.manifest if row else None

    @property
    def implied(self) -> Manifest | None:
        """The workload that it patches, if the snapshots show only its pods or its ReplicaSets."""
        if self.kind not in ALWAYS_LISTED or self.written:
            return None
        own = Snapshot.objects.filter(clusters__scenarios=self.scenario_id)
        added = Snapshot.objects.filter(attachments__scenario=self.scenario_id)
        return implied_in(*own, *added.order_by("attachments__layer")).get(self.subject)

    @property
    def imported(self) -> Manifest | None:
        found = self.listed or self.implied
        return found or (unpack(bytes(self.last_seen))[0] if self.last_seen else None)

    def remember(self, imported: Manifest) -> None:
        self.last_seen = pack(Input([imported]))

    @property
    def base(self) -> Manifest:
        """What its patches are made to."""
        return self.written or self.imported or bare(self.subject)

    @property
    def manifest(self) -> Manifest:
        """The whole object, as the plan leaves it."""
        patches = self.patches
        return (not patches and self.written) or with_patches(self.base, patches)


class NodePool(Part):
    labels = models.JSONField(default=dict)
    taints = models.JSONField(default=list, help_text="As kubectl writes them.")
    size = models.PositiveIntegerField(
        null=True,
        help_text="Null if it takes nodes that it does not count.",
    )
    min_size = models.PositiveIntegerField(null=True, help_text="Null unless it autoscales.")
    max_size = models.PositiveIntegerField(null=True, help_text="Null unless it autoscales.")

    def fill_columns(self, manifest: Manifest) -> None:
        for column, value in pool_columns(manifest).items():
            setattr(self, column, value)


class Workload(Part):
    @property
    def is_missing(self) -> bool:
        """Whether its patches are for a workload that the snapshots lack."""
        return self.kind in ALWAYS_LISTED and not (self.written or self.listed or self.implied)


class Reservation(Part):
    pass


class ClusterSetting(Part):
    """A ClusterSettings object. It belongs to the scenario, so that a copy can try others."""


class ChangeList(Part):
    """A Scenario object: the changes that are made once the cluster has settled."""

    change_ids = models.JSONField(default=list, help_text="One for each change, in order.")

    def fill_columns(self, manifest: Manifest) -> None:
        self.change_ids = [uuid.uuid4().hex for _ in list_at(manifest, "spec", "changes")]


class OtherObject(Part):
    """An object of another kind, such as a ResourceQuota, that an edit of the plan reaches."""


PART_MODELS: dict[str, type[Part]] = {
    "nodepool": NodePool,
    "workload": Workload,
    "reservation": Reservation,
    "clustersetting": ClusterSetting,
    "changelist": ChangeList,
    "otherobject": OtherObject,
}
