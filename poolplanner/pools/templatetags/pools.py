"""What the other pages of a run show of its pools and fixes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import cast

from django import template

from poolplanner.common.columns import unpacked
from poolplanner.pools.models import VerdictRow
from poolplanner.results.causes import after, title_of
from poolplanner.scenarios.history import UNDID, WENT_BACK
from poolplanner.scenarios.kept import version_shown_by, versions_of
from poolplanner.scenarios.models import Run
from scheduling.api.questions import FIXABLE
from scheduling.api.reports import PoolState, summary

register = template.Library()
register.filter(after)


@register.simple_tag
def pool_states(run: Run) -> dict[str, object]:
    """The count of dedicated pools in each state, and the sentences that say so."""
    rows = VerdictRow.objects.filter(result__run=run, result__step=None)
    pools = list(rows.values_list("name", "state", "dedicated"))
    states = {name: cast(PoolState, state) for name, state, dedicated in pools if dedicated}
    said = {"summary": " ".join(summary(states)), "shared": len(pools) - len(states)}
    return {**Counter(states.values()), **said} if pools else {}


@register.simple_tag
def edit_shown_by(run: Run) -> dict[str, object]:
    """The last edit, if it is new in this run: as a `choice`, or with the `version` before it."""
    latest, version, *_ = *versions_of(run.scenario)[:2], None, None
    before = run.scenario.runs.filter(created_at__lt=run.created_at).first()
    if latest is None or (before and latest.created_at < before.created_at):
        return {}
    if latest.summary.startswith((UNDID, WENT_BACK)):
        return {}
    choice = run.scenario.plan_edits.defer("replaced", "added").first()
    if choice and choice.summary == latest.summary:
        return {"choice": choice}
    is_of_plan = latest.fields and unpacked(latest.fields)
    return {"latest": latest, "version": version} if before and version and is_of_plan else {}


@register.simple_tag
def way_back_to(run: Run) -> dict[str, object]:
    """The `version` that an earlier run shows, unless that is still the `latest`."""
    version, latest = version_shown_by(run), versions_of(run.scenario).first()
    return {"latest": latest, "version": version} if version and version != latest else {}


@register.simple_tag
def refused_pool(run: Run | None) -> str | None:
    """The pool whose fields failed the run, unless the scenario has been edited since."""
    if not run or not run.input_refused or run.failed_change or run.scenario.edited_since_run:
        return None
    names = run.scenario.nodepools.values_list("name", flat=True)
    return next((name for name in names if f"NodePool/{name}: " in run.error), None)


@register.filter
def fixable(code: str) -> bool:
    return code in FIXABLE


@register.filter
def by_cause(findings: Iterable[Mapping[str, str]]) -> list[tuple[str, str, object]]:
    """Each cause's title, severity and findings. A problem that no fix cures has no severity."""
    alike = defaultdict(list)
    for each in findings:
        alike[title_of(each["code"]), each.get("severity", "warning")].append(each)
    return [(*cause, own) for cause, own in alike.items()]
