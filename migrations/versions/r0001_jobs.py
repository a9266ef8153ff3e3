"""Jobs, their proteins, taxa, results and chunks; models, workers and API keys."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _counts(*names: str) -> list[sa.Column[int]]:
    return [sa.Column(name, sa.BigInteger, server_default="0", nullable=False) for name in names]


def _job() -> sa.Column[int]:
    return sa.Column("job", _SERIAL, sa.ForeignKey("jobs.number", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("revoked_at", sa.Double),
        sa.Column("used_at", sa.Double),
        *_counts("jobs", "proteins", "residues"),
    )
    op.create_table(
        "models",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("card", sa.Text, nullable=False),
        sa.Column("classes", sa.LargeBinary, nullable=False),
        sa.Column("reference", sa.Text),
        sa.Column("loaded_at", sa.Double, nullable=False),
    )
    op.create_table(
        "jobs",
        sa.Column("number", _SERIAL, primary_key=True),
        sa.Column("id", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text),
        sa.Column("parent", _SERIAL, sa.ForeignKey("jobs.number", ondelete="CASCADE"), index=True),
        sa.Column("client", sa.Text, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("api_key", sa.Text, sa.ForeignKey("api_keys.name")),
        sa.Column("idempotency_key", sa.LargeBinary, unique=True),
        sa.Column("fingerprint", sa.LargeBinary),
        sa.Column("choices", sa.JSON, nullable=False),
        sa.Column("taxon", sa.JSON),
        sa.Column("genetic_code", sa.Integer),
        sa.Column("deepgoweb", sa.JSON),
        sa.Column("ignored_lines", sa.JSON),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("model", sa.Text, sa.ForeignKey("models.key")),
        *_counts("restarts", "total", "skipped", "warned", "done", "reused", "failed", "forbidden"),
        *_counts("residues", "residues_done", "service", "turn"),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double, index=True),
        sa.Column("retention_days", sa.Double),
        sa.Column("expires_at", sa.Double, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "proteins",
        _job(),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("warnings", sa.JSON),
        sa.Column("skipped", sa.Text),
        sa.Column("failure", sa.Text),
        sa.Column("original_id", sa.Text),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("sequence", sa.Text, nullable=False),
        sa.Column("verbatim", sa.JSON),
        sa.Column("taxon", sa.BigInteger),
        sa.PrimaryKeyConstraint("job", "position"),
    )
    noted = sa.text("warnings IS NOT NULL OR skipped IS NOT NULL OR failure IS NOT NULL")
    op.create_index(
        "ix_proteins_noted", "proteins", ["job", "position"], postgresql_where=noted, sqlite_where=noted
    )
    op.create_table(
        "taxa",
        _job(),
        sa.Column("id", sa.BigInteger, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("lineage", sa.JSON, nullable=False),
        sa.Column("rules", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("job", "id"),
    )
    op.create_table(
        "taxon_rules",
        _job(),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("go_ids", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("job", "number"),
    )
    op.create_table(
        "results",
        _job(),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("reuse_key", sa.LargeBinary, index=True),
        sa.Column("reported", sa.LargeBinary, nullable=False),
        sa.Column("scores", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("job", "position"),
    )
    op.create_table(
        "chunks",
        sa.Column("number", _SERIAL, primary_key=True),
        _job(),
        sa.Column("start", sa.Integer, nullable=False),
        sa.Column("stop", sa.Integer, nullable=False),
        *_counts("attempt", "failures"),
        sa.Column("worker", sa.Text),
        sa.Column("leased_until", sa.Double, index=True),
        sa.Column("carried", sa.LargeBinary),
        sa.Index("ix_chunks_job", "job", "start"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("device", sa.Text, nullable=False),
        sa.Column("model", sa.Text, sa.ForeignKey("models.key"), nullable=False),
        sa.Column("speed", sa.Double),
        sa.Column("alive_until", sa.Double, nullable=False),
        *_counts("proteins", "residues", "failures"),
    )
