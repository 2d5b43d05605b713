"""What the planning pages share: their frame, and asking the question that their address holds."""

from collections.abc import Callable
from itertools import chain
from typing import Any

from django.http import HttpResponse

from poolplanner.common.columns import storable
from poolplanner.inventory.forms.bindings import dig
from poolplanner.planning.asking import Asking
from poolplanner.pools.views.frame import find_pool, framed
from poolplanner.results import store
from poolplanner.results.rows import INCOMPLETE
from poolplanner.results.views.frame import Page

Context = dict[str, Any]

LISTED = 50


def show(page: Page, template: str, **context: Any) -> HttpResponse:
    """In the frame of the pool that the question is about, or else in that of the run."""
    section = template.partition(".")[0]
    shared: Context = {"tab": section, "heading": False}
    if context.get("pool") and (pool := find_pool(page, context["pool"])):
        shared |= framed(pool, section)
    # A kind that the dump lacks is said in the banner, and the other findings under the answer.
    findings = context.get("answer", {}).get("findings", ())
    gaps = [f for f in findings if f["code"] == INCOMPLETE and "/" not in f["subject"]]
    shared |= {"gaps": gaps, "doubts": [each for each in findings if each not in gaps]}
    return page.render(f"planning/{template}", **shared | context)


def asked(page: Page, given: Asking, present: Callable[[Any], Context]) -> Context:
    """What is wrong with the arguments, or the question and, once it has one, its answer."""
    if not given.is_valid():
        errors = given.errors.items()
        # The faults of a list come by position.
        return {"errors": {k: chain(*v.values()) if isinstance(v, dict) else v for k, v in errors}}
    question = given.ask(page.request, page.run)
    if not question.done:
        return {"question": question}
    return {"question": question, "answered": True, **present(question.read())}


def pools_of(page: Page) -> list[str]:
    return [group["name"] for group in store.field(page.result, "groups") if group["declared"]]


def about_a_pool(
    page: Page, arguments: type[Asking], present: Callable[[Any], Context], *, ask: bool = True
) -> Context:
    """With no pool named, the question is about the run's first. The margin is the plan's."""
    pools, query = pools_of(page), page.request.GET.copy()
    query["pool"] = pool = query.get("pool") or next(iter(pools), "")
    stored = page.run.scenario.nodepools.filter(name=storable(pool)).first()
    query.setdefault("margin", str(dig(stored and stored.manifest, "spec", "margin") or 0))
    context = {"pools": pools, "pool": pool, "lacks_pool": not pool, "margin": query["margin"]}
    return context | asked(page, arguments(data=query), present) if pool and ask else context
