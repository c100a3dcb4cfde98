"""What lets tasks outlive their scheduler, and keeps one DAG's faults from the others."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    _add_supervisors()


def _add_supervisors() -> None:
    op.create_table(
        "supervisors",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("born", sa.Double(), nullable=False),
        sa.Column("socket", sa.Text(), nullable=False),
        sa.Column("grace", sa.Double(), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
    )
    op.add_column("attempts", sa.Column("supervisor", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("supervisor", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("token", sa.Text(), nullable=True))
    op.add_column(
        "leader", sa.Column("draining", sa.Boolean(), nullable=False, server_default=sa.false())
    )
