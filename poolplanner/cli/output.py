"""All that a command shows goes out through here: wrapped on a terminal, and plain in a pipe."""

import os
import shutil
import sys
from contextlib import suppress
from typing import TextIO

import click

from scheduling.api.running import MORE, Document, printable_lines

Output = Document | str | bytes

verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Show every detail in the text, and cut no list short."
)


def show(output: Output, *, verbose: bool = False) -> None:
    """An answer, which ends with a new line."""
    if not isinstance(output, Document):
        write(output)
        if output[-1:] not in ("\n", b"\n"):
            write("\n")
        if _options().get("output_format") == "markdown" and MORE.search(str(output)):
            write("\n`--format text --verbose` names the rest of each list.\n")
        return
    from scheduling.api.terminal import render

    width = _width(sys.stdout)
    colour = bool(width) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    click.echo(render(output, width=width, colour=colour, verbose=verbose), nl=False)


def with_way_to_the_rest(message: str) -> str:
    """Says how to get all of a list that the message cuts."""
    if not MORE.search(message) or "verbose" not in (options := _options()):
        return message
    text = "--format text " * (options.get("output_format", "text") != "text")
    return f"{message}\n`{text}--verbose` names the rest."


def _options() -> dict[str, object]:
    context = click.get_current_context(silent=True)
    return context.params if context else {}


def write(data: str | bytes) -> None:
    """A file's content. A pipe gets it byte for byte, and a terminal without control characters."""
    if sys.stdout.isatty():
        data = printable_lines(data if isinstance(data, str) else data.decode())
    click.echo(data, nl=False, color=True)  # or click would take escape sequences out


def tell(text: str) -> None:
    """A message on standard error, which leaves the answer fit for a pipe."""
    say(text, err=True)


def say(text: str, *, err: bool = False) -> None:
    """What a command has done, where that is its whole answer."""
    lines = printable_lines(text).split("\n")
    if width := _width(sys.stderr if err else sys.stdout):
        from scheduling.api.terminal import wrapped

        lines = [piece for line in lines for piece in wrapped(line, width, "  ")]
    click.echo("\n".join(lines), err=err)


def _width(stream: TextIO) -> int | None:
    if not stream.isatty():
        return None
    own = 0  # `shutil` asks only standard output, which may go to a file.
    with suppress(OSError):
        own = os.get_terminal_size(stream.fileno()).columns
    return shutil.get_terminal_size((own or 80, 24)).columns
