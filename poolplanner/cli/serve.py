import os
from pathlib import Path

import click

from poolplanner.cli.common import Refusal
from poolplanner.cli.output import say
from poolplanner.cli.service import data_dir_option, use_data_dir

LOOPBACK = ("127.0.0.1", "localhost", "::1")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="The port to listen on; 0 takes any that is free.",
)
@data_dir_option
@click.option("--no-worker", is_flag=True, help="Leave the runs to workers that you start.")
@click.option("--no-link", is_flag=True, help="Keep the link to the first account out of the log.")
def serve(host: str, port: int, data_dir: Path | None, no_worker: bool, no_link: bool) -> None:
    """Serve the pages and the API, with a worker that runs the scenarios."""
    use_data_dir(data_dir)
    if host not in LOOPBACK:
        os.environ["POOLPLANNER_SIGN_IN"] = "1"

    from poolplanner.service.server import Server, StartError

    try:
        server = Server(host, port, with_worker=not no_worker)
    except StartError as error:
        raise Refusal(str(error)) from None
    say(f"Pool Planner is at {server.url} (data in {server.data_dir})")
    if link := server.first_account_link:
        how = "with `poolplanner first-account`" if no_link else f"at {link}"
        say(f"Sign-in is required. Create the first account {how}")
    if host not in LOOPBACK:
        say("List the names by which browsers reach it in POOLPLANNER_ALLOWED_HOSTS.")
    server.run()
