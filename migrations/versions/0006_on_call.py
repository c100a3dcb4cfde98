"""What the pages for a team on call need."""

import json
from contextlib import suppress
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    _name_people()
    _keep_details_of_attempts()
    _time_waits()
    _number_versions()
    _keep_file_problems()
    _index_ends()
    _index_backfills_runs()


def _keep_details_of_attempts() -> None:
    """Add the table of rendered fields and links."""
    run = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "attempt_details",
        sa.Column("run", run, primary_key=True, autoincrement=False),
        sa.Column("task_id", sa.Text(), primary_key=True, autoincrement=False),
        sa.Column("map_index", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("try_number", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("body", sa.Text(), nullable=False),
    )


def _name_people() -> None:
    """Record who sent each request, and move sign-in links and browsers out of `keys`."""
    op.add_column("requests", sa.Column("by", sa.Text(), nullable=True))
    instant = sa.DateTime(timezone=True)
    sessions = op.create_table(
        "sessions",
        sa.Column("id", sa.Text(), primary_key=True, autoincrement=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("level", sa.Text(), nullable=False),
        sa.Column("acts_as", sa.Text(), nullable=False),
        sa.Column("created_at", instant, nullable=False),
        sa.Column("expires_at", instant, nullable=False),
        sa.Column("invited_by", sa.Text(), nullable=True),
        sa.Column("key_hash", sa.Text(), nullable=True),
        sa.UniqueConstraint("token_hash", name="sessions_by_token"),
    )
    op.create_index("sessions_by_expiry", "sessions", ["expires_at"])
    texts = "name", "token_hash", "level", "acts_as", "created_by"
    keys = sa.table("keys", *map(sa.column, texts), sa.column("created_at", instant))
    for prefix, kind, days in (("link:", "unused link", 1), ("browser:", "link", 30)):
        own = keys.c.name.startswith(prefix)
        for key in op.get_bind().execute(sa.select(keys).where(own)).all():
            moved = sessions.insert().values(
                id=key.name.removeprefix(prefix),
                token_hash=key.token_hash,
                kind=kind,
                name=key.created_by,
                level=key.level,
                acts_as=key.acts_as,
                created_at=key.created_at,
                expires_at=key.created_at + timedelta(days=days),
                invited_by=key.created_by,
            )
            op.execute(moved)
        op.execute(keys.delete().where(own))


def _time_waits() -> None:
    """Record how long each try is queued, and when it waits without a slot."""
    for table in ("tasks", "attempts"):
        op.add_column(table, sa.Column("queued_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("attempts", sa.Column("phases", sa.Text(), nullable=True))


def _number_versions() -> None:
    """Number each DAG's versions from 1."""
    op.add_column("versions", sa.Column("number", sa.Integer(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE versions SET number = (SELECT count(*) FROM versions AS own"
        " WHERE own.dag_id = versions.dag_id AND own.id <= versions.id)"
    )


def _keep_file_problems() -> None:
    """Keep each source's problems, which until its next ingest are its files' errors."""
    op.add_column("sources", sa.Column("problems", sa.Text(), nullable=True))
    files = sa.table("files", *map(sa.column, ("source", "path", "record")))
    failing = sa.select(files).where(files.c.record.contains('"error":{')).order_by(files.c.path)
    found: dict[str, list[object]] = {}
    for source, _, record in op.get_bind().execute(failing).all():
        with suppress(ValueError, KeyError):
            problem = {"source": source, "problem": json.loads(record)["error"]}
            found.setdefault(source, []).append(problem)
    sources = sa.table("sources", sa.column("name"), sa.column("problems"))
    for source, problems in found.items():
        own = sources.update().where(sources.c.name == source)
        op.execute(own.values(problems=json.dumps(problems)))


def _index_ends() -> None:
    """Index runs by when they ended, and the tasks that have failed."""
    ended, failed = "ended_at IS NOT NULL", "state = 'failed' AND NOT dormant"
    for name, table, condition, columns in (
        ("runs_by_end", "runs", ended, ["dag_id", "ended_at", "id", "state"]),
        ("runs_by_state", "runs", ended, ["state", "ended_at", "id", "run_type", "dag_id"]),
        ("tasks_failed", "tasks", failed, ["run", "ended_at"]),
    ):
        where: Any = sa.text(condition)
        op.create_index(name, table, columns, postgresql_where=where, sqlite_where=where)


def _index_backfills_runs() -> None:
    """Index runs by the backfill that made them."""
    where: Any = sa.text("backfill_id IS NOT NULL")
    columns = ["backfill_id", "logical_date", "id", "state"]
    op.create_index("runs_by_backfill", "runs", columns, postgresql_where=where, sqlite_where=where)
