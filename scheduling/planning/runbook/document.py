"""A runbook's shape, and its forms for a terminal and a spreadsheet."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypedDict

from scheduling.model.source import Object
from scheduling.planning import forms
from scheduling.planning.asking import Answer, Table
from scheduling.planning.runbook.effects import Move, describe
from scheduling.report.layout import Commands, Document, Line, Part, Shortlist
from scheduling.report.schema import PoolState


class Step(TypedDict):
    phase: str
    title: str
    commands: list[str]
    undo: list[str]
    moves: list[Move]
    cautions: list[str]
    changes: list[Object]  # as a Scenario has them


class Runbook(Answer):
    pool: str | None  # the one that was asked for
    pools: dict[str, PoolState]  # with these steps as the plan
    safe: bool  # every step has an order in which no pod is left Pending, stuck or lost
    state: PoolState  # the most pressing of those
    sealed: bool  # after the last step
    durable: bool  # the replacements of its nodes will be in the pool too
    steps: list[Step]
    blockers: list[str]


def as_document(found: Runbook) -> Document:
    steps = {f"{n}. {step['title']}": _parts(step) for n, step in enumerate(found["steps"], 1)}
    blocked = [Line(f"- {blocker}", tone="error") for blocker in found["blockers"]]
    return forms.document(found, steps, {"Blocked": blocked})


def _parts(step: Step) -> Iterator[Part]:
    yield from (Line(f"Caution: {caution}", tone="warning") for caution in step["cautions"])
    yield Commands(step["commands"])
    yield Shortlist([f"- {describe(move)}" for move in step["moves"]], 3)
    if step["undo"]:
        yield Line("To undo it:", [Commands(step["undo"])])


def table(found: Runbook) -> Table:
    rows: Table = [["Step", "What", "Commands", "Moves", "Undo", "Cautions"]]
    for number, step in enumerate(found["steps"], 1):
        parts = (step["commands"], map(describe, step["moves"]), step["undo"], step["cautions"])
        rows.append([number, step["title"], *map("\n".join, parts)])
    return rows + [["", "Blocked", "", "", "", blocker] for blocker in found["blockers"]]
