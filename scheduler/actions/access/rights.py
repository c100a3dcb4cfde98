"""What a key may do beyond its level. A command has no caller, and may do everything."""

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import AnyTrigger
from scheduler.actions.installation import CALLER, Installation
from scheduler.errors import UserError
from scheduler.rules.access.callers import Caller
from scheduler.rules.access.grants import ADMINISTRATOR, identity_of
from scheduler.store.access import grants
from scheduler.store.runs.dag_runs import RunRow


class Forbidden(UserError):
    """Another key could have done it."""


def non_admin_caller() -> Caller | None:
    """The caller, unless it is the administrator."""
    caller = CALLER.get()
    return None if caller is None or caller.level == "admin" else caller


def own_identity() -> str | None:
    """Of the runs that are asked for now. None is the administrator's."""
    caller = non_admin_caller()
    return caller.name if caller else None


def check_admin(because: str) -> None:
    if caller := non_admin_caller():
        raise Forbidden(f"{because}, so it needs an admin key. {caller.name} is {caller.level}.")


def check_acts_as(head: DagSettings, own: str | None = None) -> None:
    """`own` is the identity that a trigger or a run has, in place of its DAG's."""
    caller, who = non_admin_caller(), identity_of(head, own)
    if caller and who and ":" not in who and who not in caller.acts_as:
        raise Forbidden(
            f"This runs {head.dag_id!r} as the principal {who!r}, and {caller.name} may not act as "
            f"it. `dagbeat keys add NAME --level operate --acts-as {who}` makes a key that may."
        )


def check_rerun(installation: Installation, head: DagSettings, run: RunRow) -> None:
    """A run that is cleared or marked goes on under the identity that it had."""
    check_acts_as(head)
    check_acts_as(head, run.principal)
    if non_admin_caller() and (run.principal or "").startswith(ADMINISTRATOR):
        with installation.database.read() as conn:
            if head.access or grants.secret_names(conn):
                check_admin("An administrator started this run, and it may read every secret")


def check_trigger(head: DagSettings, spec: AnyTrigger) -> None:
    """To add it, change it, or turn it on."""
    if spec.needs_admin:
        check_admin(f"This {spec.kind} trigger runs or reads things on the scheduler's host")
    check_acts_as(head, spec.runs_as)
