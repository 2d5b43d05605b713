"""How full a node or a pool is, and what is wrong with a node."""

from __future__ import annotations

from dataclasses import dataclass

from scheduling.api.objects import (
    DISK_PRESSURE,
    MEMORY_PRESSURE,
    NOT_READY,
    PID_PRESSURE,
    UNREACHABLE,
)
from scheduling.api.reports import Amounts, GroupEntry, NodeEntry, percent

TIGHT_PERCENT = 90
_MAIN = ("cpu", "memory", "pods")
_LABELS = {"cpu": "CPU", "memory": "Memory", "pods": "Pods", "ephemeral-storage": "Disk"}
_TROUBLES = {
    UNREACHABLE: "unreachable",
    NOT_READY: "not ready",
    MEMORY_PRESSURE: "memory pressure",
    DISK_PRESSURE: "disk pressure",
    PID_PRESSURE: "PID pressure",
}


def troubles(node: NodeEntry) -> list[str]:
    keys = {taint.partition(":")[0].partition("=")[0] for taint in node["taints"]}
    found = [name for key, name in _TROUBLES.items() if key in keys]
    return [*found, "cordoned"] if node["cordoned"] else found


def is_gpu(resource: str) -> bool:
    return "gpu" in resource or resource.startswith("nvidia.com/")


@dataclass(frozen=True)
class Gauge:
    resource: str
    requested: int
    allocatable: int
    limits: int
    reserved: int  # beyond what is requested

    @property
    def label(self) -> str:
        if self.resource.endswith("/gpu"):
            return "GPU"
        return _LABELS.get(self.resource, self.resource.rpartition("/")[2])

    @property
    def percent(self) -> int:
        return percent(self.requested, self.allocatable)

    @property
    def limits_percent(self) -> int:
        return percent(self.limits, self.allocatable)

    @property
    def free(self) -> int:
        return self.allocatable - self.requested - self.reserved

    @property
    def width(self) -> int:
        return min(self.percent, 100)

    @property
    def reserved_width(self) -> int:
        return min(percent(self.reserved, self.allocatable), 100 - self.width)

    @property
    def tight(self) -> bool:
        return self.percent >= TIGHT_PERCENT


def gauge(holder: NodeEntry | GroupEntry, resource: str) -> Gauge:
    return Gauge(
        resource,
        holder["requested"].get(resource, 0),
        holder["allocatable"].get(resource, 0),
        holder["limits"].get(resource, 0),
        holder["reserved"].get(resource, 0),
    )


def gauges(holder: NodeEntry | GroupEntry) -> list[Gauge]:
    """CPU, memory, GPUs and pod slots, and whatever else is running out."""
    others = [gauge(holder, name) for name in sorted(holder["allocatable"].keys() - set(_MAIN))]
    notable = [
        each for each in others if each.tight or (each.allocatable and is_gpu(each.resource))
    ]
    return [gauge(holder, "cpu"), gauge(holder, "memory"), *notable[:4], gauge(holder, "pods")]


def all_gauges(holder: NodeEntry) -> list[Gauge]:
    present = {name for name, amount in holder["allocatable"].items() if amount}
    return [gauge(holder, name) for name in [*_MAIN, *sorted(present - set(_MAIN))]]


def largest_share(requests: Amounts, allocatable: Amounts) -> int:
    """In thousandths, of the resource of which a pod takes most. Its slot does not count."""
    largest = 0
    for resource, amount in requests.items():
        if resource != "pods" and (whole := allocatable.get(resource)):
            largest = max(largest, 1000 * amount // whole)
    return min(largest, 1000)
