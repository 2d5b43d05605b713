"""Whether a pool's label and taint go together on every node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from scheduling.cluster.pools import chosen
from scheduling.model.findings import Finding, Severity, listing
from scheduling.model.groups import group_of
from scheduling.model.nodes import Node
from scheduling.model.pools import Pool
from scheduling.model.taints import untolerated
from scheduling.planning.isolation.causes import labels_of
from scheduling.planning.isolation.near_matches import no_match, unmatched_members
from scheduling.planning.isolation.survey import Survey
from scheduling.supply.providers import Provider

# When more nodes than this have the same fault, they share one finding.
MOST_NAMED = 20


def unfenced(pool: Pool, nodes: Sequence[Node]) -> list[Node]:
    """The pool's nodes that lack one of its taints."""
    return [node for node in nodes if pool.holds(node) and not {*pool.taints} <= {*node.taints}]


def stray(
    pool: Pool, pools: Sequence[Pool], nodes: Sequence[Node], provider: Provider
) -> list[Node]:
    """The nodes that have one of the pool's taints, and are in no pool with that taint.

    A taint that the provider puts on every such node marks no pool.
    """
    sharing = {taint: [p for p in pools if taint in p.taints] for taint in pool.taints}
    return [
        node
        for node in nodes
        if any(
            t in sharing
            and not any(p.holds(node) for p in sharing[t])
            and t not in provider.taints_for(node)
            for t in node.taints
        )
    ]


def broken_fences(survey: Survey, pool: Pool) -> Iterator[Finding]:
    cluster, nodes = survey.cluster, survey.nodes
    pools = survey.dedicated
    taints, own = listing(list(map(str, pool.taints))), survey.nodes_in[pool.name]
    tainted = {i for t in pool.taints for i in cluster.state.table.tainted.get(t, ())}
    names = {cluster.state.table.names[i] for i in tainted} - {node.name for node in own}
    others = [node for node in nodes if node.name in names] if names else []
    strays = stray(pool, pools, others, cluster.catalog.provider) if others else []
    # The plan labels these nodes, so they are found only in the live cluster.
    passed = {node.name for node in (*own, *strays)} | cluster.state.changed
    left_out = [node for node in chosen(cluster, pool.existing) if node.name not in passed]
    faults = [
        (unfenced(pool, own), f"has the label {labels_of(pool)} without the taint {taints}"),
        (strays, f"has the taint {taints} without the label {labels_of(pool)}"),
        (left_out, f"is one of its existingNodes, and lacks the label {labels_of(pool)}"),
    ]
    overlapping = {name for node in own for name in survey.pools_at[node.name]}
    for other in pools:
        if other is not pool and other.name in overlapping:
            shared = [node for node in own if other.holds(node) and overlap(pool, other, node)]
            faults.append((shared, f"is in the {other.name} pool as well"))
    for faulty, fault in faults:
        for place, node in enumerate(faulty[:MOST_NAMED], 1):
            more = [each.name for each in faulty[place:]] if place == MOST_NAMED else []
            message = f"The fence of the {pool.name} pool is broken: {node.name} {fault}."
            message += f" The same goes for {listing(more)}." if more else ""
            subject, source = f"Node/{node.name}", pool.at("labels")
            yield Finding(
                "pool-broken-fence", "error", subject, message, source, pool.name, node.name
            )
    yield from _broken_by_groups(survey, pool)


def _broken_by_groups(survey: Survey, pool: Pool) -> Iterator[Finding]:
    """One finding for each group that could launch a node with a broken fence."""
    nodes, origin = survey.autoscaled.certain, survey.autoscaled.origin
    taints, labels = listing(list(map(str, pool.taints))), labels_of(pool)
    strays = stray(pool, survey.dedicated, nodes, survey.cluster.catalog.provider)
    # The label may yet come from an agent.
    strays = [
        n for n in strays if not any(map(origin[n.name].unknown, pool.labels.keys() - n.labels))
    ]
    faults = [
        *((n, f"has the label {labels} without the taint {taints}") for n in unfenced(pool, nodes)),
        *((n, f"has the taint {taints} without the label {labels}") for n in strays),
        *(
            (node, f"is in the {other.name} pool as well")
            for node in filter(pool.holds, nodes)
            for other in survey.dedicated
            if other is not pool and other.holds(node) and overlap(pool, other, node)
        ),
    ]
    named = set()
    for node, fault in faults:
        if (group := origin[node.name]).group not in named:
            named.add(group.group)
            row = survey.reach.table.index[node.name]
            message = (
                f"The fence of the {pool.name} pool is broken: {survey.name(row, pool)} {fault}."
            )
            subject, witness = f"NodePool/{group.group}", survey.witness(row, pool)
            yield Finding(
                "pool-broken-fence",
                "error",
                subject,
                message,
                group.source,
                pool.name,
                witness=witness,
            )


def overlap(one: Pool, other: Pool, node: Node) -> bool:
    """A group that lists no members is no second pool: it only supplies the nodes of the first."""
    name = group_of(node).name
    return not any(
        inner.name == name and not inner.members and {*outer.fence} <= {*inner.fence}
        for inner, outer in ((one, other), (other, one))
    )


def drift(survey: Survey, pool: Pool) -> Iterator[Finding]:
    """A pool that is in use, and whose fence the plan only mends: the dump shows it broken.

    Half a fence alone shows nothing, since a pool may start from a label that its nodes have.
    Running members that select the label and name the taint show that it was whole once.
    """
    dumped, fence = survey.cluster.input.nodes, {*pool.fence}
    mended = (n for n in survey.nodes_in[pool.name] if n.name in dumped.index)
    were = (dumped.node(n.name) for n in mended if fence <= {*n.taints})
    halves = [node for node in were if pool.holds(node) != (fence <= {*node.taints})]
    if fence and halves and _is_in_use(survey, pool):
        first, names = halves[0], [node.name for node in halves]
        lost = f"the taint {listing(list(map(str, pool.fence)))}"
        message = (
            f"The live {pool.name} pool is broken: its members run with its selector and "
            f"toleration, but {listing(names)} {'lacks' if len(names) == 1 else 'lack'} "
            f"{lost if pool.holds(first) else f'the label {labels_of(pool)}'}. Its steps mend that."
        )
        subject, source = f"NodePool/{pool.name}", pool.at("existingNodes")
        yield Finding("pool-drift", "error", subject, message, source, pool.name, first.name)


def _is_in_use(survey: Survey, pool: Pool) -> bool:
    templates = {
        pod.template: pod.subject for pod in survey.cluster.pods.values() if pod.status == "running"
    }
    for template, subject in templates.items():
        named = tuple(toleration for toleration in template.tolerations if toleration.key)
        terms = [template.node_selector, *(term.labels for term in template.required_nodes or ())]
        selected = {(r.key, v) for each in terms for r in each.requirements for v in r.values}
        if (
            not untolerated(pool.fence, named)
            and selected & pool.labels.items()
            and pool.is_member(subject, template.labels)
        ):
            return True
    return False


def lacks(survey: Survey, pool: Pool, members: Sequence[str]) -> Iterator[Finding]:
    """What a half-made pool still needs."""
    needs = []
    if not pool.fence:
        needs.append(
            ("taints", "has no NoSchedule or NoExecute taint, so nothing keeps strangers out")
        )
    if not pool.members:
        needs.append(("members", "lists no members, so every workload is a stranger or a guest"))
    elif not members:
        needs.append(("members", no_match(pool.members, survey.subjects)))
    else:
        yield from unmatched_members(survey, pool, members)
    for field, need in needs:
        subject, message = f"NodePool/{pool.name}", f"The {pool.name} pool {need}."
        severity: Severity = "info" if pool.manager else "warning"
        yield Finding("pool-incomplete", severity, subject, message, pool.at(field), pool.name)
