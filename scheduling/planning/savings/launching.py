"""Pools that Karpenter sizes: the answer is their requirements, and what it would then launch."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Iterator

from scheduling.cluster.cluster import Cluster
from scheduling.manifests.common import name_of
from scheduling.manifests.patches import as_applied
from scheduling.manifests.pool_patches import made_from
from scheduling.model.errors import InputError
from scheduling.model.groups import KARPENTER_CAPACITY, SPOT, is_hardware_label
from scheduling.model.selectors import ARCH, OS
from scheduling.model.source import Object
from scheduling.planning.savings import solver
from scheduling.planning.savings.judge import Judge
from scheduling.planning.savings.kinds import Kind, bought_as, bursts
from scheduling.planning.savings.optimizing import Optimizing
from scheduling.planning.savings.part import Part
from scheduling.planning.savings.problem import Problem
from scheduling.planning.savings.search import shortlist
from scheduling.planning.savings.targets import Target, is_agent
from scheduling.planning.savings.trials import Failure
from scheduling.reading.schema.definitions import KARPENTER_POOL, REPLACE_DRIFTED
from scheduling.simulation import Simulation
from scheduling.supply.machines import INSTANCE_TYPE, instance_type_of

_NO_SIZE = ("name", "labels", "zones", "autoscale")


def is_launched(target: Target) -> bool:
    return target.autoscaler == "Karpenter" and not target.left_alone


class Launching:
    def __init__(self, run: Optimizing) -> None:
        self.run = run
        problem = Problem(run.base.cluster, run.ask, run.survival, run.clock.tick)
        held = {problem.owner[pod.node or ""] for pod in problem.anchored}
        self.held = {target.name for target in held if is_launched(target)}
        if self.held:
            problem = Problem(
                run.base.cluster,
                run.ask,
                run.survival,
                run.clock.tick,
                lambda target: target.name in self.held,
            )
        parts = [Part(problem, *each) for each in problem.parts()]
        self.judges = [Judge(part, run.today, run.clock.tick) for part in parts]

    def bound(self) -> float:
        """Of the whole answer, with these pools free to change too."""
        total = self.run.before
        for part in (judge.part for judge in self.judges):
            solved = solver.bound(part, self.run.clock)
            total += min(solved, part.cost(part.today)) - part.cost(part.today)
        return total

    def improve(self) -> None:
        run = self.run
        for judge in self.judges:
            for target in filter(is_launched, judge.part.targets):
                others, options = run.objects[len(run.granted) :], []
                for kinds in self._candidates(judge.part, target):
                    run.clock.tick()
                    objects = [*others, *self._requiring(target, kinds)]
                    try:
                        laid = run.given.then([*run.granted, *objects], run.clock.watch)
                    except InputError:
                        continue
                    options.append((run.monthly_in(laid.cluster), len(kinds), objects, laid))
                    run.further_trials += 1
                for monthly, _, objects, laid in sorted(options, key=lambda each: each[:2]):
                    if monthly < run.monthly - 0.005 and not self.failure(laid, [judge]):
                        run.accept(laid, objects)

    def failure(self, laid: Simulation, judges: list[Judge] | None = None) -> Failure | None:
        before, after = self.run.given.cluster, laid.cluster
        if self.run.ask.freedom != "spot":
            for subject in sorted(_on_spot(after) - _on_spot(before)):
                return Failure(f"{subject} would move to spot nodes")
        known = {instance_type_of(node.labels) for node in before.state.nodes()}
        arches = {node.labels.get(ARCH) for node in before.state.nodes()}
        for node in after.state.nodes():
            kind = instance_type_of(node.labels) or ""
            strange = node.labels.get(ARCH) not in arches and self.run.ask.freedom != "arm"
            if kind not in known and not self.run.ask.shapes and (bursts(kind) or strange):
                return Failure(f"it launches {kind}, which bursts or has another architecture")
        for judge in judges or self.judges:
            if failure := judge.laid(laid, any(map(is_launched, judge.part.targets))):
                return failure
        return None

    def _candidates(self, part: Part, target: Target) -> Iterator[list[Kind]]:
        clock, seen = self.run.clock, set[frozenset[Kind]]()
        kinds = shortlist(part, solver.by_totals(part, clock.left / 5).layout)
        for waste, types in ((0, 3), (0.5, 3), (0, 2), (0, 1), (0, 1), (0, 1), (0, 3)):
            solved = solver.candidate(
                part, solver.Guess(kinds, waste, types, False), clock.left / 4
            )
            clock.cut_short |= not solved.in_time
            if solved.layout is None:
                continue
            own = [k for k in kinds if k.target is target and solved.layout[part.of_kind[k]].any()]
            if own and frozenset(own) not in seen and all("instanceType" in k.entry for k in own):
                seen.add(frozenset(own))
                yield own
            if types == 1 and own:
                dearest = max(own, key=lambda kind: kind.monthly if kind.offered else -math.inf)
                kinds = [kind for kind in kinds if kind is not dearest]

    def _requiring(self, target: Target, kinds: list[Kind]) -> list[Object]:
        """The NodePool with these types. The live nodes of other types drift, and are replaced."""
        base, group = self.run.base, target.groups[0]
        stated = [obj for obj in base.inventory.of(KARPENTER_POOL) if name_of(obj) == group.name]
        pool = copy.deepcopy(as_applied(dict(stated[-1])))
        claim = pool["spec"].setdefault("template", {}).setdefault("spec", {})
        terms = {bought_as(node) for node in (*target.nodes, *(kind.node for kind in kinds))}
        chosen = {INSTANCE_TYPE: {kind.name for kind in kinds}, KARPENTER_CAPACITY: terms}
        claim["requirements"] = [
            rule
            for rule in claim.get("requirements", ())
            if (key := rule.get("key", "")) == OS or not (is_hardware_label(key) or key in chosen)
        ] + [{"key": k, "operator": "In", "values": sorted(v)} for k, v in chosen.items()]
        pool["metadata"]["annotations"] = {REPLACE_DRIFTED: "true"} | made_from(stated[-1])
        ours = (obj for obj in base.inventory.of("NodePool") if name_of(obj) == target.name)
        return [pool, *(new for obj in ours if (new := _unsized(obj)) != obj)]


def _unsized(pool: Object) -> Object:
    """Without the types and counts that would stand over Karpenter's own NodePool."""
    spec = {key: part for key, part in pool.get("spec", {}).items() if key != "newNodes"}
    if "nodeGroups" in spec:
        spec["nodeGroups"] = [
            {key: part for key, part in entry.items() if entry.get("delete") or key in _NO_SIZE}
            for entry in spec["nodeGroups"]
        ]
    return copy.deepcopy({**pool, "spec": spec}) if spec != pool.get("spec", {}) else pool


def _on_spot(cluster: Cluster) -> Counter[str]:
    nodes = [node for node in cluster.state.nodes() if bought_as(node) == SPOT]
    return Counter(p.subject for n in nodes for p in cluster.pods_on(n.name) if not is_agent(p))
