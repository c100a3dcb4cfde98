"""Prints a run with its tasks, for the commands that start, show or edit one."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, cast

import click

from dag_parser.spec.sizes import format_size
from scheduler.cli import output
from scheduler.cli.output import format_time
from scheduler.rules.reasons import instance_label
from scheduler.rules.states import RunState

if TYPE_CHECKING:
    from scheduler.actions.installation import Installation
    from scheduler.actions.runs import Cleared, RunDetails, Task
    from scheduler.store.ingest.dags import StoredDag


def show_run_with_remarks(
    installation: "Installation", dag: "StoredDag", run: int, described: "RunDetails", as_json: bool
) -> None:
    """Print a run, whose row has the id `run`, with any warnings and with what it waits for."""
    from scheduler.actions import leader, runs

    show_run(dag, described, as_json)
    for warning in cast("Cleared", described).get("warnings", ()):
        output.remark(f"Warning: {warning}")
    if RunState(described["state"]).finished and not described["ended_at"]:
        needs = " That needs `dagbeat serve`, unless a command is waiting for the run."
        needs = "" if leader.scheduler_is_running(installation) else needs
        is_large = runs.reload(installation, run).remainder
        rest = "other tasks have been stopped" if is_large else "teardowns have run"
        output.remark(f"The run ends once its {rest}.{needs}")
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
    fields = output.pick(run, (*names, "interval_state"), zone)
    fields |= {"version": run["version_number"], "partition_key": run["partition_key"]}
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
