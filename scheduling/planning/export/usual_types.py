"""The instance type that stands for a shape."""

from __future__ import annotations

from scheduling.model.resources import PODS, STORAGE, Amounts
from scheduling.supply import reserves
from scheduling.supply.machines import Cloud, Machine, machines

_USUAL_FAMILIES = "m6i c6i r6i m7g c7g r7g g4dn g5 g5g p4d inf2 n2 t2a g2 a2"
_USUAL_FAMILIES += " Dsv5 Esv5 Fsv2 Dpsv5 Epsv5 NCasT4v3 NCadsA100v4"


def smallest_usual(
    cloud: Cloud, arch: str, capacity: Amounts, allocatable: Amounts
) -> Machine | None:
    def covers(has: Amounts, needs: Amounts) -> bool:
        return all(has.get(k, 0) >= n for k, n in needs.items() if k not in (PODS, STORAGE))

    families = _USUAL_FAMILIES.split()
    fitting = [
        machine
        for machine in machines(cloud).values()
        if machine.family in families and machine.arch == arch
        if covers(machine.nominal, capacity)
        and covers(reserves.usual_allocatable(machine), allocatable)
    ]
    return min(
        fitting,
        key=lambda m: (sum(m.accelerators.values()), m.vcpus, m.memory_mib, m.name),
        default=None,
    )
