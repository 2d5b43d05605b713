"""One Markdown document on a pool, to attach to a change ticket."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from scheduling.cluster.node_groups import range_of
from scheduling.manifests.pools import label_words
from scheduling.model.findings import MORE, plural
from scheduling.planning.asking import Given, Progress, simulation_of, with_pool
from scheduling.planning.fixes import specs
from scheduling.planning.fixes.edits import Editor
from scheduling.planning.plan import document
from scheduling.planning.plan.diff import Diff, diff
from scheduling.planning.plan.doubts import warnings
from scheduling.planning.runbook.document import Runbook
from scheduling.planning.runbook.effects import describe
from scheduling.planning.runbook.planner import steps
from scheduling.planning.sizing import SURVIVE, Size, size
from scheduling.report import markdown
from scheduling.report.markdown import bullets, escaped
from scheduling.report.schema import PoolState, ReportDict
from scheduling.report.states import verdict_on
from scheduling.simulation import Simulation
from scheduling.supply.prices import money

_SIZED_FOR = ("Its members", "Losing any one node", "Losing any one zone")


def review(given: Given, pool: str, *, origin: str = "", progress: Progress = None) -> str:
    """`origin` says which run the document is of, such as its address. Raises InputError."""
    whole = simulation_of(given)
    found = diff(whole).for_pool(pool)
    simulation = with_pool(found.simulation, pool)
    report, sizes = simulation.report().to_dict(), []
    admitted = _as_the_steps_leave_it(simulation, report, pool)
    for done, survive in enumerate(SURVIVE):
        if progress:
            progress(done, len(SURVIVE) + 1)
        sizes.append(size(admitted, pool, survive))
    runbook = steps(simulation, pool)
    blocks = chain(
        [f"# Review of the {escaped(pool)} pool"],
        _verdict(
            found, report, runbook, {"Run": origin, "Input": f"SHA-256 {whole.input.digest()}"}
        ),
        _plan(found, has_what_ifs=found.simulation is not whole),
        _exceptions(report, pool),
        _assumed(report, sizes[0], runbook),
        _sizes(found, sizes),
        _steps(runbook),
    )
    text = "\n\n".join(filter(None, blocks)) + "\n"
    rest = "\n`poolplanner review --verbose` names the rest of each list.\n"
    return text + rest * bool(MORE.search(text))


def _as_the_steps_leave_it(simulation: Simulation, report: ReportDict, name: str) -> Simulation:
    """Members get the toleration and the selector, and agents that are locked out the toleration.

    The edits are not taken from the steps, which stop short just when the pool is too small.
    """
    editor, pool = Editor(simulation.inventory, simulation.cluster), simulation.cluster.pools[name]
    members = verdict_on(name, report["isolation"])["members"]
    tolerate, pin = specs.tolerating(pool.fence), specs.selecting(pool.labels)
    locked = {
        f["subject"]
        for f in report["findings"]
        if (f["code"], f.get("pool")) == ("pool-locked-out", name)
    }
    edits = (
        editor.pods("", subject, tolerate, *([pin] if subject in members else []))
        for subject in sorted(locked)
    )
    objects = [obj for edit in edits if edit for obj in edit.objects]
    return simulation.then(objects) if objects else simulation


def _after_the_steps(state: PoolState, runbook: Runbook) -> str | None:
    """The steps start from the live cluster, so they may get further than the plan or less far."""
    if not runbook["safe"]:
        return "they are blocked, and stop short of the end"
    if runbook["state"] in ("open", "unproven"):
        return f"they leave it {runbook['state']}"
    return None if state == "sealed" else "it would be sealed once they are all carried out"


def _verdict(
    found: Diff, report: ReportDict, runbook: Runbook, origin: dict[str, str]
) -> Iterator[str]:
    (pool,) = runbook["pools"]
    verdict = verdict_on(pool, report["isolation"])
    (group,) = (entry for entry in report["groups"] if entry["name"] == pool)
    limits = found.pool and range_of(found.cluster, found.pool)
    facts = {
        "State": verdict["state"],
        "With the steps below": _after_the_steps(verdict["state"], runbook),
        **origin,
        "Snapshot of": report["isolation"]["as_of"],
        "Labels": ", ".join(label_words(group["labels"])),
        "Taints": ", ".join(group["taints"]) or "none",
        "Nodes": str(len(found.planned_nodes)),
        "Autoscaling": limits and f"from {limits[0]} to {limits[1]} nodes",
        "Members": ", ".join(verdict["members"]) or "none",
        "Placement": report["headline"],
    }
    yield "## Verdict"
    yield f"**{escaped(verdict['verdict'])}**"
    yield bullets(f"{name}: {value}" for name, value in facts.items() if value)


def _plan(found: Diff, *, has_what_ifs: bool) -> Iterator[str]:
    entries = [document.entry_of(each, found.cluster) for each in found.operations]
    yield "## Plan"
    yield escaped(document.headline(found))
    yield document.as_diff(entries)
    yield bullets(warnings(found))
    if has_what_ifs:
        yield "The scenario's what-ifs are no part of the plan, and this review leaves them out."


def _exceptions(report: ReportDict, pool: str) -> Iterator[str]:
    guests = verdict_on(pool, report["isolation"])["guests"]
    found = [
        f"{f['severity']}: {f['message']}" for f in report["findings"] if f.get("pool") == pool
    ]
    yield "## Exceptions"
    yield bullets([*found, *(f"guest: {guest}" for guest in guests)]) or "None."


def _assumed(report: ReportDict, sized: Size, runbook: Runbook) -> Iterator[str]:
    doubts = [f"{finding['subject']}: {finding['message']}" for finding in sized["findings"]]
    assumed = chain(report["provider"]["applies"], sized["assumptions"], runbook["assumptions"])
    yield "## Assumed"
    yield bullets(dict.fromkeys([*assumed, *doubts]))


def _sizes(planned: Diff, sizes: list[Size]) -> Iterator[str]:
    totals = document.progress_of(planned)
    currency = totals["currency"]
    rows = [
        [name, str(part["nodes"]), document.cost_of(part, currency), ""]
        for name, part in (("Today", totals["before"]), ("As planned", totals["after"]))
    ]
    for goal, found in zip(_SIZED_FOR, sizes, strict=True):
        count = found["nodes"]
        cost = (
            "" if count is None else money(found["monthly_cost"], currency, found["unpriced_nodes"])
        )
        kind = f" of {found['counted_as']}" if found["counted_as"] else ""
        nodes = f"no count{kind} helps" if count is None else f"{count}{kind}"
        if found["stopped_at"] is not None:
            nodes = f"none found up to {found['stopped_at']:,}"
        if found["within_max"] is False:
            nodes += ", above its maximum"
        if not found["members"]:
            nodes, cost = "no workload to size it for", ""
        rows.append([goal, nodes, cost, found["why"] or ""])
    yield "## Size and cost"
    margin = f", with {sizes[0]['margin']}% more replicas" if sizes[0]["margin"] else ""
    yield (
        "The sizes are with the tolerations and selectors that the steps give, and all members "
        f"placed afresh{margin}."
    )
    yield markdown.table(["Sized for", "Nodes", "A month", "What fails with fewer"], rows)
    bases = [totals["price_basis"], *(found["price_basis"] for found in sizes)]
    sentences = dict.fromkeys(s for basis in bases for s in re.split(r"(?<=\.) ", basis) if s)
    if sentences:
        yield markdown.escaped(" ".join(sentences))


def _steps(runbook: Runbook) -> Iterator[str]:
    yield "## Steps"
    yield escaped(runbook["headline"])
    for number, step in enumerate(runbook["steps"], 1):
        yield f"### {number}. {escaped(step['title'])}"
        yield markdown.code(step["commands"])
        moves = map(describe, step["moves"])
        yield bullets([*moves, *(f"Caution: {caution}" for caution in step["cautions"])])
        if step["undo"]:
            yield "To undo it:"
            yield markdown.code(step["undo"])
    if runbook["blockers"]:
        yield f"### Blocked by {plural(len(runbook['blockers']), 'obstacle')}"
        yield bullets(runbook["blockers"])
