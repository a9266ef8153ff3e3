"""Jobs as their clients and the administrator see them: status, cancelling and deleting."""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from gose.jobs.chunks import FAIR_ORDER, end_job
from gose.jobs.database import NOW, Database, Row
from gose.jobs.errors import UnknownJob, WrongStatus
from gose.jobs.fleet import alive
from gose.jobs.schemas import NOTES_IN_STATUS, Counts, Job, Note, Status
from gose.jobs.tables import chunks, jobs, models, noted, proteins, unfinished, workers

JobRow = Row

_kept = sa.or_(jobs.c.expires_at.is_(None), jobs.c.expires_at > NOW)
_JOBS = sa.select(jobs, models.c.id.label("model_id")).outerjoin(models).where(_kept)
# Polls are many, so their statements are built once.
_FIND = _JOBS.where(jobs.c.id == sa.bindparam("id"))
_NOTES = (
    sa.select(*proteins.c["id", "position", "warnings", "skipped", "failure"])
    .where(proteins.c.job == sa.bindparam("job"), noted)
    .order_by(proteins.c.position)
    .limit(NOTES_IN_STATUS)
)
_size = sa.bindparam("residues", type_=sa.BigInteger)
# The least served job goes first. So before a job ends, each other gets as much as it, or all that it needs.
_share = sa.case((jobs.c.residues < _size, jobs.c.residues), else_=_size) - jobs.c.residues_done
_ahead = sa.tuple_(*FAIR_ORDER) < sa.tuple_(*(sa.bindparam(c.name, type_=sa.BigInteger) for c in FAIR_ORDER))
_OUTLOOK = sa.select(
    sa.func.count().filter(jobs.c.status == "queued", _ahead).label("ahead"),
    sa.func.sum(_share).filter(_share > 0).label("residues"),
    sa.select(sa.func.count()).where(alive).scalar_subquery().label("workers"),
    sa.select(sa.func.avg(workers.c.speed)).where(alive).scalar_subquery().label("speed"),
).where(unfinished)


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, job_id: str) -> JobRow:
        with self._database.read() as db:
            return _find(db, job_id)

    def status(self, job_id: str) -> Job:
        with self._database.read() as db:
            job = _find(db, job_id)
            outlook = None if job.finished_at else db.execute(_OUTLOOK, job._asdict()).one()
            has_notes = job.warned or job.skipped or job.failed
            notes = db.execute(_NOTES, {"job": job.number}).all() if has_notes else []
        return _status(job, outlook, notes)

    def progress(self, job_ids: Collection[str]) -> dict[str, tuple[str, int, int]]:
        """Status, done and failed, for those of the jobs that exist."""
        query = sa.select(*jobs.c["id", "status", "done", "failed"]).where(jobs.c.id.in_(job_ids))
        with self._database.read() as db:
            return {job.id: (job.status, job.done, job.failed) for job in db.execute(query)}

    def newest(
        self, limit: int, *, status: Status | None = None, api_key: str | None = None
    ) -> Sequence[JobRow]:
        given = {jobs.c.status: status, jobs.c.api_key: api_key}
        query = _JOBS.where(*(column == value for column, value in given.items() if value))
        with self._database.read() as db:
            return db.execute(query.order_by(jobs.c.number.desc()).limit(limit)).all()

    def totals(self) -> Sequence[Row]:
        """For each status: jobs, proteins and residues not yet done, and the age of the oldest job."""
        query = sa.select(
            jobs.c.status,
            sa.func.count().label("jobs"),
            sa.func.sum(jobs.c.total - jobs.c.skipped - jobs.c.done - jobs.c.failed).label("proteins"),
            sa.func.sum(jobs.c.residues - jobs.c.residues_done).label("residues"),
            (NOW - sa.func.min(jobs.c.created_at)).label("age"),
        )
        with self._database.read() as db:
            return db.execute(query.group_by(jobs.c.status)).all()

    def cancel(self, job_id: str) -> None:
        """The proteins that are done stay readable. To cancel twice is harmless."""
        self._stop(self.find(job_id).number)
        if (status := self.find(job_id).status) != "cancelled":
            raise WrongStatus(f"The job has ended already: its status is {status}.")

    def _stop(self, job: int) -> None:
        # Two transactions, because a job must not be locked before its chunks.
        with self._database.write() as db:
            end_job(db, job, "cancelled")
        with self._database.write() as db:
            db.execute(chunks.delete().where(chunks.c.job == job))

    def delete(self, job_id: str) -> None:
        """Remove a job, with its sequences and results."""
        self._delete([self.find(job_id).number])

    def ended_before(self, days: float) -> list[int]:
        return self._numbers(jobs.c.finished_at <= NOW - days * 86_400)

    def purge(self, numbers: Sequence[int] = ()) -> int:
        """Delete these jobs, and any that have expired. Returns how many there were."""
        doomed = {*numbers, *self._numbers(jobs.c.expires_at <= NOW)}
        if doomed:
            self._delete(sorted(doomed))
        return len(doomed)

    def _numbers(self, condition: sa.ColumnElement[bool]) -> list[int]:
        with self._database.read() as db:
            return list(db.scalars(sa.select(jobs.c.number).where(condition)))

    def _delete(self, numbers: Sequence[int]) -> None:
        for job in numbers:
            self._stop(job)
            with self._database.write() as db:
                db.execute(jobs.delete().where(jobs.c.number == job))
        self._database.drop_old_pages()


def _find(db: sa.Connection, job_id: str) -> JobRow:
    job = db.execute(_FIND, {"id": job_id.lower()}).first() if job_id.isprintable() else None
    if job is None:
        raise UnknownJob
    return job


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def _status(job: JobRow, outlook: Row | None, notes: Sequence[Row]) -> Job:
    seconds_left = None
    if outlook and outlook.speed:
        seconds_left = math.ceil(int(outlook.residues or 0) / (outlook.speed * outlook.workers))
    return Job(
        id=job.id,
        name=job.name,
        status=job.status,
        error=job.error,
        proteins=Counts(
            total=job.total,
            done=job.done,
            skipped=job.skipped,
            failed=job.failed,
            pending=job.total - job.done - job.skipped - job.failed,
            reused=job.reused,
            warned=job.warned,
        ),
        residues=job.residues,
        residues_done=job.residues_done,
        queue_position=outlook.ahead + 1 if outlook and job.status == "queued" else None,
        seconds_left=seconds_left,
        workers=outlook.workers if outlook else None,
        warnings=[
            Note(protein=name, position=position, warnings=warnings or [], skipped=skipped, failure=failure)
            for name, position, warnings, skipped, failure in notes
        ],
        ignored_lines=job.ignored_lines or [],
        aggregate=job.aggregate,
        genetic_code=job.genetic_code,
        model=job.model_id,
        restarts=job.restarts,
        created_at=moment(job.created_at),
        started_at=job.started_at and moment(job.started_at),
        finished_at=job.finished_at and moment(job.finished_at),
        retention_days=job.retention_days,
        expires_at=job.expires_at and moment(job.expires_at),
    )
