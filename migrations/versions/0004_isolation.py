"""What lets tasks outlive their scheduler, and keeps one DAG's faults from the others."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_supervisors()
    _add_usage()
    _add_readiness_of_errands()
    _add_work_left_for_later()
    _add_set_aside()


def _add_supervisors() -> None:
    op.create_table(
        "supervisors",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("born", sa.Double(), nullable=False),
        sa.Column("socket", sa.Text(), nullable=False),
        sa.Column("database", sa.Text(), nullable=False),
        sa.Column("grace", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
    )
    op.add_column("attempts", sa.Column("supervisor", sa.Text(), nullable=True))
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("attempts", sa.Column("version_id", number, nullable=True))
    op.add_column("jobs", sa.Column("supervisor", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("token", sa.Text(), nullable=True))
    op.add_column(
        "leader", sa.Column("draining", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def _add_usage() -> None:
    op.add_column("attempts", sa.Column("peak_memory", sa.BigInteger(), nullable=True))
    op.add_column("attempts", sa.Column("cpu_seconds", sa.Double(), nullable=True))


def _add_readiness_of_errands() -> None:
    op.add_column("errands", sa.Column("ready_on", sa.Text(), nullable=True))


def _add_set_aside() -> None:
    op.create_table(
        "set_aside",
        sa.Column("dag_id", sa.Text(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column(
            "version_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False
        ),
    )
    op.create_table(
        "trigger_positions",
        sa.Column("dag_id", sa.Text(), primary_key=True),
        sa.Column("trigger_id", sa.Text(), primary_key=True),
        sa.Column("position", sa.Text(), nullable=False),
    )


def _add_work_left_for_later() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.create_table(
        "carried_events",
        sa.Column("event_id", number, primary_key=True, autoincrement=False),
        sa.Column("dag_id", sa.Text(), primary_key=True),
        sa.Column("first_run", number, nullable=False),
        sa.Column("last_run", number, nullable=True),
    )
    op.create_index("carried_by_dag", "carried_events", ["dag_id", "last_run"])
    op.create_table(
        "unheard_events", sa.Column("event_id", number, primary_key=True, autoincrement=False)
    )
    op.create_table("deleted_runs", sa.Column("run", number, primary_key=True, autoincrement=False))
    op.add_column("runs", sa.Column("remainder", sa.Text(), nullable=True))
    # The next leader finds out which queued runs are blocked, as it starts them.
    op.add_column(
        "runs", sa.Column("blocked", sa.Boolean(), nullable=False, server_default=sa.false())
    )
