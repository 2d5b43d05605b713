"""From what the proof has found to one state for a pool, and the sentence that says it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from scheduling.model.findings import Finding, listing, plural
from scheduling.model.pools import Pool
from scheduling.planning.isolation import fences
from scheduling.planning.isolation.doubts import doubts
from scheduling.planning.isolation.durability import not_durable
from scheduling.planning.isolation.survey import Survey
from scheduling.report.schema import MatrixRow, PoolState, PoolVerdict
from scheduling.report.states import OPEN_TO_ALL

# For a pool that is proved: what must happen before that holds of the live cluster, if anything.
Lacks = Callable[[Pool], str | None]

_FAULTS = {
    "pool-leak-in": ("stranger", "can get in"),
    "pool-leak-out": ("member", "can get out"),
    "pool-locked-out": ("workload", "cannot enter"),
    "pool-broken-fence": ("node", "with a broken fence"),
}


def judge(
    survey: Survey, pool: Pool, matrix: list[MatrixRow], found: list[Finding], lacks: Lacks | None
) -> tuple[PoolVerdict, list[Finding]]:
    """The verdict, and the findings about the pool as a whole. `found` has those on workloads."""
    cluster, cells = survey.cluster, [(row["subject"], row["cells"][pool.name]) for row in matrix]
    members = [subject for subject, cell in cells if cell["role"] == "member"]
    guests = [
        subject
        for subject, cell in cells
        if cell["role"] == "guest" and (cell["access"] != "cannot" or cell["pods"])
    ]
    needs = fences.lacks(survey, pool, members) if pool.dedicated else ()
    findings = [*needs, *not_durable(cluster, pool)]
    unknown = []
    if pool.dedicated:
        findings += fences.broken_fences(survey, pool)
        findings += fences.drift(survey, pool)
    faults = count_faults(f for f in (*found, *findings) if f.pool == pool.name)
    if not faults and pool.fence:
        unknown = list(doubts(survey, pool, members))
        findings += (doubt.finding(pool) for doubt in unknown)
    with_guests = f"the guest{'s' * (len(guests) > 1)} {listing(guests, 5)}"
    scope = (
        f"the {plural(len(matrix), 'workload')} of this snapshot, with "
        f"{plural(len(members), 'member')} and {with_guests if guests else 'no guests'}. "
        "To keep it so, enforce it with its admission policy."
    )
    state: PoolState
    if not (pool.dedicated or faults):
        state, verdict = "open", f"{OPEN_TO_ALL}: it has no taint and lists no members."
    elif faults or not pool.fence:
        why = faults or "it has no taint that keeps strangers out"
        state, verdict = "open", f"is not sealed: {why}."
    elif unknown:
        more = f" The findings give {plural(len(unknown) - 1, 'more reason')}." * (len(unknown) > 1)
        state, verdict = "unproven", f"is unproven: {unknown[0].cause}.{more}"
    elif lack := lacks and lacks(pool):
        state, verdict = "planned", f"would be sealed {lack}. That is proved for {scope}"
    else:
        state, verdict = "sealed", f"is sealed for {scope}"
    return {
        "name": pool.name,
        "state": state,
        "sealed": state in ("sealed", "planned"),
        "dedicated": pool.dedicated,
        "verdict": f"The {pool.name} pool {verdict}",
        "members": members,
        "guests": guests,
    }, findings


def count_faults(findings: Iterable[Finding]) -> str:
    """`1 stranger can get in and 2 members can get out`, or nothing."""
    counts = Counter(finding.code for finding in findings)
    return listing(
        [f"{plural(counts[c], noun)} {what}" for c, (noun, what) in _FAULTS.items() if counts[c]], 4
    )
