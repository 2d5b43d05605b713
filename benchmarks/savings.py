"""The cheapest pools, beside their bound, the best single type and Karpenter's consolidation."""

from __future__ import annotations

import copy
import json
import math
import multiprocessing
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import scheduling
from benchmarks.hard_cases import with_pools
from benchmarks.make_cluster import SHAPES, ZONE, Object
from benchmarks.make_trace import GPU
from benchmarks.measuring import timed
from benchmarks.questions import full_run
from poolplanner.scenarios.examples import EXAMPLES
from scheduling.model.groups import (
    EKS_GROUP,
    KARPENTER_GROUP,
    SPOT,
    capacity_type_of,
    group_of,
    lasting_taints,
)
from scheduling.model.nodes import Node
from scheduling.model.selectors import ARCH, HOSTNAME
from scheduling.planning.savings.answer import Savings
from scheduling.planning.savings.board import Verdict
from scheduling.planning.savings.question import optimize_share, share_trials
from scheduling.reading.schema.own import own_object
from scheduling.simulation import Simulation
from scheduling.supply.machines import INSTANCE_TYPE, machines
from tools.managed import dump

SECONDS = 1200  # by the clock, for the search and again for the consolidation
AIM = 15
_TYPES = dict(zip(SHAPES, ("m5.4xlarge", "m5.8xlarge", "r5.8xlarge"), strict=True))
_CAPACITY = "karpenter.sh/capacity-type"


def eks() -> list[Object]:
    return list(next(each for each in EXAMPLES if each.slug == "managed-eks").load())


def gke() -> list[Object]:
    items: list[Object] = dump("gke")["items"]  # type: ignore[no-untyped-call]
    return items


def priced_cluster(nodes: int = 1000, pods: int = 30_000) -> list[Object]:
    """The usual cluster on EC2, with a managed node group for each pool and shape."""
    objects = with_pools(nodes, pods)
    for obj in (each for each in objects if each["kind"] == "Node"):
        labels, room = obj["metadata"]["labels"], obj["status"]["allocatable"]
        labels[INSTANCE_TYPE] = kind = _TYPES[room["cpu"], room["memory"]]
        labels[EKS_GROUP] = f"{labels['pool']}-{kind.replace('.', '-')}"
        labels[ZONE] = f"us-east-1{'abc'[int(labels[ZONE][-1])]}"
    return objects


def priced_trace(trace: Path) -> list[Object]:
    """The trace has neither types nor prices, so each shape is a group, at a flat made-up rate."""
    objects: list[Object] = json.loads(trace.read_bytes())["items"]
    prices = {}
    for obj in (each for each in objects if each["kind"] == "Node"):
        labels, room = obj["metadata"]["labels"], obj["status"]["allocatable"]
        cpus, gib = int(room["cpu"][:-1]) // 1000, int(room["memory"][:-2]) // 1024
        gpus, model = int(room.get(GPU, 0)), labels.get(f"{GPU}.product", "cpu").lower()
        labels[INSTANCE_TYPE] = labels[EKS_GROUP] = kind = f"{model}-{gpus}-{cpus}-{gib}"
        prices[kind] = round(0.032 * cpus + 0.004 * gib + gpus, 3)
    return [*objects, own_object("ClusterSettings", "prices", {"prices": prices})]


INPUTS: dict[str, tuple[str, Callable[..., list[Object]]]] = {
    "eks": ("the EKS example", eks),
    "gke": ("the GKE example", gke),
    "trace": ("GPU trace", priced_trace),
    "medium": ("1,000 nodes", priced_cluster),
}


class Consolidated(NamedTuple):
    monthly: float | None
    fault: str | None  # why those nodes would be no answer


class Measured(NamedTuple):
    found: Savings
    seconds: float  # of CPU, as is `full`
    full: float
    consolidated: Consolidated

    @property
    def single(self) -> float | None:
        return next(b["monthly"] for b in self.found["baselines"] if b["name"] == "single-type")

    @property
    def gap(self) -> float:
        """The answer has none while it keeps nodes that fail."""
        return 100 * ((self.found["monthly"] or 0) / (self.found["lower_bound"] or math.nan) - 1)

    @property
    def holds(self) -> bool:
        passing = [self.single, None if self.consolidated.fault else self.consolidated.monthly]
        monthly = self.found["monthly"] or 0
        cheapest = all(monthly <= other + 0.01 for other in passing if other)
        return cheapest and self.gap <= AIM

    def __str__(self) -> str:
        def whole(amount: float | None) -> str:
            return "none" if amount is None else f"{amount:,.0f}"

        found, (monthly, fault) = self.found, self.consolidated
        return (
            f"{whole(found['monthly_before'])} to {whole(found['monthly'])}; "
            f"bound {whole(found['lower_bound'])}, gap {self.gap:.1f}%; "
            f"{self.seconds / self.full:.0f} full runs ({self.seconds:.0f} s, "
            f"{found['trials']} trials{'' if found['finished'] else ', stopped'}); "
            f"single type {whole(self.single)}; "
            f"consolidation {whole(monthly)}{f' ({fault})' if fault else ''}"
        )


def measure(path: Path, seconds: float = SECONDS) -> Measured:
    simulation, full = full_run(path)
    found, taken = timed(lambda: scheduling.optimize(simulation, seconds=seconds, extras=False))
    return Measured(found, taken, full, consolidated(simulation, seconds))


class _Board(NamedTuple):
    """Between processes, in place of the service's table."""

    taken: Any
    posted: Any

    def take(self, name: str) -> bool:
        mine = uuid.uuid4()
        return bool(self.taken.setdefault(name, mine) == mine)

    def post(self, name: str, verdict: Verdict) -> None:
        self.posted[name] = verdict

    def read(self, names: Sequence[str]) -> dict[str, Verdict]:
        found = {name: self.posted.get(name) for name in names}
        return {name: verdict for name, verdict in found.items() if verdict is not None}


def shared(path: Path) -> tuple[float, bool]:
    """The time on the clock with a second worker over that alone, and whether the answers agree."""
    simulation, _ = full_run(path)

    def search(board: _Board | None) -> tuple[Savings, float]:
        start = time.monotonic()
        found = optimize_share(simulation, 0, seconds=SECONDS, board=board)["answer"]
        return found, time.monotonic() - start

    alone, processes = search(None), multiprocessing.get_context("fork")
    with processes.Manager() as manager:
        board = _Board(manager.dict(), manager.dict())
        other = processes.Process(
            None, share_trials, None, (simulation, board), {"seconds": SECONDS}
        )
        other.start()
        together = search(board)
        other.join()
    return together[1] / alone[1], together[0] == alone[0]


def consolidated(today: Simulation, seconds: float) -> Consolidated:
    """What Karpenter would leave if each group were a NodePool, with no budget to hold it back."""
    start = time.monotonic()

    def stop_in_time(*_: int) -> None:
        if time.monotonic() - start > seconds:
            raise TimeoutError

    managed = Simulation(_under_karpenter(today))
    try:
        found = scheduling.consolidation(managed, progress=stop_in_time)
    except TimeoutError:
        return Consolidated(None, "time ran out")
    after = managed.then(found["objects"]) if found["moves"] else managed
    return Consolidated(after.report().outline["cost"]["monthly"], fault_of(today, after))


def _under_karpenter(today: Simulation) -> list[Object]:
    groups = defaultdict[str, list[Node]](list)
    for node in today.cluster.state.nodes():
        groups[group_of(node).name].append(node)
    objects = _without(today, "Node")
    for name, nodes in groups.items():
        terms = SPOT if capacity_type_of(nodes[0].labels) == SPOT else "on-demand"
        objects.append(_node_pool(name, nodes, terms))
        own = {KARPENTER_GROUP: name, _CAPACITY: terms}
        objects += [_as_object(n, {ARCH: n.labels.get(ARCH, "amd64"), **own}) for n in nodes]
    return objects


def _without(simulation: Simulation, *kinds: str) -> list[Object]:
    """Our pools go too, since the nodes that take their place have their labels and taints."""
    left_out = ("NodePool", *kinds)
    return [copy.copy(obj) for obj in simulation.input if obj["kind"] not in left_out]


def _node_pool(name: str, nodes: list[Node], terms: str) -> Object:
    def among(key: str, values: set[str | None]) -> list[Object]:
        known = sorted(filter(None, values))
        return [{"key": key, "operator": "In", "values": known}] if known else []

    shared = {
        key: value
        for key, value in nodes[0].labels.items()
        if ("/" not in key or key.startswith("nvidia.com/"))
        and all(node.labels.get(key) == value for node in nodes)
    }
    # It launches only on EC2, and there no burstable type, nor a GPU for a pod that waits today.
    types = {node.labels.get(INSTANCE_TYPE) for node in nodes}
    steady = {"key": "karpenter.k8s.aws/instance-category", "operator": "NotIn", "values": ["t"]}
    on_ec2 = all(kind in machines("EC2") for kind in types)
    claim = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [
            *([steady] if on_ec2 else among(INSTANCE_TYPE, types)),
            *among(_CAPACITY, {terms}),
            *among(ZONE, {node.zone for node in nodes}),
            *among(ARCH, {node.labels.get(ARCH, "amd64") for node in nodes}),
        ],
        "taints": [taint._asdict() for taint in lasting_taints(nodes[0])],
    }
    spec = {
        "template": {"metadata": {"labels": shared}, "spec": claim},
        "limits": {GPU: str(sum(node.allocatable.get(GPU, 0) for node in nodes))},
        "disruption": {"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]},
    }
    header = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool"}
    return header | {"metadata": {"name": name}, "spec": spec}


def _as_object(node: Node, labels: dict[str, str]) -> Object:
    def stated(amounts: Any) -> Object:
        return {key: f"{n}m" if key == "cpu" else str(n) for key, n in amounts.items()}

    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": node.name, "labels": {HOSTNAME: node.name, **node.labels, **labels}},
        "spec": {"taints": [taint._asdict() for taint in node.taints]},
        "status": {"allocatable": stated(node.allocatable), "capacity": stated(node.capacity)},
    }


def fault_of(today: Simulation, after: Simulation) -> str | None:
    """Two of an answer's checks: every pod is placed afresh, and no zone's loss hurts more."""
    given = [o for o in _without(today, "Node") if o["kind"] != "Pod" or "status" not in o]
    was, now = (
        Simulation([*given, *(_as_object(node, {}) for node in each.cluster.state.nodes())])
        for each in (today, after)
    )
    if (more := _pending(now) - _pending(was)) > 0:
        return f"{more} more pods are Pending when placed afresh"
    for zone in sorted(filter(None, {node.zone for node in was.cluster.state.nodes()})):
        if _pending(now, zone) > _pending(was, zone):
            return "a zone's loss leaves more pods Pending"
    return None


def _pending(simulation: Simulation, lost: str | None = None) -> int:
    if lost:
        kept = (
            obj
            for obj in simulation.input
            if obj["kind"] != "Node" or obj["metadata"]["labels"].get(ZONE) != lost
        )
        simulation = Simulation(list(kept))
    return len(simulation.cluster.pods.pending)
