"""A worker process that is slow to start."""

from datetime import timedelta

import pytest
from django.utils import timezone

from poolplanner.jobs import workers
from poolplanner.jobs.models import Worker
from poolplanner.service import supervisor


@pytest.fixture
def alive_after(db, monkeypatch):
    """Of a process that has been announced, and says nothing itself."""
    monkeypatch.setattr(supervisor.subprocess, "Popen", lambda *_, **__: None)
    process, start = supervisor._Process("short"), timezone.now()
    process.announce()

    def alive(seconds):
        monkeypatch.setattr(timezone, "now", lambda: start + timedelta(seconds=seconds))
        process.vouch()
        return workers.alive().exists()

    with process._scratch:
        yield alive


def test_it_counts_as_alive_while_it_starts_but_not_for_ever(alive_after):
    assert [alive_after(seconds) for seconds in (30, 90, 600)] == [True, True, False]


def test_once_it_has_spoken_its_silence_counts(alive_after):
    Worker.objects.update(seen_at=timezone.now() + timedelta(seconds=1))
    assert not alive_after(30)
