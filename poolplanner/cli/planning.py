"""The commands that answer a planning question."""

from pathlib import Path
from typing import BinaryIO

import click

import scheduling
from poolplanner.cli.asking import pool_option, priced, prices_option, question, table_format_option
from poolplanner.cli.common import showing_progress, text_or
from poolplanner.cli.output import Output, tell, verbose_option
from scheduling.api.objects import Input, sanitize
from scheduling.api.printing import CONSOLIDATION_FORMS, PLAN_FORMS, printed, printed_fixes
from scheduling.api.questions import SAVINGS_SECONDS, SURVIVE, Survive, git_files, write_folder
from scheduling.api.running import whole_lists

survive_option = click.option(
    "--survive",
    type=click.Choice(SURVIVE),
    show_default="the pool's own, or none",
    help="Still hold the members after losing any one of these.",
)
margin_option = click.option(
    "--margin",
    type=click.IntRange(0, 10_000),
    show_default="the pool's own, or 0",
    metavar="PERCENT",
    help="Room for so many more replicas of each member.",
)


@question
@click.option("--workload", required=True, metavar="KIND/NAMESPACE/NAME", help="The workload.")
@table_format_option
def headroom(objects: Input, workload: str, output_format: str) -> Output:
    """Show how many more replicas fit, and what stops the next one."""
    with showing_progress("Adding", "replicas") as progress:
        answer = scheduling.headroom(objects, workload, progress=progress)
    return printed("headroom", answer, output_format)


@question
@table_format_option
def resilience(objects: Input, output_format: str) -> Output:
    """Lose each node and each zone in turn, and list the nodes that cannot be drained."""
    with showing_progress("Losing", "nodes and zones") as progress:
        answer = scheduling.resilience(objects, progress=progress)
    return printed("resilience", answer, output_format)


@question
@click.option("--spot-to-spot", is_flag=True, help="Karpenter has SpotToSpotConsolidation on.")
@prices_option
@text_or("json", "markdown")
def consolidate(
    objects: Input, spot_to_spot: bool, prices: BinaryIO | None, output_format: str
) -> Output:
    """Show which nodes the autoscalers would remove or replace, and why the others stay."""
    with showing_progress("Judging", "nodes") as progress:
        answer = scheduling.consolidation(
            priced(objects, prices), spot_to_spot=spot_to_spot, progress=progress
        )
    return CONSOLIDATION_FORMS[output_format](answer)


@question
@pool_option
@survive_option
@margin_option
@prices_option
@table_format_option
def size(
    objects: Input,
    pool: str,
    survive: Survive | None,
    margin: int | None,
    prices: BinaryIO | None,
    output_format: str,
) -> Output:
    """Find the fewest nodes with which a pool holds its members."""
    with showing_progress("Trying", "counts") as progress:
        answer = scheduling.size(
            priced(objects, prices), pool, survive, margin=margin, progress=progress
        )
    return printed("size", answer, output_format)


@question
@pool_option
@click.option(
    "--shape",
    "stated",
    required=True,
    multiple=True,
    help="An instance type, or an allocatable such as cpu=8,memory=30Gi,price=0.38. Repeat it.",
)
@survive_option
@margin_option
@prices_option
@table_format_option
def shapes(
    objects: Input,
    pool: str,
    stated: tuple[str, ...],
    survive: Survive | None,
    margin: int | None,
    prices: BinaryIO | None,
    output_format: str,
) -> Output:
    """Size a pool for several node shapes, and rank them by monthly cost."""
    with showing_progress("Sizing", "shapes") as progress:
        answer = scheduling.compare_shapes(
            priced(objects, prices), pool, stated, survive, margin=margin, progress=progress
        )
    return printed("shapes", answer, output_format)


@question
@click.option("--pool", "pools", multiple=True, metavar="NAME", help="Only this pool. Repeat it.")
@click.option(
    "--shape",
    "stated",
    multiple=True,
    help="Only this instance type, or allocatable such as cpu=8,memory=30Gi,price=0.38. Repeat it.",
)
@click.option(
    "--survive",
    type=click.Choice(SURVIVE),
    show_default="what each pool survives today",
    help="Still hold the pods after losing any one of these.",
)
@margin_option
@prices_option
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    default=SAVINGS_SECONDS,
    show_default=True,
    metavar="N",
    help="Stop after so long, with the best answer so far.",
)
@table_format_option
def optimize(
    objects: Input,
    pools: tuple[str, ...],
    stated: tuple[str, ...],
    survive: Survive | None,
    margin: int | None,
    prices: BinaryIO | None,
    seconds: float,
    output_format: str,
) -> Output:
    """Find the cheapest instance types, counts and zones that the scheduler can fill."""
    with showing_progress("Searching", "hundredths of the time") as progress:
        answer = scheduling.optimize(
            priced(objects, prices),
            pools,
            stated,
            survive,
            margin=margin,
            seconds=seconds,
            progress=progress,
        )
    return printed("savings", answer, output_format)


@question
@click.option("--pool", metavar="NAME", help="Only this pool's part.")
@prices_option
@text_or("json", "markdown")
def plan(objects: Input, pool: str | None, prices: BinaryIO | None, output_format: str) -> Output:
    """Show what the plan changes in the live cluster, and how much of it is carried out."""
    return PLAN_FORMS[output_format](scheduling.plan(priced(objects, prices), pool))


@question
@click.option("--pool", metavar="NAME", help="Only this pool's part.")
@table_format_option
def steps(objects: Input, pool: str | None, output_format: str) -> Output:
    """List the steps that take the live cluster to the plan, each with its undo."""
    with showing_progress("Simulating", "steps") as progress:
        runbook = scheduling.steps(objects, pool, progress=progress)
    return printed("steps", runbook, output_format)


@question
@pool_option
@prices_option
@verbose_option
def review(objects: Input, pool: str, prices: BinaryIO | None) -> Output:
    """Write a pool's verdict, size, cost and steps as Markdown, for a change ticket."""
    return scheduling.review(priced(objects, prices), pool)


@question
@click.option("--subject", metavar="KIND/NAMESPACE/NAME", help="Only this workload, pod or node.")
@click.option("--code", metavar="CODE", help="Only this finding, or `pending` or `rejected`.")
@click.option("--all", "together", is_flag=True, help="All the harmless fixes, as one.")
@click.option(
    "--write",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --all: write those and the input's Patches as Kustomize components and Helm values.",
)
@text_or("json")
def fixes(
    objects: Input,
    subject: str | None,
    code: str | None,
    together: bool,
    folder: Path | None,
    output_format: str,
) -> Output:
    """Find the smallest changes that cure each finding and each Pending workload."""
    if together and (subject or code):
        raise click.UsageError("--all takes up every problem, so leave out --subject and --code.")
    if folder and not together:
        raise click.UsageError("--write needs --all.")
    with showing_progress("Fixing", "problems") as progress:
        found = (
            scheduling.fix_together(objects, progress=progress)
            if together
            else scheduling.find_fixes(objects, subject, code, progress=progress)
        )
    if folder and not isinstance(found, list):
        with whole_lists(False):  # --verbose changes no file.
            _write(objects + sanitize(found["objects"]), folder)
    return printed_fixes(objects, found, output_format)


def _write(objects: Input, folder: Path) -> None:
    written = git_files(objects)
    stale = write_folder(written, folder)
    lines = [
        written["headline"],
        *(f"  {folder / owner['folder']}: {owner['title']}" for owner in written["owners"]),
        *(f"Not written: {reason}" for reason in written["left"]),
        *(f"Left from an earlier plan, and no part of this one: {path}" for path in stale),
    ]
    if written["files"]:
        lines.append(f"{folder / 'README.md'} says how to use them.")
    tell("\n".join(lines) + "\n")
