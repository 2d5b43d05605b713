"""A job keeps the names that its sentences count as `and 4 more`, so that a page can link to them.

The sentences themselves stay as the report has them. `common/sentences.py` makes the links.
"""

from collections.abc import Iterable, Iterator
from uuid import UUID

import orjson
from django.db.models import Q
from django.http import HttpRequest

from poolplanner.common.columns import packed, unpacked
from poolplanner.common.sentences import Source, add_source
from poolplanner.jobs.models import CutList, Job
from scheduling.api.running import MORE, CutLists, noted_cuts


def rows_for(job_id: UUID, answer: object) -> list[CutList]:
    """Of the lists that were cut so far, those that this plain data shows. Trials cut many more."""
    unkept, rows = dict(noted_cuts()), list[CutList]()
    while unkept and (shown := {text: unkept.pop(text) for text in _among(answer, unkept)}):
        answer = [rest for rests in shown.values() for rest in rests]  # a name may be a list too
        rows += [
            CutList(job_id=job_id, left_out=len(rest), text=packed(text), rest=packed(rest))
            for text, rests in shown.items()
            for rest in rests
        ]
    return rows


def _among(answer: object, cuts: CutLists) -> set[str]:
    written = orjson.dumps(answer).decode()
    texts = {orjson.dumps(text).decode()[1:-1]: text for text in cuts}
    lengths = set(map(len, texts))
    ends = (more.end() for more in MORE.finditer(written))
    endings = (written[max(end - length, 0) : end] for end in ends for length in lengths)
    return {texts[ending] for ending in endings if ending in texts}


def quote(request: HttpRequest, jobs: Iterable[Job | None]) -> None:
    """The page shows sentences of these jobs, or of the questions about them."""
    add_source(request, _kept_by([job.pk for job in jobs if job]))


def _kept_by(ids: list[UUID]) -> Source:
    def lists(counts: set[int]) -> Iterator[tuple[str, bytes]]:
        jobs = Job.objects.filter(Q(id__in=ids) | Q(parent__in=ids))
        rows = CutList.objects.filter(job__in=jobs.values("id"), left_out__in=counts)
        for text, rest in rows.values_list("text", "rest"):
            yield unpacked(text), bytes(rest)

    return lists
