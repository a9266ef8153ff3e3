"""The schema, for SQLite and Postgres alike. A change here needs a migration.

Times are seconds since 1970 by the database's clock, so that hosts need not agree on the time.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    or_,
)

REVISION = 2

# SQLite alters a table by copying it, which needs every constraint to have a name.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)
_Serial = BigInteger().with_variant(Integer, "sqlite")
_Json = JSON(none_as_null=True)


def _job(*, primary_key: bool = False) -> Column[int]:
    return Column(
        "job", ForeignKey("jobs.number", ondelete="CASCADE"), nullable=False, primary_key=primary_key
    )


def _count(name: str) -> Column[int]:
    return Column(name, BigInteger, nullable=False, server_default="0")


# All that is needed to read a model's scores, so that old jobs outlive their model.
models = Table(
    "models",
    metadata,
    Column("key", Text, primary_key=True),
    Column("id", Text, nullable=False),
    Column("card", Text, nullable=False),
    Column("classes", LargeBinary, nullable=False),
    Column("reference", Text),  # The id of its pack.
    Column("loaded_at", Double, nullable=False),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("created_at", Double, nullable=False),
    Column("revoked_at", Double),
    Column("used_at", Double),
    _count("jobs"),
    _count("proteins"),
    _count("residues"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),  # Random. Whoever knows it can read the job.
    Column("name", Text),
    Column("parent", ForeignKey("jobs.number", ondelete="CASCADE"), index=True),  # Of a request for regions.
    Column("client", Text, nullable=False),  # Whose limits it counts against.
    Column("owner", Text, nullable=False),  # Whose results it may reuse.
    Column("api_key", ForeignKey("api_keys.name")),
    Column("idempotency_key", LargeBinary, unique=True),
    Column("fingerprint", LargeBinary),
    Column("choices", _Json, nullable=False),
    Column("taxon", _Json),  # The id and name of the one that was named for all its proteins.
    Column("genetic_code", Integer),
    Column("deepgoweb", _Json),  # What a DeepGOWeb reply repeats from its request.
    Column("ignored_lines", _Json),
    Column("status", Text, nullable=False),
    Column("error", Text),
    Column("model", ForeignKey("models.key")),  # Set by the first worker to take a chunk.
    _count("restarts"),
    _count("total"),
    _count("skipped"),
    _count("warned"),
    _count("done"),
    _count("reused"),
    _count("failed"),
    _count("forbidden"),
    _count("residues"),
    _count("residues_done"),
    _count("service"),  # Residues handed to workers, retries included.
    _count("turn"),  # How many unfinished jobs its client had when it came.
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double, index=True),
    Column("retention_days", Double),
    Column("expires_at", Double, index=True),
    Column("input_notes", _Json),  # How its interactions, domains and functions matched its proteins.
    Column("embedded", BigInteger),  # Set only during the first pass of a job with a network.
    sqlite_autoincrement=True,
)
unfinished = jobs.c.finished_at.is_(None)

proteins = Table(
    "proteins",
    metadata,
    _job(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("id", Text, nullable=False),
    Column("length", Integer, nullable=False),  # 0 if it was skipped.
    Column("warnings", _Json),
    Column("skipped", Text),
    Column("failure", Text),
    Column("original_id", Text),
    Column("description", Text, nullable=False),
    Column("sequence", Text, nullable=False),
    Column("verbatim", _Json),
    Column("taxon", BigInteger),
)
noted = or_(
    proteins.c.warnings.is_not(None), proteins.c.skipped.is_not(None), proteins.c.failure.is_not(None)
)
Index("ix_proteins_noted", proteins.c.job, proteins.c.position, postgresql_where=noted, sqlite_where=noted)

contexts = Table(
    "contexts",
    metadata,
    _job(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("context", _Json, nullable=False),
)

# Kept from a job's first pass until it ends.
features = Table(
    "features",
    metadata,
    _job(primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

taxa = Table(
    "taxa",
    metadata,
    _job(primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column("name", Text, nullable=False),
    Column("lineage", _Json, nullable=False),
    Column("rules", Integer, nullable=False),
)

# The GO ids that some of a job's taxa cannot have. Thousands of taxa share a few such sets.
taxon_rules = Table(
    "taxon_rules",
    metadata,
    _job(primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("go_ids", _Json, nullable=False),
)

results = Table(
    "results",
    metadata,
    _job(primary_key=True),
    Column("position", Integer, primary_key=True),
    # Copies have none, so that a lookup finds few rows however often a sequence comes.
    Column("reuse_key", LargeBinary, index=True),
    # Also the start of `scores`. Apart, a whole job's can be read without the rest.
    Column("reported", LargeBinary, nullable=False),
    Column("scores", LargeBinary, nullable=False),
)

# Work that is still to do: the positions from `start` up to `stop`. A finished chunk is deleted.
chunks = Table(
    "chunks",
    metadata,
    Column("number", _Serial, primary_key=True),
    _job(),
    Column("start", Integer, nullable=False),
    Column("stop", Integer, nullable=False),
    _count("attempt"),
    _count("failures"),
    Column("worker", Text),
    Column("leased_until", Double, index=True),
    Column("carried", LargeBinary),  # The work so far on a protein that takes several leases.
    Index("ix_chunks_job", "job", "start"),
    sqlite_autoincrement=True,  # A late worker must never meet another chunk under an old number.
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("host", Text, nullable=False),
    Column("device", Text, nullable=False),
    Column("model", ForeignKey("models.key"), nullable=False),
    Column("speed", Double),  # Residues a second.
    Column("alive_until", Double, nullable=False),
    _count("proteins"),
    _count("residues"),
    _count("failures"),
)
