"""What the commands that answer a question share: their options and their input."""

import functools
import gc
from collections.abc import Callable
from typing import Any, BinaryIO

import click

import scheduling
from poolplanner.cli.common import (
    inputs_argument,
    load_with_progress,
    namespace_option,
    refusing_bad_input,
    text_or,
)
from poolplanner.cli.output import Output, show
from scheduling.api.objects import Input, own_object, read_price_file, sanitize
from scheduling.api.running import LOADS, collecting_seldom, whole_lists

_GC_THRESHOLD = 2_000_000  # The process ends after one question, so it seldom collects garbage.

pool_option = click.option("--pool", required=True, metavar="NAME", help="The pool.")
table_format_option = text_or("json", "csv")
EPILOG = (
    "An INPUT is a YAML or JSON file, a folder of them, or - for standard input. The exit status "
    "is 0 whatever the answer, and 2 for input that cannot be read or a name that it lacks."
)
prices_option = click.option(
    "--prices", type=click.File("rb"), help="A CSV of hourly prices, to stand over list prices."
)


def priced(objects: Input, prices: BinaryIO | None) -> Input:
    if prices is None:
        return objects
    spec = read_price_file(prices, prices.name)
    return objects + sanitize([own_object("ClusterSettings", "prices", spec)])


def load_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option(
        "--idle-cronjobs/--no-idle-cronjobs",
        "idle_cron_jobs",
        default=None,
        help="With or without room for a run of each CronJob that is not running.",
    )(command)
    command = click.option(
        "--surge/--no-surge", default=None, help="With or without room for every rollout's surge."
    )(command)
    return click.option(
        "--load",
        "level",
        type=click.Choice(LOADS),
        help="The replicas of workloads with an autoscaler.  [default: current]",
    )(command)


def read_objects(
    inputs: tuple[str, ...], namespace: str | None, level: str | None, **extras: bool | None
) -> Input:
    """Takes the values of `namespace_option` and `load_options`."""
    return scheduling.at_load(load_with_progress(inputs, namespace), level, **extras)


def question(ask: Callable[..., Output]) -> click.Command:
    """A command that is given the objects of its INPUT, and prints what it returns."""

    @functools.wraps(ask)
    def command(inputs: tuple[str, ...], **options: Any) -> None:
        reading = {
            name: options.pop(name) for name in ("namespace", "level", "surge", "idle_cron_jobs")
        }
        verbose = options.pop("verbose", False) and options.get("output_format", "text") == "text"
        with refusing_bad_input(), collecting_seldom(_GC_THRESHOLD), whole_lists(verbose):
            output = ask(read_objects(inputs, **reading), **options)
            gc.freeze()  # The process ends now, and a collection would look through the cluster.
        show(output, verbose=verbose)

    return click.command(epilog=EPILOG)(inputs_argument(namespace_option(load_options(command))))
