"""Problems and their fixes, for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from scheduling.model.findings import plural
from scheduling.planning.fixes.search import NOTHING, Fix, FixPlan, ProblemEntry, lacking
from scheduling.report.causes import with_subject
from scheduling.report.layout import Commands, Document, Line, Part
from scheduling.report.schema import PoolVerdict
from scheduling.report.states import dedicated, summary


def fixes_document(problems: list[ProblemEntry], pools: list[PoolVerdict]) -> Document:
    """`pools` are as they stand without any fix."""
    cured = sum(any(fix["works"] for fix in problem["fixes"]) for problem in problems)
    headline = f"{cured:,} of {plural(len(problems), 'problem')} can be fixed."
    if traded := sum(bool(problem["fixes"]) for problem in problems) - cured:
        headline += f" For {traded:,}, each change that was found brings a new problem."
    causes: dict[str, list[Part]] = {}
    for problem in problems:
        code, pool = problem["code"], problem["pool"]
        cause = causes.setdefault(f"{code}, in the {pool} pool" if pool else code, [])
        cause.append(Line(_said(problem), _fixes(problem), "warning"))
    sentences = [headline if problems else NOTHING, *lacking(problems), *summary(dedicated(pools))]
    return Document(" ".join(sentences), causes)


def together_document(plan: FixPlan) -> Document:
    fix = plan["fix"]
    sections: dict[str, list[Part]] = {
        "The fixes, in order": [f"{n}. {title}." for n, title in enumerate(plan["steps"], 1)],
        "What the rerun changed": [fix["effects"]["headline"]] if fix else [],
        "Commands": [Commands(fix["commands"])] if fix else [],
        "Left for you to decide": [*map(_said, plan["left"])],
        "What the input lacks": [*{p["lacks"]: None for p in plan["left"] if p["lacks"]}],
        "Pools afterwards": [pool["verdict"] for pool in plan["pools"] if pool["dedicated"]],
    }
    return Document(plan["headline"], sections)


def _said(problem: ProblemEntry) -> str:
    return f"- {with_subject(problem['subject'], problem['message'])}"


def _fixes(problem: ProblemEntry) -> Iterator[Part]:
    fixes = problem["fixes"]
    if problem["lacks"]:
        yield problem["lacks"]
    elif not fixes:
        yield "No small change cures it."
    for number, fix in enumerate(fixes, 1):
        yield Line(f"{number}. {fix['title']}. {fix['effects']['headline']}", _details(fix))


def _details(fix: Fix) -> Iterator[Part]:
    if fix["warning"]:
        yield Line(fix["warning"], tone="error")
    if fix["outcome"]:
        yield f"Afterwards: {fix['outcome']}"
    yield Commands(fix["commands"])
