"""Kubernetes quantities, exactly: `250m`, `1.5Gi`, `129e6`."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Literal

_GRAMMAR = re.compile(
    r"([+-]?(?:[0-9]{1,40}\.?[0-9]{0,40}|\.[0-9]{1,40}))"
    r"(?:([KMGTPE]i)|([numkMGTPE]?)|[eE]([+-]?[0-9]{1,3}))"
)
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 10, "Mi": 20, "Gi": 30, "Ti": 40, "Pi": 50, "Ei": 60}
# Scores multiply amounts by 100 in int64 columns. This is 32 PiB, which no node reaches.
_LARGEST_AMOUNT = 2**55


@dataclass(frozen=True, slots=True)
class Quantity:
    """An amount in thousandths, as a stored resource list holds it, and how it prints."""

    milli: int
    family: Literal["decimal", "binary", "exponent"] = field(default="decimal", compare=False)

    def __add__(self, other: Quantity) -> Quantity:
        return Quantity(self.milli + other.milli, self.family if self.milli else other.family)

    def __str__(self) -> str:
        """The canonical spelling: the largest suffix that leaves an integer."""
        whole, fraction = divmod(self.milli, 1000)
        if self.family == "binary" and not fraction and abs(whole) >= 1024:
            for suffix, bits in reversed(_BINARY.items()):
                if whole % (1 << bits) == 0:
                    return f"{whole >> bits}{suffix}"
            return str(whole)
        digits, exponent = self.milli, -3 if self.milli else 0
        while digits and digits % 1000 == 0 and exponent < 18:
            digits, exponent = digits // 1000, exponent + 3
        if self.family == "exponent":
            return f"{digits}e{exponent}" if exponent else str(digits)
        return f"{digits}{next(s for s, power in _DECIMAL.items() if power == exponent)}"

    def amount(self, resource: str) -> int:
        """What the scheduler counts: millicores of cpu, whole units of the rest, rounded up."""
        return min(self.milli if resource == "cpu" else -(-self.milli // 1000), _LARGEST_AMOUNT)


ZERO = Quantity(0)


@lru_cache(maxsize=65536, typed=True)
def parse_quantity(value: str | int | float) -> Quantity:
    """Raises ValueError for what the API server would not take as a quantity."""
    match = _GRAMMAR.fullmatch(str(value).strip())
    if match is None:
        raise ValueError(f"{str(value)[:40]!r} is not a quantity such as 500m, 2 or 1.5Gi")
    digits, binary, decimal, exponent = match.groups()
    if binary:
        return Quantity(math.ceil(Fraction(digits) * 1000 * (1 << _BINARY[binary])), "binary")
    power = int(exponent) if exponent else _DECIMAL[decimal]
    milli = math.ceil(Fraction(digits) * 1000 * Fraction(10) ** power)
    return Quantity(milli, "exponent" if exponent else "decimal")


def is_bytes(resource: str) -> bool:
    return resource == "memory" or resource.endswith("storage") or resource.startswith("hugepages-")


def readable(resource: str, amount: int) -> str:
    """An amount for people, rounded: `1.2` of cpu, `250m`, `14.1Gi`, `3`."""
    if resource == "cpu":
        return f"{amount}m" if 0 < abs(amount) < 1000 else f"{round(amount / 1000, 2):.12g}"
    if is_bytes(resource):
        for suffix, bits in reversed(_BINARY.items()):
            if abs(amount) >= 1 << bits:
                return f"{round(amount / (1 << bits), 1):g}{suffix}"
    return str(amount)


def percent(part: int, whole: int) -> int:
    """Rounded, but never to 100 while there is room, nor to 0 while there is use."""
    if part <= 0 or whole <= 0:
        return 100 if part > 0 else 0
    rounded = max(round(100 * part / whole), 1)
    return min(rounded, 99) if part < whole else rounded
