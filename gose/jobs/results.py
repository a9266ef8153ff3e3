"""Read a job's records and scores back, a page at a time, in the order of its input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from gose.formats.explained import ExplainedTerm, Organism
from gose.formats.fasta import Record
from gose.jobs.database import Database, Row
from gose.jobs.errors import UnknownJob, WrongStatus
from gose.jobs.fleet import Fleet
from gose.jobs.packing import unpack
from gose.jobs.schemas import Protein, ProteinPage, ProteinStatus
from gose.jobs.store import JobRow, Store, pack_of
from gose.jobs.tables import noted, proteins, results
from gose.jobs.taxa import read_taxa
from gose.model_info import ModelInfo
from gose.prediction import Prediction
from gose.taxa.taxon import Taxon

_ROWS_AT_ONCE = 500
_scores = (
    sa.select(results.c.scores)
    .where(results.c.job == proteins.c.job, results.c.position == proteins.c.position)
    .scalar_subquery()
    .label("scores")
)


@dataclass(frozen=True)
class Entry:
    row: Row
    record: Record
    prediction: Prediction | None  # Once it is done.

    @property
    def position(self) -> int:
        return int(self.row.position)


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
        job, entries = self._entries(job_id, [noted] * only_noted, offset, limit + 1)
        among = job.choices["terms"]
        threshold = 0 if among and threshold is None else threshold

        def protein(entry: Entry) -> Protein:
            row, record, prediction = entry.row, entry.record, entry.prediction
            terms, warnings, forbidden = None, (prediction or record).warnings, 0
            if prediction:
                found = prediction.terms(threshold, ancestors=ancestors, among=among)
                terms = [ExplainedTerm.of(term, prediction) for term in found]
                forbidden = prediction.forbidden(threshold, among=among)
            return Protein(
                protein=row.id,
                position=row.position,
                description=row.description,
                length=row.length,
                status=_status(row),
                warnings=list(warnings),
                skipped=row.skipped,
                failure=row.failure,
                taxon=Organism.of(record.taxon),
                forbidden_terms=forbidden,
                terms=terms,
            )

        return ProteinPage(
            status=job.status,
            model=job.model_id,
            reference=pack_of(job),
            total=job.total,
            proteins=[protein(entry) for entry in entries[:limit]],
            next_offset=entries[limit].position if len(entries) > limit else None,
        )

    def some(self, job_id: str, positions: Sequence[int]) -> list[Entry]:
        """The records at these positions, in the order given."""
        _, entries = self._entries(job_id, [proteins.c.position.in_(positions)], 0, None)
        return sorted(entries, key=lambda entry: positions.index(entry.position))

    def _entries(
        self, job_id: str, conditions: Sequence[sa.ColumnElement[bool]], offset: int, limit: int | None
    ) -> tuple[JobRow, list[Entry]]:
        """With the job as it was just before."""
        before, job = None, self._store.find(job_id)
        # The scores mean nothing under another model, and a job can get a new one while it is read.
        while before is None or (before.model, before.restarts) != (job.model, job.restarts):
            rows = self._rows(sa.select(proteins, _scores).where(*conditions), job, offset, limit)
            before, job = job, self._store.find(job_id)
        return before, [
            Entry(row, record, row.scores and unpack(row.scores, record, self._fleet.model(job.model)))
            for row, record in rows
        ]

    def model(self, job: JobRow) -> ModelInfo:
        """The model of a job that is done. No other job has whole results."""
        if job.status != "done":
            reason = f" {job.error}" if job.error else ""
            raise WrongStatus(
                f"The job's status is {job.status}, so there is no whole result to download.{reason} "
                f"{job.done:,} of its {job.total:,} proteins are done, and can be read under /proteins."
            )
        return replace(self._fleet.model(job.model), reference=pack_of(job))

    def records(self, job: JobRow) -> Iterator[Record]:
        return (record for _, record in self._every(sa.select(proteins), job))

    def predictions(self, job: JobRow) -> Iterator[Prediction]:
        model = self.model(job)
        rows = self._every(sa.select(proteins, _scores), job)
        return (_prediction(row, record, model) for row, record in rows)

    def _every(self, query: sa.Select[*tuple[Any, ...]], job: JobRow) -> Iterator[tuple[Row, Record]]:
        """Holds no connection between pages. If the job is deleted meanwhile, it raises."""
        for offset in range(0, job.total, _ROWS_AT_ONCE):
            rows = self._rows(query.where(proteins.c.position < offset + _ROWS_AT_ONCE), job, offset, None)
            if not rows:
                raise UnknownJob
            yield from rows

    def _rows(
        self, query: sa.Select[*tuple[Any, ...]], job: JobRow, offset: int, limit: int | None
    ) -> Sequence[tuple[Row, Record]]:
        query = query.where(proteins.c.job == job.number, proteins.c.position >= offset)
        with self._database.read() as db:
            rows = db.execute(query.order_by(proteins.c.position).limit(limit)).all()
            taxa = read_taxa(db, job.number, [row.taxon for row in rows])
        return [(row, _record(row, taxa.get(row.taxon))) for row in rows]


def _status(row: Row) -> ProteinStatus:
    if row.scores is not None:
        return "done"
    return "skipped" if row.skipped else "failed" if row.failure else "pending"


def _prediction(row: Row, record: Record, model: ModelInfo) -> Prediction:
    if _status(row) == "pending":
        raise RuntimeError(f"The database lacks the result at position {row.position} of job {row.job}.")
    return unpack(row.scores, record, model) if row.scores else Prediction(record, model)


def _record(row: Row, taxon: Taxon | None) -> Record:
    return Record(
        row.id,
        row.description,
        row.sequence,
        tuple(row.warnings or ()),
        f"it could not be scored: {row.failure}" if row.failure else row.skipped,
        row.original_id,
        row.verbatim and tuple(row.verbatim),
        taxon,
    )
