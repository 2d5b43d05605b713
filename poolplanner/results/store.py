"""Saves the report of a run, and gives it back whole or one pod at a time."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import orjson
from django.dispatch import Signal

from poolplanner.common import bulk
from poolplanner.common.columns import packed
from poolplanner.jobs.claims import keep_names, while_held
from poolplanner.results import pods
from poolplanner.results.models import (
    Chunk,
    FindingRow,
    LabelColumn,
    NodeRow,
    QuotaRow,
    ReservationRow,
    Result,
    Row,
    StepRow,
    UnplacedGroup,
)
from poolplanner.results.rows import Rows, Values
from poolplanner.scenarios.models import Run
from scheduling import Report
from scheduling.api.reports import PodEntry, ReportDict, WorkloadEntry

ROWS_PER_WRITE = 5000  # SQLite has one write lock, which a whole result would hold for seconds

# Sent with the `result` and `report` of a run's end, so that other apps can add rows of their own.
saving_final = Signal()


def save(run: Run, report: Report, step: int | None = None) -> None:
    """Replaces whatever was saved for the run, or for that step of it, before.

    It writes in many short transactions, so a result is whole only once its job is done.
    """
    rows = Rows(report)
    summary = packed(rows.summary())
    with while_held():
        if Result.objects.filter(run=run, step=step).delete()[0]:
            pods.drop_unused_blocks()
        result = Result.objects.create(run=run, step=step, summary=summary)
    try:
        _fill(result, report.outline, rows)
    except Exception:
        result.delete()
        pods.drop_unused_blocks()
        raise


def _fill(result: Result, report: ReportDict, rows: Rows) -> None:
    insert_rows(result, Chunk, _chunks(report))
    insert_rows(result, NodeRow, rows.nodes())
    insert_rows(result, LabelColumn, rows.labels())
    pods.save(result, rows)
    insert_rows(result, UnplacedGroup, rows.unplaced_groups())
    insert_rows(result, FindingRow, rows.findings())
    insert_rows(result, QuotaRow, rows.quotas())
    insert_rows(result, ReservationRow, rows.reservations())
    keep_names([report, list(rows.unplaced.values())])
    if result.step is None:
        insert_rows(result, StepRow, rows.steps())
        saving_final.send(Result, result=result, report=report)


def final(run: Run) -> Result:
    return Result.objects.get(run=run, step=None)


def report_chunks(result: Result) -> Iterator[bytes]:
    """The whole report as JSON, exactly as it was saved."""
    for key, data in Chunk.objects.filter(result=result).values_list("key", "data"):
        text = zlib.decompress(data)
        if key == "pods":
            yield text.removesuffix(b"]")
            yield from pods.pod_chunks(result)
            yield b"]"
        else:
            yield text


def report(result: Result) -> ReportDict:
    """For jobs: a request never parses a whole report."""
    whole: ReportDict = orjson.loads(b"".join(report_chunks(result)))
    return whole


def field_json(result: Result, key: str) -> bytes:
    """A JSON object with this one field of the report."""
    chunks = Chunk.objects.filter(result=result, key=key).values_list("data", flat=True)
    return b"{%b}" % b"".join(map(zlib.decompress, chunks))[1:]


def field(result: Result, key: str) -> Any:
    return orjson.loads(field_json(result, key))[key]


def workload_entry(result: Result, name: str | None) -> WorkloadEntry | None:
    entries = field(result, "workloads") if name else ()
    return next((each for each in entries if each["workload"] == name), None)


def pod_entry(result: Result, position: int) -> PodEntry:
    return pods.pod_entries(result, [position])[0]


def _chunks(report: ReportDict) -> Iterator[Values]:
    """A row for each field of the report. Joined in order, their text is the report's JSON."""
    for index, (key, value) in enumerate(report.items()):
        text = b"%b%b:%b" % (b"," if index else b"{", orjson.dumps(key), orjson.dumps(value))
        yield {"key": key, "data": zlib.compress(text, 1)}
    yield {"key": "", "data": zlib.compress(b"}")}


def insert_rows(result: Result, model: type[Row], rows: Iterable[Values]) -> None:
    numbered = enumerate(rows)
    # Each batch is made before its transaction begins, which leaves other writers their turn.
    while batch := list(islice(numbered, ROWS_PER_WRITE)):
        columns = ("result_id", "position", *batch[0][1])
        tuples = [(result.id, position, *row.values()) for position, row in batch]
        with while_held():
            bulk.insert(model._meta.db_table, columns, tuples)
