"""Python's cycle collector, which has little to find in a run and much to look through."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Counted in containers that were made and not freed. Python's own first threshold is 700.
_PATIENCE = 200_000


@contextmanager
def collecting_seldom(patience: int = _PATIENCE) -> Iterator[None]:
    """Nearly all that a run makes lives to its end, so frequent collections only cost time.

    Whatever is made for each pod or template must therefore be free of reference cycles.
    """
    usual = gc.get_threshold()
    if usual[0] >= patience:  # An outer call, or another thread, will set it back.
        yield
        return
    gc.set_threshold(patience)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
