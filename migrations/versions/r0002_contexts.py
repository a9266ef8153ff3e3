"""Interactions, domains and known functions with a job, and the features that its network needs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("input_notes", sa.JSON))
    op.add_column("jobs", sa.Column("embedded", sa.BigInteger))
    serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    for table, name, kind in (("contexts", "context", sa.JSON()), ("features", "vector", sa.LargeBinary())):
        op.create_table(
            table,
            sa.Column("job", serial, sa.ForeignKey("jobs.number", ondelete="CASCADE"), nullable=False),
            sa.Column("position", sa.Integer, nullable=False),
            sa.Column(name, kind, nullable=False),
            sa.PrimaryKeyConstraint("job", "position"),
        )
