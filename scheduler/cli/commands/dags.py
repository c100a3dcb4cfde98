"""`dagbeat dags`: listing, showing, pausing, triggering, testing and deleting DAGs."""

import json
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scheduler.cli import options, output, process_options
from scheduler.cli.commands import ingest, versions
from scheduler.cli.options import Group
from scheduler.cli.output import format_time
from scheduler.cli.run_output import remark_if_no_scheduler, show_run, task_name
from scheduler.errors import UserError
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.dags import DagSummary, ListedDag, Param, SetAside

_conf_option = click.option(
    "--conf", metavar="JSON", help="An object for the run's tasks; - reads it from stdin."
)
_date_option = click.option("--logical-date", metavar="TIME", help="Default: now.")


@click.group(cls=Group)
def dags() -> None:
    """List, inspect, pause, trigger, test and roll back DAGs."""


dags.add_command(versions.versions)
dags.add_command(versions.roll_back)


@dags.command("list")
@click.option("--all", "retired", is_flag=True, help="Also those that have left their folder.")
@options.as_json
def list_(retired: bool, as_json: bool) -> None:
    """List the DAGs."""
    from dag_parser.timetables import zone_named
    from scheduler.actions import dags

    with options.open_installation() as installation:
        rows = dags.overview(installation, retired=retired)
    if as_json:
        return output.show_json(rows)
    zones = {row["dag_id"]: zone_named(row["timezone"]) for row in rows}
    columns = "dag_id", _status, "schedule", _causes, "next_tick", _last_run, "file"
    headers = "DAG", "Status", "Schedule", "Runs", "Next tick", "Last run", "File"
    empty = "No DAGs. Run `dagbeat ingest FOLDER`."
    return output.show_records(headers, columns, rows, empty, zones)


def _last_run(dag: "ListedDag") -> str | None:
    state, ended = dag["last_run_state"], dag["last_ended_state"]
    return f"failed, now {state}" if ended == "failed" and state != ended else state


def _causes(dag: "DagSummary") -> str | None:
    triggers = (f"{each['kind']} ({each['on']})" for each in dag["triggers"] if each["enabled"])
    return "; or ".join(filter(None, (dag["schedule_in_words"], *triggers, dag["demand"]))) or None


def _status(dag: "DagSummary") -> str:
    status = "retired" if dag["retired"] else "paused" if dag["paused"] else "active"
    aside = {each["kind"] for each in dag["set_aside"]}
    status = "set aside" if "dag" in aside else status
    remarks = {f"{kind} set aside": True for kind in sorted(aside - {"dag"})}
    remarks |= {"rolled back": dag["rolled_back"], "file fails": bool(dag["load_error"])}
    return ", ".join([status, *(remark for remark, applies in remarks.items() if applies)])


@dags.command()
@options.dag
@options.as_json
def show(dag_id: str, as_json: bool) -> None:
    """Show a DAG's schedule, triggers, params and tasks."""
    from scheduler.actions import dags

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        shown = dags.details(installation, dag)
    if as_json:
        return output.show_json(shown)
    elsewhere = "tasks", "params", "triggers", "set_aside", "paused", "retired", "rolled_back"
    fields = output.pick(shown, (key for key in shown if key not in elsewhere), dags.zone_of(dag))
    output.show_fields({"dag_id": None, "status": _status(shown)} | fields)
    click.echo()
    if aside := shown["set_aside"]:
        _show_set_aside(aside)
        click.echo()
    if triggers := shown["triggers"]:
        rows = ((t["id"], t["on"], "on" if t["enabled"] else "off") for t in triggers)
        output.show_table(("Trigger", "Fires on", "State"), rows, "")
        click.echo()
    if params := shown["params"]:
        output.show_table(("Param", "Type", "Default", "Description"), map(_param, params), "")
        click.echo()
    headers = "Task", "Operator", "After", "Outlets", "Retries"
    columns = "task_id", "operator", "upstream", "outlets", "retries"
    return output.show_records(headers, columns, shown["tasks"], "No tasks.")


def _show_set_aside(entries: list["SetAside"]) -> None:
    headers = "Set aside", "Since", "To remove it", "Reason"
    output.show_records(headers, ("what", "at", "remove", "reason"), entries, "")


def _param(param: "Param") -> tuple[object, ...]:
    rules = param["schema"]
    known = json.dumps(rules["default"], ensure_ascii=False) if "default" in rules else None
    default = "(required)" if param["required"] else known
    return param["name"], rules.get("enum") or rules.get("type"), default, rules.get("description")


def _add_pause_command(name: str, text: str, *, paused: bool) -> None:
    @dags.command(name, help=text)
    @click.argument("names", metavar="DAG...", nargs=-1)
    @click.option("--all", "every", is_flag=True, help="Every DAG.")
    @options.as_json
    def command(names: tuple[str, ...], every: bool, as_json: bool) -> None:
        from scheduler.actions import dags

        if bool(names) == every:
            raise click.UsageError("Name the DAGs, or give --all.")
        with options.open_installation() as installation:
            done = dags.set_all_paused(installation, None if every else names, paused)
        said = f"{done[0]['dag_id']} is" if len(done) == 1 else f"{len(done):,} DAGs are"
        said += " paused." if paused else " active."
        output.show_done(done[0] if len(names) == 1 else done, said, as_json)


_add_pause_command("pause", "Start no more automatic runs. Running ones finish.", paused=True)
_add_pause_command("unpause", "Start automatic runs again.", paused=False)


@dags.command()
@options.dag
@click.option("--through", required=True, metavar="TIME", help="A bare date means all of that day.")
@options.as_json
def skip(dag_id: str, through: str, as_json: bool) -> None:
    """Move the schedule past a time without running anything."""
    from scheduler.actions import dags

    with options.open_installation() as installation:
        done = dags.skip(installation, dags.require(installation, dag_id), through)
    output.show_done(done, f"Skipped {counted(done['skipped'], 'tick')}.", as_json)


@dags.command()
@options.dag
@click.option(
    "--reset",
    is_flag=True,
    help="First discard the stored positions and waiting events of what is set aside.",
)
@options.as_json
def retry(dag_id: str, reset: bool, as_json: bool) -> None:
    """Take up again what is set aside of a DAG. Exit 1 if any of it fails again at once."""
    from scheduler.actions import dags
    from scheduler.actions.operations import set_aside

    with options.open_installation() as installation:
        done = set_aside.retry(installation, dags.require(installation, dag_id), reset=reset)
    output.show_done(done, f"Retried {', '.join(done['retried'])}.", as_json)
    if done["set_aside"]:
        if not as_json:
            _show_set_aside(done["set_aside"])
        raise SystemExit(1)


@dags.command()
@options.dag
@options.as_json
def delete(dag_id: str, as_json: bool) -> None:
    """Delete a DAG that is retired or set aside, with its runs, logs and history."""
    from scheduler.actions import dags
    from scheduler.actions.operations import set_aside

    with options.open_installation() as installation:
        set_aside.delete_dag(installation, dag := dags.require(installation, dag_id))
    said = f"Deleted {dag.head.dag_id}. If a file still defines it, the next ingest adds it afresh."
    output.show_done({"dag_id": dag.head.dag_id}, said, as_json)


@dags.command("next")
@options.dag
@click.option("-n", "count", type=options.COUNT, default=5, show_default=True, metavar="N")
@options.as_json
def next_(dag_id: str, count: int, as_json: bool) -> None:
    """Show the next ticks after now."""
    from scheduler.actions import dags
    from scheduler.rules.schedules.continuous import is_continuous

    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        ticks = dags.next_ticks(installation, dag, count)
    if as_json:
        return output.show_json([tick.dates._asdict() for tick in ticks])
    zone = dags.zone_of(dag)
    cells = ([format_time(at, zone) for at in (tick.at, *tick.dates)] for tick in ticks)
    cause = "its schedule has ended" if dag.schedule else "it has no clock schedule"
    if dag.schedule and is_continuous(dag.schedule):
        cause = "it is continuous, so each run starts when the last has ended"
    return output.show_table(("Runs at", *output.DATE_HEADERS), cells, f"No ticks: {cause}.")


@dags.command()
@options.dag
@_conf_option
@_date_option
@click.option("--wait", is_flag=True, help="Wait for the run, and exit 1 unless it succeeds.")
@options.slots
@process_options.for_tasks_without_ingest
@options.local
@options.as_json
def trigger(
    dag_id: str,
    conf: str | None,
    logical_date: str | None,
    wait: bool,
    slots: int,
    local: bool,
    as_json: bool,
) -> None:
    """Start a manual run. With --wait and no scheduler running, execute it here."""
    from scheduler.actions import dags, leader, runs

    if not wait:
        options.refuse_without_effect("without --wait", "slots", "local", *process_options.NAMES)
    given = sys.stdin.buffer.read() if conf == "-" else conf
    with options.open_installation() as installation:
        dag = dags.require(installation, dag_id)
        if wait:
            leader.check_can_execute(installation, local=local)
        run_id, remarks = runs.trigger(installation, dag, given, logical_date)
        if wait:
            try:
                runs.wait(installation, run_id, slots=slots, local=local)
            except KeyboardInterrupt:
                name = runs.reload(installation, run_id).run_id
                raise UserError(
                    f"Stopped waiting. Run {name} is stored: `dagbeat serve` carries on with it, "
                    "and `dagbeat runs cancel` drops it."
                ) from None
        run = runs.details(installation, dag, run_id, remarks)
        show_run(dag, run, as_json)
        remark_if_no_scheduler(installation, run["ended_at"])
    if wait and run["state"] != "success":
        raise SystemExit(1)


@dags.command()
@click.argument("file", type=options.Folder())
@options.dag_filter
@_conf_option
@_date_option
@click.option(
    "--mark-success-pattern",
    "marked",
    metavar="REGEX",
    help="Tasks whose whole id matches succeed without running.",
)
@ingest.dialect
@options.python("Load and run it on this interpreter. Default: that of its source.")
@options.as_json
def test(
    file: Path,
    dag_id: str | None,
    conf: str | None,
    logical_date: str | None,
    marked: str | None,
    dialect: ingest.Airflow | None,
    python: str | None,
    as_json: bool,
) -> None:
    """Run a file's DAG once in the foreground, and store nothing. Exit 1 if the run fails."""
    from scheduler.actions.dag_test.from_file import test_file

    given = sys.stdin.buffer.read() if conf == "-" else conf
    logging.root.removeHandler(output.REMARKS)  # attempts bring their own, so lines would double
    with _stdout_to_stderr() if as_json else nullcontext():
        run = test_file(
            options.settings(), file, dag_id, given, logical_date, marked, dialect, python
        )
    tasks = [vars(task) for task in run.tasks]
    if as_json:
        output.show_json(vars(run) | {"tasks": tasks})
    else:
        click.echo()
        columns = task_name, "state", "try_number", "error"
        output.show_records(("Task", "State", "Tries", "Error"), columns, tasks, "No tasks.")
        click.echo(f"{run.dag_id}: {run.state}. {run.error or ''}".rstrip())
    if run.state != "success":
        raise SystemExit(1)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Send standard output to standard error, also that of the programs that tasks start."""
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
