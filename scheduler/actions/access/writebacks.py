"""Listing writeback DAGs, and arming or disarming them."""

import re
from datetime import datetime
from typing import Annotated

from sqlalchemy import Connection

from dag_parser.spec.access import WritebackTarget
from dag_parser.spec.dag import DagSettings
from scheduler.actions import dags as dag_actions
from scheduler.actions.access import identity
from scheduler.actions.access.caller import current_caller
from scheduler.actions.installation import Installation
from scheduler.actions.results import Doc, Masked, Result, Unlisted
from scheduler.errors import Conflict, UserError
from scheduler.rules.access.grants import AccessRecords, ArmingStatus, arming_status
from scheduler.rules.fingerprints import digest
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
    servers: Annotated[list[str | None], Doc("For each target, where its connection or URL leads.")]
    fingerprint: Annotated[str | None, Doc("For `arm/confirm`. Null unless the caller may arm.")]
    runs_as: str | None
    requires_grant: Unlisted[str | None]
    armed_by: str | None
    armed_at: datetime | None


def _status(head: DagSettings, records: AccessRecords) -> ArmingStatus:
    if not (head.access and head.access.writeback):
        raise UserError(f"DAG {head.dag_id!r} is no writeback. DAG(writeback=True) makes it one.")
    return arming_status(head.dag_id, head.access, records)


def _server_of(target: WritebackTarget, records: AccessRecords) -> str | None:
    """Return the server that a target is on, without a password, or None if it names none."""
    from dag_parser.sdk.integrations.http.hook import base_url_of

    info = records.connections.get(target.connection_id or "")
    if target.kind == "http":
        url = base_url_of(info) if info else target.place or ""
        parts = re.match(r"(\w+://)(?:[^/?#]*@)?([^/?#]+)", url)
        return parts[1] + parts[2] if parts else None
    if info is None:
        return None
    login, port = f"{info.login}@" if info.login else "", f":{info.port}" if info.port else ""
    host = (info.host or "").rpartition("@")[2]
    return f"{info.conn_type}://{login}{host}{port}/{info.schema or ''}".rstrip("/")


def summary(conn: Connection, head: DagSettings) -> Writeback:
    """Describe a writeback DAG, and refuse any other."""
    records = grants.load_records(conn, head, None)
    arm = _status(head, records)
    assert head.access
    last = audit.recent(conn, ["arm"], head.dag_id, 1) if arm.state == "armed" else []
    return {
        "dag_id": head.dag_id,
        "state": arm.state,
        "armed": arm.state == "armed",
        "reason": arm.reason,
        "remedy": arm.remedy,
        "targets": [str(target) for target in head.access.targets],
        "servers": [_server_of(target, records) for target in head.access.targets],
        # It is made from the unmasked targets, so it could confirm a guess at a password.
        "fingerprint": digest([arm.fingerprint, head.access.runs_as])
        if current_caller().sees_credentials
        else None,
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


def has_arming(installation: Installation, head: DagSettings) -> bool:
    """Return whether a DAG is a writeback that was armed, and has not been disarmed since.

    It may look held here and yet deliver, as when only the scheduler's environment has its
    connection.
    """
    with installation.database.read() as conn:
        return grants.load_records(conn, head, None).armed_for is not None


def arm(installation: Installation, dag: StoredDag, fingerprint: str | None = None) -> Writeback:
    """Let a writeback deliver to the targets that it has now, and audit that.

    With the `fingerprint` of a `summary`, it is refused unless that still describes it.
    """
    dag_actions.require_live(dag)
    head = dag.head
    with installation.database.write() as conn:
        before, described = (
            _status(head, grants.load_records(conn, head, None)),
            summary(conn, head),
        )
        if fingerprint not in (None, described["fingerprint"]):
            raise Conflict(
                "Its target, server or principal has changed since it was shown, "
                "so it was not armed. Check it again."
            )
        if before.state == "unconfigured_target":
            raise UserError(f"It cannot be armed: {before.reason}. To mend it: {before.remedy}")
        if before.state != "armed":
            grants.arm(conn, head.dag_id, before.fingerprint)
            targets = "; ".join(described["targets"])
            identity.record(installation, conn, "arm", head.dag_id, targets)
            installation.post(conn, AccessWidened())
        return summary(conn, head)


def disarm(installation: Installation, dag: StoredDag) -> Writeback:
    """Stop a writeback from delivering, and audit that."""
    with installation.database.write() as conn:
        if grants.disarm(conn, dag.head.dag_id):
            identity.record(installation, conn, "disarm", dag.head.dag_id)
        return summary(conn, dag.head)
