"""`dagbeat runs`, `dagbeat logs` and `dagbeat history`."""

import sys
from collections.abc import Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output, run_filters
from scheduler.cli.commands import run_edits
from scheduler.cli.options import Command, Group
from scheduler.cli.output import format_time
from scheduler.cli.run_filters import run_arguments
from scheduler.cli.run_output import remark_if_no_scheduler, show_run_with_remarks

if TYPE_CHECKING:
    from scheduler.actions.runs import Firing


@click.group(cls=Group)
def runs() -> None:
    """List, inspect and edit runs. RUN is a run's id, its logical date, or `latest`."""


runs.add_command(run_edits.cancel)
runs.add_command(run_edits.clear)
runs.add_command(run_edits.mark)


@runs.command("list")
@options.dag_filter
@run_filters.filter_options
@options.limit
@options.as_json
def list_(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List runs, oldest first."""
    from scheduler.actions import dags, runs

    with options.open_installation() as installation:
        rows = runs.listing(installation, limit=output.rows_wanted(limit, as_json), **filters)
        if as_json:
            return output.show_json(rows)
        zones = dags.zones(installation, rows)
    headers = "DAG", "Run", "Type", "State", "Logical date", "Took", "Data"
    names = "dag_id", "run_id", "run_type", "state", "logical_date"
    columns = *names, output.format_elapsed, "interval_state"
    output.show_records(headers, columns, rows, "No runs.", zones)
    return output.note_if_cut(rows, limit)


@runs.command()
@run_arguments
@options.as_json
def show(dag_id: str, name: str, as_json: bool) -> None:
    """Show a run and its tasks."""
    from scheduler.actions import dags, runs

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run = runs.require(installation, dag, name).id
        show_run_with_remarks(installation, dag, run, runs.details(installation, dag, run), as_json)


@runs.command()
@options.dag
@click.argument("run_id", metavar="RUN_ID")
@options.as_json
def delete(dag_id: str, run_id: str, as_json: bool) -> None:
    """Delete a run and its logs, in any state. Its running tasks are killed, with no teardown."""
    from scheduler.actions import dags
    from scheduler.actions.operations import set_aside

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run_id = set_aside.require_run(installation, dag, run_id)
        set_aside.delete_run(installation, dag, run_id)
    output.show_done({"dag_id": dag.head.dag_id, "run_id": run_id}, f"Deleted {run_id}.", as_json)


@click.command(cls=Command)
@run_arguments
@click.argument("task_id", metavar="TASK")
@click.option("--try", "try_number", type=options.COUNT, metavar="N", help="Default: the last.")
@options.map_index
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the try ends.")
def logs(
    dag_id: str, name: str, task_id: str, try_number: int | None, map_index: int, follow: bool
) -> None:
    """Print a task's log."""
    from scheduler.actions import dags, runs
    from scheduler.actions.logs import stream

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run = runs.require(installation, dag, name)
        task_id = runs.task_id_in(runs.progress_of(installation, dag, run), task_id)
        if follow:
            remark_if_no_scheduler(installation, run.ended_at)
        for chunk in stream(installation, dag, run, task_id, map_index, try_number, follow=follow):
            sys.stdout.buffer.write(chunk)
            sys.stdout.buffer.flush()


@click.command(cls=Command)
@options.dag_filter
@click.option("--problems", is_flag=True, help="Only what was lost, refused, cut off or failed.")
@options.limit
@options.as_json
def history(dag_id: str | None, problems: bool, limit: int | None, as_json: bool) -> None:
    """List every firing and what became of it, oldest first."""
    from scheduler.actions import dags, runs

    with options.open_installation() as installation:
        dag_id = dags.require_filter(installation, dag_id)
        wanted = output.rows_wanted(limit, as_json)
        rows = runs.firings(installation, dag_id, problems=problems, limit=wanted)
        if as_json:
            return output.show_json(rows)
        show_history(rows, dags.zones(installation, rows), problems, limit)
    return None


def show_history(
    rows: list["Firing"], zones: Mapping[str, tzinfo], problems: bool, limit: int | None
) -> None:
    """Print firings as a table, with times in their DAGs' zones."""

    def subject(row: "Firing") -> str | None:
        zone = zones[row["dag_id"]]
        first, last = format_time(row["first_tick"], zone), format_time(row["last_tick"], zone)
        ticks = f"{row['count']:,} ticks, " if row["count"] > 1 else ""
        span = first if first == last else f"{ticks}{first} to {last}"
        return f"{row['run_id']} ({row['run_state'] or 'deleted'})" if row["run_id"] else span

    headers = "At", "DAG", "Trigger", "Outcome", "Run or ticks", "Reason"
    columns = "at", "dag_id", "trigger_id", "outcome", subject, "reason"
    empty = "No problems." if problems else "Nothing has fired."
    output.show_records(headers, columns, rows, empty, zones)
    output.note_if_cut(rows, limit)
