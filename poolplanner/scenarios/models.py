"""A scenario is what a person edits; a run is one answer to it, and never changes its meaning."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cached_property
from itertools import chain, islice
from typing import ClassVar
from uuid import UUID

from django.db import models
from django.urls import reverse
from django.utils import timezone

from poolplanner.accounts.models import LINK_DAYS, Membership, OfATeam, Receipt
from poolplanner.common.columns import Record
from poolplanner.common.wording import moment
from poolplanner.inventory.contents import by_subject
from poolplanner.inventory.models import NAME_LENGTH, Cluster, Snapshot
from poolplanner.jobs.models import Job
from scheduling.api.objects import Input, Manifest, unpack, unpack_each

SMALL_RUN = 5000  # the most objects and pods of a run in the short queue


class Scenario(Record, OfATeam):
    name = models.CharField(max_length=NAME_LENGTH)
    description = models.TextField(blank=True)
    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="scenarios")
    original = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="copies", help_text="What it is a copy of."
    )
    copied_run = models.UUIDField(
        null=True, help_text="The original's run that it is a copy of, which may be gone."
    )
    edited_at = models.DateTimeField(null=True, help_text="When its objects last changed.")

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("results:scenario", args=[self.id])

    @property
    def editable(self) -> object:
        return {"name": self.name, "description": self.description}

    @property
    def latest_run(self) -> Run | None:
        runs: Iterable[Run] = getattr(self, "prefetched_runs", self.runs.all()[:1])
        return next(iter(runs), None)

    @property
    def edited_since_run(self) -> bool:
        return bool(self.edited_at and (run := self.latest_run) and self.edited_at > run.created_at)


class Attachment(Record):
    """The bulk of manifests that were added to a scenario: all that did not become a part."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="attachments")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="attachments")
    layer = models.PositiveIntegerField()

    class Meta:
        ordering = ["layer"]

    def __str__(self) -> str:
        return str(self.snapshot)


class EarlierSnapshot(Record):
    """What a cluster had until it was given a new snapshot, and can go back to."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="earlier")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="as_earlier")

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return str(self.snapshot)


class EarlierAddition(Record):
    """Live objects that a scenario held beside an earlier snapshot, and that went with it."""

    earlier = models.ForeignKey(EarlierSnapshot, models.CASCADE, related_name="additions")
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+")
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="as_addition")

    def __str__(self) -> str:
        return str(self.snapshot)


class HeldDump(Record):
    """An upload that waits for a person to say whether it replaces a cluster's snapshot."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="held")
    scenario = models.ForeignKey(
        Scenario,
        models.CASCADE,
        null=True,
        related_name="held",
        help_text="Set if it was given to this scenario as manifests.",
    )
    name = models.CharField(max_length=NAME_LENGTH)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="held")
    parts = models.BinaryField(help_text="The rest of the upload, packed.")
    doubt = models.TextField(blank=True, help_text="Why it seems to be another cluster's.")

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return self.name


class Run(Job):
    KIND = "run"

    job = models.OneToOneField(
        Job,
        models.CASCADE,
        parent_link=True,
        primary_key=True,
        db_column="id",
        related_name="as_run",
    )
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="runs")
    headline = models.TextField(blank=True)
    failed_change = models.PositiveIntegerField(
        null=True, help_text="The change that could not be made, counted from 1."
    )
    snapshots = models.ManyToManyField(Snapshot, related_name="runs")

    def get_absolute_url(self) -> str:
        return reverse("results:run", args=[self.id])

    def progress_url(self) -> str:
        return reverse("results:progress", args=[self.id])

    def cancel_url(self) -> str:
        return reverse("results:cancel", args=[self.id])

    @property
    def stage(self) -> str:
        if self.progress_done < self.progress_total:
            return f"Placing pods: {super().stage}"
        return "Writing the report" if self.progress_total else "Reading the cluster"

    @property
    def questions(self) -> models.QuerySet[Question]:
        return Question.objects.filter(parent=self.id)

    def load_input(self) -> Input:
        """The objects as they were when the run was queued."""
        return RunInput.objects.get(run=self).load()


class _Questions(models.Manager["Question"]):
    def get_queryset(self) -> models.QuerySet[Question]:
        return super().get_queryset().filter(parent__as_run__isnull=False)


class Question(Job):
    """A job whose parent is a run. It keeps the answer, once a worker has found it."""

    objects: ClassVar[_Questions] = _Questions()

    class Meta:
        proxy = True

    @cached_property
    def run(self) -> Run:
        return Run.objects.get(children=self)

    def progress_url(self) -> str:
        return reverse("results:question", args=[self.id])

    def cancel_url(self) -> str:
        return reverse("results:cancel-question", args=[self.id])

    def retry_url(self) -> str:
        return reverse("results:retry-question", args=[self.id])


class RunInput(models.Model):
    """A sequence of objects as slices of shared snapshots and of its own `packed` objects.

    Queueing a run therefore costs nothing for each node and pod of a dump.
    """

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    slices = models.JSONField(
        help_text="[snapshot id or null for `packed`, start, stop], in order."
    )
    packed = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def snapshot_ids(self) -> set[str]:
        return {key for key, _, _ in self.slices if key}

    def size(self) -> int:
        """Its objects and the replicas of its own workloads: a guess at a run's length."""
        specs = (obj.get("spec") for obj in unpack_each(bytes(self.packed)))
        replicas = (spec.get("replicas") for spec in specs if isinstance(spec, dict))
        objects: int = sum(stop - start for _, start, stop in self.slices)
        return objects + sum(count for count in replicas if isinstance(count, int))

    def load(self, sources: Mapping[str, Input] | None = None) -> Input:
        """`sources` has its snapshots by id, if they are unpacked already."""
        if sources is None:
            sources = {key: Snapshot(id=UUID(key)).load() for key in self.snapshot_ids}
        own = unpack(bytes(self.packed))
        return Input(
            [
                manifest
                for key, start, stop in self.slices
                for manifest in (sources[key] if key else own)[start:stop]
            ]
        )

    def stream(self) -> Iterator[Manifest]:
        """What `load` gives, an object at a time. The slices of a source follow on one another."""
        sources: dict[str | None, Iterator[Manifest]] = {None: unpack_each(bytes(self.packed))}
        for key in self.snapshot_ids:
            sources[key] = unpack_each(Snapshot(id=UUID(key)).packed())
        slices = [islice(sources[key], stop - start) for key, start, stop in self.slices]
        return chain.from_iterable(slices)


class Edit(models.Model):
    """One entry of a scenario's history."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="edits")
    created_at = models.DateTimeField(auto_now_add=True)
    author = models.TextField(blank=True, help_text="Empty where there was no sign-in.")
    summary = models.TextField()
    diff = models.TextField(blank=True, help_text="Lines of YAML, marked with + and -.")
    fields = models.BinaryField(null=True, help_text="By object, the fields that it changed.")
    is_version = models.BooleanField(default=False, help_text="The rows that it left are kept.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary


class KeptRow(models.Model):
    """A row of a scenario, as it stood from one edit until another."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="kept_rows")
    digest = models.CharField(max_length=64)
    content = models.BinaryField()
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, null=True, related_name="kept_rows")
    since = models.PositiveBigIntegerField(help_text="The id of an edit.")
    until = models.PositiveBigIntegerField(null=True, help_text="Null while it stands.")

    def __str__(self) -> str:
        return self.digest


class SavedForm(models.Model):
    """What a form saved, for when it is sent again after Back. It goes with the form's receipt."""

    receipt = models.OneToOneField(Receipt, models.CASCADE, primary_key=True, related_name="+")
    scenario = models.ForeignKey(Scenario, models.CASCADE, null=True, related_name="+")
    content = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)


class PlanEdit(Record):
    """A choice, such as a fix or a size, with what it takes to undo that alone."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="plan_edits")
    summary = models.TextField()
    replaced = models.BinaryField(help_text="The manifests and Patches that it took out of rows.")
    added = models.BinaryField(help_text="Those that it put in.")

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        return self.summary

    def by_subject(self) -> list[dict[str, list[Manifest]]]:
        """What it replaced, and what it added."""
        return [by_subject(unpack(bytes(side))) for side in (self.replaced, self.added)]


def new_key() -> str:
    return secrets.token_urlsafe(24)


def usual_expiry() -> datetime:
    return timezone.now() + timedelta(days=LINK_DAYS)


class ShareLink(Record):
    """Lets whoever has its key read a scenario's results, or one run. Deleting it revokes it."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="links")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    key = models.CharField(max_length=32, unique=True, default=new_key)
    author = models.TextField()
    maker = models.ForeignKey(
        Membership,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="Null if they had left before links ended with their makers.",
    )
    expires_at = models.DateTimeField(default=usual_expiry)

    class Meta:
        ordering = ["-created_at", "id"]

    def __str__(self) -> str:
        if self.run:
            return f"the run of {moment(self.run.created_at)}"
        return "the scenario"

    def get_absolute_url(self) -> str:
        return f"/shared/{self.key}/"

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def target(self) -> str:
        return (self.run or self.scenario).get_absolute_url()


def with_latest_run(scenarios: models.QuerySet[Scenario]) -> models.QuerySet[Scenario]:
    """For lists: `latest_run` then costs no query for each row."""
    latest = models.Prefetch("runs", Run.objects.all()[:1], to_attr="prefetched_runs")
    return scenarios.prefetch_related(latest)
