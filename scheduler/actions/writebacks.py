"""Seeing where writebacks deliver, and arming them."""

from typing import Any

from sqlalchemy import Connection

from dag_parser.spec.dag import DagHead
from scheduler.actions import dags as dag_actions
from scheduler.actions.installation import Installation, whoami
from scheduler.errors import Refusal
from scheduler.rules.access import Arm, arm_of
from scheduler.rules.requests import AccessWidened
from scheduler.store import access, dags, inbox
from scheduler.store.dags import StoredDag

ACTIONS = ("arm", "disarm", "deliver")


def _arm_of(conn: Connection, head: DagHead) -> Arm:
    if not (head.access and head.access.writeback):
        raise Refusal(f"DAG {head.dag_id!r} is no writeback. DAG(writeback=True) makes it one.")
    return arm_of(head.dag_id, head.access, access.facts(conn, head, None))


def summary(conn: Connection, head: DagHead) -> dict[str, Any]:
    arm = _arm_of(conn, head)
    assert head.access
    last = access.recorded(conn, ["arm"], head.dag_id, 1) if arm.state == "armed" else []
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


def listing(found: Installation) -> list[dict[str, Any]]:
    with found.database.read() as conn:
        heads = [dag.head for _, dag in sorted(dags.load(conn).items()) if not dag.retired_at]
        return [summary(conn, head) for head in heads if head.access and head.access.writeback]


def arm(found: Installation, dag: StoredDag) -> dict[str, Any]:
    dag_actions.require_live(dag)
    head = dag.head
    with found.database.write() as conn:
        before = _arm_of(conn, head)
        if before.state == "unconfigured_target":
            raise Refusal(f"It cannot be armed: {before.reason}. To mend it: {before.remedy}")
        if before.state != "armed":
            access.arm(conn, head.dag_id, before.fingerprint)
            targets = "; ".join(summary(conn, head)["targets"])
            access.record(conn, found.clock.now(), whoami(), "arm", head.dag_id, targets)
            inbox.post(found.database, conn, AccessWidened(), found.clock.now())
        return summary(conn, head)


def disarm(found: Installation, dag: StoredDag) -> dict[str, Any]:
    with found.database.write() as conn:
        if access.disarm(conn, dag.head.dag_id):
            access.record(conn, found.clock.now(), whoami(), "disarm", dag.head.dag_id)
        return summary(conn, dag.head)
