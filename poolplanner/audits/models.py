from __future__ import annotations

from functools import cached_property
from typing import Any

from django.db import models

from poolplanner.common.columns import unpacked
from poolplanner.inventory.models import NAME_LENGTH, Cluster, Snapshot
from poolplanner.jobs.models import Job
from scheduling.api.reports import percent


class Audit(Job):
    """The job that judges one snapshot. It stays, with its rows, when the snapshot is pruned."""

    KIND = "audit"

    job = models.OneToOneField(
        Job,
        models.CASCADE,
        parent_link=True,
        primary_key=True,
        db_column="id",
        related_name="as_audit",
    )
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="audits")
    number = models.PositiveIntegerField(help_text="Its place among the cluster's audits.")
    snapshot = models.ForeignKey(
        Snapshot,
        models.PROTECT,
        null=True,
        related_name="audits",
        help_text="Null once no audit has to read it or compare with it.",
    )
    taken_at = models.DateTimeField(
        null=True, help_text="The latest time in the snapshot. Null until its rows are saved."
    )

    class Meta:
        ordering = ["cluster_id", "-number"]
        constraints = [models.UniqueConstraint(fields=["cluster", "number"], name="audit_number")]


class Declaration(models.Model):
    """A scenario's pools and settings as they were when an audit was queued, until it is done."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="declarations")
    scenario_id = models.UUIDField()
    scenario_name = models.CharField(max_length=NAME_LENGTH)
    packed = models.BinaryField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.scenario_name


class PoolAudit(models.Model):
    """How one pool stood in one snapshot."""

    class State(models.TextChoices):
        BROKEN = "broken", "Seal broken"
        OPEN = "open", "Not sealed"
        UNPROVEN = "unproven", "Unproven"
        SEALED = "sealed", "Sealed"
        UNBUILT = "unbuilt", "Not built"

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="pools")
    name = models.CharField(max_length=NAME_LENGTH)
    state = models.CharField(max_length=16, choices=State)
    was_sealed = models.BooleanField(help_text="In this snapshot or an earlier one.")
    broke = models.BooleanField(help_text="Its seal broke with this snapshot.")
    scenario_id = models.UUIDField(help_text="Whose declaration was judged. It may be deleted.")
    scenario_name = models.CharField(max_length=NAME_LENGTH)
    leaks = models.PositiveIntegerField(help_text="With lock-outs and broken fences.")
    nodes = models.PositiveIntegerField()
    fullness = models.FloatField(null=True, help_text="Of its fullest resource; 1 is full.")
    monthly_cost = models.FloatField(null=True, help_text="Null if a node has no price.")
    currency = models.CharField(max_length=NAME_LENGTH)
    pending = models.PositiveIntegerField(help_text="Its members' pods that have no node.")
    packed = models.BinaryField()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["audit", "name"], name="audited_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def percent_full(self) -> int:
        return percent(round((self.fullness or 0) * 10**9), 10**9)

    @cached_property
    def details(self) -> dict[str, Any]:
        """Its `verdict`, `resources`, `faults` and `changes`, and who declares it `otherwise`."""
        return dict(unpacked(self.packed))
