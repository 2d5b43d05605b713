"""Decides what the placement grid shows: sections of nodes, each as cards or as a heat map."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import BooleanField, Count, ExpressionWrapper, Q, Sum, Value

from poolplanner.common.columns import unpacked
from poolplanner.results.filters import Filters, label_values
from poolplanner.results.models import ON_NODE, NodeRow, ReservationRow, Result
from poolplanner.results.pods import pods_of
from poolplanner.results.usage import Gauge, gauges
from scheduling.api.reports import NodeEntry, percent

SECTIONS_PER_PAGE = 24
CARDS_PER_PAGE = 24
TILES_PER_CARD = 110
CHIPS_PER_CARD = 64
MOST_CELLS = 5000
# A page's weight is counted in heat map cells, which take up to 150 bytes each.
_PAGE_WEIGHT, _CARD_WEIGHT, _TILE_WEIGHT = 5400, 16, 2


class Node(NamedTuple):
    position: int
    name: str
    group: str
    zone: str
    new: bool
    grown: bool
    troubles: str
    pods: int
    strangers: int
    fullness: int
    cpu: int
    cpu_requested: int
    memory: int
    memory_requested: int


class Tile(NamedTuple):
    position: int
    node: str
    namespace: str
    name: str
    subject: str
    status: str
    cpu: int
    memory: int
    share: int
    stranger: bool
    strayed: bool
    displacer: bool
    unready: bool
    matches: bool


@dataclass
class Card:
    node: Node
    entry: NodeEntry
    gauges: list[Gauge]
    tiles: list[Tile]
    reserved: list[ReservationRow]
    reserved_left_out: int

    @property
    def tiles_left_out(self) -> int:
        return self.node.pods - len(self.tiles)


@dataclass
class Section:
    key: str  # "=" and the value that its nodes share, or "-" for those that have none
    nodes: list[Node]
    cards: list[Card] = field(default_factory=list)
    cells: list[Node] = field(default_factory=list)
    reserved: dict[str, int] = field(default_factory=dict)  # by node, in thousandths of it
    matching: int | None = None  # of its pods, if the filters choose among pods

    @property
    def value(self) -> str | None:
        return self.key[1:] if self.key != "-" else None

    @property
    def pods(self) -> int:
        return sum(node.pods for node in self.nodes)

    @property
    def cpu_percent(self) -> int:
        nodes = self.nodes
        return percent(sum(n.cpu_requested for n in nodes), sum(n.cpu for n in nodes))

    @property
    def memory_percent(self) -> int:
        nodes = self.nodes
        return percent(sum(n.memory_requested for n in nodes), sum(n.memory for n in nodes))


def matching_nodes(result: Result, filters: Filters, reserving: Iterable[str]) -> list[Node]:
    """Nodes that pass the filters and hold a matching pod, or a matching reservation or name."""
    rows = NodeRow.objects.filter(filters.on_nodes(result), result=result)
    nodes = list(map(Node._make, rows.values_list(*Node._fields)))
    if not (filters.on_pods() or filters.words):
        return nodes
    pods = pods_of(result).filter(filters.on_pods(), status__in=ON_NODE).order_by()
    hosts = pods.values_list("node", flat=True).distinct()
    names = set(hosts.filter(filters.search_pods()))
    if words := filters.words.lower():
        named = {node.name for node in nodes if words in node.name.lower()}
        names |= named.intersection(hosts) if filters.on_pods() else named
        names.update(reserving)
    return [node for node in nodes if node.name in names]


def sections(result: Result, nodes: list[Node], by: str, pools: list[str]) -> list[Section]:
    """`by` is `pool`, `zone`, or `label:` and a key. Pools keep the order that they are given."""
    values: list[str | None]
    if by == "pool":
        values = [node.group for node in nodes]
    elif by == "zone":
        values = [node.zone or None for node in nodes]
    else:
        labels = label_values(result, by.removeprefix("label:"))
        values = [labels.get(node.position) for node in nodes]
    grouped = defaultdict(list)
    for node, value in zip(nodes, values, strict=True):
        grouped["-" if value is None else f"={value}"].append(node)
    rank = {f"={name}": index for index, name in enumerate(pools)} if by == "pool" else {}
    keys = sorted(grouped, key=lambda key: (rank.get(key, len(rank)), key == "-", key))
    return [Section(key, grouped[key]) for key in keys]


def count_matches(result: Result, filters: Filters, shown: list[Section]) -> int:
    """Gives each section its count, and returns that of the matching pods that are on no node."""
    if not filters.active:
        return 0
    rows = filters.listed_pods(result).order_by().values_list("node", "status")
    counts = Counter[str | None]()
    for node, status, pods in rows.annotate(Count("id")):
        counts[node if status in ON_NODE else None] += pods
    for section in shown if filters.on_pods() or filters.words else ():
        section.matching = sum(counts[node.name] for node in section.nodes)
    return counts[None]


def reserved_shares(result: Result) -> dict[str, int]:
    """By node, in thousandths of it."""
    holding = ReservationRow.objects.filter(result=result, share__isnull=False).order_by()
    return dict(holding.values_list("node").annotate(Sum("share")))


def lay_out(
    result: Result, filters: Filters, shown: list[Section], reserved: Mapping[str, int]
) -> None:
    """Give cards to the smallest sections while the page stays light, and heat maps to the rest."""
    total = sum(len(section.nodes) for section in shown)
    spare = _PAGE_WEIGHT - min(total, MOST_CELLS)
    with_cards, step = [], math.ceil(total / MOST_CELLS)
    for section in sorted(shown, key=lambda each: len(each.nodes)):
        weight = sum(map(_weight, section.nodes))
        if len(section.nodes) <= CARDS_PER_PAGE and weight <= spare:
            spare -= weight
            with_cards.append(section)
        else:
            section.reserved = {
                n.name: reserved[n.name] for n in section.nodes if n.name in reserved
            }
            section.cells = sorted(
                section.nodes, key=lambda n: -10 * n.fullness - reserved.get(n.name, 0)
            )[::step]
    made = iter(cards(result, filters, [node for each in with_cards for node in each.nodes]))
    for section in with_cards:
        section.cards = [next(made) for _ in section.nodes]


def cards(result: Result, filters: Filters, nodes: list[Node]) -> list[Card]:
    rows = NodeRow.objects.filter(result=result, position__in=[node.position for node in nodes])
    entries = {
        position: unpacked(entry) for position, entry in rows.values_list("position", "entry")
    }
    tiles = _tiles(result, filters, nodes)
    holding = ReservationRow.objects.filter(
        result=result, node__in=[node.name for node in nodes], share__isnull=False
    )
    reserved = defaultdict(list)
    for reservation in holding:
        reserved[reservation.node].append(reservation)
    return [
        Card(
            node,
            entries[node.position],
            gauges(entries[node.position]),
            tiles[node.name],
            reserved[node.name][:TILES_PER_CARD],
            len(reserved[node.name][TILES_PER_CARD:]),
        )
        for node in nodes
    ]


def _weight(node: Node) -> int:
    return _CARD_WEIGHT + _TILE_WEIGHT * min(node.pods, TILES_PER_CARD)


def _tiles(result: Result, filters: Filters, nodes: list[Node]) -> dict[str, list[Tile]]:
    wanted = filters.on_pods()
    if filters.words:
        wanted &= filters.search_pods() | Q(node__icontains=filters.words)
    matches = ExpressionWrapper(wanted, BooleanField()) if wanted else Value(True)
    hosted = Q(status__in=ON_NODE, node__in=[node.name for node in nodes])
    pods = pods_of(result).filter(hosted).annotate(matches=matches)
    tiles: dict[str, list[Tile]] = defaultdict(list)
    unordered = map(Tile._make, pods.order_by().values_list(*Tile._fields))
    for tile in sorted(unordered, key=lambda t: (not t.matches, -t.share, t.subject, t.position)):
        if len(tiles[tile.node]) < TILES_PER_CARD:
            tiles[tile.node].append(tile)
    return tiles
