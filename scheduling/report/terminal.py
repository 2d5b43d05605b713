"""The one renderer of every answer's text. It gives rich only segments, and never markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from scheduling.model.findings import listing, plural, whole_lists
from scheduling.report.characters import printable, printable_lines
from scheduling.report.layout import Commands, Document, Grid, Line, Part, Shortlist, Tone, Verbose

Row = list[Segment]

_BOLD, _COMMAND = Style(bold=True), Style(color="cyan")
_TONES: dict[Tone, Style] = {
    "plain": Style(),
    "good": Style(color="green"),
    "error": Style(color="red"),
    "warning": Style(color="yellow"),
    "aside": Style(dim=True),
}
_STEP = "  "  # of an indent, and between columns
_NARROWEST = 18  # A column of sentences is hard to read below this.
# A command in backticks is one word, and so is an amount with its currency.
_WORD = re.compile(r"( *)((?:`[^`]*`|\.\d\d [A-Z]{3}\b|[^ ])+)")
_MARK = re.compile(r"([-+~]|\d+\.) ")
_FIGURE = re.compile(r"-?[\d,.]*(%| [A-Z]{3})?|no price")
_CUT_LIST = re.compile(r"\S and [\d,]+ more\b")


def render(
    document: Document, *, width: int | None = None, colour: bool = False, verbose: bool = False
) -> str:
    """With no `width` nothing is wrapped, which suits a pipe."""
    with whole_lists(verbose):
        rows = list(_Drawing(width, verbose).document(document))
    return "".join(
        "".join(style.render(text) if colour and style else text for text, style, _ in row) + "\n"
        for row in rows
    )


def wrapped(text: str, width: int | None, hanging: str = "") -> list[str]:
    """Breaks only at spaces, so a name that is longer than the line stands out over its end."""
    if width is None or cell_len(text) <= width:
        return [text]
    lines = [""]
    for gap, word in _WORD.findall(text):
        if lines[-1] and cell_len(lines[-1] + gap + word) > width:
            lines.append(hanging + word)
        else:
            lines[-1] += gap + word
    return lines


class _Drawing:
    def __init__(self, width: int | None, verbose: bool) -> None:
        self._width, self._verbose = width, verbose
        self._withheld: dict[str, None] = {}
        self._has_cut_list = False

    def document(self, document: Document) -> Iterator[Row]:
        yield from self._prose(document.headline, "", _BOLD + _TONES[document.tone])
        for title, parts in document.sections.items():
            if body := list(self._parts(parts, _STEP)):
                yield []
                yield from self._prose(title, "", _BOLD)
                yield from body
        withheld = [*self._withheld, *["the rest of each list"] * self._has_cut_list]
        if withheld:
            yield []
            text = f"--verbose adds {listing(withheld, len(withheld))}."
            yield from self._prose(text, "", _TONES["aside"])

    def _parts(self, parts: Iterable[Part], indent: str) -> Iterator[Row]:
        for part in parts:
            match part:
                case "":
                    pass
                case str():
                    yield from self._prose(part, indent)
                case Line(text, under, tone):
                    yield from self._prose(text, indent, _TONES[tone])
                    yield from self._parts(under, indent + (_hanging(text) or _STEP))
                case Commands(commands):
                    yield from _commands(commands, indent)
                case Grid(header, rows, most):
                    shown = self._shown(len(rows), most)
                    yield from self._grid(header, rows[:shown], indent)
                    yield from self._rest(len(rows) - shown, indent)
                case Shortlist(entries, most, noun):
                    shown = self._shown(len(entries), most)
                    yield from self._parts(entries[:shown], indent)
                    yield from self._rest(len(entries) - shown, indent, noun)
                case Verbose(what, whole, brief):
                    if not self._verbose and any(True for _ in whole):
                        self._withheld[what] = None
                    yield from self._parts(whole if self._verbose else brief, indent)

    def _shown(self, count: int, most: int | None) -> int:
        """One more entry takes no more room than the line that would stand for it."""
        return count if self._verbose or most is None or count <= most + 1 else most

    def _rest(self, count: int, indent: str, noun: str = "") -> Iterator[Row]:
        if count:
            more = plural(count, f"more {noun}") if noun else f"{count:,} more"
            text = f"And {more}: --verbose shows them."
            yield from self._prose(text, indent, _TONES["aside"])

    def _room(self, indent: str) -> int | None:
        return self._width and self._width - len(indent)

    def _text(self, value: object) -> str:
        text = printable(str(value)).strip()
        self._has_cut_list |= not self._verbose and bool(_CUT_LIST.search(text))
        return text

    def _prose(
        self, text: str, indent: str, style: Style | None = None, hanging: str = ""
    ) -> Iterator[Row]:
        for line in wrapped(self._text(text), self._room(indent), hanging or _hanging(text)):
            yield [Segment(indent), Segment(line, style)]

    def _grid(
        self, header: Sequence[str], rows: Sequence[Sequence[object]], indent: str
    ) -> Iterator[Row]:
        cells = [[*map(self._text, row)] for row in ([*map(str.upper, header)], *rows)]
        columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
        if not columns:
            return
        titles, *lines = zip(*columns, strict=True)
        widths = _widths(columns, self._room(indent))
        if widths is None:
            for line in lines:
                yield from self._record(titles, line, indent)
            return
        figures = [all(map(_FIGURE.fullmatch, column[1:])) for column in columns]
        for line in (titles, *lines):
            for pieces in zip_longest(*map(wrapped, line, widths), fillvalue=""):
                text = _STEP.join(map(_padded, pieces, widths, figures)).rstrip()
                yield [Segment(indent), Segment(text, _TONES["aside"] if line is titles else None)]

    def _record(self, titles: Sequence[str], cells: Sequence[str], indent: str) -> Iterator[Row]:
        """A row of a table that the terminal is too narrow for."""
        facts = [f"{title}: {cell}" for title, cell in zip(titles, cells, strict=True) if cell]
        for number, fact in enumerate(facts):
            yield from self._prose(fact, indent + _STEP * bool(number), hanging=_STEP)


def _hanging(text: str) -> str:
    """The indent that lines up with the text after a list's dash, sign or number."""
    mark = _MARK.match(text)
    return " " * mark.end() if mark else ""


def _commands(commands: Sequence[str], indent: str) -> Iterator[Row]:
    """A script starts at the margin, since an indent would become part of its quoted text."""
    margin = "" if any("\n" in command for command in commands) else indent
    for command in commands:
        for line in printable_lines(command).split("\n"):
            yield [Segment(margin), Segment(line, _COMMAND)]


def _padded(text: str, width: int, to_the_right: bool) -> str:
    gap = " " * (width - cell_len(text))
    return gap + text if to_the_right else text + gap


def _widths(columns: Sequence[Sequence[str]], room: int | None) -> list[int] | None:
    """The widest columns give way first. None if they cannot fit with every word whole."""
    widths = [max(map(cell_len, column)) for column in columns]
    if room is None:
        return widths
    room -= len(_STEP) * (len(columns) - 1)
    least = [
        max(
            min(max(map(cell_len, column[1:])), _NARROWEST),
            *(cell_len(word) for cell in column for _, word in _WORD.findall(cell)),
        )
        for column in columns
    ]
    if sum(least) > room:
        return None
    widths = [min(width, room) for width in widths]
    while sum(widths) > room:
        loose = (place for place, width in enumerate(widths) if width > least[place])
        widths[max(loose, key=widths.__getitem__)] -= 1
    return widths
