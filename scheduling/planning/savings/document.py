"""A search's state as the answer, and the answer as text."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from scheduling.cluster import gaps
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.costs import monthly_cost, unpriced
from scheduling.manifests.changes import scenario_of
from scheduling.model.changes import Consolidate
from scheduling.model.findings import listing, plural
from scheduling.model.groups import SPOT
from scheduling.model.nodes import Node
from scheduling.model.pods import Pod
from scheduling.model.pools import Survive
from scheduling.model.resources import CPU, MEMORY
from scheduling.planning import forms
from scheduling.planning.asking import Table, answer, priced
from scheduling.planning.savings.answer import Baseline, NodeCount, PoolSavings, Savings
from scheduling.planning.savings.headline import against_live, headline, start_title
from scheduling.planning.savings.judge import owners_in
from scheduling.planning.savings.kinds import bought_as, bursts, type_or_size
from scheduling.planning.savings.optimizing import Optimizing, cost_of
from scheduling.planning.savings.targets import Target, is_agent
from scheduling.planning.savings.trials import MOST_LOSSES, Failure
from scheduling.planning.spend import Spend
from scheduling.planning.unrequested import caution, unrequested
from scheduling.report.layout import Document, Grid, Sections
from scheduling.supply.prices import money


def savings(run: Optimizing, spend: Spend, baselines: Sequence[Baseline] = ()) -> Savings:
    before, after = run.given.cluster, run.laid.cluster
    owners, later = owners_in(after, run.targets), defaultdict[Target, list[Node]](list)
    for name, target in owners.items():
        later[target].append(after.state.table.node(name))
    old, new = ([n for t in run.asked for n in of(t)] for of in (_nodes, later.__getitem__))
    lacking = unpriced(after, new)
    known = len(old) > unpriced(before, old) and not (
        run.objects and unpriced(before, old) > lacking
    )
    was = round(run.before, 2) if known or not old else None
    monthly = run.monthly if len(new) > lacking or not new else None
    failed = [
        search for search in run.searches if search in run.must_change and search.best is None
    ]
    bound = (
        None
        if monthly is None or failed
        else math.floor(min(run.bound, monthly) * 100 + 1e-3) / 100
    )
    unjudged = not run.searched and bool(run.ask.margin or run.ask.survive in ("node", "zone"))
    pools = [_pool(run, target, later[target]) for target in run.asked]
    failures = run.failing | run.spared
    failing = {t.name: failures[t.name] for t in run.asked if t.name in failures}
    # Pools that were tried together share a failure, and a change to one mends it for all.
    mended = [run.failing.get(pool["name"]) for pool in pools if pool["changed"]]
    kept = {name: each for name, each in failing.items() if all(each is not m for m in mended)}
    gap = round(100 * (monthly / bound - 1), 1) if monthly and bound and not kept else None
    unsized = unrequested(_workloads(run))
    found: Savings = {
        **answer(after, "", *_assumptions(run), *unsized.assumptions(), needs=[gaps.AGENTS]),
        **priced(after, [*old, *new]),
        "monthly_before": was,
        "planned": run.planned,
        "monthly_live": _live_cost(run, was),
        "monthly": monthly,
        "lower_bound": bound,
        "saving": None if was is None or monthly is None else round(was - monthly, 2),
        "gap": gap,
        "kept_failing": list(kept),
        "without_requests": unsized.neither,
        "passes": not (failed or unjudged or kept),
        "finished": not run.clock.cut_short,
        "unpriced_nodes": lacking,
        "trials": run.further_trials + sum(len(search.tried) for search in run.searches),
        "pools": pools,
        "baselines": list(baselines),
        "freedoms": [],
        "isolation": [],
        "spend": spend,
        "objects": [scenario_of(Consolidate(False))] if run.unaided else run.edits,
        "unaided": run.unaided,
        "blockers": run.blockers if run.objects else [],
    }
    why = "" if failed else _why_it_fails(run, kept or failing)
    found["headline"] = headline(found, why, "" if run.ask.shapes else _untried(run, pools))
    if found["blockers"]:
        found["headline"] += f" The steps to it are blocked. {found['blockers'][0]}"
    if unjudged:
        found["headline"] = "Time ran out before any nodes were tried against what is asked."
    for search in failed[:1]:
        failure = search.last_failure or run.short_today.get(search)
        names = listing([target.name for target in search.part.targets])
        why = f": {failure.why}" if failure else ""
        rest = f" With the other pools changed: {found['headline']}" if run.objects else ""
        soon = " in time" * run.clock.cut_short
        found["headline"] = (
            f"No nodes were found{soon} with which {names} would do what is asked{why}."
        )
        found["headline"] += rest
    if found["planned"] and monthly is not None:
        found["headline"] += f" {against_live(found)}"
    return found


def _nodes(target: Target) -> list[Node]:
    return target.nodes


def _untried(run: Optimizing, pools: list[PoolSavings]) -> str:
    searched = {pool["name"]: pool["after"] for pool in pools if not pool["left_alone"]}
    kinds = run.problem.kinds if run.problem else []
    known = {kind.target.name for kind in kinds}
    alone = known - {kind.target.name for kind in kinds if not kind.today}
    bursting = (n for n, own in searched.items() if any(bursts(c["instance_type"]) for c in own))
    said = ""
    if names := listing([name for name in searched if name in alone]):
        said += f" No other shape is known for {names}: name some, with their prices."
    if names := listing([name for name in bursting if name not in alone]):
        said += f" Other burstable types were not tried for {names}: name them as shapes."
    return said


def _live_cost(run: Optimizing, was: float | None) -> float | None:
    """None if the live nodes and the planned ones leave out different nodes for want of a price."""
    if not run.planned:
        return was
    cluster = run.given.cluster
    kept = [node for target in run.asked for node in target.nodes if not node.new]
    lacking = unpriced(cluster, run.live)
    if lacking and (lacking == len(run.live) or lacking > unpriced(cluster, kept)):
        return None
    return cost_of(cluster, run.live)


def _why_it_fails(run: Optimizing, failing: Mapping[str, Failure]) -> str:
    """The first failure, with the node that is most overfull, if one is."""
    if not failing:
        return ""
    failure, state = next(iter(failing.values())), run.given.cluster.state
    nodes = [node for t in run.asked if failing.get(t.name) is failure for node in t.nodes]
    loads = [
        (int(state.requested(resource)[state.table.index[node.name]]) / room, node.name, word)
        for resource, word in ((CPU, "CPU"), (MEMORY, "memory"))
        for node in nodes
        if (room := node.allocatable.get(resource))
    ]
    load, name, word = max(loads, default=(0, "", ""))
    return failure.why + f", and the pods on {name} request {load:.0%} of its {word}" * (load > 1)


def _workloads(run: Optimizing) -> Iterator[Pod]:
    """The pods that the asked pools hold or are for, where a count of nodes rests on them."""
    targets = [target for target in run.asked if target.dedicated or not target.left_alone]
    nodes = {node.name for target in targets for node in target.nodes}
    members = {member for target in targets for member in target.members}
    for pod in run.given.cluster.pods.values():
        if (pod.node in nodes or pod.subject in members) and not is_agent(pod):
            yield pod


def _pool(run: Optimizing, target: Target, nodes: list[Node]) -> PoolSavings:
    before, after = run.given.cluster, run.laid.cluster
    left_alone = target.left_alone or run.left_alone.get(target.name)
    level, survives = run.survival.get(target.name), None
    if level and not left_alone:
        needs = [need for need in (run.problem.needs if run.problem else ()) if need.after_zone]
        zonal = any(need.home.name == target.name for need in needs)
        held: Survive = "zone" if zonal else "node" if level.node else "none"
        survives = held
    old, new = _counts(before, target.nodes), _counts(after, nodes)
    return {
        "name": target.name,
        "dedicated": target.dedicated,
        "autoscaler": target.autoscaler,
        "survives": survives,
        "left_alone": left_alone,
        "changed": old != new,
        "before": old,
        "after": new,
        "monthly_before": monthly_cost(before, target.nodes),
        "monthly": monthly_cost(after, nodes),
    }


def _counts(cluster: Cluster, nodes: list[Node]) -> list[NodeCount]:
    alike: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in nodes:
        alike[type_or_size(node), bought_as(node)].append(node)
    return [
        {
            "instance_type": kind,
            "capacity_type": terms,
            "count": len(own),
            "zones": dict(sorted(Counter(node.zone for node in own if node.zone).items())),
            "monthly": monthly_cost(cluster, own),
        }
        for (kind, terms), own in sorted(alike.items())
    ]


def _assumptions(run: Optimizing) -> Iterator[str]:
    problem, changed = run.problem, [t for t in run.asked if not t.left_alone]
    if run.clock.cut_short:
        yield "Time ran out, so a longer search may find a cheaper answer or a higher bound."
    if run.objects and run.blockers is None:
        yield "Whether there is a safe order of steps is not known yet. `poolplanner steps` says."
    if not (problem and changed):
        return
    if shuffles := [max(o.seed for o in search.judge.trial.orders) for search in run.searches]:
        yield f"Pods were placed afresh in the input's order and {min(shuffles)} or more shuffles."
    if run.ask.shapes:
        yield "The least possible is that of the shapes that were given, in today's zones."
    else:
        yield (
            "The least possible is that of current types with today's architecture, accelerators, "
            "capacity type and zones. A vCPU counts the same on each, and none bursts."
        )
    if any(pod.template.resource_claims for pod in problem.pods):
        yield "Resource claims are met only on types whose devices, or GPU model, the input shows."
    if any(len(target.nodes) > MOST_LOSSES for target in changed):
        yield f"Of the losses of a node, those of the {MOST_LOSSES} fullest are tried."
    levels = {name for name, level in run.survival.items() if level.zone}
    if tied := {n.pod.subject for n in problem.needs if n.tied and n.home.name in levels}:
        yield f"No number of nodes saves these from a zone's loss: {listing(sorted(tied))}."
    if margins := sorted({problem.margin_of(target) for target in problem.open} - {0}):
        yield f"Workloads have {' or '.join(map(str, margins))}% more replicas, rounded up."
    if held := {p.subject for p in problem.anchored if problem.owner[p.node or ""] in problem.open}:
        yield (
            "Pods with no controller, a local volume, a device claim or a pin cannot move, so "
            f"their groups shrink only as far as their nodes stay: {listing(sorted(held))}."
        )
    if waiting := problem.left_pending:
        names = listing(sorted({pod.subject for pod in waiting}))
        yield f"No room is bought for {plural(len(waiting), 'Pending pod')}: {names}."
    grown = [t.name for t in changed if t.autoscaler == "Cluster Autoscaler"]
    if names := listing([name for name in grown if any(run.survival[name])]):
        yield f"An autoscaler of {names} may later take away the room that is kept for a loss."
    if names := listing([target.name for target in changed if target.autoscaler == "Karpenter"]):
        yield (
            f"The cost of {names} is what Karpenter would launch for all the pods at once. It "
            "launches more as they are needed, so no room is kept there for a margin or a loss."
        )
    for search in run.searches:
        if search.best is None and search.last_failure and search not in run.must_change:
            names = listing([target.name for target in search.part.targets])
            why = search.last_failure.why
            yield f"Nothing cheaper passed for {names}. In the last trial that failed, {why}."
    whose = "the plan's" if run.planned else "today's"
    for why in dict.fromkeys(failure.why for failure in run.spared.values()):
        names = listing([name for name, failure in run.spared.items() if failure.why == why])
        yield (
            f"On {whose} nodes, {why}. So the pods of {names} stay where they are in each trial. "
            "The least possible counts changes to those pools too."
        )
    if run.unaided:
        yield "Its `objects` are a what-if. `poolplanner consolidate` shows which nodes will go."
    for name, why in run.held_back.items():
        yield f"{why} Change that, and Karpenter may find cheaper nodes for {name} by itself."


def _nodes_in_words(counts: list[NodeCount]) -> str:
    words = (
        f"{c['count']} {c['instance_type']}{' spot' * (c['capacity_type'] == SPOT)}" for c in counts
    )
    return ", ".join(words) or "none"


def table(found: Savings) -> Table:
    start = start_title(found["planned"])
    rows: Table = [["Pool", start, "A month", "Answer", "A month", "Survives", "Left alone"]]
    for pool in found["pools"]:
        was, now = ("" if m is None else m for m in (pool["monthly_before"], pool["monthly"]))
        before, after = _nodes_in_words(pool["before"]), _nodes_in_words(pool["after"])
        rows.append(
            [
                pool["name"],
                before,
                was,
                after,
                now,
                pool["survives"] or "",
                pool["left_alone"] or "",
            ]
        )
    return rows


def as_document(found: Savings) -> Document:
    def amount(monthly: object) -> str:
        return money(monthly, "") if isinstance(monthly, float | int) else "no price"

    header, *rows = table(found)
    pools = [[str(r[0]), str(r[1]), amount(r[2]), str(r[3]), amount(r[4]), str(r[5])] for r in rows]
    planned, live = found["planned"], found["monthly_live"]
    less = "costs {} less than the answer" if planned else "saves {} more"
    sections: Sections = {
        "No requests": [caution(found["without_requests"])] * bool(found["without_requests"]),
        "Pools": [Grid([*map(str, header[:-1])], pools)],
        "Left alone": [f"- {row[0]}: {row[-1]}" for row in rows if row[-1]],
        "The steps are blocked": [f"- {blocker}" for blocker in found["blockers"] or ()],
        "With more freedom": [
            f"- {each['title']} {less.format(amount(each['saving']))}. {each['risk']}"
            for each in found["freedoms"]
        ],
        "The price of isolation": [
            f"- {each['pool']}: {amount(each['monthly'])}, with a perfect scheduler"
            for each in found["isolation"]
        ],
        "Beside it": [
            f"- {each['title']}: {amount(each['monthly'])}"
            + f" ({'; '.join(each['nodes'])})" * bool(each["nodes"])
            + ("" if each["passes"] else f", but {each['why']}")
            for each in found["baselines"]
            if each["monthly"] is not None
        ]
        + [f"- Today: {amount(live)}"] * bool(planned and live),
        f"Where the money goes {'in the plan' if planned else 'today'}": [
            found["spend"]["headline"]
        ],
    }
    return forms.document(found, sections)
