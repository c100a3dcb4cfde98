"""Checks what a caller may do beyond its level, such as running a DAG as a principal."""

from dag_parser.spec.dag import DagSettings
from dag_parser.spec.triggers import AnyTrigger
from scheduler.actions.access.caller import Forbidden, current_caller
from scheduler.actions.installation import Installation
from scheduler.rules.access.callers import Caller
from scheduler.rules.access.grants import ADMINISTRATOR, identity_of
from scheduler.store.access import grants
from scheduler.store.runs.dag_runs import RunRow


def non_admin_caller() -> Caller | None:
    """Return the caller, or None if it is an administrator. A missing caller is refused."""
    caller = current_caller()
    return None if caller.level == "admin" else caller


def own_identity() -> str | None:
    """Return the identity of the runs that the caller starts. None is the administrator's."""
    caller = non_admin_caller()
    return caller.identity if caller else None


def check_admin(because: str) -> None:
    """Refuse any caller but an administrator, with the reason `because`."""
    if caller := non_admin_caller():
        raise Forbidden(f"{because}, so it needs an admin key. {caller.name} is {caller.level}.")


def check_acts_as(head: DagSettings, own: str | None = None) -> None:
    """Refuse a caller that may not act as the DAG's principal, or as a trigger's or run's `own`."""
    caller, who = non_admin_caller(), identity_of(head, own)
    if caller and who and ":" not in who and who not in caller.acts_as:
        is_key = caller.name.startswith("key:")
        maker, made = ("keys add NAME", "key") if is_key else ("web --link --as NAME", "session")
        raise Forbidden(
            f"This runs {head.dag_id!r} as the principal {who!r}, and {caller.name} may not act as "
            f"it. `dagbeat {maker} --level operate --acts-as {who}` makes a {made} that may."
        )


def check_rerun(installation: Installation, head: DagSettings, run: RunRow) -> None:
    """Check the right to clear or mark a run, which goes on under the identity that it had."""
    check_acts_as(head)
    check_acts_as(head, run.principal)
    if non_admin_caller() and (run.principal or "").startswith(ADMINISTRATOR):
        with installation.database.read() as conn:
            if head.access or grants.secret_names(conn):
                check_admin("An administrator started this run, and it may read every secret")


def check_trigger(head: DagSettings, spec: AnyTrigger) -> None:
    """Check the right to add a trigger, change it, or turn it on."""
    if spec.needs_admin:
        check_admin(f"This {spec.kind} trigger runs or reads things on the scheduler's host")
    check_acts_as(head, spec.runs_as)
