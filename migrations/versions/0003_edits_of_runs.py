"""What clears, marks and cancels need to remember, and the task instance behind an event."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("first_version_id", sa.BigInteger(), nullable=True))
    op.add_column("runs", sa.Column("first_snapshot", sa.Text(), nullable=True))
    op.add_column("runs", sa.Column("timed_from", sa.DateTime(timezone=True), nullable=True))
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
