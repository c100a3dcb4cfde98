"""Reads the ids that DAGs have had before, and keeps the leader's passes apart from a rename."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select, update

from scheduler.store.db.batches import among
from scheduler.store.db.schema import renames

# Each pass reads this before it writes. On Postgres, that takes a lock that `hold_passes` awaits.
LAST_RENAME = func.coalesce(
    select(renames.c.id)
    .order_by(renames.c.id.desc())
    .limit(1)
    .with_for_update(read=True, key_share=True)
    .scalar_subquery(),
    0,
)


def hold_passes(conn: Connection) -> None:
    """Wait for the leader's pass to end, and let no other begin until this transaction has.

    On SQLite any write does that. On Postgres, readers and the renewal of the lease go on.
    """
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql("LOCK TABLE renames IN EXCLUSIVE MODE")


def load(conn: Connection) -> dict[str, str]:
    """Return the present id for each id that a DAG has had before."""
    query = select(*renames.c["former_id", "dag_id"]).where(renames.c.dag_id.is_not(None))
    return dict(conn.execute(query).all())


def present_id(conn: Connection, former_id: str) -> str | None:
    """Return the id that a DAG has now, if it once had this one."""
    query = select(renames.c.dag_id).filter_by(former_id=former_id)
    return conn.scalars(query.where(renames.c.dag_id.is_not(None))).first()


def of(conn: Connection, dag_id: str) -> list[str]:
    """Return the ids that a DAG has had before, oldest first."""
    query = select(renames.c.former_id).filter_by(dag_id=dag_id)
    return list(conn.scalars(query.order_by(renames.c.id)))


def release(conn: Connection, ids: Collection[str]) -> None:
    """Stop these ids from standing for other DAGs, since DAGs have them again."""
    if ids:
        conn.execute(
            update(renames).where(among(conn, renames.c.former_id, ids)).values(dag_id=None)
        )
