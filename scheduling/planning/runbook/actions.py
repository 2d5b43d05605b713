"""The single things that a runbook does, each with its commands, its undoing and its simulation."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from scheduling.cluster import drains
from scheduling.cluster.cluster import Cluster
from scheduling.manifests.changes import tainting
from scheduling.manifests.common import scaled
from scheduling.manifests.pools import label_words
from scheduling.model.changes import (
    Apply,
    Change,
    Delete,
    Drain,
    OnNodes,
    Restart,
    SetLabel,
    Uncordon,
)
from scheduling.model.findings import listing, plural
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.model.pools import NodeChoice, Pool
from scheduling.model.source import Object
from scheduling.model.taints import NO_EXECUTE, NO_SCHEDULE, Taint
from scheduling.model.workloads import REVISION_LABELS, Workload
from scheduling.planning.comments import comment
from scheduling.planning.fixes.edits import Editor, SpecChange, kubectl, where_to_change
from scheduling.planning.isolation.causes import labels_of
from scheduling.planning.runbook import doubts, patches, scripts

_SPARE_KEY = "poolplanner/stand-in"


@dataclass(frozen=True, slots=True)
class Action:
    phase: str
    title: str
    commands: list[str]
    undo: list[str]
    changes: list[Change]
    cautions: list[str] = field(default_factory=list)
    refusal: str | None = None  # why it cannot be done, whatever it would move
    rolled: str | None = None  # the workload whose rollout it starts
    evicted: Collection[str] = ()  # the workloads whose pods it is meant to evict


def rolls(workload: Workload) -> bool:
    """Whether a change to its template replaces its pods."""
    strategy = workload.strategy
    return workload.kind in REVISION_LABELS and strategy.type != "OnDelete" and not strategy.paused


def wait_for(cluster: Cluster, subject: str) -> list[str]:
    """Until a workload's pods are all ready. Where they will not be, that would never end."""
    workload = cluster.workloads[subject]
    pods = [pod for pod in cluster.pods.of(subject) if not pod.terminating]
    if not all(pod.ready for pod in pods):
        return []
    if rolls(workload):
        return [kubectl("rollout", "status", *patches.target(workload))]
    if workload.kind in ("StatefulSet", "ReplicaSet") and pods and not workload.implied:
        ready = f"--for=jsonpath={{.status.readyReplicas}}={len(pods)}"
        return [kubectl("wait", *patches.target(workload), ready, "--timeout=15m")]
    return []


def rollout_cautions(cluster: Cluster, workload: Workload) -> list[str]:
    """A rollout consults no budget, and some take every pod down before another is up."""
    pods = [pod for pod in cluster.pods.of(workload.id) if pod.placed]
    strategy = workload.strategy
    if not pods or workload.kind == "DaemonSet" or not rolls(workload):
        return []
    down = scaled(strategy.max_unavailable, len(pods), round_up=False)
    down = len(pods) if strategy.type == "Recreate" else down
    cautions = []
    if down >= len(pods):
        cautions.append(f"{workload.id} has no pod ready for a moment while it rolls.")
    for number in cluster.budgets.covering(pods[0]) if cluster.budgets.all else ():
        if down > cluster.budgets.slack(number):
            cautions.append(
                f"Its rollout takes {plural(down, 'pod')} down at once, more than the budget "
                f"{cluster.budgets.all[number].key} allows; a rollout does not consult budgets."
            )
    return cautions


def patch(
    editor: Editor, phase: str, title: str, workload: Workload, change: SpecChange
) -> Action | None:
    """None when the workload is so already, or cannot be patched."""
    old, edit = editor.manifest(workload.id), editor.pods(title, workload.id, change)
    if old is None or edit is None or not edit.commands:
        return None
    return patch_to(editor.cluster, phase, title, workload, old, edit.manifests[-1])


def patch_to(
    cluster: Cluster, phase: str, title: str, workload: Workload, old: Object, new: Object
) -> Action:
    commands = [*where_to_change(workload), *patches.commands(workload, old, new)]
    undo = patches.commands(workload, new, old)
    renews = old["spec"].get("template") != new["spec"].get("template")
    if workload.kind == "CronJob" and not workload.replicas:
        # An applied CronJob is simulated with one run, but a patch starts none.
        new = new | {"spec": new["spec"] | {"suspend": True}}
    cautions = rollout_cautions(cluster, workload) if renews else []
    rolled = workload.id if rolls(workload) else None
    return Action(phase, title, commands, undo, [Apply([new])], cautions, rolled=rolled)


def surges(cluster: Cluster, workload: Workload) -> bool:
    """Whether a restart brings each new pod up first, and so keeps to any budget."""
    rolling = workload.kind == "Deployment" and rolls(workload)
    return rolling and not rollout_cautions(cluster, workload)


def labels_back(nodes: Iterable[Node], labels: Mapping[str, str | None]) -> list[str]:
    """The commands that give each node back what it has under these keys."""
    earlier: dict[tuple[str, ...], list[str]] = {}
    for node in nodes:
        had = node.labels
        changed = [key for key, value in labels.items() if had.get(key) != value]
        if back := tuple(f"{key}={had[key]}" if key in had else f"{key}-" for key in changed):
            earlier.setdefault(back, []).append(node.name)
    return [kubectl("label", "nodes", *own, *back, "--overwrite") for back, own in earlier.items()]


def label(cluster: Cluster, pool: Pool, names: list[str]) -> Action:
    return Action(
        "label",
        f"Label {listing(names)} with {labels_of(pool)}",
        [kubectl("label", "nodes", *names, *label_words(pool.labels), "--overwrite")],
        labels_back(map(cluster.state.table.node, names), pool.labels),
        [SetLabel(NodeChoice(tuple(names)), *pair) for pair in pool.labels.items()],
    )


def stand_ins(pool: Pool, nodes: list[Node]) -> list[Taint]:
    """NoExecute would evict the strangers at once, so NoSchedule stands in until they are out.

    A stand-in is removed again, so it never takes the place of a taint that a node has.
    """
    found = []
    for taint in pool.taints:
        twin = taint._replace(effect=NO_SCHEDULE)
        if taint.effect != NO_EXECUTE or all(twin in (*pool.taints, *n.taints) for n in nodes):
            continue
        standing = [*pool.taints, *(each for node in nodes for each in node.taints)]
        taken = any((each.key, each.effect) == (twin.key, NO_SCHEDULE) for each in standing)
        found.append(twin._replace(key=_SPARE_KEY) if taken else twin)
    return list({taint.key: taint for taint in found}.values())


def _taint_words(old: Iterable[Taint], new: Iterable[Taint]) -> list[str]:
    """What takes a node from some taints to others. It holds one for each key and effect."""
    before, after = ({(t.key, t.effect): t for t in taints} for taints in (old, new))
    added = [str(taint) for slot, taint in after.items() if before.get(slot) != taint]
    return added + [f"{key}:{effect}-" for key, effect in before if (key, effect) not in after]


def taint(cluster: Cluster, names: list[str], added: list[Taint], removed: list[Taint]) -> Action:
    """Nodes that had other taints get another undo, since each goes back to its own."""
    table = cluster.state.table
    forth: dict[tuple[str, ...], list[str]] = {}
    back: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        node = table.nodes[table.index[name]]
        new = [taint for taint in node.tainted(added).taints if taint not in removed]
        if words := _taint_words(node.taints, new):
            forth.setdefault(tuple(words), []).append(name)
            back.setdefault(tuple(_taint_words(new, node.taints)), []).append(name)
    commands, undo = (
        [kubectl("taint", "nodes", *own, *words, "--overwrite") for words, own in way.items()]
        for way in (forth, back)
    )
    changes: list[Change] = [
        tainting(NodeChoice(tuple(own)), word) for words, own in forth.items() for word in words
    ]
    title = f"Taint {listing(names)} with {listing(list(map(str, added)))}"
    return Action("taint", title, commands, undo, changes)


def checked(action: Action, final: list[Taint]) -> Action:
    """The step that sets NoExecute looks first, since pods may have come after the dump."""
    chosen = (change.nodes for change in action.changes if isinstance(change, OnNodes))
    names = dict.fromkeys(name for nodes in chosen for name in nodes.names)
    caution = (
        "NoExecute evicts every pod that does not tolerate it at once, whatever its budget. The "
        "first command lists such pods: go on only if it prints nothing."
    )
    commands = [scripts.nobody_evicted(names, final), *action.commands]
    return replace(action, commands=commands, cautions=[*action.cautions, caution])


MOVED_BACK = ["# Nothing to undo: new pods can land where these were once the rest is undone."]


def restart(workload: Workload, phase: str, title: str) -> Action:
    commands = [kubectl("rollout", "restart", *patches.target(workload))]
    title = f"{title} by a rolling restart"
    return Action(phase, title, commands, MOVED_BACK, [Restart(workload.id)], rolled=workload.id)


def evict(
    cluster: Cluster, pods: list[Pod], pools: list[Pool], phase: str, title: str, *, stay: bool
) -> Action:
    """`pods` are all that one workload has in the pools, or all that it has outside them.

    `stay` is whether their replacements may land on the same nodes.
    """
    workload = cluster.workloads[pods[0].subject]
    table = cluster.state.table
    inside = any(pool.holds(table.nodes[table.index[pods[0].node or ""]]) for pool in pools)
    cautions = []
    if any(pod.template.has_empty_dir for pod in pods):
        cautions.append("Its emptyDir data is lost.")
    if doubts.is_unknown(workload):
        title = f"Try to {title[0].lower()}{title[1:]}"
    elif workload.kind in ("Job", "CronJob"):
        cautions.append("Its work so far is lost, and that may count as a failure of the Job.")
    elif workload.kind != "DaemonSet" and len(cluster.pods.of(workload.id)) == 1:
        cautions.append(f"{workload.id} has no pod for a moment.")
    labels = list(map(labels_of, pools))
    known = [pod.name for pod in pods if pod.status == "running"]
    note = (
        f"Evicts the pods of {workload.id} on nodes {'with' if inside else 'without'} "
        f"{' or '.join(labels)}{f': in the dump, {listing(known, 10)}' if known else ''}."
    )
    script = scripts.evict(workload, labels, inside, wait_for(cluster, workload.id))
    refusal = _held_back(workload, pods)
    if stay or workload.kind == "DaemonSet":
        refusal = refusal or next(filter(None, (drains.obstacle(cluster, p) for p in pods)), None)
        changes: list[Change] = [Delete(f"Pod/{p.key}") for p in pods]
    else:
        changes = _as_drain(cluster, workload, sorted({pod.node or "" for pod in pods}))
    commands = [*comment(note).splitlines(), script]
    title = f"{title} by eviction"
    return Action(
        phase, title, commands, MOVED_BACK, changes, cautions, refusal, evicted=[workload.id]
    )


def evict_named(cluster: Cluster, pods: list[Pod]) -> Action:
    """`pods` are one workload's."""
    subject = pods[0].subject
    commands = [scripts.evict_named(pod.key) for pod in pods]
    refusal = next(filter(None, (drains.obstacle(cluster, pod) for pod in pods)), None)
    changes: list[Change] = [Delete(f"Pod/{pod.key}") for pod in pods]
    title = f"Evict {listing([pod.key for pod in pods])}"
    return Action("move", title, commands, MOVED_BACK, changes, [], refusal, evicted=[subject])


def _held_back(workload: Workload, pods: list[Pod]) -> str | None:
    strategy = workload.strategy
    if (strategy.paused or strategy.partition) and any(
        pod.revision != workload.revision for pod in pods
    ):
        cause = "rollout is paused" if strategy.paused else "partition holds its rollout back"
        return f"its {cause}, so new pods would have the old rules."
    return None


def _as_drain(cluster: Cluster, workload: Workload, names: list[str]) -> list[Change]:
    """A drain has the same outcome where the pods cannot come back, and it follows the budgets."""
    table = cluster.state.table
    changes: list[Change] = [Drain(NodeChoice(tuple(names)), workload.id)]
    if reopened := [name for name in names if not table.nodes[table.index[name]].cordoned]:
        changes.append(Uncordon(NodeChoice(tuple(reopened))))
    return changes
