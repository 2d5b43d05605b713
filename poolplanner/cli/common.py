"""What all commands share: options, refusals and progress."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeVar

import click

from poolplanner.cli.output import tell, verbose_option, with_way_to_the_rest
from scheduling import InputError, load
from scheduling.api.objects import Input, overridden

Command = TypeVar("Command", bound=Callable[..., object])
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_DRAWS = 0.1

inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
namespace_option = click.option(
    "--namespace", "-n", metavar="NAME", help="The namespace of objects that name none."
)


def format_choice(*forms: str) -> Callable[[Command], Command]:
    """The `--format` option. The first form is the default."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(forms),
        default=forms[0],
        show_default=True,
        help="The form of the output.",
    )


def text_or(*forms: str) -> Callable[[Command], Command]:
    """The options of a command whose answer is text, unless one of these forms is asked for."""
    return lambda command: format_choice("text", *forms)(verbose_option(command))


class Refusal(click.ClickException):
    exit_code = 2

    def show(self, file: IO[Any] | None = None) -> None:
        tell(f"Error: {self.format_message()}")


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(with_way_to_the_rest(str(error))) from None


@contextmanager
def showing_progress(label: str, unit: str = "") -> Iterator[Callable[[int, int | None], None]]:
    """Yields a `progress(done, total)` that keeps one line of a terminal up to date.

    Quick work shows nothing, and the line is gone afterwards. Ctrl-C exits with status 130.
    """
    is_terminal, due, drawn = sys.stderr.isatty(), time.monotonic() + _QUIET_SECONDS, False

    def progress(done: int, total: int | None) -> None:
        nonlocal due, drawn
        if is_terminal and (now := time.monotonic()) >= due:
            due, drawn = now + _SECONDS_BETWEEN_DRAWS, True
            count = f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}"
            share = f" ({100 * done // total}%)" if total else ""
            click.echo(f"\r{label}: {count.rstrip()}{share}\x1b[K", nl=False, err=True)

    try:
        try:
            yield progress
        finally:
            if drawn:
                click.echo("\r\x1b[K", nl=False, err=True)
    except KeyboardInterrupt:
        click.echo("Cancelled.", err=True)
        raise click.exceptions.Exit(130) from None


def load_with_progress(inputs: Iterable[str], namespace: str | None) -> Input:
    with showing_progress("Reading", "MiB") as progress:
        objects = load(
            inputs, namespace, lambda done, total: progress(done >> 20, total and total >> 20)
        )
    for message in overridden(objects):
        tell(f"Warning: {message}")
    return objects
