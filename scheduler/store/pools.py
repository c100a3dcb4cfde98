"""Pools: named limits on how many tasks run at once."""

from sqlalchemy import Connection, select

from scheduler.store.schema import pools


def sizes(conn: Connection) -> dict[str, int]:
    return dict(conn.execute(select(pools.c.name, pools.c.slots)).all())
