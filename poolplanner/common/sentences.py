"""Turns each `and 4 more` in the engine's sentences into a link, which names the four in its place.

It works on the finished page, so that no template can show a sentence without the link.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from html import escape, unescape

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

from poolplanner.common.columns import packed, unpacked
from poolplanner.common.cuts import in_place, key_of, link_in_place, wants_all
from scheduling.api.running import MORE, CutLists, noting_cuts

Respond = Callable[[HttpRequest], HttpResponseBase]
# The lists that leave out one of these numbers of names: each as it was written, and its rest.
Source = Callable[[set[int]], Iterable[tuple[str, bytes]]]

_NO_LINK_WITHIN = "a|button|datalist|label|script|select|summary|svg|textarea|title"
_MARKUP = re.compile(rf"<({_NO_LINK_WITHIN})\b.*?</\1>|<[^>]*>", re.DOTALL)
_COMPARED = 400  # characters at the end of a list


def add_source(request: HttpRequest, source: Source) -> None:
    vars(request).setdefault("cut_lists", []).append(source)


def link_cut_lists(respond: Respond) -> Respond:
    def linked(request: HttpRequest) -> HttpResponseBase:
        with noting_cuts() as own:
            response = respond(request)
        is_page = response.get("Content-Type", "").startswith("text/html")
        if is_page and isinstance(response, HttpResponse) and MORE.search(response.text):
            sources = [lambda _: _listed(own), *vars(request).get("cut_lists", ())]
            response.content = _linked(request, response.text, sources)
        return response

    return linked


def _listed(cuts: CutLists) -> Iterator[tuple[str, bytes]]:
    return ((text, packed(rest)) for text, rests in cuts.items() for rest in rests)


def _linked(request: HttpRequest, page: str, sources: list[Source]) -> str:
    found = list(_cuts_on(page))
    counts = {int(more[1].replace(",", "")) for more, _ in found}
    known: defaultdict[str, dict[bytes, None]] = defaultdict(dict)
    for source in sources:
        for text, rest in source(counts):
            known[_plain(text)][rest] = None
    lengths = sorted(set(map(len, known)), reverse=True)
    pieces, done, anchored = [], 0, set()
    for more, lead in found:
        if not (ending := next((lead[-n:] for n in lengths if lead[-n:] in known), None)):
            continue
        key = key_of(ending)
        if wants_all(request, key):
            whole = escape(_spelt(more[0], [unpacked(rest) for rest in known[ending]]))
            made = whole if key in anchored else in_place(request, key, whole)
            anchored.add(key)
        else:
            made = f"<span> {link_in_place(request, key, more[0].strip())}</span>"
        pieces += [page[done : more.start()], made]
        done = more.end()
    return "".join(pieces) + page[done:]


def _cuts_on(page: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each that may hold a link, with the text that ends in it."""
    start, before = 0, ""
    for markup in _MARKUP.finditer(f"{page}<>"):
        for more in MORE.finditer(page, start, markup.start()):
            yield more, _plain(unescape(before + page[start : more.end()]))
        before = (before + page[start : markup.start()])[-6 * _COMPARED :]  # `&quot;` has six
        start = markup.end()


def _plain(text: str) -> str:
    """Without what a template changes: a capital, and the backticks around code."""
    return text.replace("`", "").lower()[-_COMPARED:]


def _spelt(more: str, rests: list[list[str]]) -> str:
    """Two lists can begin alike and be as long. Nothing tells which is meant, so both are given."""
    if len(rests) > 1:
        return f"{more} (either {'; or '.join(map(', '.join, rests))})"
    *others, last = rests[0]
    return "".join(f", {name}" for name in others) + f" and {last}"
