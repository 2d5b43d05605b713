"""The workload that an entry of a pool may have been meant for."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache

from scheduling.model.pools import Membership
from scheduling.model.refs import Ref
from scheduling.planning.isolation.reach import Subject

_ALIKE = 0.5
_LONGEST = 100  # characters that are compared


def nearest_match(entry: Membership, subjects: Iterable[Subject]) -> str | None:
    """The most alike in all that the entry states, among those alike in what tells the most."""

    @cache
    def likeness(wanted: str, has: str) -> float:
        return SequenceMatcher(None, wanted[:_LONGEST], has[:_LONGEST]).ratio()

    best, most = None, 0.0
    for subject in subjects:
        ref, labels = Ref.parse(subject.id), subject.template.labels
        pairs = [
            (entry.name, ref.name),
            *((value, labels.get(key, "")) for key, value in entry.labels.items()),
            (entry.namespace, ref.namespace),
            (entry.kind, ref.kind),
        ]
        scores = [likeness(wanted, has) for wanted, has in pairs if wanted is not None]
        if scores and scores[0] >= _ALIKE and (score := scores[0] + sum(scores)) > most:
            best, most = subject.id, score
    return best
