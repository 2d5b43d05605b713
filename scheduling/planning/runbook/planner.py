"""Put a diff's operations in an order in which each, simulated on the one before, harms no one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from scheduling.cluster import gaps
from scheduling.cluster.node_groups import GroupState, groups_of
from scheduling.manifests.changes import scenario_of
from scheduling.manifests.common import name_of
from scheduling.manifests.definitions import definition_of
from scheduling.model.findings import listing, plural
from scheduling.model.groups import group_of
from scheduling.model.pools import Pool
from scheduling.planning.asking import Given, Progress, answer
from scheduling.planning.isolation.durability import Share
from scheduling.planning.isolation.proof import prove
from scheduling.planning.plan import operations as ops
from scheduling.planning.plan.diff import Diff, diff
from scheduling.planning.plan.doubts import absent_groups, may_be_mistyped, mistyped, unnamed_groups
from scheduling.planning.runbook import ending
from scheduling.planning.runbook.carving import Carving
from scheduling.planning.runbook.document import Runbook
from scheduling.planning.runbook.edits import Edits
from scheduling.planning.runbook.groups import ExistingNodes
from scheduling.planning.runbook.live import live_simulation
from scheduling.planning.runbook.requirements import restating
from scheduling.planning.runbook.retiring import Leaving, Retiring
from scheduling.planning.runbook.supply import Supply, set_range, share_of
from scheduling.planning.runbook.walk import Walk
from scheduling.reading import Input, sanitize
from scheduling.report.schema import PoolState
from scheduling.report.states import STATES, summary, verdict_on
from scheduling.simulation import Objects

_STILL = {"open": "not sealed", "unproven": "unproven"}


def steps(given: Given, pool: str | None = None, *, progress: Progress = None) -> Runbook:
    """The runbook of the whole plan, or of one pool's part. Raises InputError."""
    whole = diff(given)
    planner = _Planner(whole, pool, progress)
    planner.plan()
    walk, states = planner.walk, planner.verify()
    state = next((each for each in STATES if each in states.values()), STATES[-1])
    others = " and the plans of other pools" if pool else ""
    assumption = f"The steps start from the cluster as the dump shows it, without what-ifs{others}."
    return {
        **answer(walk.cluster, _headline(planner, states), assumption,
                 *absent_groups(planner.diff), *unnamed_groups(planner.diff),
                 needs=[gaps.BUDGETS, gaps.AGENTS]),
        "pool": pool,
        "pools": states,
        "safe": not walk.blockers,
        "state": state,
        "sealed": state in ("sealed", "planned"),
        "durable": not planner.fleeting,
        "steps": walk.steps,
        "blockers": walk.blockers,
    }  # fmt: skip


def _named(pools: list[str]) -> str:
    return f"the {listing(pools)} pool{'s' * (len(pools) > 1)}" if pools else "the plan"


def _headline(planner: _Planner, states: dict[str, PoolState]) -> str:
    walk, whose = planner.walk, _named(list(planner.pools))
    if walk.blockers:
        return f"There is no safe order for {whose}. {walk.blockers[0]}"
    phases = {step["phase"] for step in walk.steps}
    states = {name: state for name, state in states.items() if planner.pools[name].dedicated}
    if phases <= {"verify"}:
        own = " Your own manifests are all that is left to apply." * bool(planner.edits.created)
        sentences = [*summary(states), f"The steps have nothing to change.{own}"]
    else:
        aim = f"carve {whose} out" if planner.pools else "carry the plan out"
        if "delete" in phases:
            anew = "add nodes" in phases or any(each.drifted for each in planner.retiring.leaving)
            aim = f"{'replace the' if anew else 'remove'} nodes of {whose}"
        elif any(isinstance(op, ops.ResizeGroup) for op in planner.diff.operations):
            aim = f"resize {whose}"
        count = len(walk.steps)
        sentences = [f"{count} steps {aim}, and make no pod Pending."]
        if count == 1:
            sentences = ["One step carries the plan out, and makes no pod Pending."]
        if unproven := walk.unproven:
            sentences = [
                f"{plural(count, 'step')} {'aims' if count == 1 else 'aim'} to {aim}.",
                f"Where the evicted pods of {listing(unproven)} go is unproven, since their "
                "controller is not modelled. No other pod is made Pending.",
            ]
        if cautions := sum(len(step["cautions"]) for step in walk.steps):
            sentences.append(f"Mind {plural(cautions, 'caution')}.")
        for name, state in states.items():
            who = "It" if len(planner.pools) == 1 else f"The {name} pool"
            sentences += [f"{who} is still {_STILL[state]} after them."] if state in _STILL else []
    if doubted := may_be_mistyped(planner.diff):
        sentences.append(mistyped(doubted))
    for name in planner.fleeting:
        who = "The pool" if len(planner.pools) == 1 else f"The {name} pool"
        sentences.append(f"{who} is not durable: it goes when its nodes are replaced.")
    return " ".join(sentences)


def rehearsal(objects: Objects, runbook: Runbook) -> Input:
    """The whole input of a scenario whose timeline goes through a runbook's steps."""
    changes = [change for step in runbook["steps"] for change in step["changes"]]
    applied = (obj for change in changes for obj in change.get("objects", ()))
    building = {name_of(obj) for obj in applied if obj["kind"] == "NodePool"}
    return live_simulation(sanitize(objects), building).input + sanitize([scenario_of(*changes)])


class _Planner:
    def __init__(self, whole: Diff, only: str | None, progress: Progress) -> None:
        changes = whole.for_pool(only) if only else whole
        self.diff, wanted, operations = changes, changes.simulation, changes.operations
        named = {name for op in operations for name in op.pools}
        named.update(map(name_of, wanted.inventory.of("NodePool")))
        pools = [pool for pool in wanted.cluster.pools.values() if pool.name in named]
        self.pools = {pool.name: pool for pool in ([changes.pool] if changes.pool else pools)}
        growing = [op for op in operations if isinstance(op, ops.CreateGroup | ops.ResizeGroup)]
        building = {name for op in growing for name in op.pools}
        self.walk = walk = Walk(live_simulation(wanted.input, building), progress)
        self.edits = Edits(walk, operations)
        self.supplies = {
            name: Supply(walk, wanted.inventory, pool, definition_of(wanted.inventory, name))
            for name, pool in self.pools.items()
            if name in building
        }
        self.requiring = {
            op.name: restating(op) for op in operations if isinstance(op, ops.PatchNodePool)
        }
        self.retiring = Retiring(walk, list(self._leaving()), wanted.cluster)
        self.carvings = [
            Carving(self.edits, wanted.cluster, pool, self.pools, self.retiring.names)
            for pool in self.pools.values()
        ]
        # An agent is for no one pool, but a step cannot patch it before it is there.
        needed = {*self.edits.created, *(name for each in self.carvings for name in each.welcome)}
        new = (op.target for op in whole.operations if isinstance(op, ops.CreateObject))
        self.edits.created = [name for name in new if name in needed]
        self.fleeting = [each.pool.name for each in self.carvings if each.nodes.fleeting]
        self._to_grow = [op for op in growing if isinstance(op, ops.ResizeGroup) and not op.removed]

    def _group(self, op: ops.CreateGroup | ops.ResizeGroup | ops.DeleteGroup) -> GroupState:
        cluster = self.diff.cluster
        groups = groups_of(cluster, cluster.pools[op.pools[0]])
        return next(group for group in groups if group.name == op.group and group.planned)

    def _leaving(self) -> Iterator[Leaving]:
        for op in self.diff.operations:
            if isinstance(op, ops.DeleteGroup):
                yield Leaving(share_of(self._group(op)), op.nodes, whole=True)
            elif isinstance(op, ops.ResizeGroup) and op.removed:
                yield Leaving(
                    share_of(self._group(op)), op.removed, False, op.group in self.requiring
                )
            elif isinstance(op, ops.ReplaceNodes):
                nodes = list(map(self.diff.cluster.input.nodes.node, op.nodes))
                share = Share(group_of(nodes[0]), nodes, nodes, [])
                yield Leaving(share, op.nodes, whole=False, drifted=True)

    def plan(self) -> None:
        """All pools go through each phase together, since one can make room for another."""
        walk, edits, carvings = self.walk, self.edits, self.carvings
        for each in carvings:
            walk.blockers += each.nodes.refusals(each.existing)
        if edits.created and self.diff.simulation.live.exists:
            walk.do_each([edits.creation()])
        policies = walk.attempt(edits.policy_tasks())
        self._add_nodes()
        self._fence()
        walk.do(
            [
                *policies,
                *edits.workload_tasks(),
                *edits.node_tasks(ops.LabelNodes, ops.CordonNodes),
                *edits.taint_tasks(self.pools.values()),
                *(task for each in carvings for task in each.pins()),
                *(task for each in carvings for task in each.moves_out()),
            ]
        )
        walk.do(task for each in carvings for task in each.renewals())
        walk.do(task for each in carvings for task in each.moves_in())
        walk.do(edits.node_tasks(ops.Restart, ops.Evict))
        for each in carvings:
            each.leave_bare_pods()
        walk.do(edits.pod_tasks())
        for each in carvings:
            walk.do_each(each.final_taints())
        self._grow()
        walk.do_each(self.requiring.values())
        self.retiring.empty()
        for each in carvings:
            walk.do_each(each.nodes.define())
        self.retiring.delete()
        # A cloud meets a lower maximum by ending nodes of its own choice, so that comes last.
        for op in self.diff.operations:
            if isinstance(op, ops.ResizeGroup) and op.removed:
                walk.do_each(set_range(op, self._group(op), []))

    def _add_nodes(self) -> None:
        for each in self.carvings:
            if each.pool.name in self.supplies:
                self.walk.do(each.network_tolerations())
        for op in self.diff.operations:
            if isinstance(op, ops.CreateGroup):
                self.supplies[op.pools[0]].create(op, self._group(op))
        self._grow()

    def _grow(self) -> None:
        """Each group grows as soon as its further nodes would be born into their pool."""
        for op in self._to_grow.copy():
            supply, group = self.supplies[op.pools[0]], self._group(op)
            if supply.is_carved(group):
                supply.grow(op, group)
                self._to_grow.remove(op)

    def _fence(self) -> None:
        """Tolerations, labels, and the taints that evict no one."""
        walk = self.walk
        tasks = {task: who for each in self.carvings for task, who in each.tolerations().items()}
        tasks |= self.edits.toleration_tasks()
        # One that is all Pending may be waiting for the pool's label, and cannot roll before that.
        waiting, nodes = walk.attempt(list(tasks)), walk.cluster.state.nodes()
        walk.blockers += (why for task, why in waiting.items() if walk.pods(tasks[task], nodes))
        for each in self.carvings:
            walk.do_each(each.labels())
        for op in self.diff.operations:
            if isinstance(op, ops.LabelNodes) and op.pools:
                self._label_groups(op, self.pools.get(op.pools[0]))
        walk.do(waiting)
        for each in self.carvings:
            walk.do_each(each.gentle_taints())
        self._grow()

    def _label_groups(self, op: ops.LabelNodes, pool: Pool | None) -> None:
        """A group's own labels go through its definition, as the pool's do."""
        labels = {key: value for key, value in op.labels.items() if value is not None}
        if pool and labels.items() > pool.labels.items():
            pool, table = replace(pool, labels=labels, taints=()), self.walk.cluster.state.table
            if names := [name for name in op.nodes if not pool.holds(table.node(name))]:
                nodes = ExistingNodes(self.diff.cluster, pool)
                self.walk.do_each(nodes.label(self.walk.cluster, names))

    def verify(self) -> dict[str, PoolState]:
        """Add the audits. Returns each pool's state, with the steps as its plan."""
        walk, wanted, final = self.walk, self.diff.simulation, self.walk.cluster.fork()
        for name, pool in self.pools.items():
            final.pools.put(name, pool)
        isolation = prove(final, lacks=wanted.live.lacks(final, bool(walk.steps)))
        states: dict[str, PoolState] = {}
        for each in self.carvings:
            name = each.pool.name
            verdict = verdict_on(name, isolation.entry)
            if not (verdict["dedicated"] or self.diff.pool):
                continue
            state = verdict["state"]
            doubted = walk.blockers or (walk.unproven and verdict["dedicated"])
            states[name] = "unproven" if doubted and state not in _STILL else state
            if walk.blockers or not verdict["dedicated"]:  # Its audit could only fail.
                continue
            own = (f for f in isolation.findings if f.pool == name and f.severity == "error")
            faults = [finding.message for finding in own]
            faults = faults or [verdict["verdict"]] * (state in _STILL)
            known = (subject for subject in verdict["members"] if subject in walk.cluster.workloads)
            homes = (pool.name for subject in known for pool in each.homes(subject))
            walk.record(ending.audit(wanted.inventory, name, homes, faults))
        return states
