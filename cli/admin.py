"""`gose admin …`. It works on the database itself, so it needs no running service."""

import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from gose.cli.console import count, note
from gose.errors import InputError

if TYPE_CHECKING:
    from gose.jobs.database import Database

app = typer.Typer(no_args_is_help=True, help="Look after a service's jobs, keys and database.")
keys = typer.Typer(no_args_is_help=True, help="API keys. Once one exists, every submission needs one.")
app.add_typer(keys, name="keys")


@contextmanager
def _database() -> Iterator["Database"]:
    from gose.cli.service import open_database
    from gose.jobs.database import UNAVAILABLE, cause
    from gose.jobs.errors import DatabaseError
    from gose.jobs.settings import read_settings

    with closing(open_database(read_settings())) as database:
        try:
            yield database
        except UNAVAILABLE as error:
            raise DatabaseError(f"The database {database.name} failed: {cause(error)}") from None


def _table(header: str, rows: Iterable[Sequence[object]]) -> None:
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text

    cells = (("" if cell is None else as_text(str(cell)) for cell in row) for row in (header.split(), *rows))
    write_text(None, ("\t".join(row) + "\n" for row in cells))


def _time(seconds: float | None) -> str | None:
    from gose.jobs.store import moment

    return f"{moment(seconds):%Y-%m-%dT%H:%M:%SZ}" if seconds else None


@app.command()
def jobs(
    status: Annotated[Literal["queued", "running", "done", "failed", "cancelled"] | None, Option()] = None,
    key: Annotated[str | None, Option(metavar="NAME", help="Only those of this API key.")] = None,
    limit: Annotated[int, Option(min=1, max=10**9)] = 100,
) -> None:
    """List jobs, newest first. The log names a job by its number."""
    from gose.jobs.store import Store

    with _database() as database:
        found = Store(database).newest(limit + 1, status=status, api_key=key)
    _table(
        "id number status done total client created expires name error",
        (
            (
                j.id,
                j.number,
                j.status,
                j.done,
                j.total,
                j.client,
                *map(_time, (j.created_at, j.expires_at)),
                j.name,
                j.error,
            )
            for j in found[:limit]
        ),
    )
    if len(found) > limit:
        note("There are more. Raise --limit to see them.")


@app.command()
def cancel(job_ids: Annotated[list[str], Argument(metavar="ID...")]) -> None:
    """Stop jobs. What is done stays readable."""
    from gose.jobs.store import Store

    with _database() as database:
        for job_id in job_ids:
            Store(database).cancel(job_id)
            note(f"Cancelled {job_id}.")


@app.command()
def purge(
    job_ids: Annotated[list[str] | None, Argument(metavar="[ID]...")] = None,
    older_than: Annotated[
        float | None, Option(min=0, metavar="DAYS", help="Every job that ended at least this long ago.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete jobs, with their sequences and results. Those past their retention period always go."""
    from gose.jobs.store import Store

    with _database() as database:
        store = Store(database)
        named = [store.find(job_id).number for job_id in job_ids or []]
        old = [] if older_than is None else store.ended_before(older_than)
        if old and not yes:
            typer.confirm(f"Delete {count(len(old), 'job')} for good?", abort=True, err=True)
        note(f"Deleted {count(store.purge([*named, *old]), 'job')}.")


@app.command()
def workers(
    here: Annotated[bool, Option("--here", help="Fail unless one is on this host: a health check.")] = False,
) -> None:
    """List the workers that are alive."""
    from gose.jobs.fleet import Fleet

    with _database() as database:
        alive = [w for w in Fleet(database).workers() if not here or w.host == socket.gethostname()]
    _table(
        "id host device model residues_per_second proteins failures",
        (
            (w.id, w.host, w.device, w.model, w.speed and round(w.speed), w.proteins, w.failures)
            for w in alive
        ),
    )
    if here and not alive:
        raise InputError("No worker on this host is alive.")


@app.command()
def backup(file: Path) -> None:
    """Copy a SQLite database to a new file, while the service runs."""
    with _database() as database:
        database.back_up(file)
    note(f"Copied {database.name} to {file}.")


@keys.command()
def create(name: str) -> None:
    """Print a new key. It is not stored, and cannot be shown again."""
    from gose.jobs.keys import Keys

    with _database() as database:
        print(Keys(database).create(name))
    note(f"Created the key {name} in {database.name}. Submissions there now need a key.")


@keys.command()
def revoke(name: str) -> None:
    """Refuse a key from now on. Its jobs go on, and stay readable."""
    from gose.jobs.keys import Keys

    with _database() as database:
        Keys(database).revoke(name)
    note(f"Revoked the key {name}.")


@app.command("usage")
@keys.command("list")
def usage() -> None:
    """List the API keys, with all that each has submitted, deleted jobs included."""
    from gose.jobs.keys import Keys

    with _database() as database:
        found = Keys(database).usage()
    _table(
        "name jobs proteins residues created last_used revoked",
        (
            (k.name, k.jobs, k.proteins, k.residues, *map(_time, (k.created_at, k.used_at, k.revoked_at)))
            for k in found
        ),
    )
