"""VolumeRestrictions: inline disks that clash, and claims that only one pod may use."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from scheduling.model.findings import listing
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.storage import Disk
from scheduling.scheduler.framework import Check, Limit, Plugin, Veto, because, by_pod, exclusive
from scheduling.scheduler.state import ClusterState


class VolumeRestrictions(Plugin):
    points = frozenset({"preFilter", "filter"})

    def pre_filter(self, pod: PodTemplate, state: ClusterState) -> Veto | None:
        for name in pod.claims:
            if (pod.namespace, name) not in state.storage.claims:
                return missing_claim(name)
        return None

    def filter(self, pod: PodTemplate, state: ClusterState) -> Iterator[Check]:
        for disk in pod.disks:
            yield _clash(disk, state)
        claims = state.storage.claims_of(pod.namespace, pod.claims)
        if sole := [claim.name for claim in claims if "ReadWriteOncePod" in claim.access_modes]:
            yield _SoleUse(pod.namespace, sole, state)


def missing_claim(name: str) -> Veto:
    return Veto(f'persistentvolumeclaim "{name}" not found')


def _clash(disk: Disk, state: ClusterState) -> Limit:
    return exclusive(
        "node(s) had no available disk",
        f"another pod uses the disk {disk.id}",
        ("disk", disk.id),
        lambda other: any(map(disk.clashes, other.template.disks)),
        state,
        step=disk.clashes(disk),
    )


class _SoleUse(Limit):
    __slots__ = ()
    local = False

    def __init__(self, namespace: str, claims: list[str], state: ClusterState) -> None:
        def uses(other: Pod) -> int:
            template = other.template
            return sum(map(template.claims.count, claims)) * (template.namespace == namespace)

        holders = {
            c: nodes for c in claims if (nodes := state.holdings.get(("claim", namespace, c)))
        }
        super().__init__(
            "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
            "already in-use by another pod",
            np.full(state.table.size, len(holders), np.int64),
            because(f"the ReadWriteOncePod claim {listing(list(holders) or claims)} is in use"),
            by_pod(uses, [node for nodes in holders.values() for node in nodes]),
        )

    def placed(self, node: int) -> bool:
        self.refused[:] = True
        return True
