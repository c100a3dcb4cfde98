"""A source, and each version of a DAG, may name an interpreter."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("sources", sa.Column("python", sa.Text(), nullable=True))
    op.add_column("versions", sa.Column("python", sa.Text(), nullable=True))
