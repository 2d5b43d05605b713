"""A run's findings, grouped by cause."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Min, Q
from django.http import HttpResponse

from poolplanner.common.pages import paged, query_text
from poolplanner.results.causes import TITLES, title_of
from poolplanner.results.filters import Filters
from poolplanner.results.models import FindingRow
from poolplanner.results.views.frame import Page

PER_CAUSE = 10
PER_PAGE = 100


@dataclass(frozen=True)
class Cause:
    code: str
    count: int
    rows: list[FindingRow]  # the worst first

    @property
    def title(self) -> str:
        return title_of(self.code)

    @property
    def by_message(self) -> Iterable[list[FindingRow]]:
        """What is said of several subjects is said once."""
        alike = defaultdict(list)
        for row in self.rows:
            alike[row.severity, row.message].append(row)
        return alike.values()


def findings(page: Page) -> HttpResponse:
    """The first findings of every cause, or with a `code` all those of one, by the page."""
    every = rows = FindingRow.objects.filter(result=page.result)
    if code := query_text(page.request, "code"):
        rows = rows.filter(code=code)
    if words := Filters.of(page.request.GET).q:
        titled = [each for each, title in TITLES.items() if words.lower() in title.lower()]
        rows = rows.filter(
            Q(subject__icontains=words) | Q(message__icontains=words) | Q(code__in=titled)
        )
    totals, matches = (
        each.values_list("code").annotate(Count("id"), first=Min("position")).order_by("first")
        for each in (every, rows)
    )
    shown = paged(page.request, rows, PER_PAGE) if code else None
    return page.render(
        "results/findings.html",
        tab="findings",
        codes=[(each, title_of(each), count) for each, count, _ in totals],
        causes=[
            Cause(each, count, list(shown or rows.filter(code=each)[:PER_CAUSE]))
            for each, count, _ in matches
        ],
        code=code,
        words=words,
        shown=shown,
    )
