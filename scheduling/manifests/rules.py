"""The placement rules of a pod spec: selectors, affinities, tolerations and spread."""

from __future__ import annotations

from collections.abc import Iterable

from scheduling.model.pods import PodTerm, PreferredNodes, SpreadConstraint
from scheduling.model.selectors import Labels, NodeTerm, PodQuery, Requirement, Selector
from scheduling.model.source import Object
from scheduling.model.taints import Taint, Toleration

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def _requirements(expressions: Iterable[Object]) -> tuple[Requirement, ...]:
    return tuple(
        Requirement(e.get("key", ""), e.get("operator", ""), tuple(e.get("values", ())))
        for e in expressions
    )


def parse_selector(selector: Object | None) -> Selector | None:
    if selector is None:
        return None
    by_labels = Selector.of(selector.get("matchLabels", {}))
    expressions = selector.get("matchExpressions")
    return by_labels & Selector(_requirements(expressions)) if expressions else by_labels


def parse_node_term(term: Object) -> NodeTerm:
    return NodeTerm(
        Selector(_requirements(term.get("matchExpressions", ()))),
        _requirements(term.get("matchFields", ())),
    )


def parse_node_terms(required: Object | None) -> tuple[NodeTerm, ...] | None:
    if required is None:
        return None
    return tuple(map(parse_node_term, required.get("nodeSelectorTerms", ())))


def parse_node_affinity(
    affinity: Object,
) -> tuple[tuple[NodeTerm, ...] | None, tuple[PreferredNodes, ...]]:
    preferred = tuple(
        PreferredNodes(entry.get("weight", 0), parse_node_term(entry.get("preference", {})))
        for entry in affinity.get(PREFERRED, ())
    )
    return parse_node_terms(affinity.get(REQUIRED)), preferred


def _with_label_keys(rule: Object, labels: Labels) -> Selector | None:
    """The selector with the pod's own values for its label keys, as the API server stores it."""
    selector = parse_selector(rule.get("labelSelector"))
    own = tuple(
        Requirement(key, operator, (labels[key],))
        for field, operator in (("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn"))
        for key in rule.get(field, ())
        if key in labels
    )
    return selector & Selector(own) if selector and own else selector


def _pod_term(term: Object, namespace: str, labels: Labels, weight: int = 0) -> PodTerm:
    by_labels = parse_selector(term.get("namespaceSelector"))
    namespaces = tuple(term.get("namespaces") or ([] if by_labels else [namespace]))
    query = PodQuery(_with_label_keys(term, labels), namespaces, by_labels)
    return PodTerm(
        query, term.get("topologyKey", ""), weight, bool(by_labels or term.get("namespaces"))
    )


def parse_pod_affinity(
    rules: Object, namespace: str, labels: Labels, sign: int
) -> tuple[tuple[PodTerm, ...], tuple[PodTerm, ...]]:
    """The required terms and the preferred ones, whose weights take the sign."""
    required = [_pod_term(term, namespace, labels) for term in rules.get(REQUIRED, ())]
    preferred = [
        _pod_term(e.get("podAffinityTerm", {}), namespace, labels, sign * e.get("weight", 0))
        for e in rules.get(PREFERRED, ())
    ]
    return tuple(required), tuple(preferred)


def parse_spread(constraints: Iterable[Object], labels: Labels) -> tuple[SpreadConstraint, ...]:
    return tuple(
        SpreadConstraint(
            topology_key=constraint.get("topologyKey", ""),
            max_skew=constraint.get("maxSkew", 1),
            hard=constraint.get("whenUnsatisfiable") == "DoNotSchedule",
            selector=_with_label_keys(constraint, labels),
            min_domains=constraint.get("minDomains", 1),
            honours_affinity=constraint.get("nodeAffinityPolicy") != "Ignore",
            honours_taints=constraint.get("nodeTaintsPolicy") == "Honor",
        )
        for constraint in constraints
    )


def toleration_of(taint: Taint) -> Object:
    match = {"operator": "Equal", "value": taint.value} if taint.value else {"operator": "Exists"}
    return {"key": taint.key, **match, "effect": taint.effect}


def parse_toleration(toleration: Object) -> Toleration:
    return Toleration(
        toleration.get("key", ""),
        toleration.get("operator") or "Equal",
        toleration.get("value", ""),
        toleration.get("effect", ""),
        toleration.get("tolerationSeconds"),
    )
