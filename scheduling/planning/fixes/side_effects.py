"""What a fix costs besides its cure, read off the runs before and after it, whatever the edit."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from scheduling.cluster.cluster import Cluster
from scheduling.cluster.controllers import daemon_set
from scheduling.manifests.common import scaled
from scheduling.model.findings import listing, plural
from scheduling.model.workloads import Workload
from scheduling.report.comparison import Comparison, new_errors, subject_of
from scheduling.report.schema import PoolState, ReportDict
from scheduling.report.states import dedicated

LEAKS = ("pool-leak-in", "pool-leak-out", "pool-broken-fence")
# The findings about what a pool does to the workloads outside it.
HARMS = ("pool-bystander", "pending-after-restart")
_PROVED = ("sealed", "planned")


def states(report: ReportDict) -> dict[str, PoolState]:
    return dedicated(report["isolation"]["pools"])


def _lose_proof(before: ReportDict, after: ReportDict, state: PoolState) -> set[str]:
    was = states(before)
    return {
        pool for pool, now in states(after).items() if now == state and was.get(pool) in _PROVED
    }


def broken_seals(
    subject: str, before: ReportDict, after: ReportDict, effects: Comparison
) -> list[str]:
    """The pools that get a new leak, or more pods through an old one."""
    leaks = {f.get("pool", "") for f in effects["findings_added"] if f["code"] in LEAKS}
    more = _pods_leaked_in(after, subject) - _pods_leaked_in(before, subject)
    return sorted(leaks.union(more, _lose_proof(before, after, "open")))


def _pods_leaked_in(report: ReportDict, subject: str) -> Counter[str]:
    """How many pods a subject has in each pool that is meant to keep it out."""
    leaks = (f for f in report["findings"] if f["code"] == "pool-leak-in")
    closed = {finding.get("pool") for finding in leaks if finding["subject"] == subject}
    cells = (
        c
        for row in report["isolation"]["matrix"]
        if row["subject"] == subject
        for c in row["cells"].items()
    )
    return Counter({pool: cell["pods"] for pool, cell in cells if pool in closed})


def damage(effects: Comparison) -> str:
    """`2 new errors and 1 pod newly Pending`, or nothing."""
    counts = [
        (new_errors(effects), "new error", ""),
        (effects["newly_pending"], "pod", " newly Pending"),
        (effects["newly_rejected"], "pod", " newly rejected"),
    ]
    return listing([plural(count, noun) + how for count, noun, how in counts if count])


def lost_proofs(before: ReportDict, after: ReportDict) -> Iterator[str]:
    for pool in sorted(_lose_proof(before, after, "unproven")):
        yield f"This leaves the {pool} pool unproven."


def lost_agents(before: Cluster, after: Cluster, effects: Comparison) -> Iterator[str]:
    """A pod left under a new NoSchedule taint counts as lost: its next rollout removes it."""
    lost = defaultdict(set, {each["subject"]: {*each["left"]} for each in effects["subjects"]})
    present, now = {node.name for node in after.state.nodes()}, _covered(after)
    for agent, nodes in _covered(before).items():
        if gone := (lost[agent] | (nodes - now.get(agent, set()))) & present:
            yield f"This takes {agent} off {plural(len(gone), 'node')}."


def _covered(cluster: Cluster) -> dict[str, set[str]]:
    """The nodes on which each DaemonSet would start a pod."""
    table, covered = cluster.state.table, {}
    for workload in cluster.workloads.values():
        if workload.kind == "DaemonSet":
            pod = daemon_set.template_of(workload)
            nodes = cluster.state.present & table.selected_by(pod) & table.tolerated_by(pod)
            covered[workload.id] = {table.names[node] for node in nodes.nonzero()[0].tolist()}
    return covered


def lost_bare_pods(before: ReportDict, after: ReportDict) -> Iterator[str]:
    def placed(report: ReportDict) -> set[str]:
        pods = (pod for pod in report["pods"] if pod["status"] in ("running", "scheduled"))
        return {subject_of(pod) for pod in pods if not pod["workload"]}

    if gone := sorted(placed(before) - placed(after)):
        yield f"This leaves {listing(gone)} without a node, and nothing replaces a bare pod."


def outages(before: Cluster, after: Cluster) -> Iterator[str]:
    """A rollout consults no budget, and some stop every pod before they start another."""
    for name, workload in after.workloads.items():
        old = before.workloads.get(name)
        if old is None or workload.kind not in ("Deployment", "StatefulSet"):
            continue
        pods = workload.replicas or 0
        if not pods or _down_at_once(workload, pods) < pods:
            continue
        if _down_at_once(old, pods) < pods:
            yield f"Each rollout of {name} then stops all its pods at once."
        elif _running(before, name) and not _running(after, name):
            yield f"This stops all the pods of {name} before their replacements start."


def _down_at_once(workload: Workload, pods: int) -> int:
    strategy = workload.strategy
    if strategy.type == "Recreate":
        return pods
    return scaled(strategy.max_unavailable, pods, round_up=False)


def _running(cluster: Cluster, subject: str) -> bool:
    return any(pod.status == "running" for pod in cluster.pods.of(subject))


def loosened_guards(before: Cluster, after: Cluster) -> Iterator[str]:
    """Someone set these limits on purpose, so only a person may lift them."""
    hard = {quota[:2]: quota.hard for quota in before.quotas.all}
    for quota in after.quotas.all:
        if hard.get(quota[:2], quota.hard) != quota.hard:
            yield f"This lets the {quota.namespace} namespace use more than its quota allows today."
    limits = {b.key: (b.min_available, b.max_unavailable) for b in before.budgets.all}
    for budget in after.budgets.all:
        now = budget.min_available, budget.max_unavailable
        if limits.get(budget.key, now) != now:
            yield f"This lets more pods be down at once than the budget {budget.key} allows today."
    cordoned = {node.name for node in before.state.nodes() if node.cordoned}
    if opened := [n.name for n in after.state.nodes() if n.name in cordoned and not n.cordoned]:
        yield f"This lifts the cordon of {listing(opened)}, whose reason the dump does not show."
