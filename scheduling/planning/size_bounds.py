"""What holds of a pool at every size, whatever the scheduler chooses.

It is read off the pool with all its nodes, a further one in each zone, and only agents on them.
At any size, each node is one of these or a twin of a further one, and has no more room than here.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import accumulate, chain, count, islice, repeat
from typing import NamedTuple

from scheduling.cluster.changes.resizing import resize
from scheduling.cluster.cluster import Cluster
from scheduling.cluster.controllers.making import Maker
from scheduling.cluster.further_nodes import growing_by
from scheduling.cluster.node_shape import shape_of
from scheduling.cluster.pools import find_pool, new_nodes
from scheduling.cluster.settling import settle
from scheduling.manifests import pools
from scheduling.model.changes import Resize
from scheduling.model.errors import Inapplicable, InputError
from scheduling.model.pods import Pod, PodTemplate
from scheduling.model.selectors import HOSTNAME
from scheduling.model.workloads import Workload
from scheduling.scheduler.arrays import Mask
from scheduling.scheduler.cycle import Cycle
from scheduling.scheduler.plugins.node_resources_fit import Shortage

MOST_NODES = 5000


class Loss(NamedTuple):
    node: str | None = None
    zone: str | None = None


class Bounds:
    def __init__(self, cluster: Cluster, change: Resize, members: set[str]) -> None:
        """`change` may have any count. Raises InputError."""
        pool = find_pool(cluster, change.pool)
        own = cluster.nodes_of(pool)
        kept = 0 if change.shape else len(own)
        grown = growing_by(cluster, pool, change.shape)
        assert grown.new is not None
        zones = {node.zone for node in cluster.state.nodes()}
        self.empty = empty = cluster.fork()
        try:
            shape_of(cluster, grown)
            resize(empty, replace(change, count=kept))
        except LookupError as lack:
            raise InputError(
                f"the pool {pool.name} has no shape to grow by: {lack.args[0]}"
            ) from None
        except Inapplicable as error:
            raise InputError(f"cannot resize: {error}") from None
        number = len(grown.new.zones or zones) or 1
        further = new_nodes(cluster, grown, number, from_first_zone=True)
        empty.put_nodes(further)
        self.members = {s: empty.workloads[s] for s in sorted(members & empty.workloads.keys())}
        self._keep_only_daemon_sets()
        nodes, table = empty.nodes_of(pool), empty.state.table
        self.inside = table.named(node.name for node in nodes)
        self.further = table.named(node.name for node in further)
        self.zones = len({node.zone for node in nodes})

        # More nodes than `most` cannot help: every pod could have its own, in any zone.
        pods = sum(map(_replicas, self.members.values())) + len(members) - len(self.members)
        pods += len(cluster.pods.pending) + sum(len(cluster.pods_on(node.name)) for node in own)
        room = pools.MOST_NODES - cluster.state.table.size + kept
        self.most = min(self.zones * (pods + kept + 1), MOST_NODES, room)
        self._pods = len(cluster.pods) + pods
        self._agents = len(empty.pods_on(further[0].name))

    def _keep_only_daemon_sets(self) -> None:
        empty = self.empty
        empty.pools.allow_growth(False)
        for workload in [w for w in empty.workloads.values() if w.kind != "DaemonSet"]:
            empty.workloads.remove(workload.id)
        table = empty.state.table
        for pod in list(empty.pods.values()):
            waits = pod.status == "pending" and not pod.pin
            # A DaemonSet pod that lacks a toleration never returns once preempted: free its room.
            if waits or (
                pod.pin
                and pod.placed
                and not table.tolerated_by(pod.template)[table.index[pod.node or ""]]
            ):
                empty.delete(pod)
        settle(empty)

    def pods_with(self, nodes: int) -> int:
        """Roughly what a trial costs. A node takes about as long to set up as a few pods."""
        return self._pods + nodes * (self._agents + 4)

    def least(self, survive: str) -> int:
        """A count below which the members do not fit, even on the roomiest nodes."""
        wanted, nodes = Counter[str](), 0
        for workload in (task for each in self.members.values() for task in each.tasks):
            pod = Maker(self.empty, workload).admitted.template
            cycle, replicas = self._cycle(pod), _replicas(workload)
            if replicas and cycle and not (~cycle.barred & ~self.inside).any():
                shortages = (check for check in cycle.checks if isinstance(check, Shortage))
                wanted.update({check.resource: check.step * replicas for check in shortages})
                nodes = max(nodes, replicas if HOSTNAME in self._keeps_apart_by(pod) else 1)
        nodes = max([nodes, *(self._nodes_for(*need) for need in wanted.items())])
        if nodes and survive == "node":
            return nodes + 1
        if nodes and survive == "zone" and self.zones > 1:
            # The largest zone has at least its even share of the nodes.
            return next(n for n in count(nodes) if n * (self.zones - 1) // self.zones >= nodes)
        return nodes

    def _nodes_for(self, resource: str, amount: int) -> int:
        """The fewest nodes with this much free. 0 if no count has, so that a trial says why."""
        state = self.empty.state
        free = state.table.allocatable(resource)
        if not self.empty.reservations:  # Reserved room may be a member's own.
            free = (free - state.requested(resource)).clip(0)
        usual = int(free[self.further].max())
        larger = sorted((n for n in free[self.inside].tolist() if n > usual), reverse=True)
        totals = islice(accumulate(chain(larger, repeat(usual)), initial=0), MOST_NODES + 1)
        return next((n for n, total in enumerate(totals) if total >= amount), 0)

    def always_rejects(self, pod: Pod) -> bool:
        """Only a kubelet, or a quota shared with DaemonSets, answers differently at other sizes."""
        empty, template = self.empty, pod.template
        if template.node_name:
            return not (empty.state.table.named([template.node_name]) & self.inside).any()
        agents = any(agent.namespace == template.namespace for agent in empty.workloads.values())
        return not (empty.pressures or (agents and any(empty.quotas.charges(template))))

    def agent_never_fits(self, pod: Pod) -> bool:
        """Whether a DaemonSet's pod is Pending even when no member runs on its node."""
        pending = self.empty.pods.among(self.empty.pods.pending)
        alone = any((other.subject, other.pin) == (pod.subject, pod.pin) for other in pending)
        needs_others = pod.template.affinity or any(rule.hard for rule in pod.template.spread)
        return alone and not needs_others

    def tolerates(self, pod: PodTemplate) -> bool:
        """Whether its tolerations let it onto any node that the pool has or may add."""
        return bool((self.empty.state.table.tolerated_by(pod) & self.inside).any())

    def never_fits(self, trial: Cluster, pod: Pod, loss: Loss) -> bool:
        """Whether a member that is Pending in a trial shows that every count fails."""
        template, table = pod.template, self.empty.state.table
        if not template.node_name and trial.scheduler().held_back(pod):
            return True
        if self._loses_new_volume(trial, template, loss):
            return True
        if pod.workload is None:  # It is Pending before any loss, or not at all.
            loss = Loss()
        left = self.empty.state.present
        if loss.zone:
            left = left & ~table.named(n.name for n in table.nodes if n.zone == loss.zone)
        elif loss.node:
            left = left & (self.further | ~table.named([loss.node]))
        # A claim that only the trial has made is left out, which can only open more nodes.
        made = trial.state.storage.claims.keys() - self.empty.state.storage.claims.keys()
        claims = tuple(name for name in template.claims if (template.namespace, name) not in made)
        if not (self._places(replace(template, claims=claims)) & left).any():
            return True
        workload = self.members.get(pod.subject)
        return workload is not None and self._lacks_domains(workload, left)

    def _loses_new_volume(self, trial: Cluster, pod: PodTemplate, loss: Loss) -> bool:
        """A volume that is made for a pod's zone or node goes with it, whichever that is."""
        storage, table = trial.state.storage, self.empty.state.table
        volumes = (
            storage.volumes.get(claim.volume or "")
            for claim in storage.claims_of(pod.namespace, pod.claims)
        )
        keys = {
            rule.key
            for volume in volumes
            if volume and volume.provisioned
            for term in volume.nodes or ()
            for rule in term.labels.requirements
        }
        return any(
            ((loss.zone and key.endswith("/zone")) or (any(loss) and key == HOSTNAME))
            and table.topology(key).has[self.inside].all()
            for key in keys
        )

    def _lacks_domains(self, workload: Workload, left: Mask) -> bool:
        """Whether its replicas each need a zone or the like to themselves, and there are fewer."""
        workload = workload.tasks[-1]
        pod, table = Maker(self.empty, workload).admitted.template, self.empty.state.table
        for key in self._keeps_apart_by(pod) - {HOSTNAME}:
            topology, places = table.topology(key), self._places(pod) & left
            domains = len({*topology.ids[places].tolist()})
            if topology.has[places].all() and domains < _replicas(workload):
                return True
        return False

    def _keeps_apart_by(self, pod: PodTemplate) -> set[str]:
        """The topology keys by which no two of these replicas share a domain."""
        profile, matcher = self.empty.catalog.profile(pod.scheduler_name), self.empty.state.matcher
        filters = profile.filters if profile and not pod.node_name else ()
        return {
            term.topology_key
            for term in pod.anti_affinity
            if any(plugin.name == "InterPodAffinity" for plugin in filters)
            and matcher.finds(matcher.search(term.query), pod)
            and self.empty.state.table.topology(term.topology_key).has[self.inside].all()
        }

    def _cycle(self, pod: PodTemplate) -> Cycle | None:
        profile = self.empty.catalog.profile(pod.scheduler_name)
        return Cycle(profile, pod, self.empty.state) if profile and not pod.node_name else None

    def _places(self, pod: PodTemplate) -> Mask:
        """The nodes that might take a pod, with the other pods wherever suits it best."""
        cycle = self._cycle(pod)
        if cycle is None:
            return self.empty.state.table.named([pod.node_name or ""])
        refused = cycle.barred
        for check in cycle.checks:
            if check.local and not self.empty.reservations:
                refused = refused | (check.refused & self.inside)
            elif isinstance(check, Shortage) and check.unresolvable is not None:
                refused = refused | check.unresolvable
        return ~refused


def _replicas(workload: Workload) -> int:
    return max((workload.replicas or 0) - len(workload.gaps), 0)
