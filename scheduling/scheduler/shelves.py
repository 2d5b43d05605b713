"""A dict of dicts that is cheap to fork."""

from __future__ import annotations

from typing import TypeVar

K = TypeVar("K")
J = TypeVar("J")
V = TypeVar("V")


class Shelves(dict[K, dict[J, V]]):
    """A copy shares the inner dicts with its original, so all writing goes through `writable`."""

    __slots__ = ("_own",)

    def __init__(self) -> None:
        self._own: dict[K, dict[J, V]] = {}

    def writable(self, key: K) -> dict[J, V]:
        shelf = self._own.get(key)
        if shelf is None:
            shelf = self[key] = self._own[key] = self[key].copy() if key in self else {}
        return shelf

    def take(self, key: K) -> list[V]:
        """Remove a shelf, if there is one, and give what was on it."""
        self._own.pop(key, None)
        return list(self.pop(key, {}).values())

    def copy(self) -> Shelves[K, J, V]:
        twin: Shelves[K, J, V] = Shelves()
        twin.update(self)
        self._own = {}
        return twin
