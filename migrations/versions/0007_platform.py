"""What fitting into a running platform needs."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    _record_what_deploys_replace()
    _keep_alerts()
    _keep_renames()
    _keep_last_runs()


def _keep_alerts() -> None:
    """Add the tables of new alerts, and of what each destination has yet to be sent."""
    op.create_table(
        "alerts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alert_destinations",
        sa.Column("name", sa.Text(), primary_key=True),
        sa.Column("outbox", sa.Text(), nullable=False),
    )


def _keep_renames() -> None:
    """Add the table of DAGs' former ids, and the id under which each run was made."""
    op.create_table(
        "renames",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("former_id", sa.Text(), nullable=False),
        sa.Column("dag_id", sa.Text(), nullable=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sqlite_autoincrement=True,
    )
    op.add_column("runs", sa.Column("first_dag_id", sa.Text(), nullable=True))


def _keep_last_runs() -> None:
    """Add the table of what the metrics need of a DAG's pruned runs."""
    op.create_table(
        "pruned_last_runs",
        sa.Column("dag_id", sa.Text(), primary_key=True),
        sa.Column("body", sa.Text(), nullable=False),
    )


def _record_what_deploys_replace() -> None:
    """Add what is needed to undo a deploy, and to keep it undone."""
    op.add_column("deploys", sa.Column("replaced", sa.Text()))
    op.add_column("deploys", sa.Column("undoes", sa.BigInteger()))
    op.add_column("sources", sa.Column("held_files", sa.Text()))
