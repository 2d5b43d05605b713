"""The `poolplanner` command. Only those of the service import Django or Celery, as they run."""

import gc
import io
import os
from importlib import import_module
from types import ModuleType

import click

_MODULES = {
    "audit": "audit",
    "backup": "service",
    "check": "check",
    "consolidate": "planning",
    "export": "export",
    "first-account": "service",
    "fixes": "planning",
    "headroom": "planning",
    "migrate": "service",
    "optimize": "planning",
    "plan": "planning",
    "redact": "redact",
    "resilience": "planning",
    "restore": "service",
    "review": "planning",
    "serve": "serve",
    "shapes": "planning",
    "simulate": "simulate",
    "size": "planning",
    "snapshot": "snapshot",
    "steps": "planning",
    "worker": "service",
}


def _imported(module: str) -> ModuleType:
    # numpy would start a thread for each core, which only large matrices gain from.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # All that an import makes lives on.
    try:
        return import_module(f"{__name__}.{module}")
    finally:
        gc.freeze()
        gc.enable()


class _Commands(click.Group):
    """Imports only the module of the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # A name that is not there loads them all, so that click can offer the nearest.
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:
            module = _imported(_MODULES[name])
            self.add_command(getattr(module, name.replace("-", "_")))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # click would not wrap it
            from poolplanner.cli.output import tell

            said = io.StringIO()
            error.show(said)
            tell(said.getvalue().rstrip())
            raise click.exceptions.Exit(error.exit_code) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command's first sentence is wrapped, where click would cut it short."""
        commands = ((name, self.get_command(ctx, name)) for name in self.list_commands(ctx))
        with formatter.section("Commands"):
            formatter.write_dl([(n, each.get_short_help_str(200)) for n, each in commands if each])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="poolplanner")
def main() -> None:
    """Design dedicated Kubernetes node pools before you touch a cluster."""
