"""Label selectors, node selector terms, and queries for pods."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

Labels = Mapping[str, str]

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
BETA_REGION = "failure-domain.beta.kubernetes.io/region"
OS = "kubernetes.io/os"
ARCH = "kubernetes.io/arch"

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_NAME = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_SUBDOMAIN = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
LABEL_RULE = (
    "at most 63 letters, digits, '-', '_' or '.', starting and ending with a letter or digit"
)


def _is_int64(text: str) -> bool:
    return _INTEGER.fullmatch(text) is not None and -(2**63) <= int(text) < 2**63


def is_subdomain(text: str) -> bool:
    return len(text) <= 253 and _SUBDOMAIN.fullmatch(text) is not None


def is_label_key(text: str) -> bool:
    prefix, slash, name = text.rpartition("/")
    return _NAME.fullmatch(name) is not None and (not slash or is_subdomain(prefix))


def is_label_value(text: str) -> bool:
    return not text or _NAME.fullmatch(text) is not None


def check_label(key: str, value: str) -> None:
    """Raises ValueError for a key or value that no label or taint may have."""
    if not is_label_key(key):
        raise ValueError(f"the key {key!r} must be {LABEL_RULE}, after an optional domain and '/'")
    if not is_label_value(value):
        raise ValueError(f"the value {value!r} must be {LABEL_RULE}")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def holds(self, value: str | None) -> bool:
        """Whether a label's value, None when the label is missing, meets the requirement."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
            case "Gt" | "Lt" if value is not None and len(self.values) == 1:
                if _is_int64(value) and _is_int64(self.values[0]):
                    difference = int(value) - int(self.values[0])
                    return difference > 0 if self.operator == "Gt" else difference < 0
        return False

    @property
    def parsable(self) -> bool:
        """The API server lets some values through that kube-scheduler cannot read."""
        numeric = self.operator in ("Gt", "Lt")
        return all(is_label_value(v) and (not numeric or _is_int64(v)) for v in self.values)

    def __str__(self) -> str:
        if self.operator in ("Exists", "DoesNotExist"):
            return self.key if self.operator == "Exists" else f"!{self.key}"
        signs = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}
        if len(self.values) == 1 and self.operator in signs:
            return f"{self.key}{signs[self.operator]}{self.values[0]}"
        return f"{self.key} {self.operator.lower()} ({','.join(self.values)})"


class Selector(NamedTuple):
    """Requirements that must all hold. With none, it matches everything."""

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, labels: Labels) -> Selector:
        return cls(tuple([Requirement(k, "In", (v,)) for k, v in sorted(labels.items())]))

    def matches(self, labels: Labels) -> bool:
        for requirement in self.requirements:  # `all` takes twice as long.
            if not requirement.holds(labels.get(requirement.key)):
                return False
        return True

    def __and__(self, other: Selector) -> Selector:
        return Selector(tuple(sorted({*self.requirements, *other.requirements})))

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements)) or "any labels"


EVERYTHING = Selector()


class NodeTerm(NamedTuple):
    """One term of a node affinity. An empty term matches nothing."""

    labels: Selector = EVERYTHING
    names: tuple[Requirement, ...] = ()

    @classmethod
    def named(cls, node: str) -> NodeTerm:
        return cls(names=(Requirement("metadata.name", "In", (node,)),))

    @property
    def empty(self) -> bool:
        return not self.labels.requirements and not self.names

    def __str__(self) -> str:
        return ",".join(map(str, self.labels.requirements + self.names)) or "an empty term"


class PodQuery(NamedTuple):
    """Pods by namespace and labels. A selector of None matches no pod."""

    selector: Selector | None
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None = None

    def matches(self, labels: Labels, namespace: str, namespace_labels: Labels) -> bool:
        by_labels = self.namespace_selector
        if namespace in self.namespaces or (by_labels and by_labels.matches(namespace_labels)):
            return self.selector is not None and self.selector.matches(labels)
        return False
