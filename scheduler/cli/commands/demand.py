"""`dagbeat demand`: asking for freshness, showing its state, and managing windows."""

from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group
from scheduler.rules.reasons import counted

if TYPE_CHECKING:
    from scheduler.actions.demand import Demand, Verb, Window
    from scheduler.actions.installation import Installation

_dag_argument = click.argument("name", metavar="DAG")
_VERBS: "dict[Verb, str]" = {
    "wave": "Keep the DAG as fresh as its sources allow.",
    "pulse": "Bring the DAG, and all that it needs, up to this moment.",
    "tap": "Ask once for anything newer.",
    "remove": "Drop the DAG's Wave or Tide. Demand that it holds is still met.",
    "sleep": "Drop the DAG's Wave or Tide, and the demand that it holds.",
    "wake": "Undo a sleep, and try at once whatever has failed upstream.",
}


@click.group(cls=Group)
def demand() -> None:
    """Say how fresh a DAG must be, and let its sources run as needed."""


def _add_verb(verb: "Verb", text: str) -> None:
    @demand.command(verb, help=text)
    @_dag_argument
    @options.as_json
    def command(name: str, as_json: bool) -> None:
        _send(name, verb, as_json)


for _verb, _text in _VERBS.items():
    _add_verb(_verb, _text)


@demand.command()
@_dag_argument
@click.argument("limit")
@options.as_json
def tide(name: str, limit: str, as_json: bool) -> None:
    """Keep the DAG no older than LIMIT, such as 1d."""
    _send(name, "tide", as_json, limit)


def _send(name: str, verb: "Verb", as_json: bool, limit: str = "") -> None:
    from scheduler.actions import dags, demand, leader

    with options.open_installation() as installation:
        rows = demand.send(installation, dag := dags.require(installation, name), verb, limit)
        if as_json:
            output.show_json(demand.row_of(dag, rows))
        else:
            _show_status(installation, rows)
        if not leader.scheduler_is_running(installation):
            output.remark("It is stored. No scheduler is running: start `dagbeat serve`.")


@demand.command()
@click.argument("name", metavar="[DAG]", required=False)
@options.as_json
def status(name: str | None, as_json: bool) -> None:
    """Show each DAG's freshness, standing trigger and blocker, or those of DAG and its sources."""
    from scheduler.actions import dags, demand

    with options.open_installation() as installation:
        rows = demand.status(installation, dags.require_filter(installation, name))
        if as_json:
            output.show_json(rows)
        else:
            _show_status(installation, rows)


def _show_status(installation: "Installation", rows: list["Demand"]) -> None:
    from scheduler.actions import dags

    zones = dags.zones(installation, rows)

    def standing(row: "Demand") -> str | None:
        return "asleep" if row["asleep"] else row["standing"]

    def held(row: "Demand") -> list[str]:
        targets = [counted(len(row["targets"]), "target")] if row["targets"] else []
        return ["a pull"] * row["pull"] + targets

    def blocker(row: "Demand") -> str | None:
        if not (blocked := row["blocker"]):
            return None
        until = output.format_time(blocked["until"], zones[row["dag_id"]])
        remedy = blocked["remedy"]
        parts = blocked["message"], until and f"until {until}", remedy and f"`{remedy}`"
        return "; ".join(filter(None, parts))

    headers = "DAG", "Fresh as of", "Standing", "Holds", "Sources", "Blocker"
    columns = "dag_id", "freshness", standing, held, "sources", blocker
    output.show_records(headers, columns, rows, "There are no DAGs.", zones)


@demand.group(cls=Group)
def window() -> None:
    """Say when the outside world has new data for a DAG."""


@window.command()
@options.dag
@click.option("--name", required=True)
@click.option("--every", required=True, metavar="DURATION", help="The period, such as 1d.")
@click.option("--start", default="00:00", metavar="TIME", help="When one opens, such as 02:00.")
@click.option("--duration", metavar="DURATION", help="Default: all of the period.")
@click.option("--on", default="", metavar="MON,TUE", help="Only on these weekdays.")
@click.option("--timezone", metavar="ZONE", help="Default: the DAG's.")
@options.as_json
def add(dag_id: str, as_json: bool, **arguments: Any) -> None:
    """Add a window. The DAG runs on demand at most once in each opening, and never between."""
    from scheduler.actions import dags, demand

    with options.open_installation() as installation:
        added = demand.add_window(installation, dags.require(installation, dag_id), arguments)
    return output.show_json(added) if as_json else _show_windows([added])


@window.command("list")
@_dag_argument
@options.as_json
def list_(name: str, as_json: bool) -> None:
    """List the DAG's windows, each with its present or next opening."""
    from scheduler.actions import dags, demand

    with options.open_installation() as installation:
        dag = dags.require(installation, name)
        windows = demand.row_of(dag, demand.status(installation, dag.head.dag_id))["windows"]
    return output.show_json(windows) if as_json else _show_windows(windows)


def _show_windows(windows: list["Window"]) -> None:
    from dag_parser.timetables import zone_named

    def opens(window: "Window") -> str | None:
        return output.format_time(window["opens_at"], zone_named(window["timezone"]))

    headers = "Name", "Every", "Start", "Duration", "On", "Zone", "Opens"
    columns = "name", "every", "start", "duration", "on", "timezone", opens
    output.show_records(headers, columns, windows, "It has no windows.")


@window.command("remove")
@_dag_argument
@click.argument("window_name", metavar="[NAME]", required=False)
@click.option("--name", "named", metavar="NAME", help="The same as the argument.")
@options.as_json
def remove_window(name: str, window_name: str | None, named: str | None, as_json: bool) -> None:
    """Remove a window that a command added."""
    from scheduler.actions import dags, demand

    if not (chosen := window_name or named) or (window_name and named):
        raise click.UsageError("Name one window.")
    with options.open_installation() as installation:
        demand.remove_window(installation, dag := dags.require(installation, name), chosen)
    output.show_done({"dag_id": dag.head.dag_id, "name": chosen}, f"Removed {chosen}.", as_json)
