"""The `triggers` commands."""

from collections import ChainMap
from collections.abc import Mapping
from datetime import UTC
from pathlib import Path
from typing import Any

import click

from dag_parser.spec.trigger_base import declared_options
from dag_parser.spec.triggers import ADDABLE_KINDS
from scheduler.cli import options, output, trigger_options
from scheduler.cli.commands.runs import show_history
from scheduler.cli.options import Group

_OPTIONS = {kind: declared_options(spec) for kind, spec in ADDABLE_KINDS.items()}
_KEEP_TOKEN = "Keep the token: only its hash is stored. Send it as `Authorization: Bearer`."
trigger_id = click.argument("trigger_id", metavar="ID")


@click.group(cls=Group)
def triggers() -> None:
    """Add, change and inspect what starts DAGs besides their schedules."""


@triggers.group(cls=Group)
def add() -> None:
    """Add a trigger to this installation. It survives ingest."""


def _add_command(kind: str) -> None:
    @add.command(kind, help=(ADDABLE_KINDS[kind].__doc__ or "").partition("\n")[0])
    @click.argument("name", metavar="DAG")
    @click.option("--disabled", is_flag=True, help="Add it turned off.")
    @options.as_json
    def command(name: str, disabled: bool, as_json: bool, **values: Any) -> None:
        from scheduler.actions import dags
        from scheduler.actions.triggers import manage

        arguments = trigger_options.given(values)
        for option in _OPTIONS[kind].values():
            if option.required and option.name not in arguments:
                raise click.MissingParameter(param=trigger_options.flag(option))
        with options.open_installation() as installation:
            dag = dags.require(installation, name)
            _show(manage.add(installation, dag, kind, arguments, disabled=disabled), as_json)

    command.params[1:1] = map(trigger_options.flag_of_add, _OPTIONS[kind].values())


for _kind in ADDABLE_KINDS:
    _add_command(_kind)


def _show(trigger: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        output.show_json(trigger)
        return
    fields = ("id", "dag_id", "label", "on", "overlap", "inputs", "off_reason", "problem", "path")
    coming = [output.format_time(at) for at in trigger["next_fire_times"]]
    shown = {name: trigger.get(name) for name in fields} | {"next": coming}
    output.show_fields(shown | {"token": trigger.get("token")})
    if "token" in trigger:
        output.remark(_KEEP_TOKEN)


@triggers.command("list")
@click.argument("name", metavar="[DAG]", required=False)
@options.as_json
def list_(name: str | None, as_json: bool) -> None:
    """List the declared and the added triggers, with their next fire times."""
    from scheduler.actions import dags
    from scheduler.actions.triggers import manage

    with options.open_installation() as installation:
        listed = manage.listing(installation, dags.require_filter(installation, name))
        zones = dags.zones(installation, listed)
    if as_json:
        output.show_json(listed)
        return
    headers = "Id", "DAG", "Label", "On", "Overlap", "From", "Next", "State"
    columns = "id", "dag_id", "label", "on", "overlap", _origin, "next_fire_at", _state
    empty = "No triggers. `dagbeat triggers add` makes one."
    output.show_records(headers, columns, listed, empty, zones)


def _origin(trigger: Mapping[str, Any]) -> str:
    return "file" if trigger["declared"] else "command"


def _state(trigger: Mapping[str, Any]) -> str:
    return f"off: {trigger['off_reason']}" if trigger["off_reason"] else trigger["problem"] or "on"


@triggers.command()
@trigger_id
@options.as_json
def update(trigger_id: str, as_json: bool, **values: Any) -> None:
    """Change an added trigger. It takes the options that `add` takes for its kind."""
    from scheduler.actions.triggers import manage

    if not (changes := trigger_options.given(values)):
        raise click.UsageError("Give an option to change.")
    with options.open_installation() as installation:
        row = manage.require(installation, trigger_id)
        foreign = changes.keys() - declared_options(type(row.spec))
        options.refuse_without_effect(f"on a {row.spec.kind} trigger", *foreign)
        _show(manage.update(installation, row, changes), as_json)


# Kinds that have an option of the same name share its flag.
update.params[1:1] = map(trigger_options.flag, ChainMap(*reversed(_OPTIONS.values())).values())


def _switch_command(name: str, on: bool, text: str) -> None:
    @triggers.command(name, help=text)
    @trigger_id
    @options.as_json
    def command(trigger_id: str, as_json: bool) -> None:
        from scheduler.actions.triggers import manage

        with options.open_installation() as installation:
            trigger = manage.switch(installation, manage.require(installation, trigger_id), on=on)
        output.show_done(trigger, f"{trigger['id']} is {'on' if on else 'off'}.", as_json)


_switch_command("enable", True, "Turn a trigger on.")
_switch_command("disable", False, "Turn a trigger off. Firings that it has accepted still run.")


@triggers.command()
@trigger_id
@options.as_json
def remove(trigger_id: str, as_json: bool) -> None:
    """Remove an added trigger, and cancel its runs that have yet to begin."""
    from scheduler.actions.operations import set_aside
    from scheduler.actions.triggers import manage

    with options.open_installation() as installation:
        if not (done := set_aside.remove_unreadable_trigger(installation, trigger_id)):
            manage.remove(installation, row := manage.require(installation, trigger_id))
            done = {"id": row.id, "dag_id": row.dag_id}
    output.show_done(done, f"Removed {done['id']}.", as_json)


@triggers.command("rotate-token")
@trigger_id
@options.as_json
def rotate_token(trigger_id: str, as_json: bool) -> None:
    """Make a webhook's token. Any earlier one stops working at once."""
    from scheduler.actions.triggers import manage

    with options.open_installation() as installation:
        _show(manage.rotate_token(installation, manage.require(installation, trigger_id)), as_json)


@triggers.command()
@click.argument("name", metavar="[ID|DAG]", required=False)
@click.option("--problems", is_flag=True, help="Only what was lost, refused, cut off or failed.")
@options.limit
@options.as_json
def history(name: str | None, problems: bool, limit: int | None, as_json: bool) -> None:
    """List the triggers' firings and their outcomes."""
    from scheduler.actions import dags
    from scheduler.actions.triggers import manage

    with options.open_installation() as installation:
        wanted = output.rows_wanted(limit, as_json)
        rows = manage.firings(installation, name, problems=problems, limit=wanted)
        if as_json:
            output.show_json(rows)
        else:
            show_history(rows, dags.zones(installation, rows), problems, limit)


@triggers.command("dry-run")
@trigger_id
@options.as_json
def dry_run(trigger_id: str, as_json: bool) -> None:
    """Say whether the trigger would fire now, and what mends it if not. This writes nothing."""
    from scheduler.actions.triggers import manage
    from scheduler.actions.triggers.dry_run import dry_run

    with options.open_installation() as installation:
        report = dry_run(installation, manage.require(installation, trigger_id))
    if as_json:
        output.show_json(report)
        return
    plain = ("evaluated", "matched", "would_fire", "reason", "conf", "runs_as")
    output.show_fields(
        output.pick(report, plain, UTC)
        | {
            "arm": report["arm"] and report["arm"]["state"],
            "cooling until": output.format_time(report["cooldown"]["until"]),
            "required_grants": [need["grant"] for need in report["required_grants"]],
            "missing_grants": [need["grant"] for need in report["missing_grants"]],
            "undetermined": report["undetermined"],
        }
    )
    if report["remedies"]:
        click.echo("\n  ".join(["\nTo mend it:", *report["remedies"]]))


@triggers.command()
@options.as_json
def status(as_json: bool) -> None:
    """Say whether anything is running the triggers, and which of them have problems."""
    from scheduler.actions.triggers import manage

    with options.open_installation() as installation:
        state = manage.status(installation)
    if as_json:
        output.show_json(state)
        return
    output.show_fields(
        {
            "scheduler": state["scheduler"] or "none, so nothing fires. Start `dagbeat serve`.",
            "listener": state["listener"] or state["listener_problem"],
            "triggers": f"{state['enabled']:,} on, {state['disabled']:,} off",
        }
        | {
            each["id"]: each["problem"] + (f" Log: {each['log']}" if each["log"] else "")
            for each in state["problems"]
        }
    )


@triggers.command()
@click.argument("switch", type=click.Choice(["on", "off", "status"], case_sensitive=False))
@options.folder
@options.as_json
def login(switch: str, folder: Path, as_json: bool) -> None:
    """Start `serve FOLDER` whenever you log in."""
    from scheduler.server.login_service import LoginService

    service = LoginService(options.settings().home)
    if switch == "on":
        with options.open_installation() as installation:
            service.install(installation, folder)
    elif switch == "off":
        service.remove()
    state = service.status()
    if state["enabled"]:
        said = f"On, through {state['file']}. To start it now: {state['start']}"
    else:
        said = "Off." + (f" If it is running: {state['stop']}" if switch == "off" else "")
    output.show_done(state, said, as_json)
