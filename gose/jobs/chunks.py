"""Steps on a job and its chunks, each inside its caller's transaction.

Locks are taken on chunks first and on their job second, so that transactions cannot wait in a circle.
Whatever adds a chunk or a result also passes `update_job`, so nothing is added once a job has ended.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from gose.jobs.database import NOW, Row
from gose.jobs.errors import LeaseLost
from gose.jobs.schemas import Status
from gose.jobs.tables import chunks, features, jobs, proteins, unfinished

MAX_PROTEINS = 1000  # In a chunk. A worker cuts off as many of them as suit its speed.
FAIR_ORDER = (jobs.c.service, jobs.c.turn, jobs.c.number)

_FAILURES_TO_SPLIT = 2
_FAILURES_TO_GIVE_UP = 3
# With this many failed proteins, and fewer done, the fault is not in the records.
_FAILED_TO_END_JOB = 10
_DAY = 86_400


def add_chunks(db: sa.Connection, job: int, positions: Sequence[int], *, failures: int = 0) -> None:
    """Queue some usable proteins. A chunk starts and ends with one, so it is never empty."""
    groups = (positions[i : i + MAX_PROTEINS] for i in range(0, len(positions), MAX_PROTEINS))
    rows = [{"job": job, "start": group[0], "stop": group[-1] + 1, "failures": failures} for group in groups]
    db.execute(chunks.insert(), rows)


def lengths(db: sa.Connection, job: int, start: int, stop: int) -> dict[int, int]:
    """Position → residues, for the usable proteins in a range, in order."""
    query = sa.select(proteins.c.position, proteins.c.length).where(to_do(job, start, stop))
    return dict(db.execute(query.order_by(proteins.c.position)).all())


def in_range(job: int, start: int, stop: int) -> sa.ColumnElement[bool]:
    return sa.and_(proteins.c.job == job, proteins.c.position.between(start, stop - 1), proteins.c.length > 0)


def to_do(job: int, start: int, stop: int) -> sa.ColumnElement[bool]:
    """A protein that fails in a job's first pass is not in its second."""
    return sa.and_(in_range(job, start, stop), proteins.c.failure.is_(None))


def update_job(db: sa.Connection, job: int, *conditions: sa.ColumnElement[bool], **values: Any) -> Row:
    update = jobs.update().where(jobs.c.number == job, unfinished, *conditions).values(values)
    row = db.execute(update.returning(*jobs.c)).first()
    if row is None:
        raise LeaseLost
    return row


def end_job(db: sa.Connection, job: int, status: Status, error: str | None = None) -> None:
    expires_at = NOW + jobs.c.retention_days * _DAY
    update = jobs.update().where(jobs.c.number == job, unfinished)
    db.execute(update.values(status=status, error=error, finished_at=NOW, expires_at=expires_at))
    db.execute(features.delete().where(features.c.job == job))


def end_if_complete(db: sa.Connection, job: Row) -> None:
    if job.done + job.failed + job.skipped == job.total:
        end_job(db, job.number, "done")
    elif job.embedded is not None and job.embedded + job.failed + job.skipped == job.total:
        update_job(db, job.number, embedded=None)
        add_chunks(db, job.number, list(lengths(db, job.number, 0, job.total)))


def count_failure(db: sa.Connection, chunk: Row, reason: str) -> None:
    """Queue a locked chunk again. If it keeps failing, halve it, until one protein fails alone."""
    members = lengths(db, chunk.job, chunk.start, chunk.stop)
    positions, failures = list(members), chunk.failures + 1
    this = chunks.c.number == chunk.number
    if failures < (_FAILURES_TO_SPLIT if len(positions) > 1 else _FAILURES_TO_GIVE_UP):
        db.execute(chunks.update().where(this).values(failures=failures, worker=None, leased_until=None))
        return
    db.execute(chunks.delete().where(this))
    if len(positions) > 1:
        update_job(db, chunk.job, status="running")
        middle = len(positions) // 2
        for half in (positions[:middle], positions[middle:]):
            add_chunks(db, chunk.job, half, failures=_FAILURES_TO_SPLIT - 1)
        return
    # A second pass adds nothing, since the first has counted every residue.
    residues = jobs.c.residues_done + sa.case(
        (jobs.c.residues_done < jobs.c.residues, members[chunk.start]), else_=0
    )
    job = update_job(db, chunk.job, failed=jobs.c.failed + 1, residues_done=residues)
    marked = proteins.update().where(in_range(chunk.job, chunk.start, chunk.stop)).values(failure=reason)
    name = db.execute(marked.returning(proteins.c.id)).scalar_one()
    if job.failed + job.skipped == job.total or job.failed >= max(
        _FAILED_TO_END_JOB, (job.embedded or job.done) + 1
    ):
        others = f" {job.failed - 1:,} more failed before it." if job.failed > 1 else ""
        end_job(db, chunk.job, "failed", f"{name} could not be scored: {reason}.{others}")
    else:
        end_if_complete(db, job)
