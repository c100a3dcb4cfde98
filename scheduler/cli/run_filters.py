"""How commands choose runs: one by its name, or many by filters across DAGs."""

from typing import Any

import click

from scheduler.cli import options
from scheduler.cli.options import Command, F
from scheduler.rules.states import RunState, RunType

NAMES = "states", "since", "tags", "types"


def run_arguments(command: F) -> F:
    """Give a command the arguments DAG and RUN."""
    return options.dag(click.argument("name", metavar="RUN")(command))


def _any_of(flag: str, name: str, values: list[str]) -> Any:
    choice = click.Choice(values, case_sensitive=False)
    return click.option(flag, name, multiple=True, type=choice, help="Repeatable.")


def filter_options(command: F) -> F:
    """Give a command `--state`, `--since`, `--tag` and `--type`."""
    for option in (
        _any_of("--type", "types", [each.value for each in RunType]),
        click.option("--tag", "tags", multiple=True, metavar="TAG", help="Of the DAG. Repeatable."),
        click.option(
            "--since",
            metavar="AGE|TIME",
            help="Such as 12h. A finished run counts by its end, and any other by its start.",
        ),
        _any_of("--state", "states", [each.value for each in RunState]),
    ):
        command = option(command)
    return command


def _at_most_one(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> str | None:
    if len(given) > 1:
        raise click.UsageError(
            "--state, --since, --tag and --type choose runs in place of RUN. "
            "Give them with at most one DAG, or name a run without them.",
            ctx,
        )
    return given[0] if given else None


class OneRunOrMany(Command):
    """A command whose arguments begin with DAG and RUN or, if it is given a filter, with [DAG]."""

    _FILTERED = "filtered"
    # Click lets an argument before a required one be left out only if it takes any number.
    _ANY_DAG = click.Argument(["dag_id"], nargs=-1, metavar="[DAG]", callback=_at_most_one)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Look for a filter, and then parse the arguments of that form."""
        given = self.make_parser(ctx).parse_args(list(args))[0]
        ctx.meta[self._FILTERED] = not given.keys().isdisjoint(NAMES)
        return super().parse_args(ctx, args)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """Return the parameters of the form that is being used."""
        params = super().get_params(ctx)
        if not ctx.meta.get(self._FILTERED):
            return params
        return [self._ANY_DAG, *(each for each in params if each.name not in ("dag_id", "name"))]
