"""Finds DAGs by their tags, which are stored inside the JSON of their settings."""

from collections import defaultdict

import msgspec
from sqlalchemy import Connection, select

from scheduler.store.db import tolerant_reads
from scheduler.store.db.schema import dags


class _Tagged(msgspec.Struct, gc=False):
    dag_id: str
    tags: tuple[str, ...] = ()


_decoder = msgspec.json.Decoder(_Tagged)


def dags_by_tag(conn: Connection) -> dict[str, list[str]]:
    """Return the ids of the DAGs that have each tag, retired ones included."""
    found = defaultdict(list)
    for dag in tolerant_reads.each(_decoder, conn.scalars(select(dags.c.head)).all()):
        for tag in dag.tags:
            found[tag].append(dag.dag_id)
    return dict(found)
