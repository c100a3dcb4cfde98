"""The `dagbeat` command. Actions are imported inside each command, so that --help is quick."""

import atexit
import gc
import logging
import os
from typing import Any

import click

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import user_input
from scheduler.cli import output
from scheduler.cli.commands import (
    approvals,
    backfills,
    dags,
    datasets,
    db,
    demand,
    identity,
    import_airflow,
    ingest,
    runs,
    serve,
    simulate,
    stored_values,
    triggers,
    web,
    why,
    worker,
)
from scheduler.cli.options import Group
from scheduler.errors import UserError


class _Root(Group):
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
    logging.getLogger("dagbeat").setLevel(logging.INFO)
    logging.getLogger().addHandler(output.REMARKS)
    logging.getLogger("watchfiles").setLevel(logging.ERROR)


for module in (
    ingest,
    serve,
    dags,
    runs,
    approvals,
    backfills,
    datasets,
    triggers,
    demand,
    why,
    simulate,
    stored_values,
    identity,
    db,
    import_airflow,
    web,
    worker,
):
    for command in module.COMMANDS:
        main.add_command(command)


def run() -> None:
    """The entry point. The collector would otherwise take a fifth of a short command's time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="dagbeat")
