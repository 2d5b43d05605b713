from typing import Any

from django.db import models

from poolplanner.common.columns import Record, unpacked


class Queue(models.TextChoices):
    """Each has workers of its own, so that no job waits for a job of another queue."""

    SHORT = "short"
    LIVE = "live"  # what somebody waits for as they type, about a large cluster
    LONG = "long"


class Job(Record):
    """A run, a question about one, a share of a search, or an upload that is being read."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    kind = models.CharField(max_length=32)
    arguments = models.TextField(
        default="{}", help_text="JSON with sorted keys, so that equal ones are equal."
    )
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="children",
        help_text="The run of a question, or the search of a share.",
    )
    queue = models.CharField(
        max_length=16, choices=Queue, blank=True, help_text="Empty if a request does the work."
    )
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED, db_index=True)
    answer = models.BinaryField(default=b"")
    best_so_far = models.TextField(blank=True, help_text="What an unfinished search has found.")
    error = models.TextField(blank=True)
    input_refused = models.BooleanField(
        default=False, help_text="It failed for a fault in the input, and not by a crash."
    )
    progress_done = models.PositiveIntegerField(default=0)
    progress_total = models.PositiveIntegerField(default=0)
    engine_version = models.CharField(max_length=64, blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    seen_at = models.DateTimeField(
        null=True, help_text="When it was last sent to the broker, or its worker last alive."
    )
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at", "id"]
        constraints = [
            models.UniqueConstraint(fields=["parent", "kind", "arguments"], name="job_asked_once")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def done(self) -> bool:
        return self.state == self.State.DONE

    @property
    def stage(self) -> str:
        """How far one that is running has come, in words."""
        done, total = self.progress_done, self.progress_total
        return f"{done:,} of {total:,}" if total else "Working"

    def read(self) -> Any:
        return unpacked(self.answer)


UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)


class CutList(models.Model):
    """A list that a sentence of a job's answer ends with `and 4 more`."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="cut_lists")
    left_out = models.PositiveIntegerField()
    text = models.BinaryField(help_text="The list as the sentence has it.")
    rest = models.BinaryField(help_text="The names that it leaves out.")

    def __str__(self) -> str:
        return str(unpacked(self.text))


class Trial(models.Model):
    """Work that one share of a search has begun, so that the others take something else."""

    id = models.UUIDField(primary_key=True, help_text="Made of the search's id and its own name.")
    search = models.ForeignKey(Job, models.CASCADE, related_name="trials")
    verdict = models.BinaryField(default=b"", help_text="Empty until it has ended.")

    def __str__(self) -> str:
        return f"trial {self.id}"


class Worker(models.Model):
    """A worker process, as it last described itself."""

    id = models.UUIDField(primary_key=True)
    queue = models.CharField(max_length=16, blank=True, help_text="Empty if it serves them all.")
    seen_at = models.DateTimeField()
    job = models.UUIDField(null=True, help_text="The job that it works on.")
    idle_since = models.DateTimeField(null=True)
    ready = models.JSONField(default=list, help_text="What it keeps, as `Work.needs` names it.")

    def __str__(self) -> str:
        return f"worker {self.id}"
