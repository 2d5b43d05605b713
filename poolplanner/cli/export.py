import sys

import click

import scheduling
from poolplanner.cli.common import inputs_argument, load_with_progress, refusing_bad_input
from poolplanner.cli.output import tell, write
from scheduling.api.questions import FORMS, PROVIDERS, enforcement, preview
from scheduling.api.running import whole_lists


@click.command()
@inputs_argument
@click.option("--pool", required=True, metavar="NAME", help="The pool to write.")
@click.option("--as", "form", required=True, type=click.Choice(FORMS), help="What to write it as.")
@click.option(
    "--provider",
    type=click.Choice(PROVIDERS),
    help="The cloud, for Terraform.  [default: the cluster's own, else eks]",
)
def export(inputs: tuple[str, ...], pool: str, form: str, provider: str | None) -> None:
    """Write a pool for the tool that will make it, Helm values, or its admission policy.

    An INPUT is a YAML or JSON file, a folder of them, or - for standard input. Nothing is sent to
    a cluster. The exit status is 2 for an unknown pool, or input that cannot be read.
    """
    if provider and form != "terraform":
        raise click.UsageError("--provider goes with --as terraform")
    with refusing_bad_input(), whole_lists():  # It has no --verbose to point to.
        objects = load_with_progress(inputs, None)
        if form == "admission-policy":
            answer = enforcement(objects, pool)
            text = answer["text"]
            if not sys.stdout.isatty():  # or it would go unread into a file
                tell(preview(answer).removesuffix("\n"))
        else:
            text = scheduling.export_pool(objects, pool, form, provider=provider)
    write(text)
