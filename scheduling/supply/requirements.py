"""Karpenter's algebra of requirements: the values that each label of a node may still take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from scheduling.model.findings import how_many_to_name, noted
from scheduling.model.groups import KARPENTER_CAPACITY, KARPENTER_GROUP
from scheduling.model.selectors import ARCH, BETA_REGION, BETA_ZONE, OS, REGION, ZONE, Labels
from scheduling.supply.machines import BETA_INSTANCE_TYPE, INSTANCE_TYPE

# Labels that Karpenter reads as another one.
ALIASES = {
    BETA_ZONE: ZONE,
    BETA_REGION: REGION,
    BETA_INSTANCE_TYPE: INSTANCE_TYPE,
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/os": OS,
    "topology.ebs.csi.aws.com/zone": ZONE,
    "topology.ebs.csi.eks.amazonaws.com/zone": ZONE,
    "topology.disk.csi.azure.com/zone": ZONE,
}
TENANCY = "karpenter.k8s.aws/instance-tenancy"  # any type of EC2 may have either of these
TENANCIES = ("default", "dedicated")
ZONE_ID = "topology.k8s.aws/zone-id"
_WELL_KNOWN = frozenset(
    [KARPENTER_GROUP, KARPENTER_CAPACITY, ZONE, ZONE_ID, REGION, INSTANCE_TYPE, ARCH, OS]
)
_WINDOWS_BUILD = "node.kubernetes.io/windows-build"
_WELL_KNOWN_PREFIXES = (
    "karpenter.k8s.aws/instance-",
    "karpenter.k8s.aws/capacity-reservation-",
    "eks.amazonaws.com/instance-",
    "karpenter.azure.com/sku-",
)


def is_of_type(key: str) -> bool:
    """Whether the label is one by which a provider describes its instance types."""
    return key.startswith(_WELL_KNOWN_PREFIXES) or key == _WINDOWS_BUILD


def is_well_known(key: str) -> bool:
    """Whether the cloud sets the label, so that a pod may ask for it though no NodePool does."""
    return key in _WELL_KNOWN or is_of_type(key)


def _number(text: str) -> int | None:
    return int(text) if len(text) < 21 and text.removeprefix("-").isdecimal() else None


def _bound(pick: Callable[[int, int], int], one: int | None, other: int | None) -> int | None:
    return other if one is None else one if other is None else pick(one, other)


class Allowed(NamedTuple):
    """The values of one label: those listed or, with `others`, all the rest within the bounds."""

    values: frozenset[str] = frozenset()
    others: bool = False
    least: int | None = None
    most: int | None = None
    min_values: int = 0

    @classmethod
    def of(cls, operator: str, values: Iterable[str] = (), min_values: int = 0) -> Allowed:
        """A bound that is no number allows nothing."""
        if operator in ("In", "NotIn"):
            return cls(frozenset(values), operator == "NotIn", min_values=min_values)
        if operator == "Exists":
            return cls(others=True, min_values=min_values)
        bound = _number(next(iter(values), ""))
        if operator == "DoesNotExist" or bound is None:
            return cls(min_values=min_values)
        if operator in ("Gt", "Gte"):
            return cls(others=True, least=bound + (operator == "Gt"), min_values=min_values)
        return cls(others=True, most=bound - (operator == "Lt"), min_values=min_values)

    @property
    def empty(self) -> bool:
        return not (self.others or self.values)

    @property
    def may_be_absent(self) -> bool:
        """Whether it reads as NotIn or DoesNotExist, which a node without the label meets."""
        return self.others == bool(self.values)

    @property
    def listed(self) -> frozenset[str]:
        """The values that it allows by name."""
        return frozenset() if self.others else self.values

    def has(self, value: str | None) -> bool:
        """None stands for a node without the label."""
        if value is None:
            return self.may_be_absent
        return (value in self.values) != self.others and self._within(value)

    def _within(self, value: str) -> bool:
        if self.least is None and self.most is None:
            return True
        if (number := _number(value)) is None:
            return False
        return (self.least is None or self.least <= number) and (
            self.most is None or number <= self.most
        )

    def __and__(self, other: Allowed) -> Allowed:
        min_values = max(self.min_values, other.min_values)
        if not (self.others and other.others):
            named, rule = (other, self) if self.others else (self, other)
            return Allowed(frozenset(filter(rule.has, named.values)), min_values=min_values)
        least, most = _bound(max, self.least, other.least), _bound(min, self.most, other.most)
        if least is not None and most is not None and least > most:
            return Allowed(min_values=min_values)
        bounds = Allowed(frozenset(), True, least, most, min_values)
        return bounds._replace(values=frozenset(filter(bounds.has, self.values | other.values)))

    def meets(self, other: Allowed) -> bool:
        return not (self & other).empty or (self.may_be_absent and other.may_be_absent)

    def example(self) -> str | None:
        """One value that it allows, where Karpenter would draw one at random."""
        if not self.others:
            return min(self.values, default=None)
        start = self.least if self.least is not None else min(0, self.most or 0)
        return next(filter(self.has, map(str, range(start, start + len(self.values) + 1))), None)

    def __str__(self) -> str:
        names = sorted(self.values)
        most = how_many_to_name(len(names), 5)
        shown = ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
        shown = noted(shown, names[most:])
        parts = [f"{'NotIn' if self.others else 'In'} [{shown}]"] if names else []
        parts += [f"{op} {n}" for op, n in ((">=", self.least), ("<=", self.most)) if n is not None]
        return " and ".join(parts) or ("Exists" if self.others else "DoesNotExist")


ANY = Allowed(others=True)


class Requirements(Mapping[str, Allowed]):
    """Immutable and hashable. Several requirements on one key are intersected."""

    __slots__ = ("_by_key", "_hash")

    def __init__(self, entries: Iterable[tuple[str, Allowed]] = ()) -> None:
        self._by_key: dict[str, Allowed] = {}
        for stated, allowed in entries:
            key = ALIASES.get(stated, stated)
            self._by_key[key] = self._by_key[key] & allowed if key in self._by_key else allowed
        self._hash = hash(frozenset(self._by_key.items()))

    @classmethod
    def of(cls, requirements: Iterable[tuple[str, str, Iterable[str]]]) -> Requirements:
        """From keys, operators and values, as a Selector holds them."""
        return cls((key, Allowed.of(operator, values)) for key, operator, values in requirements)

    @classmethod
    def of_labels(cls, labels: Labels) -> Requirements:
        return cls((key, Allowed(frozenset([value]))) for key, value in labels.items())

    def __getitem__(self, key: str) -> Allowed:
        return self._by_key[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_key)

    def __len__(self) -> int:
        return len(self._by_key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Requirements) and self._by_key == other._by_key

    def __and__(self, other: Requirements) -> Requirements:
        if not other:
            return self
        both = Requirements([*self._by_key.items(), *other._by_key.items()])
        return self if both == self else both

    def __repr__(self) -> str:
        return ", ".join(f"{key} {allowed}" for key, allowed in self._by_key.items())

    def allowed(self, key: str) -> Allowed:
        return self._by_key.get(key, ANY)

    def without(self, *keys: str) -> Requirements:
        return Requirements(each for each in self._by_key.items() if each[0] not in keys)

    def conflict(self, wanted: Requirements, open_keys: bool = True) -> str | None:
        """The first key on which a node with these requirements cannot be as `wanted`.

        A label that they do not name is absent, unless it is well known and `open_keys` is set.
        """
        for key, allowed in wanted._by_key.items():
            if (own := self._by_key.get(key)) is not None:
                if not own.meets(allowed):
                    return key
            elif not (allowed.may_be_absent or (open_keys and is_well_known(key))):
                return key
        return None

    def matches(self, labels: Labels) -> bool:
        return all(allowed.has(labels.get(key)) for key, allowed in self._by_key.items())
