"""Bring a job database up to this release's schema, with Alembic."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from gose.jobs.database import Database, cause
from gose.jobs.errors import DatabaseError


def upgrade(database: Database, revision: str = "head") -> None:
    """All of it in one transaction. Several processes may call this at once."""
    database.revision()
    if database.file:
        # SQLite alters a table by dropping it, and with foreign keys on that would delete its children.
        sa.event.listen(database.engine, "checkout", _without_foreign_keys)
    try:
        with database.write(lock="migrate") as db:
            config = Config(attributes={"connection": db})
            config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
            command.upgrade(config, revision)
    except sa.exc.DBAPIError as error:
        raise DatabaseError(f"Cannot migrate {database.name}, so it is unchanged: {cause(error)}") from None
    finally:
        if database.file:
            sa.event.remove(database.engine, "checkout", _without_foreign_keys)
            database.close()


def _without_foreign_keys(connection: sa.engine.interfaces.DBAPIConnection, *_: object) -> None:
    connection.cursor().execute("PRAGMA foreign_keys = OFF")
