"""The work of an audit."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import QuerySet

from poolplanner.accounts.models import lock_team
from poolplanner.audits.judging import Dump, pool_rows
from poolplanner.audits.models import Audit, PoolAudit
from poolplanner.audits.queueing import release_inputs
from poolplanner.inventory.models import SnapshotContent
from poolplanner.inventory.snapshots import drop_unused_snapshots
from poolplanner.jobs import claims, names
from poolplanner.jobs.kinds import Progress, Work
from poolplanner.jobs.models import UNFINISHED, CutList, Job
from scheduling.api.audits import taken_at
from scheduling.api.objects import unpack


@dataclass
class AuditPools(Work[Audit], kind=Audit.KIND):
    def subject_of(self, job: Job) -> Audit:
        return Audit.objects.get(pk=job.id)

    def answer(self, audit: Audit, progress: Progress) -> None:
        """Each audit builds on the one before, so it first does any that still wait before it."""
        waiting = audit.cluster.audits.filter(taken_at=None, state__in=UNFINISHED)
        for each in waiting.filter(number__lte=audit.number).order_by("number"):
            _judge(each, progress)


def _dump(audits: QuerySet[Audit]) -> Dump | None:
    """Read at once, since another worker may finish the audit and prune its snapshot."""
    contents = SnapshotContent.objects.filter(snapshot__audits__in=audits)
    data = contents.values_list("objects_packed", flat=True).first()
    return None if data is None else Dump(lambda: unpack(bytes(data)))


def _judge(audit: Audit, progress: Progress) -> None:
    audits = audit.cluster.audits
    unjudged = audits.filter(pk=audit.pk, taken_at=None, snapshot__isnull=False)
    before, now = _dump(audits.filter(taken_at__isnull=False)), _dump(unjudged)
    if now is None:
        return
    rows, seconds = list(pool_rows(audit, now, before, progress)), taken_at(now.objects)
    cut_lists = names.rows_for(audit.pk, [row.details for row in rows])
    with transaction.atomic():
        lock_team(audit.cluster.team_id)
        with claims.while_held():
            if not (fresh := unjudged.first()) or not fresh.snapshot:
                return
            received = fresh.snapshot.created_at
            stated = received if seconds is None else datetime.fromtimestamp(seconds, UTC)
            Audit.objects.filter(pk=audit.pk).update(taken_at=min(stated, received))
            PoolAudit.objects.bulk_create(rows)
            CutList.objects.bulk_create(cut_lists)
            release_inputs(audit.cluster)
            drop_unused_snapshots()
