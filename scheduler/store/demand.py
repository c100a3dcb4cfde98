"""Stores each DAG's freshness, and the demand that it holds."""

from collections.abc import Collection

import msgspec
from sqlalchemy import Connection, select

from scheduler.rules.demand.graph import DemandNode, DemandState
from scheduler.store.db import tolerant_reads
from scheduler.store.db.batches import AnyRow, narrowed
from scheduler.store.db.schema import demand

_states = msgspec.json.Decoder(DemandState)


def load(
    conn: Connection, dag_ids: Collection[str] | None = None, *, strict: bool = False
) -> dict[str, DemandState]:
    """Return the states by DAG id. Unless `strict`, those that cannot be read are left out."""
    query = narrowed(conn, select(demand), demand.c.dag_id, dag_ids)
    return dict(tolerant_reads.rows(conn, query, demand.c.dag_id, _decoded, strict=strict))


def _decoded(row: AnyRow) -> tuple[str, DemandState]:
    return row.dag_id, _states.decode(row.state)


def row_of(node: DemandNode) -> dict[str, str]:
    """Return the row that stores a node's state."""
    return {"dag_id": node.dag_id, "state": msgspec.json.encode(node.state).decode()}
