"""`dags`."""

import sys
from collections.abc import Iterable
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.cli.output import when
from scheduler.cli.runs import remark_if_unserved, show_run
from scheduler.errors import Refusal

if TYPE_CHECKING:
    from scheduler.rules.schedule import Dates

dag_argument = click.argument("dag_id", metavar="DAG")


@click.group(cls=Group)
def dags() -> None:
    """List, inspect, pause and trigger DAGs."""


@dags.command("list")
@click.option("--all", "retired", is_flag=True, help="Also those that have left their folder.")
@options.as_json
def list_(retired: bool, as_json: bool) -> None:
    """List the DAGs."""
    from dag_parser.timetables import zone_named
    from scheduler.actions import dags as actions

    with options.installation() as found:
        rows = actions.overview(found, retired=retired)
    if as_json:
        return output.show_json(rows)
    cells = (
        (
            row["dag_id"],
            _status(row),
            row["schedule"],
            when(row["next_tick"], zone_named(row["timezone"])),
            row["last_run_state"],
            row["file"],
        )
        for row in rows
    )
    headers = "DAG", "Status", "Schedule", "Next tick", "Last run", "File"
    return output.show_table(headers, cells, "No DAGs. Run `dagbeat ingest FOLDER`.")


def _status(dag: dict[str, Any]) -> str:
    status = "retired" if dag["retired"] else "paused" if dag["paused"] else "active"
    return f"{status}, file fails" if dag["load_error"] else status


@dags.command()
@dag_argument
@options.as_json
def show(dag_id: str, as_json: bool) -> None:
    """Show a DAG's schedule and tasks."""
    from scheduler.actions import dags as actions

    with options.installation() as found:
        dag = actions.require(found, dag_id)
        shown = actions.details(found, dag)
    if as_json:
        return output.show_json(shown)
    tasks, status, zone = shown.pop("tasks"), _status(shown), actions.zone_of(dag)
    del shown["paused"], shown["retired"]
    for name in ("next_tick", "start_date", "end_date", "version_created_at"):
        shown[name] = when(shown[name], zone)
    output.show_fields({"dag_id": None, "status": status} | shown)
    click.echo()
    columns = "task_id", "operator", "upstream", "outlets", "retries"
    cells = ([task[name] for name in columns] for task in tasks)
    return output.show_table(
        ("Task", "Operator", "After", "Outlets", "Retries"), cells, "No tasks."
    )


@dags.command()
@dag_argument
@options.as_json
def pause(dag_id: str, as_json: bool) -> None:
    """Start no more automatic runs. Running ones finish."""
    _set_paused(dag_id, True, as_json)


@dags.command()
@dag_argument
@options.as_json
def unpause(dag_id: str, as_json: bool) -> None:
    """Start automatic runs again."""
    _set_paused(dag_id, False, as_json)


def _set_paused(dag_id: str, paused: bool, as_json: bool) -> None:
    from scheduler.actions import dags as actions

    with options.installation() as found:
        dag = actions.require(found, dag_id)
        actions.set_paused(found, dag, paused)
    done = {"dag_id": dag.head.dag_id, "paused": paused}
    output.show_done(done, f"{dag.head.dag_id} is {'paused' if paused else 'active'}.", as_json)


@dags.command()
@dag_argument
@click.option("--through", required=True, metavar="TIME", help="A bare date means all of that day.")
@options.as_json
def skip(dag_id: str, through: str, as_json: bool) -> None:
    """Move the schedule past a time without running anything."""
    from scheduler.actions import dags as actions

    with options.installation() as found:
        dag = actions.require(found, dag_id)
        skipped = actions.skip(found, dag, through)
    done = {"dag_id": dag.head.dag_id, "skipped": skipped}
    output.show_done(done, f"Skipped {output.plural(skipped, 'tick')}.", as_json)


@dags.command("next")
@dag_argument
@click.option("-n", "count", type=options.COUNT, default=5, show_default=True, metavar="N")
@options.as_json
def next_(dag_id: str, count: int, as_json: bool) -> None:
    """Show the next ticks after now."""
    from scheduler.actions import dags as actions

    with options.installation() as found:
        dag = actions.require(found, dag_id)
        ticks = actions.next_ticks(found, dag, count)
    if as_json:
        return output.show_json([tick.dates._asdict() for tick in ticks])
    zone = actions.zone_of(dag)
    cells = ((when(tick.at, zone), *date_cells(tick.dates, zone)) for tick in ticks)
    cause = "its schedule has ended" if dag.schedule else "it has no clock schedule"
    return output.show_table(("Runs at", *DATE_HEADERS), cells, f"No ticks: {cause}.")


DATE_HEADERS = "Logical date", "Interval start", "Interval end"


def date_cells(dates: "Dates", zone: tzinfo) -> Iterable[str | None]:
    return (when(at, zone) for at in dates)


@dags.command()
@dag_argument
@click.option(
    "--conf", metavar="JSON", help="An object for the run's tasks; - reads it from stdin."
)
@click.option("--logical-date", metavar="TIME", help="Default: now.")
@click.option("--wait", is_flag=True, help="Wait for the run, and exit 1 unless it succeeds.")
@options.slots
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
    from scheduler.actions import dags as actions
    from scheduler.actions import leader, runs

    if not wait:
        options.refuse_without_effect("without --wait", "slots", "local")
    given = sys.stdin.buffer.read() if conf == "-" else conf
    with options.installation() as found:
        dag = actions.require(found, dag_id)
        if wait:
            leader.check_can_execute(found, local=local)
        run_id = runs.trigger(found, dag, given, logical_date)
        if wait:
            try:
                runs.wait(found, run_id, slots=slots, local=local)
            except KeyboardInterrupt:
                name = runs.reload(found, run_id).run_id
                raise Refusal(
                    f"Stopped waiting. Run {name} is stored: `dagbeat serve` carries on with it, "
                    "and `dagbeat runs cancel` drops it."
                ) from None
        run = show_run(found, dag, run_id, as_json)
        remark_if_unserved(found, run["ended_at"])
    if wait and run["state"] != "success":
        raise SystemExit(1)


COMMANDS = [dags]
