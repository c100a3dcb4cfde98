"""What an agent may not do to triggers and pauses, whatever its key."""

from typing import Any

from scheduler.actions import dags
from scheduler.actions.access import writebacks
from scheduler.actions.installation import Installation
from scheduler.actions.triggers import manage
from scheduler.errors import UserError
from scheduler.mcp.answers import Arguments
from scheduler.rules.reasons import command

# Adding a webhook returns its token. A polled kind runs or reads things on the scheduler's host,
# where a command could arm a writeback or print a secret.
KINDS = ("cron", "dag", "change", "threshold")


def unless_armed(installation: Installation, arguments: Arguments) -> dict[str, Any]:
    """Refuse a change that would let an armed writeback deliver unattended, with no new arming."""
    if "trigger_id" in arguments:
        dag_id = manage.require(installation, arguments["trigger_id"]).dag_id
    else:
        dag_id = arguments["dag_id"]
    head = dags.require(installation, dag_id).head
    if writebacks.has_arming(installation, head):
        raise UserError(
            f"{head.dag_id!r} is an armed writeback, so this could start deliveries that no person "
            "has approved. Ask a person to make the change. Or call disarm_writeback, make it, and "
            f"ask a person to run `{command('writebacks', 'arm', head.dag_id)}`."
        )
    return dict(arguments)


def as_update(installation: Installation, arguments: Arguments) -> dict[str, Any]:
    """Add the trigger's kind, which the route asks for, unless its DAG is an armed writeback."""
    kind = manage.require(installation, arguments["trigger_id"]).spec.kind
    return unless_armed(installation, arguments) | {"kind": kind}
