"""Jobs as their clients and the administrator see them: status, cancelling and deleting."""

import math
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import sqlalchemy as sa

from gose.jobs.chunks import FAIR_ORDER, end_job
from gose.jobs.database import NOW, Database, Row
from gose.jobs.errors import UnknownJob, WrongStatus
from gose.jobs.fleet import alive
from gose.jobs.schemas import NOTES_IN_STATUS, Counts, Job, Note, Status
from gose.jobs.tables import chunks, jobs, models, noted, proteins, unfinished, workers

JobRow = Row
_JOBS_WITH_NOTES_KEPT = 256

_kept = sa.or_(jobs.c.expires_at.is_(None), jobs.c.expires_at > NOW)
_JOBS = sa.select(jobs, models.c.id.label("model_id"), models.c.reference).outerjoin(models).where(_kept)
_FIND = _JOBS.where(jobs.c.id.in_(sa.bindparam("ids", expanding=True)))


def _with_outlook() -> sa.Select[*tuple[Any, ...]]:
    """A job and, until it ends, its place among the others. Polls are many, so it is one statement."""
    other = jobs.alias()
    open_jobs = other.c.finished_at.is_(None)
    earlier = sa.tuple_(*(other.c[column.name] for column in FAIR_ORDER)) < sa.tuple_(*FAIR_ORDER)
    # The least served job goes first. So before a job ends, each other gets as much, or all that it needs.
    reach = sa.case((other.c.residues < jobs.c.residues, other.c.residues), else_=jobs.c.residues)
    share = reach - other.c.residues_done
    figures = {
        "ahead": sa.select(sa.func.count()).where(open_jobs, other.c.status == "queued", earlier),
        "residues_ahead": sa.select(sa.func.sum(share)).where(open_jobs, share > 0),
        "workers": sa.select(sa.func.count()).where(alive),
        "speed": sa.select(sa.func.avg(workers.c.speed)).where(alive),
    }
    return _FIND.add_columns(
        *(sa.case((unfinished, query.scalar_subquery())).label(name) for name, query in figures.items())
    )


_STATUS = _with_outlook()


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._notes = lru_cache(maxsize=_JOBS_WITH_NOTES_KEPT)(self._read_notes)

    def find(self, job_id: str) -> JobRow:
        for job in self._rows(_FIND, [job_id]):
            return job
        raise UnknownJob

    def status(self, job_id: str) -> Job:
        for job in self.statuses([job_id]).values():
            return job
        raise UnknownJob

    def statuses(self, job_ids: Collection[str]) -> dict[str, Job]:
        """Of those jobs that exist."""
        found = {}
        for job in self._rows(_STATUS, job_ids):
            has_notes = job.warned or job.skipped or job.failed
            notes = self._notes(job.number, (job.id, job.failed, job.restarts)) if has_notes else []
            found[job.id] = _status(job, notes)
        return found

    def _rows(self, query: sa.Select[*tuple[Any, ...]], job_ids: Collection[str]) -> Sequence[JobRow]:
        with self._database.read() as db:
            return db.execute(query, {"ids": [text.lower() for text in job_ids if text.isprintable()]}).all()

    def _read_notes(self, job: int, _version: object) -> list[Note]:
        query = sa.select(*proteins.c["id", "position", "warnings", "skipped", "failure"])
        query = query.where(proteins.c.job == job, noted).order_by(proteins.c.position).limit(NOTES_IN_STATUS)
        with self._database.read() as db:
            return [
                Note(
                    protein=name, position=position, warnings=warnings or [], skipped=skipped, failure=failure
                )
                for name, position, warnings, skipped, failure in db.execute(query)
            ]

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
            for each in (*self._numbers(jobs.c.parent == job), job):
                self._stop(each)
            with self._database.write() as db:
                db.execute(jobs.delete().where(jobs.c.number == job))
        self._database.drop_old_pages()


def pack_of(job: JobRow) -> str | None:
    return None if job.choices["reference"] is False else job.reference


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def _status(job: JobRow, notes: list[Note]) -> Job:
    seconds_left = math.ceil(int(job.residues_ahead or 0) / (job.speed * job.workers)) if job.speed else None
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
        queue_position=job.ahead + 1 if job.status == "queued" else None,
        seconds_left=seconds_left,
        workers=job.workers,
        warnings=notes,
        ignored_lines=job.ignored_lines or [],
        given=job.choices.get("given", []),
        input_notes=job.input_notes or [],
        aggregate=job.choices["aggregate"],
        precision=job.choices.get("precision", "fast"),
        taxon=job.taxon,
        forbidden_terms=job.forbidden,
        zero_shot=job.choices["zero_shot"],
        terms=job.choices["terms"],
        genetic_code=job.genetic_code,
        model=job.model_id,
        reference=pack_of(job),
        restarts=job.restarts,
        created_at=moment(job.created_at),
        started_at=job.started_at and moment(job.started_at),
        finished_at=job.finished_at and moment(job.finished_at),
        retention_days=job.retention_days,
        expires_at=job.expires_at and moment(job.expires_at),
    )
