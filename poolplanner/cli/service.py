"""The commands that work on the service's data beside `serve`."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from poolplanner.cli.common import Refusal
from poolplanner.cli.output import say

_LOOK_SECONDS = 2

data_dir_option = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where scenarios are kept.  [default: $POOLPLANNER_DATA_DIR, or your user data folder]",
)


def use_data_dir(data_dir: Path | None) -> None:
    """Settings are read from the environment, which workers inherit."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "poolplanner.settings"
    if data_dir:
        os.environ["POOLPLANNER_DATA_DIR"] = str(data_dir.resolve())


@contextmanager
def with_django(data_dir: Path | None) -> Iterator[None]:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import Error

    from poolplanner.service.backup import BackupError

    use_data_dir(data_dir)
    try:
        django.setup()
        yield
    except (ImproperlyConfigured, BackupError, OSError) as error:
        raise Refusal(str(error)) from None
    except Error as error:
        raise Refusal(f"The database cannot be used: {error}") from None


@click.command()
@data_dir_option
@click.option("--check", is_flag=True, help="Start nothing; exit 2 if no worker is alive.")
@click.option(
    "--queue",
    "queues",
    type=click.Choice(["short", "live", "long"]),
    multiple=True,
    help="Serve only this queue; may be repeated.  [default: all]",
)
@click.option(
    "--alive-file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to touch every few seconds, for a liveness probe.",
)
def worker(
    data_dir: Path | None, check: bool, queues: tuple[str, ...], alive_file: Path | None
) -> None:
    """Run the scenarios of a `serve --no-worker`, until stopped."""
    with with_django(data_dir):
        from django.conf import settings

        from poolplanner.jobs import workers
        from poolplanner.service.supervisor import queues_for, supervising

        if check:
            if not workers.alive().exists():
                raise Refusal("No worker is alive.")
            return
        if queues and not settings.REDIS_URL:
            raise Refusal("--queue needs REDIS_URL: without it, one command runs all workers.")
        served = [each for each in queues_for(settings.WORKERS) if each in queues or not queues]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt), supervising(served) as supervisor:
            say(f"Started the workers, {served.count('long')} of them for long work")
            while supervisor.is_alive():
                if alive_file:
                    alive_file.touch()
                time.sleep(_LOOK_SECONDS)
            raise Refusal("The workers' supervisor has stopped.")


@click.command()
@data_dir_option
@click.option("--wait", is_flag=True, help="Change nothing; wait until another has migrated it.")
def migrate(data_dir: Path | None, wait: bool) -> None:
    """Bring the database up to this release. Of several that start at once, one does it."""
    with with_django(data_dir):
        from poolplanner.service import migrating

        if not wait:
            say(f"The database is up to date. Migrations applied: {migrating.migrate()}")
        elif migrating.pending():
            say("Waiting for the database to be migrated")
            while migrating.pending():
                time.sleep(_LOOK_SECONDS)


@click.command()
@data_dir_option
def first_account(data_dir: Path | None) -> None:
    """Print the link that makes the first account, until there is one."""
    with with_django(data_dir):
        from poolplanner.service.server import first_account_link

        if not (link := first_account_link("http://127.0.0.1:8000/")):
            raise Refusal("The first account has been made. An owner can invite you.")
        say(link)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_dir_option
def backup(file: Path, data_dir: Path | None) -> None:
    """Write all that is saved to FILE. The service may be running."""
    with with_django(data_dir):
        from poolplanner.service.backup import back_up

        say(f"Wrote {back_up(file):,} rows to {file}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@data_dir_option
def restore(file: Path, data_dir: Path | None) -> None:
    """Load a backup into a new data folder, or a new database at DATABASE_URL."""
    with with_django(data_dir):
        from poolplanner.service.backup import restore

        say(f"Restored {restore(file):,} rows from {file}")
