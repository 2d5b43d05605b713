"""The neighbours of a layout: larger ones that mend a failure, and cheaper ones to try."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from scheduling.planning.savings.kinds import Kind
from scheduling.planning.savings.part import Layout, Part
from scheduling.planning.savings.trials import Failure

_MANY = 30
_STEP = 0.02  # of the cost: the least that a repair adds to many nodes


def _with(layout: Layout, columns: list[int], number: int) -> Layout:
    """With more nodes in the columns that have fewest, or fewer in those that have most."""
    changed = layout.copy()
    for _ in range(abs(number)):
        if number > 0:
            changed[min(columns, key=changed.item)] += 1
        else:
            changed[max(reversed(columns), key=changed.item)] -= 1
    return changed


def repaired(part: Part, layout: Layout, failure: Failure, attempt: int) -> list[Layout]:
    """With room for the pods that found none. Kinds that are in use come first, then the cheap.

    Each attempt adds more, since other pods take their share of what is added.
    """
    if not failure.needs:
        return []
    takes = part.masks(failure.needs[0])[0 if failure.kept else 1]
    least = math.ceil(2 ** (attempt / 2 - 1))
    if not (takes & part.offered).any():  # Then those that crowd it out need room elsewhere.
        takes = np.any([takes, *(d.fits for d in part.demands if (d.fits & takes).any())], 0)
    elif (in_zones := takes & [c.zone in failure.zones for c in part.columns]).any():
        takes = in_zones if (in_zones & part.offered).any() else takes
    asked = np.sum([part.problem.size_of(need.pod.template) for need in failure.needs], 0)
    apart = max(part.problem.alone_on_a_node(failure.needs).values(), default=0)
    cpu, options = part.free[:, 0] * layout * takes, []
    room = {zone: cpu[inside].sum() for zone, inside in part.in_zone.items()}
    for own in part.of_kind.values():
        if columns := [index for index in own if takes[index] and part.offered[index]]:
            free, have = part.free[columns[0]], int(layout[own].sum())
            number = max(math.ceil((asked[free > 0] / free[free > 0]).max()) * least, apart)
            if have >= _MANY:  # Another trial would cost more than a few nodes too many.
                step = part.cost(layout) * 2**attempt * _STEP / max(part.price[own[0]], 1)
                columns, number = own, max(number * 3 // 2, min(math.ceil(step), have))
            elif number == 1:  # It goes to the zone with the least room.
                columns = [min(columns, key=lambda index: room[part.columns[index].zone])]
            larger = _with(layout, columns, number)
            minor = have * 4 < layout[takes & part.offered].sum() >= _MANY
            options.append((not have, minor, part.cost(larger), larger))
    return [larger for *_, larger in sorted(options, key=lambda option: option[:3])]


def cheaper(part: Part, layout: Layout, other_types: bool) -> Iterator[Layout]:
    cost, seen = part.cost(layout), set()
    for each in _neighbours(part, layout, other_types):
        if part.cost(each) < cost - 0.005 and each.tobytes() not in seen:
            seen.add(each.tobytes())
            yield each


def _neighbours(part: Part, layout: Layout, other_types: bool) -> Iterator[Layout]:
    offered = [kind for kind in part.of_kind if kind.offered]
    for kind, own in part.of_kind.items():
        total = int(layout[own].sum())
        numbers = {n for n in (1, 2, len(own), total, *(total >> s for s in range(1, 8))) if n > 0}
        fewer = [_with(layout, own, -number) for number in sorted(numbers) if number <= total]
        fewer += [_with(layout, [index], -1) for index in own if layout[index] and total < _MANY]
        yield from fewer
        for smaller in fewer if other_types else ():
            if total < _MANY or (layout - smaller).sum() in (total, total >> 2):
                for other in offered:
                    yield from _exchanged(part, smaller, layout - smaller, kind, other)


def _exchanged(
    part: Part, smaller: Layout, gone: Layout, kind: Kind, other: Kind
) -> Iterator[Layout]:
    """Nodes of another kind, for a little less than those that went have cost."""
    if other is kind or not other.monthly:
        return
    most, went = math.ceil(part.cost(gone) / other.monthly - 1e-6) - 1, int(gone.sum())
    zones = {part.columns[index].zone for index in gone.nonzero()[0]}
    columns = [index for index in part.of_kind[other] if part.columns[index].zone in zones]
    for number in {most, min(most, went), most * 15 // 16} if columns else ():
        if 0 < number <= 4 * went:
            yield _with(smaller, columns, number)


def dealt(part: Part, layout: Layout) -> Layout:
    """The same nodes, each kind dealt evenly round its zones."""
    even = part.fixed
    for own in part.of_kind.values():
        even = _with(even, own, int(layout[own].sum()))
    return even
