"""The `demand` commands."""

from typing import TYPE_CHECKING, Any

import click

from scheduler.cli import options, output
from scheduler.cli.options import Group

if TYPE_CHECKING:
    from scheduler.actions.demand import Verb
    from scheduler.actions.installation import Installation

dag_argument = click.argument("name", metavar="DAG")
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


def _verb_command(verb: "Verb", text: str) -> None:
    @demand.command(verb, help=text)
    @dag_argument
    @options.as_json
    def command(name: str, as_json: bool) -> None:
        from scheduler.actions import dags
        from scheduler.actions import demand as action

        with options.open_installation() as installation:
            action.send(installation, dag := dags.require(installation, name), verb)
            _show_change(installation, dag.head.dag_id, as_json)


for _verb, _text in _VERBS.items():
    _verb_command(_verb, _text)


@demand.command()
@dag_argument
@click.argument("limit")
@options.as_json
def tide(name: str, limit: str, as_json: bool) -> None:
    """Keep the DAG no older than LIMIT, such as 1d."""
    from scheduler.actions import dags
    from scheduler.actions import demand as action

    with options.open_installation() as installation:
        action.tide(installation, dag := dags.require(installation, name), limit)
        _show_change(installation, dag.head.dag_id, as_json)


def _show_change(installation: "Installation", dag_id: str, as_json: bool) -> None:
    from scheduler.actions import demand as action
    from scheduler.actions.leader import scheduler_is_running

    rows = action.status(installation, dag_id)
    if as_json:
        output.show_json(next(row for row in rows if row["dag_id"] == dag_id))
    else:
        _show_status(installation, rows)
    if not scheduler_is_running(installation):
        output.remark("It is stored. No scheduler is running: start `dagbeat serve`.")


@demand.command()
@click.argument("name", metavar="[DAG]", required=False)
@options.as_json
def status(name: str | None, as_json: bool) -> None:
    """Each DAG's freshness, standing trigger and blocker; with DAG, of it and its sources."""
    from scheduler.actions import dags
    from scheduler.actions import demand as action

    with options.open_installation() as installation:
        rows = action.status(installation, dags.require_filter(installation, name))
        if as_json:
            output.show_json(rows)
        else:
            _show_status(installation, rows)


def _show_status(installation: "Installation", rows: list[dict[str, Any]]) -> None:
    from scheduler.actions import dags

    zones = dags.zones(installation, rows)

    def cells(row: dict[str, Any]) -> tuple[object, ...]:
        zone, blocker = zones[row["dag_id"]], row["blocker"] or {}
        held = ["a pull"] * row["pull"]
        held += [output.plural(len(row["targets"]), "target")] if row["targets"] else []
        until = blocker.get("until") and f"until {output.format_time(blocker['until'], zone)}"
        remedy = blocker.get("remedy") and f"`{blocker['remedy']}`"
        return (
            row["dag_id"],
            output.format_time(row["freshness"], zone),
            "asleep" if row["asleep"] else row["standing"],
            held,
            row["sources"],
            "; ".join(filter(None, (blocker.get("message"), until, remedy))) or None,
        )

    headers = "DAG", "Fresh as of", "Standing", "Holds", "Sources", "Blocker"
    output.show_table(headers, map(cells, rows), "There are no DAGs.")


@demand.group(cls=Group)
def window() -> None:
    """When the outside world has new data for a DAG."""


@window.command()
@click.argument("dag_id", metavar="DAG")
@click.option("--name", required=True)
@click.option("--every", required=True, metavar="DURATION", help="The period, such as 1d.")
@click.option("--start", default="00:00", metavar="TIME", help="When one opens, such as 02:00.")
@click.option("--duration", metavar="DURATION", help="Default: all of the period.")
@click.option("--on", default="", metavar="MON,TUE", help="Only on these weekdays.")
@click.option("--timezone", metavar="ZONE", help="Default: the DAG's.")
@options.as_json
def add(dag_id: str, as_json: bool, **arguments: Any) -> None:
    """Add a window. The DAG runs on demand at most once in each opening, and never between."""
    from scheduler.actions import dags
    from scheduler.actions import demand as action

    with options.open_installation() as installation:
        _show_windows(
            action.add_window(installation, dags.require(installation, dag_id), arguments), as_json
        )


@window.command("list")
@dag_argument
@options.as_json
def list_(name: str, as_json: bool) -> None:
    """The DAG's windows, each with its present or next opening."""
    from scheduler.actions import dags
    from scheduler.actions import demand as action

    with options.open_installation() as installation:
        dag_id = dags.require(installation, name).head.dag_id
        rows = {row["dag_id"]: row for row in action.status(installation, dag_id)}
    _show_windows(rows[dag_id]["windows"], as_json)


def _show_windows(shown: dict[str, Any] | list[dict[str, Any]], as_json: bool) -> None:
    from dag_parser.timetables import zone_named

    if as_json:
        output.show_json(shown)
        return
    rows = (
        (
            *(each[name] for name in ("name", "every", "start", "duration", "on", "timezone")),
            output.format_time(each["opens_at"], zone_named(each["timezone"])),
        )
        for each in (shown if isinstance(shown, list) else [shown])
    )
    headers = "Name", "Every", "Start", "Duration", "On", "Zone", "Opens"
    output.show_table(headers, rows, "It has no windows.")


@window.command("remove")
@dag_argument
@click.argument("window_name", metavar="[NAME]", required=False)
@click.option("--name", "named", metavar="NAME", help="The same as the argument.")
@options.as_json
def remove_window(name: str, window_name: str | None, named: str | None, as_json: bool) -> None:
    """Remove a window that a command added."""
    from scheduler.actions import dags
    from scheduler.actions import demand as action

    if not (chosen := window_name or named) or (window_name and named):
        raise click.UsageError("Name one window.")
    with options.open_installation() as installation:
        action.remove_window(installation, dag := dags.require(installation, name), chosen)
    output.show_done({"dag_id": dag.head.dag_id, "name": chosen}, f"Removed {chosen}.", as_json)


COMMANDS = [demand]
