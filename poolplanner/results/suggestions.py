"""The names that forms suggest as one types, from a scenario's latest result."""

from django.db.models import Model, QuerySet

from poolplanner.common.columns import unpacked
from poolplanner.results.models import LabelColumn, NodeRow, Result
from poolplanner.results.pods import pods_of
from poolplanner.scenarios.models import Scenario

_VALUES_PER_LABEL = 20  # with more, one that tells single nodes apart is not suggested


def suggestions(scenario: Scenario) -> dict[str, list[str]]:
    """By form field. A copy whose runs all failed takes those of its original."""
    final = Result.objects.filter(step=None, run__state="done").order_by("-id").only("id")
    result = final.filter(run__scenario=scenario).first()
    result = result or final.filter(run__scenario=scenario.original_id).first()
    if result is None:
        return {}
    nodes = NodeRow.objects.filter(result=result)
    pods = pods_of(result).exclude(subject__startswith="Pod/")
    own = scenario.workloads.values_list("kind", "namespace", "name")
    workloads = {f"{kind}/{namespace or 'default'}/{name}" for kind, namespace, name in own}
    return {
        "names": _distinct(nodes, "name"),
        "selector": _labels(result),
        "pool": _distinct(nodes, "group"),
        "zone": _distinct(nodes.exclude(zone=""), "zone"),
        "workload": sorted(workloads.union(_distinct(pods, "subject"))),
    }


def _distinct(rows: QuerySet[Model], field: str) -> list[str]:
    return list(rows.order_by(field).values_list(field, flat=True).distinct())


def _labels(result: Result) -> list[str]:
    pairs = []
    for label in LabelColumn.objects.filter(result=result):
        nodes = unpacked(label.values)
        values = {value for _, value in nodes}
        if len(values) <= _VALUES_PER_LABEL or len(values) < len(nodes):
            pairs += [f"{label.key}={value}" for value in values]
    return sorted(pairs)
