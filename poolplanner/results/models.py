"""A report, kept twice: exactly, as compressed chunks, and as narrow rows that pages query."""

from __future__ import annotations

from typing import Any

from django.db import models

from poolplanner.common.columns import unpacked
from poolplanner.results.causes import after

ON_NODE = ("running", "scheduled")
UNPLACED = models.Q(unplaced_group__isnull=False)


class Result(models.Model):
    """What every page of a run needs. Its small key keeps the many rows below it narrow."""

    run = models.ForeignKey("scenarios.Run", models.CASCADE, related_name="results")
    step = models.PositiveIntegerField(null=True, help_text="Changes made so far; null for all.")
    summary = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "step"], name="result_step"),
            models.UniqueConstraint(
                fields=["run"], condition=models.Q(step=None), name="result_final"
            ),
        ]

    def __str__(self) -> str:
        return f"result of run {self.run_id}"


class Row(models.Model):
    """One of a result's list of things. `position` is its index there, and its id in URLs."""

    result = models.ForeignKey(Result, models.CASCADE, related_name="+", db_index=False)
    position = models.PositiveIntegerField()

    class Meta:
        abstract = True
        ordering = ["position"]
        constraints = [
            models.UniqueConstraint(fields=["result", "position"], name="%(class)s_position")
        ]

    def __str__(self) -> str:
        return f"{type(self).__name__} {self.position}"


class EntryRow(Row):
    """A row that also keeps its whole entry of the report, compressed."""

    entry = models.BinaryField()

    class Meta(Row.Meta):
        abstract = True

    def read(self) -> Any:
        return unpacked(self.entry)


class Chunk(Row):
    """A piece of the report's JSON. Its list of pods is empty here: `Listing` has them."""

    key = models.TextField(help_text="The member of the report that it is a piece of.")
    data = models.BinaryField()


class NodeRow(EntryRow):
    name = models.TextField()
    group = models.TextField()
    zone = models.TextField()
    new = models.BooleanField()
    grown = models.BooleanField()
    troubles = models.TextField(help_text="Such as `unreachable, cordoned`.")
    pods = models.PositiveIntegerField()
    strangers = models.PositiveIntegerField()
    fullness = models.PositiveSmallIntegerField(help_text="Percent of its scarcest resource.")
    cpu = models.BigIntegerField()
    cpu_requested = models.BigIntegerField()
    memory = models.BigIntegerField()
    memory_requested = models.BigIntegerField()


class LabelColumn(Row):
    """The values of one label, so that grouping by it reads one row and no node's labels."""

    key = models.TextField()
    values = models.BinaryField(help_text="[node position, value] for each node that has it.")


class PodBlock(models.Model):
    """Some consecutive pods. It never changes, and lasts while any result lists it."""

    id = models.BigIntegerField(primary_key=True)
    data = models.BinaryField(help_text="Their entries, with commas between them.")

    def __str__(self) -> str:
        return f"block {self.id}"


class Listing(Row):
    """A block in a result. `position` is that of its first pod."""

    block = models.ForeignKey(PodBlock, models.DO_NOTHING, related_name="listings")


class PodRow(models.Model):
    block = models.ForeignKey(PodBlock, models.CASCADE, related_name="+", db_index=False)
    index = models.PositiveSmallIntegerField(help_text="In its block.")
    namespace = models.TextField()
    name = models.TextField()
    subject = models.TextField(help_text="Its workload, or Pod/namespace/name.")
    status = models.CharField(max_length=16)
    node = models.TextField()
    qos = models.CharField(max_length=16)
    cpu = models.BigIntegerField()
    memory = models.BigIntegerField()
    share = models.PositiveSmallIntegerField(help_text="Its largest share of its node, in 1/1000.")
    stranger = models.BooleanField()
    strayed = models.BooleanField()
    displacer = models.BooleanField()
    unready = models.BooleanField()
    unplaced_group = models.PositiveIntegerField(
        db_column="setback", null=True, help_text="The position of its UnplacedGroup."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["block", "index"], name="podrow_index")]
        indexes = [
            models.Index(fields=["block", "node"], name="podrow_block_node"),
            models.Index(fields=["block"], condition=UNPLACED, name="podrow_unplaced"),
        ]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class UnplacedGroup(EntryRow):
    """Pods of one workload that are Pending, rejected or evicted for the same cause."""

    status = models.CharField(max_length=16)
    count = models.PositiveIntegerField()
    first_pod = models.PositiveIntegerField()

    class Meta(Row.Meta):
        db_table = "results_setback"
        constraints = [
            models.UniqueConstraint(fields=["result", "position"], name="setback_position")
        ]


class FindingRow(Row):
    severity = models.CharField(max_length=16)
    code = models.TextField()
    subject = models.TextField()
    message = models.TextField()
    source = models.TextField()

    @property
    def after_subject(self) -> str:
        return after(self.message, self.subject)


class StepRow(EntryRow):
    description = models.TextField()


class QuotaRow(EntryRow):
    pass


class ReservationRow(EntryRow):
    name = models.TextField()
    node = models.TextField()
    share = models.PositiveSmallIntegerField(
        null=True, help_text="What it still holds of its node, in 1/1000; null for nothing."
    )
