"""`dagbeat runs`, `dagbeat logs` and `dagbeat history`."""

import sys
from collections.abc import Callable, Mapping
from datetime import datetime, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import click

from dag_parser.spec.sizes import format_size
from scheduler.cli import options, output
from scheduler.cli.options import Command, F, Group
from scheduler.cli.output import format_time
from scheduler.rules.reasons import instance_label
from scheduler.rules.states import RunState

if TYPE_CHECKING:
    from scheduler.actions.installation import Installation
    from scheduler.actions.runs import Cleared, Firing, RunDetails, Task
    from scheduler.rules.requests import Cancel, Clear, Mark
    from scheduler.store.ingest.dags import StoredDag


def run_arguments(command: F) -> F:
    """Give a command the arguments DAG and RUN."""
    return options.dag(click.argument("name", metavar="RUN")(command))


_task_option = click.option("--task", "task_ids", multiple=True, metavar="TASK", help="Repeatable.")
_index_option = click.option(
    "--map-index",
    "map_indexes",
    multiple=True,
    type=click.IntRange(-1, options.MAX_COUNT),
    metavar="N",
    help="Only this instance of each --task. Repeatable.",
)


@click.group(cls=Group)
def runs() -> None:
    """List, inspect and edit runs. RUN is a run's id, its logical date, or `latest`."""


@runs.command("list")
@options.dag_filter
@click.option(
    "--state",
    "states",
    multiple=True,
    type=click.Choice([state.value for state in RunState], case_sensitive=False),
)
@options.limit
@options.as_json
def list_(dag_id: str | None, states: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """List runs, oldest first."""
    from scheduler.actions import dags, runs

    with options.open_installation() as installation:
        dag_id = dags.require_filter(installation, dag_id)
        rows = runs.listing(installation, dag_id, states, output.rows_wanted(limit, as_json))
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
    _edit_and_show(dag_id, name, as_json, None)


@runs.command()
@run_arguments
@options.no_teardown
@options.as_json
def cancel(dag_id: str, name: str, no_teardown: bool, as_json: bool) -> None:
    """End a run and its running tasks. Whatever it has set up is torn down."""
    from scheduler.rules.requests import Cancel

    _edit_and_show(dag_id, name, as_json, partial(Cancel, teardown=not no_teardown))


@runs.command()
@options.dag
@click.argument("run_id", metavar="RUN_ID")
@options.as_json
def delete(dag_id: str, run_id: str, as_json: bool) -> None:
    """Delete a run and its logs, in any state. Its running tasks are killed, with no teardown."""
    from scheduler.actions import dags, set_aside

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run_id = set_aside.require_run(installation, dag, run_id)
        set_aside.delete_run(installation, dag, run_id)
    output.show_done({"dag_id": dag.head.dag_id, "run_id": run_id}, f"Deleted {run_id}.", as_json)


@runs.command()
@run_arguments
@_task_option
@_index_option
@click.option("--only", is_flag=True, help="Leave downstream tasks as they are.")
@click.option("--failed", is_flag=True, help="Start from the tasks that failed.")
@click.option("--same-code", is_flag=True, help="Use the code that the run started with.")
@options.as_json
def clear(dag_id: str, name: str, task_ids: tuple[str, ...], as_json: bool, **fields: Any) -> None:
    """Run a run again, or some of its tasks and those downstream of them."""
    from scheduler.rules.requests import Clear

    if not (task_ids or fields["failed"]):
        options.refuse_without_effect("without --task or --failed", "only")
    _edit_and_show(dag_id, name, as_json, partial(Clear, **fields), task_ids)


@runs.command()
@run_arguments
@click.argument("state", type=click.Choice(["success", "failed", "skipped"], case_sensitive=False))
@_task_option
@_index_option
@click.option("--note", metavar="TEXT", help="Why; kept with the run.")
@click.option("--no-events", is_flag=True, help="Emit no outlets for tasks marked as successful.")
@options.no_teardown
@options.as_json
def mark(
    dag_id: str,
    name: str,
    task_ids: tuple[str, ...],
    no_events: bool,
    no_teardown: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Set the state of a run, or of some of its tasks, and release what follows."""
    from scheduler.rules.requests import Mark

    request = partial(Mark, events=not no_events, teardown=not no_teardown, **fields)
    _edit_and_show(dag_id, name, as_json, request, task_ids)


def _edit_and_show(
    dag_id: str,
    name: str,
    as_json: bool,
    request: Callable[..., "Cancel | Clear | Mark"] | None,
    task_ids: tuple[str, ...] = (),
) -> None:
    """Send the request that `request(dag_id, run, by)` builds, if any, and show the run."""
    from scheduler.actions import dags, leader, runs

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        run = runs.require(installation, dag, name)
        if request:
            described = runs.edit(installation, dag, run, request, task_ids)
        else:
            described = runs.details(installation, dag, run.id)
        show_run(dag, described, as_json)
        for warning in cast("Cleared", described).get("warnings", ()):
            output.remark(f"Warning: {warning}")
        if RunState(described["state"]).finished and not described["ended_at"]:
            is_served = leader.scheduler_is_running(installation)
            when = "" if is_served else ", when you start `dagbeat serve`"
            is_large = runs.reload(installation, run.id).remainder
            rest = "other tasks have been stopped" if is_large else "teardowns have run"
            output.remark(f"The run ends once its {rest}{when}.")
        else:
            remark_if_no_scheduler(installation, described["ended_at"])


def remark_if_no_scheduler(installation: "Installation", ended_at: datetime | None) -> None:
    """Say that a run which has not ended waits for `dagbeat serve`, if no scheduler is running."""
    from scheduler.actions import leader

    if ended_at is None and not leader.scheduler_is_running(installation):
        output.remark("No scheduler is running. The run goes on when you start `dagbeat serve`.")


def show_run(dag: "StoredDag", run: "RunDetails", as_json: bool) -> None:
    """Print a run, its tasks, and people's edits to it."""
    from scheduler.actions import dags

    if as_json:
        output.show_json(run)
        return
    zone = dags.zone_of(dag)
    times = *output.DATE_FIELDS, "started_at", "ended_at"
    names = "dag_id", "run_id", "run_type", "state", "error", "conf", *times
    events = [f"{event['uri']} #{event['id']}" for event in run["dataset_events"]]
    fields = output.pick(run, (*names, "interval_state", "version", "partition_key"), zone)
    output.show_fields(fields | {"dataset_events": events})
    click.echo()
    headers: tuple[str, ...] = "Task", "State", "Try", "Took", "CPU", "Memory", "Remark"
    output.show_table(headers, (_task_cells(task, zone) for task in run["tasks"]), "No tasks.")
    if run["marks"]:
        click.echo()
        columns = "at", "by", "action", task_name, "note"
        headers = "Edited", "By", "Action", "Task", "Note"
        output.show_records(headers, columns, run["marks"], "", zone)


def task_name(row: Mapping[str, Any]) -> str | None:
    """Return a task's id, with its map index if it has one."""
    task_id, index = row["task_id"], row["map_index"]
    return task_id if index is None else instance_label(task_id, index)


def _task_cells(task: "Task", zone: tzinfo) -> tuple[object, ...]:
    # A cleared task has no start. A mark moves the task's end but not its try's, so time the try.
    last_try = task["attempts"][-1] if task["attempts"] and task["started_at"] else None
    cpu = memory = None
    if last_try and last_try["peak_memory"] is not None:
        cpu, memory = f"{last_try['cpu_seconds']:,.2f} s", format_size(last_try["peak_memory"])
    took, due = output.format_elapsed(last_try or task), format_time(task["due_at"], zone)
    remarks = task["waits_for"], due and f"goes on at {due}", task["error"]
    remark = "; ".join(filter(None, remarks)) or None
    return task_name(task), task["state"], task["try_number"] or None, took, cpu, memory, remark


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
