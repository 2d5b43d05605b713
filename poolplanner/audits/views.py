from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from uuid import UUID

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from poolplanner.audits.charts import Chart, chart
from poolplanner.audits.models import PoolAudit
from poolplanner.audits.queueing import audits_of, start_audit
from poolplanner.common.cuts import cut
from poolplanner.common.pages import form_page
from poolplanner.inventory.access import get_cluster
from poolplanner.jobs.models import UNFINISHED
from poolplanner.jobs.names import quote
from poolplanner.scenarios.clusters import scenarios_on
from scheduling import InputError
from scheduling.api.reports import listing

State = PoolAudit.State

SHOWN_AUDITS = 750  # a month of hourly snapshots, or two years of daily ones
# How a sentence about one pool ends, and one about several.
_ENDINGS = {
    State.BROKEN: ("has a broken seal", "have broken seals"),
    State.OPEN: ("is not sealed", "are not sealed"),
    State.UNPROVEN: ("is unproven", "are unproven"),
    State.SEALED: ("is sealed", "are sealed"),
    State.UNBUILT: ("is not built yet", "are not built yet"),
}


@dataclass(frozen=True)
class Break:
    row: PoolAudit
    before: PoolAudit | None
    mended: PoolAudit | None


@dataclass(frozen=True)
class History:
    rows: list[PoolAudit]  # of one pool, the oldest first

    @property
    def now(self) -> PoolAudit:
        return self.rows[-1]

    @property
    def chart(self) -> Chart:
        return chart(self.rows)

    @property
    def recent(self) -> list[PoolAudit]:
        return self.rows[::-1]

    @property
    def fullest(self) -> str:
        resources = self.now.details["resources"]
        return str(max(resources, key=resources.get, default=""))

    @property
    def has_other_faults(self) -> bool:
        """Whether today's faults are other than those that its latest break lists."""
        faults = self.now.details["faults"]
        listed = (each.row.details["faults"] for each in self.breaks[:1] if not each.mended)
        return bool(faults) and faults not in listed

    @property
    def breaks(self) -> list[Break]:
        """The latest first."""
        found, mended = [], None
        for row, before in pairwise([*reversed(self.rows), None]):
            if row and row.state == State.SEALED:
                mended = row
            elif row and row.broke:
                found.append(Break(row, before, mended))
        return found


def _headline(rows: list[PoolAudit]) -> str:
    sentences = []
    for state, (one, several) in _ENDINGS.items():
        if names := [row.name for row in rows if row.state == state]:
            ending = f"pool {one}" if len(names) == 1 else f"pools {several}"
            sentences.append(f"The {listing(names)} {ending}.")
    return " ".join(sentences)


@form_page
def cluster_page(request: HttpRequest, id: UUID) -> HttpResponse:
    cluster = get_cluster(request, id)
    if request.method == "POST":
        try:
            start_audit(cluster)
        except InputError as error:
            messages.error(request, f"Nothing was audited: {error}.")
        return redirect("audits:cluster", id)
    audits = audits_of(cluster)
    pools = Prefetch("pools", PoolAudit.objects.defer("packed"))
    judged = audits.filter(taken_at__isnull=False).prefetch_related(pools)
    shown = cut(request, judged, SHOWN_AUDITS, "audits")
    rows = defaultdict(list)
    for audit in reversed(shown):
        for row in audit.pools.all():
            rows[row.name].append(row)
    latest = list(shown[0].pools.all()) if shown else []
    latest.sort(key=lambda row: State.values.index(row.state))
    newest, histories = audits.first(), [History(rows[row.name]) for row in latest]
    broken = (each.row.audit for history in histories for each in history.breaks)
    quote(request, [newest, *shown[:1], *broken])
    context = {
        "cluster": cluster,
        "audit": shown[0] if shown else None,
        "headline": _headline(latest),
        "histories": histories,
        "audits": shown,
        "waiting": audits.filter(taken_at=None, state__in=UNFINISHED).exists(),
        "failure": newest.error if newest and not newest.taken_at else "",
        "scenario_ids": set(scenarios_on(cluster).values_list("id", flat=True)),
    }
    return render(request, "audits/cluster.html", context)
