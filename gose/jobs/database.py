"""Connections to the job database, and the few places where SQLite and Postgres differ."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from gose.errors import InputError
from gose.jobs.errors import DatabaseError
from gose.jobs.settings import Settings
from gose.jobs.tables import REVISION
from gose.settings import home

# The database is down, busy or full, and the same call may work later.
UNAVAILABLE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)

Row = sa.Row[*tuple[Any, ...]]

_DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "postgres": "postgresql+psycopg"}
_SQLITE_BUSY_SECONDS = 120  # Longer than it takes to store or delete the largest job.
_CONNECTIONS = 20
_IDLE_SECONDS = 0.5


class _Now(FunctionElement[float]):
    type = sa.Double()
    inherit_cache = True


@compiles(_Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM statement_timestamp()) AS double precision)"


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


NOW = _Now()


def load_rows(
    db: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert many rows by the driver's fastest way. Values are not converted, so JSON must be text."""
    target = f"{table.name} ({', '.join(columns)})"
    cursor: Any = db.connection.cursor()
    driver_error = db.dialect.loaded_dbapi.Error
    try:
        if db.dialect.name == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})", rows)
        else:
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
    except driver_error as error:
        raise exc.DBAPIError.instance(None, None, error, driver_error, dialect=db.dialect) from None


def cause(error: Exception) -> str:
    """The driver's own words, without the statement."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


class Database:
    """`GOSE_DATABASE_URL`, or else a SQLite file in gose's home."""

    def __init__(self, settings: Settings) -> None:
        url = _url(settings.database_url)
        self.file = Path(url.database or "") if url.drivername == "sqlite" else None
        self.name = str(self.file or url.set(query={}))  # With no password.
        if self.file:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.file.exists():
                self.file.touch(mode=0o600)
        postgres = {
            "client_encoding": "utf8",
            "connect_timeout": 5,
            "keepalives_idle": 30,
            "tcp_user_timeout": 30_000,
        }
        self.engine = sa.create_engine(
            url,
            connect_args={"timeout": _SQLITE_BUSY_SECONDS} if self.file else postgres | dict(url.query),
            hide_parameters=True,  # They hold sequences, and errors reach the log.
            pool_size=_CONNECTIONS,
            max_overflow=0,
        )
        self._lease_seconds = settings.lease_seconds
        sa.event.listen(self.engine, "connect", self._prepare)
        if not self.file:
            sa.event.listen(self.engine, "checkout", _ping_if_idle)

    def _prepare(self, connection: Any, _: object) -> None:
        """`write` begins its own transactions, and a read needs none."""
        if self.file:
            connection.isolation_level = None
            for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
        else:
            connection.autocommit = True
            # A process that freezes inside a transaction would hold its locks for ever.
            timeout = round(max(self._lease_seconds, 5) * 1000)
            connection.execute(f"SET idle_in_transaction_session_timeout = {timeout}")

    def read(self) -> AbstractContextManager[sa.Connection]:
        """Each statement sees what is committed when it starts."""
        return self.engine.connect()

    @contextmanager
    def write(self, *, lock: str | None = None) -> Iterator[sa.Connection]:
        """One transaction. Those that name the same `lock` run one at a time, as all do on SQLite."""
        with self.engine.begin() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE" if self.file else "BEGIN")
            if lock and not self.file:
                number = int.from_bytes(hashlib.sha256(lock.encode()).digest()[:8], signed=True)
                db.execute(sa.select(sa.func.pg_advisory_xact_lock(number)))
            yield db

    def revision(self) -> int:
        """The schema's revision: 0 for an empty database. A later one than this gose knows is refused."""
        try:
            with self.read() as db:
                tables = sa.inspect(db).get_table_names()
                query = sa.text("SELECT version_num FROM alembic_version")
                stamp = db.scalar(query) if "alembic_version" in tables else None
        except (exc.DBAPIError, sqlite3.Error) as error:
            raise DatabaseError(f"Cannot use the database {self.name}: {cause(error)}") from None
        if stamp is None:
            return 0
        if not stamp.isdecimal() or int(stamp) > REVISION:
            raise DatabaseError(
                f"The database {self.name} is from a newer release of gose, or from another program: "
                f"it is at revision {stamp}, and this gose knows up to {REVISION:04}. Upgrade gose."
            )
        return int(stamp)

    def check(self) -> None:
        if self.revision() < REVISION:
            raise DatabaseError(f"The database {self.name} is not set up for this gose. Run `gose migrate`.")

    def drop_old_pages(self) -> None:
        """SQLite's log holds copies of deleted rows until it is emptied."""
        if self.file:
            with self.read() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def back_up(self, target: Path) -> None:
        """A consistent copy, while the service runs."""
        if not self.file:
            raise InputError("Back up Postgres with its own tool: pg_dump --format=custom.")
        target.touch(mode=0o600, exist_ok=False)
        try:
            with self.read() as db:
                db.exec_driver_sql("VACUUM INTO ?", (str(target),))
        except BaseException:
            target.unlink()
            raise

    def close(self) -> None:
        self.engine.dispose()


def _ping_if_idle(connection: Any, entry: sa.pool.ConnectionPoolEntry, _: object) -> None:
    """Replace a connection that a restart has cut. A ping at every use would double the cost of a poll."""
    now = time.monotonic()
    if now - entry.info.get("used_at", now) > _IDLE_SECONDS:
        try:
            connection.execute("SELECT 1")
        except connection.Error:
            raise exc.InvalidatePoolError from None
    entry.info["used_at"] = now


def _url(text: str | None) -> sa.URL:
    if text is None:
        return sa.URL.create("sqlite", database=str(home() / "jobs.db"))
    try:
        url = sa.make_url(text)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
        if url.drivername != "sqlite" or url.database not in (None, "", ":memory:"):
            return url
    except (exc.ArgumentError, KeyError, ValueError):
        pass
    raise InputError(
        "GOSE_DATABASE_URL must be like postgresql://user@host/name or sqlite:////folder/jobs.db."
    )
