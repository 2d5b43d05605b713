"""The board on which the shares of a search tell each other of their trials."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid5

import scheduling
from poolplanner.common.columns import packed, unpacked
from poolplanner.jobs import claims
from poolplanner.jobs.models import Trial


class Board:
    def __init__(self, search_id: UUID) -> None:
        self._search_id = search_id

    def _id_of(self, name: str) -> UUID:
        return uuid5(self._search_id, f"{scheduling.__version__} {name}")

    @claims.while_held()
    def take(self, name: str) -> bool:
        return Trial.objects.get_or_create(id=self._id_of(name), search_id=self._search_id)[1]

    @claims.while_held()
    def post(self, name: str, verdict: dict[str, Any]) -> None:
        trial = Trial(id=self._id_of(name), search_id=self._search_id, verdict=packed(verdict))
        Trial.objects.bulk_create(
            [trial], update_conflicts=True, update_fields=["verdict"], unique_fields=["id"]
        )

    def read(self, names: Sequence[str]) -> dict[str, dict[str, Any]]:
        named = {self._id_of(name): name for name in names}
        posted = Trial.objects.filter(id__in=named).exclude(verdict=b"")
        return {named[trial.id]: unpacked(trial.verdict) for trial in posted}


def of_search_in_hand() -> Board | None:
    claim = claims.in_hand()
    return Board(claim.job.parent_id) if claim and claim.job.parent_id else None
