"""Read a job's records and scores back, a page at a time, in the order of its input."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from gose.formats.fasta import Record
from gose.jobs.database import Database, Row
from gose.jobs.errors import UnknownJob, WrongStatus
from gose.jobs.fleet import Fleet
from gose.jobs.packing import unpack
from gose.jobs.schemas import Protein, ProteinPage, ProteinStatus, ScoredTerm
from gose.jobs.store import JobRow, Store
from gose.jobs.tables import noted, proteins, results
from gose.prediction import ModelInfo, Prediction

_ROWS_AT_ONCE = 500
_scores = (
    sa.select(results.c.scores)
    .where(results.c.job == proteins.c.job, results.c.position == proteins.c.position)
    .scalar_subquery()
    .label("scores")
)


class Results:
    def __init__(self, database: Database, store: Store, fleet: Fleet) -> None:
        self._database, self._store, self._fleet = database, store, fleet

    def page(
        self,
        job_id: str,
        offset: int,
        limit: int,
        *,
        threshold: float | None,
        ancestors: bool,
        only_noted: bool,
    ) -> ProteinPage:
        """Records from the position `offset` on, whether or not they are done."""
        query = sa.select(proteins, _scores).where(*[noted] * only_noted)
        before, job = None, self._store.find(job_id)
        # The scores mean nothing under another model, and a job can get a new one while it is read.
        while before is None or (before.model, before.restarts) != (job.model, job.restarts):
            rows = self._rows(query, job, offset, limit + 1)
            before, job = job, self._store.find(job_id)

        def protein(row: Row) -> Protein:
            terms = None
            if row.scores is not None:
                prediction = unpack(row.scores, _record(row), self._fleet.model(job.model))
                terms = [ScoredTerm(**t._asdict()) for t in prediction.terms(threshold, ancestors=ancestors)]
            return Protein(
                protein=row.id,
                position=row.position,
                description=row.description,
                length=row.length,
                status=_status(row),
                warnings=row.warnings or [],
                skipped=row.skipped,
                failure=row.failure,
                terms=terms,
            )

        return ProteinPage(
            status=before.status,
            model=job.model_id,
            total=job.total,
            proteins=[protein(row) for row in rows[:limit]],
            next_offset=rows[limit].position if len(rows) > limit else None,
        )

    def model(self, job: JobRow) -> ModelInfo:
        """The model of a job that is done. No other job has whole results."""
        if job.status != "done":
            reason = f" {job.error}" if job.error else ""
            raise WrongStatus(
                f"The job's status is {job.status}, so there is no whole result to download.{reason} "
                f"{job.done:,} of its {job.total:,} proteins are done, and can be read under /proteins."
            )
        return self._fleet.model(job.model)

    def records(self, job: JobRow) -> Iterator[Record]:
        return map(_record, self._every(sa.select(proteins), job))

    def predictions(self, job: JobRow) -> Iterator[Prediction]:
        model = self.model(job)
        rows = self._every(sa.select(proteins, _scores), job)
        return (unpack(_whole(row), _record(row), model) for row in rows)

    def _every(self, query: sa.Select[*tuple[Any, ...]], job: JobRow) -> Iterator[Row]:
        """Holds no connection between pages. If the job is deleted meanwhile, it raises."""
        for offset in range(0, job.total, _ROWS_AT_ONCE):
            rows = self._rows(query.where(proteins.c.position < offset + _ROWS_AT_ONCE), job, offset, None)
            if not rows:
                raise UnknownJob
            yield from rows

    def _rows(
        self, query: sa.Select[*tuple[Any, ...]], job: JobRow, offset: int, limit: int | None
    ) -> Sequence[Row]:
        query = query.where(proteins.c.job == job.number, proteins.c.position >= offset)
        with self._database.read() as db:
            return db.execute(query.order_by(proteins.c.position).limit(limit)).all()


def _status(row: Row) -> ProteinStatus:
    if row.scores is not None:
        return "done"
    return "skipped" if row.skipped else "failed" if row.failure else "pending"


def _whole(row: Row) -> bytes:
    if _status(row) == "pending":
        raise RuntimeError(f"The database lacks the result at position {row.position} of job {row.job}.")
    return bytes(row.scores or b"")


def _record(row: Row) -> Record:
    return Record(
        row.id,
        row.description,
        row.sequence,
        tuple(row.warnings or ()),
        f"it could not be scored: {row.failure}" if row.failure else row.skipped,
        row.original_id,
        row.verbatim and tuple(row.verbatim),
    )
