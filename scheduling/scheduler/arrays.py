"""The array types of the engine. A column has one value for each node."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Scores = Ints | Floats | int  # whole numbers, whatever their type; one may stand for all nodes
NodeCounts = dict[int, int]  # by node index; a node with none is left out

K = TypeVar("K")


def dense(counts: Mapping[int, int], size: int) -> Ints:
    column = np.zeros(size, np.int64)
    if counts:
        column[np.fromiter(counts, np.intp, len(counts))] = list(counts.values())
    return column


def distinct(values: Ints | Indices) -> list[int]:
    """In rising order. Most often they are all the same, which takes no sorting to see."""
    if len(values) and not np.count_nonzero(values != values[0]):
        return [values.item(0)]
    return sorted(set(values.tolist()))


def count(counts: dict[K, int], key: K, change: int) -> None:
    if total := counts.get(key, 0) + change:
        counts[key] = total
    else:
        del counts[key]
