"""How a worker takes, reports on and ends a job.

A job's state lives in the database, so a message may be lost or come twice: a worker claims a
job by conditional update, and writes to it only while that claim is still the latest.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

import scheduling
from poolplanner.common import outages, races
from poolplanner.common.columns import column_text, packed
from poolplanner.jobs import names, searches
from poolplanner.jobs.kinds import Progress, Share
from poolplanner.jobs.models import CutList, Job, Queue
from scheduling.api.questions import collecting_seldom
from scheduling.api.running import noted_cuts, noting_cuts

logger = logging.getLogger(__name__)

PROGRESS_SECONDS = 0.3
SHORT_SECONDS = 2  # of CPU, after which a job leaves the short queue
OUTAGES = (OperationalError, InterfaceError)


class _ClaimLost(Exception):
    """The job was cancelled, deleted or given to another worker."""


class _NotShort(Exception):
    """The job is to start again in the long queue."""


class Claim:
    """A worker's hold on a job. `held` is the job's row for as long as the hold lasts."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.held = Job.objects.filter(
            id=job.id, state=Job.State.RUNNING, attempts=job.attempts, started_at=job.started_at
        )
        self.since, self._cpu_since = time.monotonic(), time.thread_time()
        self._written = 0.0

    def progress(self, done: int, total: int) -> None:
        """It also stops the work of a job that was cancelled, or that has proved long."""
        if done != total and time.monotonic() - self._written < PROGRESS_SECONDS:
            return
        if done != total and time.thread_time() - self._cpu_since > SHORT_SECONDS:
            leave_short_queue()
        self._written = time.monotonic()
        try:
            if not self.held.update(progress_done=done, progress_total=total):
                raise _ClaimLost
            if self.job.kind == Share.kind and self.job.parent_id:
                searches.report(self.job.parent_id)
        except OUTAGES:
            connection.close()  # the work goes on, and the database may be back by its end


_in_hand: list[Claim] = []


def in_hand() -> Claim | None:
    """The claim that this process is working under."""
    return next(iter(_in_hand[-1:]), None)


def report_best(sentence: str) -> None:
    """For a share: what its search has found so far."""
    if (claim := in_hand()) and claim.job.parent_id:
        searches.report(claim.job.parent_id, best_so_far=column_text(sentence))


def time_of_search() -> tuple[float, int]:
    """For a share: the seconds that its search has been worked on, and the shares that wait."""
    if (claim := in_hand()) and (search := claim.job.parent_id):
        waiting = searches.shares_of(search).filter(state=Job.State.QUEUED).count()
        return searches.seconds_worked(search), waiting
    return 0, 0


def leave_short_queue() -> None:
    """For work that finds itself long. In any other queue it goes on."""
    if (claim := in_hand()) and claim.job.queue == Queue.SHORT:
        raise _NotShort


@contextmanager
def while_held() -> Iterator[None]:
    """A transaction that is not begun if the job in hand was cancelled or given to another."""
    with transaction.atomic():
        # The update locks the job's row, so the claim lasts until the commit.
        if (claim := in_hand()) and not claim.held.update(seen_at=timezone.now()):
            raise _ClaimLost
        yield


def hold_off(ids: list[UUID]) -> None:
    """Until this transaction ends, no worker saves a row for these jobs or their children."""
    # The children come first, as they do for a worker.
    for rows in (Job.objects.filter(parent__in=ids), Job.objects.filter(id__in=ids)):
        list(rows.select_for_update().values_list("id"))


def attempt(job_id: UUID, answer: Callable[[Progress], object]) -> bool:
    """Do the job if it is queued. Returns whether it has moved to the long queue instead.

    An InputError from `answer` is a refusal, and any other error a crash.
    """
    if (claim := _claim(job_id)) is None:
        return False
    _in_hand.append(claim)
    try:
        with collecting_seldom(), noting_cuts():
            found = packed(_answered(claim, answer))
        claim.held.update(
            state=Job.State.DONE,
            answer=found,
            best_so_far="",
            progress_done=F("progress_total"),
            finished_at=timezone.now(),
        )
    except _ClaimLost:
        pass
    except _NotShort:
        return _move_to_long_queue(claim)
    except scheduling.InputError as error:
        fail(claim.held, str(error), input_refused=True)
    except Exception as error:
        _crashed(claim, error)
    finally:
        _in_hand.pop()
    return False


def _answered(claim: Claim, answer: Callable[[Progress], object]) -> object:
    try:
        found = answer(claim.progress)
    except scheduling.InputError as error:
        keep_names(str(error))
        raise
    keep_names(found)
    return found


def keep_names(answer: object) -> None:
    """For the job in hand. A share is soon deleted, so its search keeps them."""
    if answer and noted_cuts() and (claim := in_hand()):
        search = claim.job.parent_id if claim.job.kind == Share.kind else None
        if rows := names.rows_for(search or claim.job.id, answer):
            with while_held():
                CutList.objects.bulk_create(rows)


def fail(jobs: QuerySet[Job], error: str, input_refused: bool = False) -> None:
    jobs.update(
        state=Job.State.FAILED,
        error=column_text(error),
        input_refused=input_refused,
        finished_at=timezone.now(),
    )


@transaction.atomic
def _claim(job_id: UUID) -> Claim | None:
    now, job = timezone.now(), Job.objects.filter(id=job_id)
    claimed = job.filter(state=Job.State.QUEUED).update(
        state=Job.State.RUNNING,
        attempts=F("attempts") + 1,
        started_at=now,
        seen_at=now,
        engine_version=scheduling.__version__,
    )
    return Claim(job.get()) if claimed else None


def _move_to_long_queue(claim: Claim) -> bool:
    if claim.job.kind == Share.kind:  # the other shares would prove as long
        search = claim.job.parent_id
        Job.objects.filter(Q(id=search) | Q(parent=search)).update(queue=Queue.LONG)
    return bool(claim.held.update(queue=Queue.LONG, state=Job.State.QUEUED, attempts=0))


def _crashed(claim: Claim, error: Exception) -> None:
    if outages.outage_behind(error) is outages.Outage.DISK:
        # Another attempt would fill the disk again, and end as one that lost its worker.
        fail(claim.held, "The disk is full, so its result could not be saved.")
    elif isinstance(error, OUTAGES):
        raise error
    elif not races.lost_a_row(error) or claim.held.exists():
        logger.error("%s crashed", claim.job, exc_info=error)
        crash = f"Pool Planner failed with {type(error).__name__}. Its log has the details."
        fail(claim.held, crash)
