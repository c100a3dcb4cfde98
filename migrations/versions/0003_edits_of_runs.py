"""What clears, marks and cancels need to remember, and the task instance behind an event."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("first_version_id", sa.BigInteger(), nullable=True))
    op.add_column("runs", sa.Column("first_snapshot", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("timed_from", sa.DateTime(timezone=True), nullable=True))
    op.add_column(
        "runs", sa.Column("live_again", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in ("was_stopped", "teardown_due"):
        op.add_column(
            "tasks", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.add_column("marks", sa.Column("map_index", sa.Integer(), nullable=True))
    op.add_column("events", sa.Column("map_index", sa.Integer(), nullable=True))
    op.add_column(
        "lanes", sa.Column("cancelled", sa.BigInteger(), nullable=False, server_default="0")
    )
    tasks = sa.table("tasks", sa.column("error"), sa.column("was_stopped"))
    stopped = tasks.c.error.startswith("Stopped by fail_fast, since ", autoescape=True)
    op.execute(tasks.update().where(stopped).values(was_stopped=True))
    runs = sa.table("runs", *map(sa.column, ("started_at", "ended_at", "timed_from")))
    op.execute(runs.update().where(runs.c.ended_at.is_(None)).values(timed_from=runs.c.started_at))
    _count_cancelled_runs()


def _count_cancelled_runs() -> None:
    """Backfills had counted these as failed."""
    runs = sa.table("runs", *map(sa.column, ("backfill_id", "dag_id", "state")))
    lanes = sa.table("lanes", *map(sa.column, ("backfill_id", "dag_id", "failed", "cancelled")))
    lane = runs.c.backfill_id, runs.c.dag_id
    cancelled = sa.select(*lane, sa.func.count()).group_by(*lane)
    cancelled = cancelled.where(runs.c.state == "cancelled", runs.c.backfill_id.is_not(None))
    for backfill_id, dag_id, count in op.get_bind().execute(cancelled).all():
        own = lanes.update().filter_by(backfill_id=backfill_id, dag_id=dag_id)
        moved = {"cancelled": count, "failed": lanes.c.failed - count}
        op.execute(own.where(lanes.c.failed >= count).values(moved))
