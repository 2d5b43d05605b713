"""The entries of a pool that match nothing, and the workloads that they may be meant for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import chain

from scheduling.model.findings import Finding, listing
from scheduling.model.pools import Membership, Pool
from scheduling.model.refs import Ref
from scheduling.planning.isolation.reach import Subject
from scheduling.planning.isolation.survey import Survey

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


def unmatched_members(survey: Survey, pool: Pool, members: Sequence[str]) -> Iterator[Finding]:
    """A workload that is mistyped is a stranger, and the pool is sealed without it."""
    entries = _unmatched(pool.members, (survey.by_id.get(each, ()) for each in members))
    # Most entries are gone by now, so few pools have to look at every workload.
    if entries and (entries := _unmatched(entries, survey.by_id.values())):
        message = f"The {pool.name} pool {no_match(entries, survey.subjects)}."
        source = pool.at("members")
        yield Finding(
            "pool-member-unmatched", "warning", f"NodePool/{pool.name}", message, source, pool.name
        )


def no_match(entries: Sequence[Membership], subjects: Iterable[Subject]) -> str:
    said = f"has members that match no workload of the input: {listing(list(map(str, entries)))}"
    if close := nearest_match(entries[0], subjects):
        said += f". The nearest to {'the first' if entries[1:] else 'it'} is {close}"
    return said


def _unmatched(
    entries: Sequence[Membership], workloads: Iterable[Sequence[Subject]]
) -> list[Membership]:
    named: defaultdict[str | None, list[Subject]] = defaultdict(list)
    for subject in chain.from_iterable(workloads):
        for name in (None, *(ref.name for ref in Ref.parse(subject.id).with_cron_job)):
            named[name].append(subject)
    return [
        entry
        for entry in entries
        if not any(entry.includes(each.id, each.template.labels) for each in named[entry.name])
    ]
