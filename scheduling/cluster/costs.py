"""What nodes cost. Every answer prices a node here, and one with no price is never guessed at."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from scheduling.cluster.cluster import Cluster
from scheduling.model.groups import ON_DEMAND, SPOT, capacity_type_of, group_of
from scheduling.model.nodes import Node
from scheduling.model.pools import NewNodes, Pool
from scheduling.model.selectors import OS
from scheduling.supply.machines import GKE_ACCELERATOR, find_machine, instance_type_of
from scheduling.supply.prices import HOURS_A_MONTH, Quote


def quote_of(cluster: Cluster, node: Node) -> Quote | None:
    """The one price of a node: its group's, else its pool's for that shape, else its type's."""
    instance_type = instance_type_of(node.labels) or ""
    bought_as = capacity_type_of(node.labels) or ON_DEMAND
    priced = [each for pool in cluster.pools.values() for each in _stated(pool) if pool.holds(node)]
    for group, _, _, price in priced:
        if group == node.group and (group or node.new):
            return Quote(price)
    for _, capacity_type, shape, price in priced:
        same = instance_type == shape.instance_type or node.name == shape.like
        if same and capacity_type in (None, bought_as):
            return Quote(price)
    if not instance_type:
        return _quote_by_name(cluster, node, bought_as)
    return cluster.prices.quote(instance_type, bought_as, listed=_as_listed(node, instance_type))


def _quote_by_name(cluster: Cluster, node: Node, bought_as: str) -> Quote | None:
    """With no type, a live node goes by its name or its group's, and a copy by its original's."""
    own = cluster.prices.spot if bought_as == SPOT else cluster.prices.on_demand
    live = cluster.input.nodes
    names = [node.name] if not node.new else _originals(cluster, node)
    for original in (live.node(name) for name in names if own and name in live.index):
        price = own.get(original.name, own.get(group_of(original).name))
        if price is not None and (not node.new or original.allocatable == node.allocatable):
            return Quote(price)
    return None


def _originals(cluster: Cluster, node: Node) -> Iterator[str]:
    for pool in (each for each in cluster.pools.values() if each.holds(node)):
        shapes = [pool.new, *(group.shape for group in pool.groups if group.name == node.group)]
        yield from (shape.like for shape in shapes if shape and shape.like)


def _stated(pool: Pool) -> Iterator[tuple[str | None, str | None, NewNodes, float]]:
    """Each `hourlyCost`, after its group's name, capacity type and shape."""
    if pool.new and pool.new.hourly_cost is not None:
        yield None, None, pool.new, pool.new.hourly_cost
    for group in pool.groups:
        defined = group.definition and group.definition.new
        shape = defined if defined and group.shape.hourly_cost is None else group.shape
        if shape.hourly_cost is not None:
            yield group.name, group.capacity_type, shape, shape.hourly_cost


def _as_listed(node: Node, instance_type: str) -> bool:
    """A list price covers neither a Windows licence nor a GPU that is attached to the machine."""
    if GKE_ACCELERATOR in node.labels:
        machine = find_machine(instance_type)
        return bool(machine and machine.gpus)
    return node.labels.get(OS) != "windows"


def hourly_cost(cluster: Cluster, node: Node) -> float | None:
    quote = quote_of(cluster, node)
    return None if quote is None else quote.hourly


def monthly_cost(cluster: Cluster, nodes: Iterable[Node]) -> float | None:
    """None when any of the nodes has no price. Each pool is rounded, so that a table adds up."""
    ranked = sorted(cluster.pools.values(), key=lambda pool: not pool.dedicated)
    quotes: defaultdict[tuple[bool, str], list[Quote | None]] = defaultdict(list)
    for node in nodes:
        pool = next((each for each in ranked if each.holds(node)), None)
        quotes[pool is None, (pool or group_of(node)).name].append(quote_of(cluster, node))
    costs = [monthly(own) for own in quotes.values()]
    return None if None in costs else round(sum(filter(None, costs), 0.0), 2)


def monthly(quotes: list[Quote | None]) -> float | None:
    if None in quotes:
        return None
    return round(sum(quote.hourly for quote in quotes if quote) * HOURS_A_MONTH, 2)


def unpriced(cluster: Cluster, nodes: Iterable[Node]) -> int:
    return sum(quote_of(cluster, node) is None for node in nodes)


def given_up(cluster: Cluster) -> list[Node]:
    """The nodes that are paid for today, and that the cluster no longer has."""
    kept = {node.name for node in cluster.state.nodes() if not node.new}
    return [node for node in cluster.input.nodes.nodes if node.name not in kept]


def price_basis(cluster: Cluster, nodes: Iterable[Node]) -> str:
    """Whose prices these nodes have: list prices, with their date and region, or the user's."""
    return cluster.prices.basis_of(quote_of(cluster, node) for node in nodes)
