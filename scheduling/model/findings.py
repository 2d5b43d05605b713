"""What a user should know beside the placements."""

from __future__ import annotations

import difflib
import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from scheduling.model.source import Source

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the worst first
# Comparing two names is slow, and grows with the square of their length.
_NEIGHBOURS, _LONGEST = 100, 400
MORE = re.compile(r" and (\d[\d,]{0,10}) more\b")  # the end of a list that is cut
_WHOLE_LISTS = ContextVar("whole_lists", default=False)
# By a list as a sentence has it, what it leaves out. Two lists may be written alike.
CutLists = dict[str, dict[tuple[str, ...], None]]
_CUT_LISTS = ContextVar[CutLists | None]("cut_lists", default=None)


class Witness(NamedTuple):
    """A node that is not there, and that a group could launch."""

    group: str
    instance_type: str | None
    zone: str | None
    capacity_type: str | None
    labels: tuple[tuple[str, str | None], ...]  # those that matter; None for one that it lacks


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    subject: str
    message: str
    source: Source | None = field(default=None, compare=False)
    pool: str | None = None
    node: str | None = None  # a node on which the fault shows
    cause: Literal["placed-unschedulable"] | None = None  # tells findings of one code apart
    headline: str | None = None  # a sentence that leads the report
    witness: Witness | None = None  # in place of a node that exists


def not_simulated(subject: str, message: str, source: Source | None = None) -> Finding:
    return Finding("not-simulated", "warning", subject, message, source)


def incomplete(subject: str, message: str, source: Source | None = None) -> Finding:
    return Finding("input-incomplete", "warning", subject, message, source)


def invalid(subject: str, message: str, source: Source | None = None) -> Finding:
    return Finding("invalid-object", "error", subject, message, source)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def whole_lists(whole: bool = True) -> Iterator[None]:
    """Sentences that are written meanwhile name everything that they would count as `4 more`."""
    token = _WHOLE_LISTS.set(whole)
    try:
        yield
    finally:
        _WHOLE_LISTS.reset(token)


@contextmanager
def noting_cuts() -> Iterator[CutLists]:
    """Gathers what the sentences that are written meanwhile leave out."""
    cuts: CutLists = {}
    token = _CUT_LISTS.set(cuts)
    try:
        yield cuts
    finally:
        _CUT_LISTS.reset(token)


def noted_cuts() -> CutLists:
    cuts = _CUT_LISTS.get()
    return {} if cuts is None else cuts


def how_many_to_name(count: int, most: int) -> int:
    return count if _WHOLE_LISTS.get() else most


def listing(names: Sequence[str], most: int = 3) -> str:
    """`a`, `a and b`, or `a, b, c and 4 more`."""
    most = how_many_to_name(len(names), most)
    if len(names) <= most:
        return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    return noted(f"{', '.join(names[:most])} and {len(names) - most:,} more", names[most:])


def noted(text: str, rest: Sequence[str]) -> str:
    """A list that ends in `and 4 more` goes through here, or no page can name the four."""
    if rest and (cuts := _CUT_LISTS.get()) is not None:
        cuts.setdefault(text, {})[tuple(rest)] = None
    return text


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the names that a user may have meant, or nothing if none exists."""
    names = sorted(known)
    close = difflib.get_close_matches(name[:_LONGEST], _likely(name, names), n=3, cutoff=0.5)
    if close:
        return f" Did you mean {' or '.join(close)}?"
    return f" There {'is' if len(names) == 1 else 'are'}: {listing(names, 8)}." if names else ""


def _likely(name: str, names: list[str]) -> Iterable[str]:
    """The names that start or end most like this one, since one typo leaves an end intact."""
    if len(names) <= 4 * _NEIGHBOURS:
        return names
    backwards = sorted(other[::-1] for other in names)
    return {*_around(name, names), *(other[::-1] for other in _around(name[::-1], backwards))}


def _around(name: str, names: list[str]) -> list[str]:
    place = bisect(names, name)
    return names[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
