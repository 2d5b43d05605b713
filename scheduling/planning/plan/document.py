"""The diff as plain data, as text and as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypedDict

import orjson

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.costs import monthly_cost, unpriced
from scheduling.manifests.definitions import definitions_of
from scheduling.manifests.patches import patch_between
from scheduling.manifests.pools import label_words
from scheduling.model.findings import listing, plural
from scheduling.model.group_rules import is_given
from scheduling.model.source import Object
from scheduling.planning import forms
from scheduling.planning.asking import Answer, Given, Priced, answer, priced, with_pool
from scheduling.planning.plan.commands import commands_of
from scheduling.planning.plan.diff import Diff, diff
from scheduling.planning.plan.doubts import may_be_mistyped, mistyped, warnings
from scheduling.planning.plan.operations import (
    CreateGroup,
    CreateObject,
    GroupSize,
    Operation,
    PatchNodePool,
    PatchObject,
    ReplaceNodes,
    ResizeGroup,
)
from scheduling.report import markdown
from scheduling.report.characters import printable
from scheduling.report.layout import Document, Grid, Line, Sections, Shortlist, Tone
from scheduling.report.schema import PoolState
from scheduling.report.states import verdict_on
from scheduling.supply.prices import money


class OperationEntry(TypedDict):
    action: str
    sign: str  # + adds, ~ changes and - removes
    title: str
    pools: list[str]
    details: list[str]  # the fields that change, a line each
    commands: list[str]  # empty for a node group, which its export makes
    fields: Object  # those of its kind of operation


class Totals(TypedDict):
    nodes: int
    monthly_cost: float | None  # None when a node has no price
    unpriced_nodes: int


class Progress(Priced):
    to_do: int
    done: int
    before: Totals
    after: Totals


class PoolPlan(Progress):
    name: str
    state: PoolState
    verdict: str


class Plan(Answer, Progress):
    operations: list[OperationEntry]
    carried_out: list[OperationEntry]
    pools: list[PoolPlan]
    warnings: list[str]


def plan(given: Given, pool: str | None = None) -> Plan:
    """What is still to do, for the whole plan or for one pool. Raises InputError."""
    whole = diff(given)
    shown = whole.for_pool(pool) if pool else whole
    verdicts = (with_pool(whole.simulation, pool) if pool else whole.simulation).proof().entry
    pools: list[PoolPlan] = []
    for name in [pool] if pool else whole.cluster.pools:
        verdict, progress = verdict_on(name, verdicts), progress_of(whole.for_pool(name))
        pools.append(
            {"name": name, "state": verdict["state"], "verdict": verdict["verdict"], **progress}
        )
    assumption = "What-ifs are no part of the plan, and are left out."
    return {
        **answer(whole.cluster, headline(shown), assumption, *_unseen(shown)),
        **progress_of(shown),
        "operations": [entry_of(each, whole.cluster) for each in shown.operations],
        "carried_out": [entry_of(each, whole.cluster) | {"commands": []} for each in shown.done],
        "pools": pools,
        "warnings": list(warnings(shown)),
    }


def progress_of(found: Diff) -> Progress:
    before, after = (
        Totals(
            nodes=len(nodes),
            monthly_cost=monthly_cost(found.cluster, nodes),
            unpriced_nodes=unpriced(found.cluster, nodes),
        )
        for nodes in (found.live_nodes, found.planned_nodes)
    )
    return {
        "to_do": len(found.operations),
        "done": len(found.done),
        "before": before,
        "after": after,
        **priced(found.cluster, [*found.live_nodes, *found.planned_nodes]),
    }


def headline(found: Diff) -> str:
    left, done = len(found.operations), len(found.done)
    doubted = may_be_mistyped(found)
    if doubted and not left:
        return f"Nothing to do, unless {listing(doubted)} is mistyped: the input has no such group."
    if not left:
        return "Nothing to do: " + (
            "the plan has been carried out." if done else "the plan asks for no change."
        )
    signs = [each.sign for each in found.operations]
    add, change, remove = map(signs.count, "+~-")
    made = f" {done:,} of {plural(left + done, 'operation')} carried out." if done else ""
    if doubted:
        made = f" {mistyped(doubted)}"
    return f"Plan: {add:,} to add, {change:,} to change, {remove:,} to remove.{made}"


def _unseen(found: Diff) -> Iterator[str]:
    defined = definitions_of(found.simulation.inventory)
    for new in found.operations:
        if isinstance(new, CreateGroup) and not new.size.nodes and found.cluster.input.nodes.size:
            yield (
                f"A dump does not show a group with no nodes. If {new.group} exists already, add "
                "its definition."
            )
    sized = (each for each in found.done if isinstance(each, CreateGroup | ResizeGroup))
    for each in sized:
        if (limits := each.size.autoscale) and each.group not in defined:
            yield (
                f"A dump does not show a group's range: {each.group} is assumed to have from "
                f"{limits[0]:,} to {limits[1]:,} nodes already. Check that, or add its definition."
            )


def entry_of(operation: Operation, cluster: Cluster) -> OperationEntry:
    return {
        "action": operation.action,
        "sign": operation.sign,
        "title": operation.title,
        "pools": list(operation.pools),
        "details": list(_details(operation)),
        "commands": commands_of(operation, cluster),
        "fields": _fields(operation),
    }


def _fields(operation: Operation) -> Object:
    if isinstance(operation, PatchObject):
        patch = patch_between(operation.before, operation.after)
        spec = patch["spec"] if patch else {"target": operation.target}
        return {**spec, "managed_by": operation.managed_by}
    if isinstance(operation, PatchNodePool):
        return {"name": operation.name, "spec": operation.after}
    if isinstance(operation, CreateObject):
        return {"target": operation.target}
    return {key: _plain(value) for key, value in vars(operation).items() if key != "pools"}


def _plain(value: Any) -> Any:
    if isinstance(value, GroupSize):
        limits = value.autoscale and dict(zip(("min", "max"), value.autoscale, strict=True))
        return {"nodes": value.nodes, "autoscale": limits}
    if isinstance(value, tuple):
        return list(map(str, value))
    return dict(value) if isinstance(value, dict) else value


def _details(operation: Operation) -> Iterator[str]:
    if isinstance(operation, CreateGroup):
        own = {k: v for k, v in operation.labels.items() if not is_given(k, operation.labels)}
        facts = {
            "capacity": operation.capacity_type,
            "zones": ", ".join(operation.zones),
            "labels": ", ".join(label_words(own)),
            "taints": ", ".join(map(str, operation.taints)),
        }
        yield from (f"+ {name}: {value}" for name, value in facts.items() if value)
    elif isinstance(operation, ResizeGroup) and operation.removed:
        yield f"- nodes, as simulated: {listing(operation.removed, 10)}"
    elif isinstance(operation, PatchNodePool):
        yield from _changed(operation.before, operation.after, "spec")
    elif isinstance(operation, ReplaceNodes) and operation.nodes:
        yield f"- nodes: {listing(operation.nodes, 10)}"
    elif isinstance(operation, PatchObject):
        yield from _changed(operation.before, operation.after, "")
        if operation.managed_by:
            yield f"Make this change in {operation.managed_by}, or it is soon reverted."


def _changed(old: Any, new: Any, path: str) -> Iterator[str]:
    shown = path.removeprefix(".").removeprefix("spec.jobTemplate.").removeprefix("spec.template.")
    if old == new:
        return
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        for key in {**(old or {}), **(new or {})}:
            yield from _changed((old or {}).get(key), (new or {}).get(key), f"{path}.{key}")
    elif path.lower().endswith("containers"):
        was, now = ({each.get("name"): each for each in part or ()} for part in (old, new))
        for name in was | now:
            yield from _changed(was.get(name), now.get(name), f"{path}[{name}]")
    elif isinstance(old, list) or isinstance(new, list):
        old, new = old or [], new or []
        yield from (f"- {shown}: {_value(each)}" for each in old if each not in new)
        yield from (f"+ {shown}: {_value(each)}" for each in new if each not in old)
    elif old is None or new is None:
        yield f"{'+' if old is None else '-'} {shown}: {_value(new if old is None else old)}"
    else:
        yield f"~ {shown}: {_value(old)} -> {_value(new)}"


def _value(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _from_to(before: str, after: str) -> str:
    return after if before == after else f"{before} -> {after}"


def cost_of(totals: Totals, currency: str) -> str:
    return money(totals["monthly_cost"], currency, totals["unpriced_nodes"])


def _row(name: str, state: str, part: Progress) -> list[str]:
    before, after = part["before"], part["after"]
    return [
        name,
        state,
        _from_to(f"{before['nodes']:,}", f"{after['nodes']:,}"),
        _from_to(cost_of(before, part["currency"]), cost_of(after, part["currency"]))
        if after["monthly_cost"] is not None
        else cost_of(after, part["currency"]),
        f"{part['done']:,} of {part['done'] + part['to_do']:,}",
    ]


_COLUMNS = ["Pool", "State", "Nodes", "A month", "Carried out"]
_TONES: dict[str, Tone] = {"+": "good", "~": "warning", "-": "error"}


def _rows(found: Plan) -> list[list[str]]:
    rows = [_row(pool["name"], pool["state"], pool) for pool in found["pools"]]
    total = _row("In all", "", found)
    return rows if len(rows) == 1 and rows[0][2:] == total[2:] else [*rows, total]


def lines(operations: list[OperationEntry]) -> Iterator[str]:
    for each in operations:
        yield f"{each['sign']} {each['title']}"
        yield from (f"    {line}" for line in each["details"])


def as_document(found: Plan) -> Document:
    sections: Sections = {
        "To do": [
            Line(f"{each['sign']} {each['title']}", each["details"], _TONES[each["sign"]])
            for each in found["operations"]
        ],
        "Nodes and cost": [Grid(_COLUMNS, _rows(found))],
        "Carried out": [Shortlist([f"- {each['title']}" for each in found["carried_out"]])],
    }
    warned = [Line(f"- {warning}", tone="warning") for warning in found["warnings"]]
    return forms.document(found, sections, {"Warnings": warned})


def as_diff(operations: list[OperationEntry]) -> str:
    """A Markdown block, or nothing."""
    return markdown.code([*map(printable, lines(operations))], "diff") if operations else ""


def as_markdown(found: Plan) -> str:
    sections = {
        "To do": as_diff(found["operations"]),
        "Warnings": markdown.bullets(found["warnings"]),
        "Carried out": markdown.bullets(each["title"] for each in found["carried_out"]),
        "Nodes and cost": markdown.table(_COLUMNS, _rows(found)),
        "Prices": markdown.escaped(found["price_basis"]),
        "Assumed": markdown.bullets(found["assumptions"]),
        "Findings": markdown.bullets(f"{f['subject']}: {f['message']}" for f in found["findings"]),
    }
    blocks = (f"## {title}\n\n{body}" for title, body in sections.items() if body)
    return "\n\n".join([f"**{markdown.escaped(found['headline'])}**", *blocks]) + "\n"
