"""How workers share the trials of one search.

Each of them runs the same search. A trial's verdict depends on nothing but its name, so they put
their verdicts on a board, and each takes the next trial that nobody has begun. The answer is then
that of one worker alone, and none waits for another: with nothing left to take, it does the trial
that it needs itself, until the verdict appears.
"""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from scheduling.planning.savings.clock import OutOfTime

Verdict = dict[str, Any]  # plain data, and empty if the trial has passed
_LOOK_SECONDS = 0.1
_ENDED = "ended"


class Board(Protocol):
    def take(self, name: str) -> bool:
        """Whether nobody had begun that trial."""

    def post(self, name: str, verdict: Verdict) -> None: ...

    def read(self, names: Sequence[str]) -> dict[str, Verdict]:
        """Those that have been posted."""


class _Needless(Exception):
    """Another worker has ended the trial in hand, or one before it has failed."""


def digest(*parts: object) -> str:
    plain = json.dumps(parts, sort_keys=True, default=repr).encode()
    return hashlib.blake2b(plain, digest_size=16).hexdigest()


class Sharing:
    """One worker's use of a board. One that is `helping` stops when the search has ended."""

    def __init__(self, board: Board, helping: bool = False) -> None:
        self._board, self._helping = board, helping
        self._needed: Callable[[], bool] = lambda: True
        self._looked = time.monotonic()

    def end(self) -> None:
        self._board.post(_ENDED, {})

    def check_ended(self) -> None:
        if self._helping and self._board.read([_ENDED]):
            raise OutOfTime

    def tick(self) -> None:
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._looked = time.monotonic()
            self.check_ended()
            if not self._needed():
                raise _Needless

    def first_failure(
        self, trials: Mapping[str, Callable[[], Verdict]]
    ) -> tuple[int, Verdict] | None:
        """Its position and verdict, as if the trials were done one after another."""
        names, known = list(trials), dict[str, Verdict]()

        def still_open() -> list[str]:
            known.update(self._board.read([name for name in names if name not in known]))
            failed = next((at for at, name in enumerate(names) if known.get(name)), None)
            return [name for name in names[:failed] if name not in known]

        while left := still_open():
            name = next(filter(self._board.take, left), left[0])
            with suppress(_Needless):
                known[name] = self._done(trials[name], name, still_open)
                self._board.post(name, known[name])
        return next(((at, known[name]) for at, name in enumerate(names) if known[name]), None)

    def _done(
        self, trial: Callable[[], Verdict], name: str, still_open: Callable[[], list[str]]
    ) -> Verdict:
        self._needed = lambda: name in still_open()
        try:
            return trial()
        finally:
            self._needed = lambda: True
