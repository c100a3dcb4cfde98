"""Catching a scheduler at a chosen statement, by holding a lock that the statement needs."""

from contextlib import contextmanager

from sqlalchemy import text


def backends(stage, where):
    """The ids of those that serve a dagbeat process."""
    query = text(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() "
        f"AND application_name LIKE 'dagbeat-%' AND {where}"
    )
    with stage.engine.connect() as conn:
        return conn.scalars(query).all()


def disconnect(stage, backend):
    with stage.engine.connect() as conn:
        conn.execute(text("SELECT pg_terminate_backend(:pid, 30000)"), {"pid": backend})


@contextmanager
def writes_blocked(stage, table):
    """Yields a function that waits for a backend to be blocked, and returns its id."""
    with stage.engine.begin() as conn:
        conn.execute(text(f"LOCK TABLE {table} IN SHARE MODE"))
        yield lambda: stage.until(lambda: backends(stage, "wait_event = 'relation'"))[0]
