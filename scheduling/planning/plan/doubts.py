"""What a plan may not mean as it is written."""

from __future__ import annotations

from collections.abc import Iterator

from scheduling.cluster.pools import alike_groups
from scheduling.manifests.definitions import definitions_of
from scheduling.manifests.pools import label_words
from scheduling.model.findings import listing, nearest
from scheduling.model.groups import OWN_GROUP, group_of
from scheduling.planning.plan.diff import Diff
from scheduling.planning.plan.groups import planned_groups
from scheduling.planning.plan.operations import CreateGroup, DeleteGroup, PatchObject, ResizeGroup


def warnings(found: Diff) -> Iterator[str]:
    for each in found.operations:
        if isinstance(each, PatchObject) and (void := found.void_labels(each)):
            yield (
                f"A patch pins {each.target} to {listing(label_words(void))}, which no node of the "
                "plan has, so its pods would be Pending. No pool's export has that pin."
            )
    yield from absent_groups(found)
    yield from _endless_growth(found)


def absent_groups(found: Diff) -> Iterator[str]:
    """One dump cannot tell a group that has gone from one that never was."""
    gone = _gone(found)
    for name, (does, done) in gone.items():
        yield (
            f"The plan {does} the group {name}, which the input lacks. Either it has been "
            f"{done}, or its name is mistyped.{nearest(name, _unlisted(found))}"
        )
    for pool in [found.pool] if found.pool else found.cluster.pools.values():
        for group in planned_groups(found.simulation, pool) if pool.groups else ():
            if group.idle and group.state.name not in gone:
                yield (
                    f"The group {group.state.name} has no nodes, and the plan gives it none, so it "
                    "is not created. To have it, give it an instance type, and a count or a range."
                )


def may_be_mistyped(found: Diff) -> list[str]:
    """Groups that count as gone, while one that the plan leaves alone has nearly their name."""
    return [name for name in _gone(found) if alike_groups(name, _unlisted(found))]


def mistyped(groups: list[str]) -> str:
    return f"The input has no group {listing(groups)}: check the spelling."


def _gone(found: Diff) -> dict[str, tuple[str, str]]:
    defined = definitions_of(found.simulation.inventory)
    return {
        each.group: ("deletes", "deleted")
        if isinstance(each, DeleteGroup)
        else ("empties", "emptied")
        for each in found.done
        if isinstance(each, DeleteGroup | ResizeGroup) and each.group not in defined
        if isinstance(each, DeleteGroup) or not each.size.nodes
    }


def _unlisted(found: Diff) -> set[str]:
    listed = {group.name for pool in found.cluster.pools.values() for group in pool.groups}
    live = {group_of(node).name for node in found.cluster.input.nodes.nodes}
    return (live | definitions_of(found.simulation.inventory).keys()) - listed


def unnamed_groups(found: Diff) -> Iterator[str]:
    for each in found.operations:
        if isinstance(each, CreateGroup) and (name := each.labels.get(OWN_GROUP)):
            yield (
                f"If no cloud's label names the group {each.group}, its nodes are labelled "
                f"{OWN_GROUP}={name}, by which a later snapshot knows them."
            )


def _endless_growth(found: Diff) -> Iterator[str]:
    for each in found.operations:
        if isinstance(each, ResizeGroup) and each.size.nodes > each.before.nodes:
            pool = found.cluster.pools[each.pools[0]]
            listed = any(group.name == each.group for group in pool.groups)
            defined = each.group in definitions_of(found.simulation.inventory)
            if pool.new and pool.new.count and not (pool.built or listed or defined):
                yield (
                    f"newNodes adds to the group {each.group}, which was there before, and would "
                    "add to it again in a later dump. To follow the plan, state its total instead: "
                    f"nodeGroups: [{{name: {each.group}, count: {each.size.nodes}}}]."
                )
