"""A machine's size in words, for one who must choose it."""

from __future__ import annotations

from scheduling.model.findings import listing
from scheduling.model.quantity import readable
from scheduling.model.resources import CPU, MEMORY, Amounts


def size_words(size: Amounts) -> str:
    """`4 CPUs, 15.6Gi of memory and 1 nvidia.com/gpu`."""
    nouns = {CPU: "CPUs" if size.get(CPU, 0) > 1000 else "CPU", MEMORY: "of memory"}
    names = sorted(size, key=lambda name: (name not in nouns, name))
    words = [f"{readable(name, size[name])} {nouns.get(name, name)}" for name in names]
    return listing(words, len(words))
