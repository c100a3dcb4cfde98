"""Listing writeback DAGs, and arming or disarming them."""

from datetime import datetime

from sqlalchemy import Connection

from dag_parser.spec.dag import DagSettings
from scheduler.actions import dags as dag_actions
from scheduler.actions.access import identity
from scheduler.actions.installation import Installation
from scheduler.actions.results import Masked, Result, Unlisted
from scheduler.errors import UserError
from scheduler.rules.access.grants import ArmingStatus, arming_status
from scheduler.rules.requests import AccessWidened
from scheduler.store.access import audit, grants
from scheduler.store.ingest import dags
from scheduler.store.ingest.dags import StoredDag

ACTIONS = ("arm", "disarm", "deliver")


class Writeback(Result):
    """Where a writeback DAG delivers, and whether it is armed to do so."""

    dag_id: str
    state: str
    armed: bool
    reason: str | None
    remedy: str | None
    targets: Masked[list[str]]
    runs_as: str | None
    requires_grant: Unlisted[str | None]
    armed_by: str | None
    armed_at: datetime | None


def _status(conn: Connection, head: DagSettings) -> ArmingStatus:
    if not (head.access and head.access.writeback):
        raise UserError(f"DAG {head.dag_id!r} is no writeback. DAG(writeback=True) makes it one.")
    return arming_status(head.dag_id, head.access, grants.load_records(conn, head, None))


def summary(conn: Connection, head: DagSettings) -> Writeback:
    """Describe a writeback DAG, and refuse any other."""
    arm = _status(conn, head)
    assert head.access
    last = audit.recent(conn, ["arm"], head.dag_id, 1) if arm.state == "armed" else []
    return {
        "dag_id": head.dag_id,
        "state": arm.state,
        "armed": arm.state == "armed",
        "reason": arm.reason,
        "remedy": arm.remedy,
        "targets": [str(target) for target in head.access.targets],
        "runs_as": head.access.runs_as,
        "requires_grant": head.access.requires_grant,
        "armed_by": last[0].by if last else None,
        "armed_at": last[0].at if last else None,
    }


def listing(installation: Installation) -> list[Writeback]:
    """Return the live writeback DAGs by id."""
    with installation.database.read() as conn:
        heads = [dag.head for _, dag in sorted(dags.load(conn).items()) if not dag.retired_at]
        return [summary(conn, head) for head in heads if head.access and head.access.writeback]


def arm(installation: Installation, dag: StoredDag) -> Writeback:
    """Let a writeback deliver to the targets that it has now, and audit that."""
    dag_actions.require_live(dag)
    head = dag.head
    with installation.database.write() as conn:
        before = _status(conn, head)
        if before.state == "unconfigured_target":
            raise UserError(f"It cannot be armed: {before.reason}. To mend it: {before.remedy}")
        if before.state != "armed":
            grants.arm(conn, head.dag_id, before.fingerprint)
            targets = "; ".join(summary(conn, head)["targets"])
            identity.record(installation, conn, "arm", head.dag_id, targets)
            installation.post(conn, AccessWidened())
        return summary(conn, head)


def disarm(installation: Installation, dag: StoredDag) -> Writeback:
    """Stop a writeback from delivering, and audit that."""
    with installation.database.write() as conn:
        if grants.disarm(conn, dag.head.dag_id):
            identity.record(installation, conn, "disarm", dag.head.dag_id)
        return summary(conn, dag.head)
