"""An entry of a pool that names a Deployment's ReplicaSet stands for the Deployment."""

from __future__ import annotations

import re
from dataclasses import replace

from scheduling.cluster.cluster import Cluster
from scheduling.model.pools import Membership, Pool
from scheduling.model.workloads import Workload

# The Deployment's name, and a 32-bit number in the characters that stand for its digits.
_REPLICA_SET = re.compile(r"(.+)-[4-9bcdf]{4,10}")


def following_deployments(cluster: Cluster, pool: Pool) -> Pool:
    """It goes by the name alone, since after a rollout a dump need not have that ReplicaSet."""
    stems = {
        entry.name: match[1]
        for entry in (*pool.members, *pool.guests)
        if entry.kind in (None, "ReplicaSet")
        and (match := _REPLICA_SET.fullmatch(entry.name or ""))
    }
    if not stems:
        return pool
    named: dict[str | None, list[Workload]] = {name: [] for name in (*stems, *stems.values())}
    for workload in cluster.workloads.values():
        if workload.name in named:
            named[workload.name].append(workload)

    def names_any(entry: Membership) -> bool:
        return any(entry.includes(each.id, entry.labels) for each in named[entry.name])

    def followed(entry: Membership) -> Membership:
        if entry.name not in stems or entry.kind not in (None, "ReplicaSet") or names_any(entry):
            return entry
        above = entry._replace(kind="Deployment", name=stems[entry.name])
        return above if names_any(above) else entry

    members, guests = (tuple(map(followed, each)) for each in (pool.members, pool.guests))
    return replace(pool, members=members, guests=guests)
