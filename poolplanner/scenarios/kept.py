"""A scenario's rows as each edit left them. A row is stored once, however many versions have it."""

import hashlib
from base64 import b64encode
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson
from django.db.models import Q, QuerySet

from poolplanner.common.columns import packed
from poolplanner.inventory.models import Cluster
from poolplanner.scenarios.assembly import parts_of
from poolplanner.scenarios.models import Edit, KeptRow, Run, Scenario

_AT_ONCE = 500


def keep(edit: Edit) -> None:
    """If the rows differ from those of the last version, the edit becomes a version."""
    scenario = Scenario(id=edit.scenario_id)  # with no rows that were fetched before the edit
    texts = (orjson.dumps(row, default=_as_text) for row in _rows(scenario))
    present = {hashlib.sha256(text).hexdigest(): text for text in texts}
    standing = dict(scenario.kept_rows.filter(until=None).values_list("digest", "id"))
    if present.keys() == standing.keys():
        return
    gone = (id for digest, id in standing.items() if digest not in present)
    while ids := list(islice(gone, _AT_ONCE)):
        KeptRow.objects.filter(id__in=ids).update(until=edit.id)
    new = {digest: orjson.loads(text) for digest, text in present.items() if digest not in standing}
    KeptRow.objects.bulk_create(
        KeptRow(
            scenario=scenario,
            digest=digest,
            content=packed(row),
            snapshot_id=row.get("attached"),
            since=edit.id,
        )
        for digest, row in new.items()
    )
    edit.is_version = True
    edit.save(update_fields=["is_version"])


def rows_after(edit: Edit) -> QuerySet[KeptRow]:
    standing = Q(until=None) | Q(until__gt=edit.id)
    return edit.scenario.kept_rows.filter(standing, since__lte=edit.id).order_by("id")


def versions_of(scenario: Scenario) -> QuerySet[Edit]:
    """The latest first."""
    return scenario.edits.filter(is_version=True).defer("diff")


def version_shown_by(run: Run) -> Edit | None:
    """None for a run from before versions were kept."""
    return versions_of(run.scenario).filter(created_at__lte=run.created_at).first()


def _rows(scenario: Scenario) -> Iterator[dict[str, Any]]:
    cluster = Cluster.objects.filter(scenarios=scenario).values("id", "snapshot", "node_groups")
    yield {"cluster": cluster.first()}
    for each in scenario.attachments.all():
        yield {"attached": each.snapshot_id, "layer": each.layer}
    for part in parts_of(scenario):
        place = {"id": part.id, "layer": part.layer, "offset": part.offset, "rank": part.rank}
        yield {"part": part.packed, "last_seen": part.last_seen, **place}
    for edit in scenario.plan_edits.order_by("created_at"):
        sides = {"replaced": edit.replaced, "added": edit.added}
        yield {"chosen": edit.summary, "id": edit.id, "at": edit.created_at, **sides}


def _as_text(data: bytes | memoryview) -> str:
    return b64encode(data).decode()
