"""A request for the regions behind one term. It is a job of one protein, which goes when its parent does."""

import sqlalchemy as sa

from gose.formats.fasta import FastaFile, Record
from gose.jobs.database import Database
from gose.jobs.intake import Caller, Intake, Parent
from gose.jobs.schemas import JobOptions
from gose.jobs.store import JobRow
from gose.jobs.tables import jobs


class Locating:
    def __init__(self, database: Database, intake: Intake) -> None:
        self._database, self._intake = database, intake

    def find(self, job: JobRow, position: int, go_id: str) -> str | None:
        """The id of the latest such request."""
        query = sa.select(jobs.c.id).where(jobs.c.parent == job.number, jobs.c.name == _name(position, go_id))
        with self._database.read() as db:
            found: str | None = db.scalar(query.order_by(jobs.c.number.desc()).limit(1))
        return found

    def ask(self, job: JobRow, position: int, record: Record, go_id: str, caller: Caller) -> None:
        """Queue it, unless it is done or under way."""
        earlier = sa.select(jobs.c.status).where(jobs.c.id == self.find(job, position, go_id))
        with self._database.read() as db:
            if db.scalar(earlier) in ("queued", "running", "done"):
                return
        options = JobOptions(name=_name(position, go_id), terms=[go_id], reference=False)
        with FastaFile.from_text(f">protein\n{record.sequence}\n") as records:
            self._intake.submit(records, options, caller, parent=Parent(job.number, record.taxon))


def _name(position: int, go_id: str) -> str:
    return f"Regions of {go_id} in record {position}"
