"""The commands that label and taint a pool's nodes."""

from __future__ import annotations

import shlex

from scheduling.manifests.pools import label_words
from scheduling.model.errors import InputError
from scheduling.model.group_rules import system_pool_refusal
from scheduling.model.groups import manager_of
from scheduling.model.pools import Pool
from scheduling.planning.comments import comment
from scheduling.planning.export.order import tolerations_first
from scheduling.planning.export.wanted import drift_note, workloads_note
from scheduling.planning.plan.commands import commands_of
from scheduling.planning.plan.diff import Diff
from scheduling.planning.plan.groups import planned_groups
from scheduling.planning.plan.operations import (
    ON_GROUPS,
    ON_NODES,
    CreateGroup,
    LabelNodes,
    PatchNodePool,
    ResizeGroup,
    TaintNodes,
)
from scheduling.planning.runbook import joining

_INSTEAD = "Export the pool as eksctl, karpenter or terraform for that."


def kubectl(found: Diff, pool: Pool) -> str:
    """`pool` is as it was stated, without the taints that its provider adds."""
    live = found.live_nodes
    if refusal := system_pool_refusal(live, pool.taints):
        raise InputError(refusal, pool.at("taints"))
    on_nodes = [each for each in found.operations if isinstance(each, ON_NODES)]
    commands = [line for each in on_nodes for line in commands_of(each, found.cluster)]
    beyond = [f"{each.title}." for each in found.operations if isinstance(each, ON_GROUPS)]
    notes = [f"Label and taint the nodes of the pool {pool.name}. Running it again is harmless."]
    if not found.cluster.input.nodes.size and not (beyond and pool.existing.empty):
        commands = _without_a_dump(found, pool)
        notes.append("The input has none of its nodes, so they are chosen as the pool names them.")
    elif not commands:
        notes = [f"The pool {pool.name} has no node to label or taint."]
    if first := tolerations_first(pool):
        notes += first
    elif pool.taints and commands:
        notes.append("Pods that run on them now stay until they are restarted.")
    managers = (manager_of(node.labels) for node in live)
    if commands and (manager := pool.manager or next(filter(None, managers), None)):
        notes.append(f"{manager} replaces nodes from their group's definition: change it too.")
    for each in (each for each in found.operations if isinstance(each, PatchNodePool)):
        notes.append(f"{each.title}, here and wherever it is defined.")
        commands += commands_of(each, found.cluster)
    notes += drift_note(found)
    joins = _joining(found, pool)
    if beyond:
        how = "The comments in this file say how to join its machines." if joins else _INSTEAD
        instead = " ".join(["kubectl cannot change node groups.", *beyond, how])
        notes.append(instead)
        # Someone who runs the file unread must not take its silence for success.
        commands = commands or [f"printf '%s\\n' {shlex.quote(instead)} >&2"]
    lines = [*joins, *commands]
    return comment(*notes, *workloads_note(found)) + "".join(f"{line}\n" for line in lines)


def _joining(found: Diff, pool: Pool) -> list[str]:
    growing = {
        each.group
        for each in found.operations
        if isinstance(each, CreateGroup) or (isinstance(each, ResizeGroup) and not each.removed)
    }
    return [
        block
        for group in (planned_groups(found.simulation, pool) if growing else ())
        if group.state.name in growing and joining.joins_by_hand(found.cluster, group.state)
        for block in joining.instructions(found.cluster, group.state, group.added)
    ]


def _without_a_dump(found: Diff, pool: Pool) -> list[str]:
    names = tuple(sorted(pool.existing.names))
    marking = [LabelNodes(names, pool.labels), TaintNodes(names, pool.taints)]
    stated = [each for each in marking if isinstance(each, LabelNodes | TaintNodes) and each.words]
    if names:
        return [line for each in stated for line in commands_of(each, found.cluster)]
    chosen = f"--selector={','.join(label_words(pool.existing.labels or pool.labels))}"
    return [
        shlex.join(["kubectl", each.action, "nodes", "--overwrite", chosen, *each.words])
        for each in stated
    ]
