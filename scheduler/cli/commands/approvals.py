"""`dagbeat approvals`: listing and answering the tasks that wait for a person."""

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.cli.run_filters import run_arguments
from scheduler.cli.run_output import remark_if_no_scheduler


@click.group(cls=Group)
def approvals() -> None:
    """List and answer the tasks that wait for a person."""


@approvals.command("list")
@options.dag_filter
@options.as_json
def list_(dag_id: str | None, as_json: bool) -> None:
    """Show what each waiting task asks, and how to answer it."""
    from scheduler.actions import approvals, dags

    with options.open_installation() as installation:
        rows = approvals.listing(installation, dags.require_filter(installation, dag_id), None)
        if as_json:
            return output.show_json(rows)
        zones = dags.zones(installation, rows)
    if not rows:
        output.remark("No task waits for an answer.")
    for number, row in enumerate(rows):
        if number:
            click.echo()
        shown = "subject", "body", "options", "multiple", "params", "assigned_users", "defaults"
        fields = output.pick(row, (*shown, "asked_at", "timeout_at"), zones[row["dag_id"]])
        fields["answer with"] = row["command"]
        output.show_fields({name: value for name, value in fields.items() if value})
    return None


@approvals.command()
@run_arguments
@click.argument("task_id", metavar="TASK")
@click.argument("chosen", metavar="[OPTION]...", nargs=-1)
@options.map_index
@click.option("--param", "params", multiple=True, metavar="NAME=VALUE", help="Repeatable.")
@options.as_json
def answer(
    dag_id: str,
    name: str,
    task_id: str,
    chosen: tuple[str, ...],
    map_index: int,
    params: tuple[str, ...],
    as_json: bool,
) -> None:
    """Answer a waiting task, which then goes on."""
    from scheduler.actions import approvals, dags, runs

    values = {}
    for param in params:
        key, equals, value = param.partition("=")
        if not equals:
            raise click.BadParameter(f"write {param!r} as NAME=VALUE.", param_hint="--param")
        values[key.strip()] = value
    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run, task = runs.require(installation, dag, name), (task_id, map_index)
        done = approvals.answer(installation, dag, run, task, chosen, values, as_typed=True)
        said = f"Answered {done['task_id']} with {', '.join(done['chosen_options'])}."
        output.show_done(done, said, as_json)
        remark_if_no_scheduler(installation, None)
