"""A runbook as it grows: each step is simulated on the one before, and kept if it harms no one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from scheduling.cluster.cluster import Cluster
from scheduling.manifests.changes import as_step
from scheduling.model.changes import Remove
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.planning.asking import Progress
from scheduling.planning.fixes.edits import Editor
from scheduling.planning.isolation.reach import Subject
from scheduling.planning.runbook import actions, doubts, effects
from scheduling.planning.runbook.actions import Action
from scheduling.planning.runbook.document import Step
from scheduling.planning.runbook.effects import Move
from scheduling.simulation import Simulation

# The ways to do one thing, best first. It is asked again each time, since the cluster moves on.
Task = Callable[[], Iterator[Action | None]]


class Walk:
    def __init__(self, start: Simulation, progress: Progress) -> None:
        self.simulation, self.progress = start, progress
        self.today = start.cluster
        self.editor = Editor(start.inventory, start.cluster)
        self.steps: list[Step] = []
        self.blockers: list[str] = []

    @property
    def cluster(self) -> Cluster:
        return self.editor.cluster

    @property
    def unproven(self) -> list[str]:
        """The workloads that the steps evict without knowing where their pods go."""
        moves = (move for step in self.steps for move in step["moves"])
        return sorted({move["subject"] for move in moves if move["action"] == "evicts"})

    def subject(self, workload: str) -> Subject:
        return Subject.for_workload(self.cluster, self.cluster.workloads[workload])

    def pods(self, workload: str, nodes: Iterable[Node]) -> list[Pod]:
        names, pods = {node.name for node in nodes}, self.cluster.pods.of(workload)
        return [pod for pod in pods if pod.placed and not pod.terminating and pod.node in names]

    def do_each(self, planned: Iterable[Action]) -> None:
        self.do([partial(iter, [action]) for action in planned])

    def do(self, tasks: Iterable[Task]) -> None:
        self.blockers += self.attempt(list(tasks)).values()

    def attempt(self, tasks: list[Task]) -> dict[Task, str]:
        """Go round the tasks, since one can make room for another. Returns those that are left."""
        while tasks and not self.blockers:
            refusals = {task: why for task in tasks if (why := self._take(task))}
            if len(refusals) == len(tasks):
                return refusals
            tasks = list(refusals)
        return {}

    def _take(self, task: Task) -> str | None:
        """Make the first safe way to do a task a step. Returns why there is none."""
        refusal = None
        for action in filter(None, task()):
            if self.progress:
                self.progress(len(self.steps), len(self.steps) + 1)
            before, trial, harm = self.cluster, self.simulation, action.refusal
            for change in action.changes:
                trial = trial.then([change])
                harm = harm or effects.new_stall(before, trial.cluster)
            fork = trial.cluster
            unknown, strangers = doubts.unknown_evicted(before, fork), action.phase == "move out"
            if bound := doubts.bound_to_node(self.today, unknown, strangers=strangers):
                refusal = refusal or bound
                continue
            if harm := harm or effects.harm_done(before, fork, action.evicted):
                refusal = refusal or f"{action.title}: {harm}"
                continue
            moves = effects.moves(before, fork)
            waits = actions.wait_for(fork, action.rolled) if action.rolled else []
            cautions = [*action.cautions, *effects.new_architectures(before, fork, moves)]
            cautions += doubts.unknown_cautions(unknown, strangers=strangers)
            cautions += self._about_waits(action)
            if not any(isinstance(change, Remove) for change in action.changes):
                cautions += effects.lost_agents(moves)
            self.record(replace(action, commands=action.commands + waits, cautions=cautions), moves)
            self.simulation, self.editor = trial, self.editor.after(fork, action.changes)
            return None
        return refusal

    def _about_waits(self, action: Action) -> Iterator[str]:
        if action.rolled:
            yield from doubts.endless_wait(self.today, action.rolled)
            yield from doubts.unknown_count(self.today, action.rolled)
        for subject in action.evicted:
            known = subject in self.cluster.workloads
            waits = actions.wait_for(self.cluster, subject) if known else []
            if any(wait in command for wait in waits for command in action.commands):
                yield from doubts.endless_wait(self.today, subject)

    def record(self, action: Action, moves: Iterable[Move] = ()) -> None:
        self.steps.append(
            {
                "phase": action.phase,
                "title": action.title,
                "commands": action.commands,
                "undo": action.undo,
                "moves": list(moves),
                "cautions": action.cautions,
                "changes": list(map(as_step, action.changes)),
            }
        )
