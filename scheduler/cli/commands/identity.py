"""The `principals`, `secrets` and `writebacks` commands."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import click

from scheduler.cli import options, output
from scheduler.cli.commands.stored_values.shared import description, from_stdin
from scheduler.cli.options import Group

name_argument = click.argument("name", callback=lambda _ctx, _param, text: text.strip())


def _show(
    rows: Sequence[Mapping[str, Any]], columns: dict[str, str], empty: str, as_json: bool
) -> None:
    if as_json:
        return output.show_json(rows)
    return output.show_records(list(columns), list(columns.values()), rows, empty)


def _show_audit(
    actions: Collection[str] | None, name: str | None, limit: int | None, as_json: bool
) -> None:
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        wanted = output.rows_wanted(limit, as_json)
        rows = identity.audit(installation, actions, name and name.strip(), wanted)
    columns = {"At": "at", "By": "by", "Action": "action", "Of": "subject", "Detail": "detail"}
    _show(rows, columns, "Nothing is on record.", as_json)
    if not as_json:
        output.note_if_cut(rows, limit)


@click.group(cls=Group)
def principals() -> None:
    """Keep the identities that runs act as, and their grants."""


@principals.command()
@name_argument
@description
@options.as_json
def add(name: str, description: str | None, as_json: bool) -> None:
    """Add a principal, with no grants."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        added = identity.add(installation, name, description)
    output.show_done(added, f"Added the principal {added['name']}.", as_json)


@principals.command("list")
@options.as_json
def list_principals(as_json: bool) -> None:
    """List principals with their grants."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        rows = identity.principals(installation)
    columns = {"Principal": "name", "Grants": "grants", "Description": "description"}
    _show(rows, columns, "No principals. `dagbeat principals add NAME` makes one.", as_json)


@principals.command()
@name_argument
@options.as_json
def remove(name: str, as_json: bool) -> None:
    """Remove a principal. Whatever runs as it is refused from then on."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        name = identity.remove(installation, name)
    output.show_done({"name": name}, f"Removed the principal {name}.", as_json)


def _grant_command(verb: str, text: str) -> None:
    @principals.command(verb, help=text)
    @name_argument
    @click.argument("grants", metavar="GRANT...", nargs=-1, required=True)
    @options.as_json
    def command(name: str, grants: tuple[str, ...], as_json: bool) -> None:
        from scheduler.actions.access import identity

        with options.open_installation() as installation:
            now = identity.change_grants(installation, name, grants, give=verb == "grant")
        held = ", ".join(now["grants"]) or "nothing"
        output.show_done(now, f"{now['name']} holds: {held}", as_json)


_grant_command("grant", "Give grants: secret:NAME, dataset:URI, writeback:DAG, or a name.")
_grant_command("revoke", "Take grants away. Runs under way lose them at once.")


@principals.command("history")
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Also what was done to DAGs and runs.")
@options.limit
@options.as_json
def principal_history(name: str | None, everything: bool, limit: int | None, as_json: bool) -> None:
    """Who changed principals, grants and secrets, signed in or answered an approval, and when."""
    from scheduler.actions.access.identity import PRINCIPAL_ACTIONS

    _show_audit(None if everything else PRINCIPAL_ACTIONS, name, limit, as_json)


@click.group(cls=Group)
def secrets() -> None:
    """Keep values that only granted principals can read."""


@secrets.command("set")
@name_argument
@options.as_json
def set_secret(name: str, as_json: bool) -> None:
    """Store a secret, read from standard input or a prompt. No command shows it again."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        identity.set_secret(installation, name, from_stdin("The secret"))
    output.show_done({"name": name}, f"Set the secret {name}.", as_json)


@secrets.command("list")
@options.as_json
def list_secrets(as_json: bool) -> None:
    """List secrets by name, with the principals that may use each."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        rows = identity.secrets(installation)
    columns = {"Secret": "name", "Principals": "principals", "Set": "set_at", "By": "set_by"}
    _show(rows, columns, "No secrets. `dagbeat secrets set NAME` stores one.", as_json)


@secrets.command("remove")
@name_argument
@options.as_json
def remove_secret(name: str, as_json: bool) -> None:
    """Remove a secret."""
    from scheduler.actions.access import identity

    with options.open_installation() as installation:
        identity.remove_secret(installation, name)
    output.show_done({"name": name}, f"Removed the secret {name}.", as_json)


@click.group(cls=Group)
def writebacks() -> None:
    """Arm the DAGs that deliver to outside systems."""


@writebacks.command("list")
@options.as_json
def list_writebacks(as_json: bool) -> None:
    """List writebacks, with their targets and what holds them."""
    from scheduler.actions.access import writebacks as action

    with options.open_installation() as installation:
        rows = action.listing(installation)
    columns = {"DAG": "dag_id", "State": "state", "Targets": "targets", "Next step": "remedy"}
    _show(rows, columns, "No writebacks. DAG(writeback=True) makes one.", as_json)


def _arm_command(verb: str, text: str) -> None:
    @writebacks.command(verb, help=text)
    @click.argument("name", metavar="DAG")
    @options.as_json
    def command(name: str, as_json: bool) -> None:
        from scheduler.actions import dags
        from scheduler.actions.access import writebacks as action

        with options.open_installation() as installation:
            dag = dags.require(installation, name)
            now = (action.arm if verb == "arm" else action.disarm)(installation, dag)
        said = f"armed, to {'; '.join(now['targets'])}" if now["armed"] else "held"
        output.show_done(now, f"{now['dag_id']} is {said}.", as_json)


_arm_command("arm", "Let a writeback deliver to the targets that it has now.")
_arm_command("disarm", "Hold a writeback again. Runs under way deliver no more.")


@writebacks.command("history")
@click.argument("name", metavar="[DAG]", required=False)
@options.limit
@options.as_json
def writeback_history(name: str | None, limit: int | None, as_json: bool) -> None:
    """Each arming and each delivery, with who and when."""
    from scheduler.actions.access.writebacks import ACTIONS

    _show_audit(ACTIONS, name, limit, as_json)
