"""One search of a whole cluster, with the best answer that the engine has confirmed so far."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.costs import given_up, monthly_cost, quote_of, unpriced
from scheduling.cluster.node_groups import groups_of
from scheduling.manifests.pool_patches import with_pool_patches
from scheduling.model.errors import InputError
from scheduling.model.nodes import Node
from scheduling.model.source import Object
from scheduling.planning.savings.answer import Ask
from scheduling.planning.savings.board import Sharing
from scheduling.planning.savings.clock import Clock, OutOfTime
from scheduling.planning.savings.edits import Groups, groups_for, objects_for
from scheduling.planning.savings.judge import Judge, Today
from scheduling.planning.savings.part import Layout, Part
from scheduling.planning.savings.problem import Problem
from scheduling.planning.savings.search import Search, Steps
from scheduling.planning.savings.survival import Survival, survival_of
from scheduling.planning.savings.targets import Target, targets_of
from scheduling.planning.savings.trials import Failure
from scheduling.simulation import Simulation


def cost_of(cluster: Cluster, nodes: Sequence[Node] | None = None) -> float:
    """Of those that have a price."""
    nodes = cluster.state.nodes() if nodes is None else nodes
    return monthly_cost(cluster, (node for node in nodes if quote_of(cluster, node))) or 0.0


class Optimizing:
    def __init__(
        self,
        simulation: Simulation,
        ask: Ask,
        clock: Clock,
        granted: Sequence[Object] = (),
        improved: Callable[[Optimizing], None] = lambda _: None,
        sharing: Sharing | None = None,
    ) -> None:
        """`granted` are a freedom's own edits. Raises InputError."""
        self.given, self.ask, self.clock, self._improved = simulation, ask, clock, improved
        self.granted, self.sharing = list(granted), sharing
        self.targets = targets_of(simulation.cluster, ask)
        self.asked = [t for t in self.targets if t.name in ask.pools or not ask.pools]
        nodes, gone = [n for t in self.asked for n in t.nodes], self._given_up()
        self.before = cost_of(simulation.cluster, nodes)
        self._others = cost_of(simulation.cluster) - self.before
        self.live = [*(node for node in nodes if not node.new), *gone]
        self.planned = bool(gone) or any(node.new for node in nodes)
        self.laid, self.objects = simulation, list[Object]()
        self.survival: Mapping[str, Survival] = {}
        self.problem: Problem | None = None
        self.searches: list[Search] = []
        self._bounding: list[Search] = []  # one for each part, with no pool spared
        self.spared: dict[str, Failure] = {}  # full pools, with how they fail as they are
        self.short_today: dict[Search, Failure | None] = {}  # why each part fails as it is
        self.failing: dict[str, Failure] = {}  # by pool, how the baseline of today fails
        self.must_change: set[Search] = set()
        self.searched = False
        self.unaided: list[str] = []  # the autoscalers whose consolidation is the answer
        self.held_back: dict[str, str] = {}  # by NodePool, the setting that rules that out
        self.blockers: list[str] | None = None  # of the answer's steps, once they are known
        self.whole_bound: float | None = None  # where Karpenter's pools may change too
        self.left_alone: dict[str, str] = {}  # beyond what the targets say
        self.further_trials = 0
        self._changes: dict[Search, dict[Target, Groups]] = {}

    def _given_up(self) -> list[Node]:
        """The live nodes that the input's plan takes from the pools that were asked about."""
        cluster = self.given.cluster
        gone = given_up(cluster)
        if not (gone and self.ask.pools):
            return gone
        groups = (g for t in self.asked if t.pool for g in groups_of(cluster, t.pool))
        own = {node.name for group in groups for node in group.live}
        return [node for node in gone if node.name in own]

    def monthly_in(self, cluster: Cluster) -> float:
        """What other pools grow by counts too."""
        return round(cost_of(cluster) - self._others, 2) or 0.0  # and never -0.0

    @property
    def edits(self) -> list[Object]:
        """Its objects as an answer gives them, with only what they change of a pool."""
        return with_pool_patches(self.given.inventory.of("NodePool"), self.objects)

    @property
    def monthly(self) -> float:
        return self.monthly_in(self.laid.cluster)

    @property
    def bound(self) -> float:
        """Parts that are not searched keep their cost."""
        if not self.searched:
            return 0
        if self.whole_bound is not None:
            return self.whole_bound
        return self.before + sum(
            min(s.bound, s.ceiling) - s.part.cost(s.part.today)
            for s in self._bounding
            if math.isfinite(min(s.bound, s.ceiling))
        )

    def run(self) -> None:
        with suppress(OutOfTime):
            self._prepare()
            dearest = sorted(self.searches, key=lambda s: -s.part.cost(s.part.today))
            turns = list(map(self._turns, dearest))
            while turns:
                turns = [turn for turn in turns if next(turn, turn) is None]

    def _turns(self, search: Search) -> Steps:
        """Where nothing passes since some pools are too full, the rest are searched alone."""
        for _ in search.run():
            yield
            if search.stuck and self._too_full(search):
                search.tighten()
                break
        if search.best is None and (full := self._too_full(search)):
            for each in self._in_place_of(search, full):
                each.drop_empty_nodes()
                yield from each.run()

    def _too_full(self, search: Search) -> dict[str, Failure]:
        """The pools whose pods cannot all be placed afresh today, if that leaves any other."""
        part = search.part
        if search in self.must_change or len(part.targets) < 2:
            return {}
        if not (failure := search.failure(part.today)):
            return {}
        hosts = (part.masks(need)[1] & (part.today > 0) for need in failure.needs)
        full = {part.columns[index].target for each in hosts for index in each.nonzero()[0]}
        full |= {need.home for need in failure.needs}
        own = {target.name: failure for target in part.targets if target in full}
        return own if len(own) < len(part.targets) else {}

    def _in_place_of(self, search: Search, full: dict[str, Failure]) -> list[Search]:
        clock, free = self.clock, {target.name for target in search.part.targets} - full.keys()
        problem = Problem(
            self.base.cluster, self.ask, self.survival, clock.tick, lambda t: t.name not in free
        )
        found = []
        for columns, needs in problem.parts():
            judge = Judge(Part(problem, columns, needs), self.today, clock.tick, full, self.sharing)
            found.append(Search(judge, clock, self._confirm, thorough=False))
            found[-1].ceiling = judge.part.cost(judge.part.today)
        self.searches = [*(each for each in self.searches if each is not search), *found]
        self.further_trials += len(search.tried)
        self.spared |= full
        self.left_alone |= dict.fromkeys(full, "it is too full to be filled afresh in every order")
        return found

    def _prepare(self) -> None:
        clock, thorough = self.clock, self.ask.freedom is None
        self.survival = survival_of(self.given.cluster, self.ask, clock.tick)
        self.base = self.given.then(self.granted, clock.watch) if self.granted else self.given
        self.today = Today(self.given)
        self.problem = Problem(
            self.base.cluster,
            self.ask,
            self.survival,
            clock.tick,
            lambda target: target.autoscaler == "Karpenter",
        )
        unused = (target.name for target in self.problem.unused)
        self.left_alone |= dict.fromkeys(unused, "no pod of the input could run in it")
        for columns, needs in self.problem.parts():
            part = Part(self.problem, columns, needs)
            judge = Judge(part, self.today, clock.tick, sharing=self.sharing)
            search = Search(judge, clock, self._confirm, thorough)
            search.ceiling = part.cost(part.today)
            self.searches.append(search)
            if self._asks_more(part):
                self.short_today[search] = search.judge.laid(self.base)
                nodes = [node for target in part.targets for node in target.nodes]
                if self.short_today[search] or unpriced(self.base.cluster, nodes):
                    search.ceiling = math.inf
                    self.must_change.add(search)
        self.searched, self._bounding = True, self.searches.copy()
        if any(t.autoscaler == "Karpenter" and not t.left_alone for t in self.targets):
            self.whole_bound = 0

    def _asks_more(self, part: Part) -> bool:
        """Whether today's nodes may fall short of what is asked, so that more may be spent."""
        told = [self.ask.survive or (t.pool and t.pool.survive) for t in part.targets]
        return (
            any(level in ("node", "zone") for level in told)
            or any(need.extra or not need.pod.placed for need in part.needs)
            or any(unpriced(self.base.cluster, target.nodes) for target in part.targets)
        )

    def _confirm(self, search: Search, layout: Layout) -> Failure | None:
        changes = self._changes | {search: groups_for(search.part, layout)}
        merged = {t: groups for s in self.searches for t, groups in changes.get(s, {}).items()}
        objects = objects_for(self.base, self.ask, merged)
        try:
            laid = self.given.then([*self.granted, *objects], self.clock.watch)
        except InputError as error:
            return Failure(f"its edits would be refused: {error}")
        if failure := search.judge.laid(laid, objects=objects):
            return failure
        nodes = laid.cluster.state.nodes()
        if unpriced(
            laid.cluster, [node for node in nodes if node.new and not node.grown]
        ) > unpriced(
            self.base.cluster, [node for node in self.base.cluster.state.nodes() if node.new]
        ):
            return Failure("a new node would have no price")
        needed = search in self.must_change and search.best is None
        if not needed and self.monthly_in(laid.cluster) > self.monthly + 0.005:
            return Failure("an autoscaler would then launch more than it saves")
        self._changes = changes
        self.accept(laid, objects)
        return None

    def accept(self, laid: Simulation, objects: list[Object]) -> None:
        self.laid, self.objects = laid, [*self.granted, *objects]
        self._improved(self)
