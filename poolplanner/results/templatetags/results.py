"""Tiles and cells come by the thousand, so they are built here and not in template loops."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import datetime
from html import escape
from urllib.parse import urlencode

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from poolplanner.common.cuts import Cut, cut
from poolplanner.results.colours import Palette
from poolplanner.results.devices import Devices, devices_of
from poolplanner.results.grid import CHIPS_PER_CARD, Card, Node, Section, Tile
from poolplanner.results.models import LabelColumn, ReservationRow
from poolplanner.results.pods import pods_of
from poolplanner.results.reasons import cause_of, refusal_cause
from poolplanner.results.rows import LISTED
from poolplanner.results.suggestions import suggestions
from poolplanner.scenarios.models import Scenario
from scheduling.api.objects import Object, Ref, parse_quantity
from scheduling.api.reports import (
    Amounts,
    GpuEntry,
    NodeEntry,
    capacity_type_of,
    hourly,
    instance_type_of,
    readable,
    sort_of,
    spelt_duration,
)

register = template.Library()
register.filter("cause", cause_of)
register.filter("gpu_sort", sort_of)
register.filter("refusal", refusal_cause)
register.filter("instance_type", instance_type_of)
register.filter("capacity_type", capacity_type_of)
register.filter(hourly)
register.simple_tag(suggestions)


@register.filter
def settings_url(scenario: Scenario) -> str:
    """The form of the scenario's last ClusterSettings, which override the earlier ones."""
    if last := scenario.clustersettings.last():
        return reverse("scenarios:part", args=[scenario.id, "settings", last.id])
    return reverse("scenarios:add-part", args=[scenario.id, "settings"])


@register.filter
def moment(text: str) -> datetime:
    return datetime.fromisoformat(text)


@register.filter
def amount(value: int, resource: str) -> str:
    """A pool's thousands of cores need no fraction."""
    return readable(resource, round(value, -3) if resource == "cpu" and value > 10**6 else value)


@register.filter
def minus(number: int, other: int) -> int:
    return number - other


@register.filter
def sentence(clause: str) -> str:
    """With a capital, unless it starts with a name, which must stay as it is spelt."""
    first, *others = clause.split(" ", 2)
    is_name = not first.isalpha() or others[:1] in (["is"], ["came"])
    return clause if is_name else clause[:1].upper() + clause[1:]


@register.filter
def quota_use(use: Object) -> Object:
    """With both amounts in the same sort of unit, where the API server prints each its own way."""
    used, hard = (parse_quantity(use[side]) for side in ("used", "hard"))
    resource = use["resource"].rpartition("/")[2].removeprefix("requests.").removeprefix("limits.")
    return use | {
        "used": readable(resource, used.amount(resource)),
        "hard": readable(resource, hard.amount(resource)),
        "percent": use["percent"] if used.milli else 0,
    }


@register.filter
def kind(subject: str) -> str:
    return Ref.parse(subject).kind


@register.filter
def without_kind(subject: str) -> str:
    return Ref.parse(subject).key or subject


@register.filter
def short_name(subject: str) -> str:
    return subject.rpartition("/")[2]


@register.filter
def spaced(plugin: str) -> str:
    """A plugin's name, with a place to break the line between its words."""
    return "".join(f"\u200b{each}" if each.isupper() else each for each in plugin).lstrip("\u200b")


@register.filter
def duration(seconds: int) -> str:
    return spelt_duration(seconds)


@register.filter
def amounts(held: Amounts) -> str:
    names = {"cpu": " CPU", "memory": ""}
    return ", ".join(
        readable(resource, value) + names.get(resource, f" {resource}")
        for resource, value in held.items()
        if value and resource != "pods"
    )


@register.filter
def trouble_list(troubles: str) -> list[str]:
    return troubles.split(", ") if troubles else []


@register.simple_tag(takes_context=True)
def run_url(context: template.Context, name: str, *arguments: object) -> str:
    """The address of a page of this run, at the step that is shown."""
    step = [] if context.get("step") is None else [context["step"]]
    return reverse(f"results:{name}", args=[context["run"].id, *step, *arguments])


@register.simple_tag(takes_context=True)
def only(context: template.Context, **filters: str) -> str:
    """The query of the grid with these filters and no others, grouped as it is now."""
    grouping = {"by": by} if (by := context["request"].GET.get("by")) else {}
    return f"?{urlencode(filters | grouping)}"


@register.simple_tag(takes_context=True)
def options(context: template.Context, key: str) -> Cut[str]:
    """Of a filter's menu: `namespaces` or `label_keys`. The summary has only the first."""
    listed, result = context["summary"][key], context["result"]
    if len(listed) < LISTED:
        return cut(None, listed, LISTED)
    every: Iterable[str]
    if key == "namespaces":
        every = pods_of(result).order_by().values_list("namespace", flat=True).distinct()
    else:
        every = LabelColumn.objects.filter(result=result).values_list("key", flat=True)
    others = sorted(set(every).difference(listed))
    return cut(context["request"], [*listed, *others], LISTED, key)


@register.simple_tag(takes_context=True)
def colour(context: template.Context, subject: str) -> int:
    palette: Palette = context["palette"]
    return palette[subject]


@register.simple_tag(takes_context=True)
def tiles(context: template.Context, card: Card) -> SafeString:
    base, node = run_url(context, "pods"), run_url(context, "node", card.node.position)
    pods = "".join(_tile(base, pod, context["palette"]) for pod in card.tiles)
    return mark_safe(pods + "".join(_reserved(node, each) for each in card.reserved))


@register.filter
def devices(node: NodeEntry) -> list[Devices]:
    return list(devices_of(node))


@register.simple_tag(takes_context=True)
def chips(context: template.Context, card: Card) -> SafeString:
    """A square for each device. One that a pod holds has the pod's colour, and leads to it."""
    base, node = run_url(context, "pods"), run_url(context, "node", card.node.position)
    pods, made = {f"{tile.namespace}/{tile.name}": tile for tile in card.tiles}, list[str]()
    alike = list(devices_of(card.entry))
    for each in alike:
        tile = next(filter(None, map(pods.get, each.pods)), None)
        href = f"{base}{tile.position}/" if tile else node
        classes = f"{each.state} c{context['palette'][tile.subject] if tile else 0}"
        title = escape(_clipped(f"{each.name}: {', '.join(each.pods) or each.state}", 160))
        chip = f'<a href="{href}" class="{classes}" title="{title}"></a>'
        made += [chip] * min(each.number, CHIPS_PER_CARD - len(made))
    if more := sum(each.number for each in alike) - len(made):
        made.append(f'<a class="rest" href="{node}">and {more:,} more</a>')
    return mark_safe("".join(made))


@register.filter
def gpu_segments(entry: GpuEntry) -> list[tuple[str, str, str]]:
    """The tone, the start and the width of each part of a bar."""
    total, start, segments = max(entry["total"], entry["used"]), 0, []
    parts = {"label": entry["used"], "fits": entry["idle"], "room": entry["stranded"]}
    for tone, count in parts.items():
        segments += [(tone, f"{start / total:.2%}", f"{count / total:.2%}")] * bool(count)
        start += count
    return segments


@register.simple_tag(takes_context=True)
def cells(context: template.Context, section: Section) -> SafeString:
    base, held = run_url(context, "section"), section.reserved
    return mark_safe("".join(_cell(base, node, held.get(node.name)) for node in section.cells))


def _width(share: int) -> int:
    """The square root keeps a small pod wide enough for a part of its name."""
    return max(round(20 * math.sqrt(share / 1000)), 2)


def _reserved(href: str, reservation: ReservationRow) -> str:
    name, held = _clipped(reservation.name, 70), amounts(reservation.read()["remainder"])
    title = escape(f"Reservation {name} holds {held}")
    classes = f"reserved w{_width(reservation.share or 0)}"
    return f'<a href="{href}" class="{classes}" title="{title}">{escape(name)}</a>'


def _tile(base: str, pod: Tile, palette: Palette) -> str:
    classes = f"c{palette[pod.subject]} w{_width(pod.share)}"
    notes = [f"{readable('cpu', pod.cpu)} CPU", readable("memory", pod.memory)]
    if pod.stranger:
        classes += " stranger"
        notes.append("a stranger in this pool")
    if pod.strayed:
        classes += " strayed"
        notes.append("a member outside its pool")
    if pod.displacer:
        classes += " displacer"
        notes.append("displaced other pods")
    if pod.unready:
        classes += " unready"
        notes.append("not ready")
    if not pod.matches:
        classes += " dim"
    title = escape(f"{_clipped(f'{pod.namespace}/{pod.name}', 70)}: {', '.join(notes)}")
    label = escape(short_name(pod.subject)[:32])
    return f'<a href="{base}{pod.position}/" class="{classes}" title="{title}">{label}</a>'


def _cell(base: str, node: Node, reserved: int | None) -> str:
    tenths = max(node.fullness // 10, 1) if node.fullness else 0
    classes, title = f"h{tenths}", f"{node.fullness}%"
    if reserved is not None:
        classes += " reserved"
        title += f", {max(reserved // 10, 1)}% reserved"
    if node.strangers:
        classes += " stranger"
        title += ", strangers"
    if node.grown:
        classes += " grown"
        title += ", autoscaled"
    elif node.new:
        classes += " new"
        title += ", new"
    if node.troubles:
        classes += " troubled"
        title += f", {node.troubles}"
    name = escape(_clipped(node.name, 40))
    return f'<a href="{base}{node.position}/" class="{classes}" title="{name}: {title}"></a>'


def _clipped(text: str, length: int) -> str:
    """Generated names differ at their end, so the middle goes."""
    return text if len(text) <= length else f"{text[: length - 16]}…{text[-15:]}"
