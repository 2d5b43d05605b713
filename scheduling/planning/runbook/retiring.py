"""The steps that take nodes away: cordon them, drain them within the budgets, and delete them."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scheduling.cluster import drains
from scheduling.cluster.autoscalers.karpenter.disruption.candidates import DO_NOT_DISRUPT
from scheduling.cluster.cluster import Cluster
from scheduling.model.changes import Change, Cordon, Drain, Remove
from scheduling.model.findings import listing, plural
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.model.pools import NodeChoice
from scheduling.planning.isolation.durability import Share
from scheduling.planning.isolation.reach import Reach, Subject, subjects
from scheduling.planning.runbook import actions, doubts, ending, scaling, scripts
from scheduling.planning.runbook.actions import Action
from scheduling.planning.runbook.walk import Walk

DRAIN_FLAGS = ("--ignore-daemonsets",)
ELSEWHERE = "# If Terraform or another tool defines the group, make the change there."


class Leaving(NamedTuple):
    """The nodes that go from a group. `whole` is whether the group goes with them."""

    share: Share
    names: tuple[str, ...]
    whole: bool
    drifted: bool = False  # Karpenter has new requirements, and launches others in their place

    @property
    def title(self) -> str:
        name = self.share.group.name
        return f"the node group {name}" if self.whole else f"{listing(self.names)} of {name}"

    def lookup(self, but: Iterable[str] = ()) -> str:
        """A whole group is found by its label, since it may have new nodes by then."""
        if self.whole and self.share.group.label:
            return scripts.node_names(scripts.selecting(dict([self.share.group.label]), but))
        return shlex.quote(" ".join(name for name in self.names if name not in but))


def held_by_budgets(cluster: Cluster, pods: Iterable[Pod]) -> dict[str, str]:
    """The workloads of which the Eviction API would let no pod go, and why."""
    held: dict[str, str] = {}
    free = set()
    for pod in pods:
        if pod.workload and not drains.stays(pod):
            if obstacle := drains.obstacle(cluster, pod):
                held.setdefault(pod.workload, obstacle)
            else:
                free.add(pod.workload)
    return {name: why for name, why in held.items() if name not in free}


def waits_for(cluster: Cluster, pods: Iterable[Pod]) -> list[str]:
    moved = {pod.workload: None for pod in pods if pod.workload and not drains.stays(pod)}
    return [command for name in moved for command in actions.wait_for(cluster, name)]


class Retiring:
    def __init__(self, walk: Walk, leaving: list[Leaving], wanted: Cluster) -> None:
        self.walk, self.leaving, self.wanted = walk, leaving, wanted
        self.names = {name for each in leaving for name in each.names}

    @property
    def cluster(self) -> Cluster:
        return self.walk.cluster

    def _pods(self, names: Iterable[str]) -> list[Pod]:
        pods = (pod for name in sorted(names) for pod in self.cluster.pods_on(name))
        return [pod for pod in pods if not drains.stays(pod)]

    def _staying(self) -> list[Node]:
        """With those that a group's autoscaler adds once the pods need them."""
        grown = [node for node in self.wanted.state.nodes() if node.grown]
        nodes = {node.name: node for node in (*grown, *self.cluster.state.nodes())}
        return [node for name, node in nodes.items() if name not in self.names]

    def empty(self) -> None:
        """All are cordoned first, so no pod moves twice. None is if they cannot all be drained."""
        walk, occupied = self.walk, [each for each in self.leaving if each.names]
        if walk.blockers or not occupied:
            return
        walk.blockers += self._obstacles()
        before = len(walk.steps), walk.simulation, walk.editor
        walk.do_each(map(self._cordon, occupied))
        held = held_by_budgets(self.cluster, self._pods(self.names))
        walk.do(partial(self._restart, *each) for each in held.items())
        walk.do(partial(self._drain, each) for each in occupied)
        if walk.blockers:
            del walk.steps[before[0] :]
            walk.simulation, walk.editor = before[1:]

    def _obstacles(self) -> Iterator[str]:
        cluster, pods = self.cluster, self._pods(self.names)
        yield from (ending.no_controller(pod, "elsewhere") for pod in pods if not pod.workload)
        for name, why in held_by_budgets(cluster, pods).items():
            if not actions.surges(cluster, cluster.workloads[name]):
                yield (
                    f"A budget blocks the drain of {name}. {why} Loosen the budget, or move "
                    "its pods yourself."
                )
        reach = Reach(cluster, self._staying())
        for pod in pods:
            yield from self._stranded(reach, pod)

    def _stranded(self, reach: Reach, pod: Pod) -> Iterator[str]:
        def fits(*claims: str) -> bool:
            template = replace(pod.template, claims=claims, node_name=None)
            return bool(reach.rules(Subject(pod.subject, template)).allowed.any())

        node = self.cluster.state.table.node(pod.node or "")
        for claim in pod.template.claims:
            if not fits(claim) and fits():
                zone = f", in {node.zone}," if node.zone else ""
                yield (
                    f"The volume of the claim {pod.template.namespace}/{claim} cannot follow "
                    f"{pod.key} off {node.name}{zone} since no node that stays and takes the pod "
                    "can reach it. Add a node where the volume is, or move its data first."
                )

    def _cordon(self, each: Leaving) -> Action:
        cluster, table = self.cluster, self.cluster.state.table
        closed = [name for name in each.names if table.node(name).cordoned]
        old, rest = Reach(cluster, map(table.node, each.names)), Reach(cluster, self._staying())
        tied = [
            subject.id
            for subject in subjects(cluster)
            if not subject.daemon_set and old.rules(subject).allowed.any()
            if not rest.rules(subject).allowed.any()
        ]
        cautions = [f"No other node takes new pods of {listing(tied, len(tied))}."] * bool(tied)
        if each.whole and each.share.group.manager:
            cautions.append(
                "If an autoscaler may grow this group, stop that first: its new nodes are not "
                "cordoned."
            )
        commands, undo = (
            [scripts.on_nodes(verb, each.lookup(closed))] for verb in ("cordon", "uncordon")
        )
        names = tuple(name for name in each.names if name not in closed)
        changes: list[Change] = [Cordon(NodeChoice(names))] if names else []
        return Action("cordon", f"Cordon {each.title}", commands, undo, changes, cautions)

    def _restart(self, name: str, why: str) -> Iterator[Action]:
        action = actions.restart(self.cluster.workloads[name], "drain", f"Move {name} off")
        caution = (
            f"A budget blocks the drain of this workload. {why} The restart keeps to it by "
            "starting a new pod first, so one more runs for a moment."
        )
        yield replace(action, cautions=[caution])

    def _drain(self, each: Leaving) -> Iterator[Action]:
        cluster, pods = self.cluster, self._pods(each.names)
        evicted = list(dict.fromkeys(pod.subject for pod in pods))
        scratch = sorted({pod.subject for pod in pods if pod.template.has_empty_dir})
        flags = [*DRAIN_FLAGS, *["--delete-emptydir-data"] * bool(scratch)]
        cautions = [f"The emptyDir data of {listing(scratch, 10)} is lost."] * bool(scratch)
        cautions += self._cautions(pods)
        if each.drifted and (held := self._undisruptable(each.names, pods)):
            cautions.append(f"This drain does not heed {DO_NOT_DISRUPT} on {listing(held, 10)}.")
        changes: list[Change] = [Drain(NodeChoice(each.names))]
        title = f"Drain {each.title}, one node at a time"
        commands = [scripts.drain(each.lookup(), flags, waits_for(cluster, pods))]
        yield Action("drain", title, commands, actions.MOVED_BACK, changes, cautions, None, None,
                     evicted)  # fmt: skip

    def _undisruptable(self, names: Iterable[str], pods: list[Pod]) -> list[str]:
        nodes = map(self.cluster.state.table.node, names)
        marked = [(n.name, n.annotations) for n in nodes]
        marked += [(pod.subject, pod.template.annotations) for pod in pods]
        return sorted({who for who, on in marked if on.get(DO_NOT_DISRUPT, "false") != "false"})

    def _cautions(self, pods: list[Pod]) -> Iterator[str]:
        cluster = self.cluster
        if jobs := sorted({p.subject for p in pods if p.ref.kind in ("Job", "CronJob")}):
            yield f"The work so far of {listing(jobs, 10)} is lost, and may count as a failure."
        together = Counter((pod.subject, pod.node) for pod in pods if pod.subject not in jobs)
        down = [
            name
            for (name, _), count in together.items()
            if not doubts.is_unknown(cluster.workloads.get(name))
            if count == sum(pod.placed for pod in cluster.pods.of(name))
            if count == 1 or not cluster.budgets.covering(cluster.pods.of(name)[0])
        ]
        if down:
            yield f"For a moment there is no pod of {listing(down, 10)}."
        claims = sorted({pod.subject for pod in pods if pod.template.claims})
        if claims and not cluster.catalog.has_storage:
            yield (
                f"The input has no storage objects, so it is unproven that the volumes of "
                f"{listing(claims, 10)} can follow their pods."
            )

    def delete(self) -> None:
        self.walk.do_each(map(self._delete, self.leaving))

    def _delete(self, each: Leaving) -> Action:
        share, count = each.share, len(each.share.nodes) - len(each.names)
        removal = scaling.delete(share) if each.whole else scaling.remove(share, count)
        title = f"Delete {each.title}"
        title += "" if each.whole else f", which leaves {plural(count, 'node')}"
        commands = [ELSEWHERE] * bool(share.group.manager)
        if each.drifted:  # Karpenter ends the machine of a node that is deleted.
            title, commands = f"Delete {each.title}", []
            removal = ["kubectl delete nodes --ignore-not-found $nodes"]
        commands.append(scripts.once_empty(each.lookup(), removal))
        caution = "This cannot be undone, and the steps before it cannot be undone after it."
        changes: list[Change] = [Remove(NodeChoice(each.names))] if each.names else []
        refusal = None if each.whole or each.drifted else scaling.refusal(share, count)
        return Action("delete", title, commands, [], changes, [caution], refusal)
