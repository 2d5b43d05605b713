"""Keep worker processes alive, and queue again the jobs that were lost."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from poolplanner.common import outages
from poolplanner.jobs import tasks, workers
from poolplanner.jobs.models import Job, Queue, Worker

logger = logging.getLogger(__name__)

CHECK_SECONDS = 1
LONGEST_START = timedelta(minutes=3)


class _Process:
    def __init__(self, queue: str) -> None:
        self.id, self.queue = uuid.uuid4(), queue
        self._ended = False
        self._started = timezone.now()
        self._vouched: datetime | None = None
        # A killed worker cannot clear away its own temporary files.
        self._scratch = tempfile.TemporaryDirectory(prefix="poolplanner-worker-")
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "poolplanner.service.worker", str(self.id), queue],
            stdin=subprocess.PIPE,
            env=os.environ | {"TMPDIR": self._scratch.name},
            # Not a session of its own: Linux shares the CPU equally between sessions, nice or not.
            process_group=0,
        )

    def announce(self) -> None:
        """Or the first pages would say that there is no worker, while it starts."""
        now = timezone.now()
        Worker.objects.get_or_create(id=self.id, defaults={"queue": self.queue, "seen_at": now})
        self._vouched = now

    def vouch(self) -> None:
        """Until it speaks for itself: on a busy machine, a first start outlasts the silence."""
        now = timezone.now()
        if self._vouched and now - self._started < LONGEST_START:
            starting = Worker.objects.filter(id=self.id, seen_at=self._vouched).update(seen_at=now)
            self._vouched = now if starting else None

    def end(self) -> None:
        """At once: jobs are kept in the database, and one may take minutes."""
        if not self._ended:  # or its id may be another process's by now
            with self._scratch, self.child, suppress(ProcessLookupError):
                os.killpg(self.child.pid, signal.SIGKILL)
        self._ended = True
        _attempt(self._release)

    def _release(self) -> None:
        row = Worker.objects.filter(id=self.id)
        tasks.abandon(Job.objects.filter(id__in=row.values("job")))
        row.delete()


def queues_for(count: int) -> list[str]:
    """This many processes for long work, and one for each other queue."""
    return [Queue.SHORT, Queue.LIVE, *[Queue.LONG] * count] if count else []


@contextmanager
def supervising(queues: list[str]) -> Iterator[threading.Thread]:
    """While the block lasts, the thread keeps a worker process for each entry."""
    if queues and not settings.REDIS_URL:
        # On the file broker ours are the only workers, so no unfinished job has one now.
        _attempt(Worker.objects.all().delete)
        _attempt(partial(tasks.recover, timedelta(0)))
    processes = [_Process(queue) for queue in queues]
    for process in processes:
        _attempt(process.announce)
    stopped = threading.Event()
    thread = threading.Thread(target=_keep, args=[processes, stopped])
    thread.start()
    try:
        yield thread
    finally:
        stopped.set()
        thread.join()


def _keep(processes: list[_Process], stopped: threading.Event) -> None:
    while not stopped.wait(CHECK_SECONDS):
        for index, process in enumerate(processes):
            if (status := process.child.poll()) is not None:
                logger.warning("A worker ended with %s; starting another", status)
                process.end()
                try:
                    processes[index] = _Process(process.queue)
                except OSError as error:
                    logger.warning("No worker could be started. %s", outages.describe(error))
            else:
                _attempt(process.vouch)
        _attempt(_look_for_lost_jobs)
    for process in processes:
        process.end()


def _look_for_lost_jobs() -> None:
    # With nobody to take them, messages that were sent again would only pile up.
    if workers.alive().exists():
        tasks.recover()
    if gone := set(Worker.objects.exclude(id__in=workers.alive()).values_list("id", flat=True)):
        Worker.objects.filter(id__in=gone).delete()


def _attempt(action: Callable[[], object]) -> None:
    try:
        action()
    except Error as error:
        logger.warning("%s", outages.describe(error))
        connection.close()
