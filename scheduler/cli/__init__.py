"""The `dagbeat` command. A command parses its arguments, calls an action and prints the result.

Start with `commands/`; `options` and `output` hold what they share. To keep start-up short, only
the module of the command that is run is imported, and a command imports its actions in its body.
"""

import atexit
import gc
import logging
import os
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import user_input
from scheduler.actions.access.caller import as_local_user
from scheduler.cli import output
from scheduler.cli.options import Group
from scheduler.errors import UserError

# For each module of `commands`, the top-level commands that it defines.
_MODULES = {
    "alerts": ["alerts"],
    "approvals": ["approvals"],
    "backfills": ["backfill", "backfills"],
    "dags": ["dags"],
    "datasets": ["datasets"],
    "db": ["db"],
    "demand": ["demand"],
    "deploys": ["deploys"],
    "identity": ["principals", "secrets", "writebacks"],
    "import_airflow": ["import"],
    "ingest": ["ingest"],
    "mcp": ["mcp"],
    "repair": ["repair", "intervals"],
    "runs": ["runs", "logs", "history"],
    "serve": ["serve"],
    "sessions": ["sessions"],
    "simulate": ["simulate"],
    "stored_values.connections": ["connections"],
    "stored_values.pools": ["pools"],
    "stored_values.variables": ["variables"],
    "triggers": ["triggers"],
    "web": ["web", "keys"],
    "why": ["why"],
    "worker": ["worker"],
}


class _LazyCommands(UserDict[str, Any]):
    """Maps a command's name to its module, and imports that only when the command is looked up."""

    def __getitem__(self, name: str) -> click.Command:
        module = import_module(f"scheduler.cli.commands.{self.data[name]}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(command for command in commands if command.name == name)


class _Root(Group):
    """The top-level group, which reports users' errors as messages with exit status 1."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            for number, argument in enumerate(args, 1):
                user_input.storable(argument, f"Argument {number}")
        except UserError as error:
            raise click.ClickException(str(error)) from None
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, DefinitionError) as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when its reader has gone
        except OSError as error:
            place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None


@click.group("dagbeat", cls=_Root, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dagbeat")
def main() -> None:
    """Schedule and run DAG files. Start with `dagbeat serve FOLDER`."""
    click.get_current_context().with_resource(as_local_user())
    logging.getLogger("dagbeat").setLevel(logging.INFO)
    logging.getLogger().addHandler(output.REMARKS)
    logging.getLogger("watchfiles").setLevel(logging.ERROR)


main.commands = _LazyCommands({name: m for m, names in _MODULES.items() for name in names})


def _freeze_imports(phase: str, info: object) -> None:
    """Empty the first collection, which would walk all that has been imported and free little."""
    gc.callbacks.remove(_freeze_imports)
    gc.freeze()


def run() -> None:
    """Run the command with fewer garbage collections, which would take a fifth of a short one."""
    gc.set_threshold(100_000)
    gc.callbacks.append(_freeze_imports)
    atexit.register(gc.freeze)
    main(prog_name="dagbeat")
