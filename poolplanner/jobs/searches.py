"""A search fans out as one job for each share, and whoever ends the last one combines them.

No worker waits for another. While its shares are worked on, a search is claimed by no one: they
write its progress, and go once it has ended. A Celery chord would need a result backend, and
would never end if one message were lost.
"""

from operator import mul
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from poolplanner.jobs.kinds import Search, Share, work_of
from poolplanner.jobs.models import UNFINISHED, Job, Trial
from scheduling import InputError


class _ShareCrashed(Exception):
    pass


def shares_of(search_id: UUID) -> QuerySet[Job]:
    """By position: their arguments differ only in that number, so the shorter come first."""
    shares = Job.objects.filter(parent=search_id, kind=Share.kind)
    return shares.order_by(Length("arguments"), "arguments")


def unclaimed(search_id: UUID) -> QuerySet[Job]:
    return Job.objects.filter(id=search_id, state__in=UNFINISHED, attempts=0)


def split(job: Job, search: Search[Any]) -> None:
    count = search.count_shares(search.subject_of(job))
    shares = (
        Job(parent=job, kind=Share.kind, queue=job.queue, arguments=Share(at, count).arguments)
        for at in range(count)
    )
    Job.objects.bulk_create(shares, ignore_conflicts=True)


def answers(search_id: UUID) -> list[Any]:
    """Of the shares that are done."""
    return [share.read() for share in shares_of(search_id).filter(state=Job.State.DONE)]


def combine(search_id: UUID, search: Search[Any]) -> object:
    if failed := shares_of(search_id).filter(state=Job.State.FAILED).first():
        raise (InputError if failed.input_refused else _ShareCrashed)(failed.error)
    return search.combine(answers(search_id))


def report(search_id: UUID, **fields: object) -> None:
    """A search's progress is in hundredths, since its shares count different things."""
    rows = shares_of(search_id).values_list("state", "progress_done", "progress_total")
    parts = [1 if state == Job.State.DONE else done / max(total, 1) for state, done, total in rows]
    if parts and (job := unclaimed(search_id).first()):
        search = work_of(job)
        assert isinstance(search, Search)
        weights = list(map(search.weight, range(len(parts))))
        unclaimed(search_id).update(
            state=Job.State.RUNNING,
            progress_done=int(100 * sum(map(mul, parts, weights)) / sum(weights)),
            progress_total=100,
            seen_at=timezone.now(),
            **fields,
        )


def seconds_worked(search_id: UUID) -> float:
    """The time in which any of its shares was in a worker's hands, so none spent in the queue."""
    now, worked, reached = timezone.now(), 0.0, None
    begun = shares_of(search_id).exclude(state=Job.State.QUEUED).order_by("started_at")
    for started, finished in begun.values_list("started_at", "finished_at"):
        start = max(started or now, reached or started or now)
        reached = max(finished or now, start)
        worked += (reached - start).total_seconds()
    return worked


def drop_shares_if_ended(search_id: UUID) -> None:
    """A worker that holds one of them stops when it next reports its progress."""
    shares_of(search_id).exclude(parent__state__in=UNFINISHED).delete()
    Trial.objects.filter(search=search_id).exclude(search__state__in=UNFINISHED).delete()
