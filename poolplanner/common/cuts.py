"""The one way to shorten a list on a page: its first items, and a link that shows them all.

Every template has the tags `cut`, `rest`, `names`, `clip` and `datalist`.
"""

import zlib
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django import template
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from poolplanner.common.wording import with_code
from scheduling.api.reports import listing

T = TypeVar("T")

_IN_A_MESSAGE = 10
SUGGESTED = 1000

register = template.Library()


class Cut(list[T], Generic[T]):
    total = 0
    key = ""  # names it in the address, if it is long enough to be cut
    url = ""

    @property
    def left_out(self) -> int:
        return self.total - len(self)


def cut(
    request: HttpRequest | None,
    items: "Sequence[T] | QuerySet[Any, T]",
    most: int,
    key: str = "",
    total: int | None = None,
) -> Cut[T]:
    """With no `key`, it is known by its content. What answers a POST has no address: it is whole.

    `total` is for items that were cut before, unless `wants_all` said otherwise.
    """
    shown = Cut(items[: most + 1])
    shown.total = len(shown)
    if max(len(shown), total or 0) <= most:
        return shown
    shown.total = total or (items.count() if isinstance(items, QuerySet) else len(items))
    shown.key = key or key_of((shown.total, shown[0]))
    if request is None or wants_all(request, shown.key):
        shown[:] = items
    else:
        del shown[most:]
        shown.url = _with_all(request, shown.key)
    return shown


def key_of(content: object) -> str:
    return f"{zlib.crc32(ascii(content).encode()):x}"


def _with_all(request: HttpRequest, key: str) -> str:
    query = request.GET.copy()
    query.appendlist("all", key)
    return f"{request.path}?{query.urlencode()}#all-{key}"


def link_in_place(request: HttpRequest, key: str, words: str) -> SafeString:
    """What `in_place` marks on the linked page takes the place of the span around this link."""
    url = _with_all(request, key)
    return format_html(
        '<a class="rest" href="{0}" hx-get="{3}" hx-select="#all-{1}" hx-target="closest span"'
        ' hx-swap="outerHTML">{2}</a>',
        *(url, key, words, url.partition("#")[0]),  # htmx would scroll to the fragment
    )


def in_place(request: HttpRequest, key: str, html: str) -> SafeString:
    focus = ' tabindex="-1" autofocus' * (request.GET.getlist("all")[-1:] == [key])
    return mark_safe(f'<span class="whole-text" id="all-{key}"{focus}>{html}</span>')


def wants_all(request: HttpRequest, key: str) -> bool:
    return request.method == "POST" or key in request.GET.getlist("all")


def all_or_none(names: Sequence[str]) -> str:
    """To follow a count in a passing message, which has little room and can link to nothing."""
    return f": {listing(names, len(names))}" if len(names) <= _IN_A_MESSAGE else ""


@register.simple_tag(name="cut", takes_context=True)
def cut_tag(context: template.Context, items: Sequence[T] | None, most: int) -> Cut[T]:
    return cut(context.get("request"), list(items or ()), most)


@register.simple_tag
def rest(shown: Cut[Any], noun: str = "") -> SafeString | str:
    """The link to the rest, or the place that it leads to."""
    if not shown.left_out:
        return shown.key and format_html('<span class="rest" id="all-{}"></span>', shown.key)
    more = f"and {shown.left_out:,} more {noun}{'s' * (noun != '' and shown.left_out > 1)}"
    return format_html('<a class="rest" href="{}">{}</a>', shown.url, more.strip())


@register.simple_tag(takes_context=True)
def clip(context: template.Context, text: str | None, most: int, code: bool = False) -> SafeString:
    """The start of a long text, and a link to the rest. With `code`, backticks mark code."""
    text, request = str(text or ""), context.get("request")
    spelt = with_code if code else conditional_escape
    if len(text) <= most or request is None:
        return spelt(text)
    if wants_all(request, key := key_of(text)):
        return in_place(request, key, spelt(text))
    start = text[:most].rpartition(" ")[0] or text[:most]
    return format_html(
        "<span>{} {}</span>", spelt(start), link_in_place(request, key, "… the rest")
    )


@register.simple_tag(takes_context=True)
def datalist(context: template.Context, values: Sequence[str], *name: str) -> SafeString:
    """The parts of `name` make its id. A long one is fetched whole when its field is entered."""
    key = "".join(name)
    shown = cut(context.get("request"), values, SUGGESTED, key)
    fetching = (
        ' hx-get="{2}" hx-trigger="focusin from:[list={0}] once" hx-select="#{0} > option"'
        ' hx-target="this" hx-swap="innerHTML"'
    )
    options = format_html_join("", '<option value="{}">', zip(shown))
    whole = f'<datalist id="{{0}}"{fetching * bool(shown.left_out)}>{{1}}</datalist>'
    return format_html(whole, key, options, shown.url.partition("#")[0])


@register.simple_tag(takes_context=True)
def names(context: template.Context, items: Sequence[str] | None, most: int) -> SafeString:
    """With commas between them."""
    shown = cut_tag(context, items, most)
    return format_html("{}{}{}", ", ".join(shown), " " * bool(shown.left_out), rest(shown))
