"""A job database with everything around it, and the checks that the service's tests share."""

from functools import cache

import sqlalchemy as sa

from benchmarks.cheap import CheapScorer
from gose.app.service import Service
from gose.formats.context import ContextFiles
from gose.formats.fasta import FastaFile
from gose.jobs import tables
from gose.jobs.database import Database
from gose.jobs.intake import Caller
from gose.jobs.packing import pack
from gose.jobs.queue import Queue
from gose.jobs.schemas import JobOptions
from gose.jobs.settings import Settings
from gose.taxa.data import TaxonData
from gose.worker.scoring import Task
from scripted import small_model
from support import random_protein

ANN, BOB = Caller("ann", owner="ann"), Caller("bob", owner="bob")
JOBS = "/api/v1/jobs"


@cache
def scorer(name="small"):
    return CheapScorer(small_model(name))


def fasta(count, seed=0, length=50, **cues):
    """Proteins p0, p1 and so on. `p3="CRASH"` starts one with a cue for the scripted scorer."""
    return "".join(
        f">p{i}\n{cues.get(f'p{i}', '')}{random_protein(length, [seed, i])}\n" for i in range(count)
    )


class Rig(Service):
    def __init__(self, url, **settings):
        settings = Settings(database_url=url, **settings)
        super().__init__(Database(settings), settings, TaxonData())
        self.url, self.queue = url, Queue(self.database, settings.lease_seconds)

    def submit(self, text, caller=ANN, key=None, interactions=None, **options):
        with FastaFile.from_text(text) as records:
            return self.intake.submit(
                records, JobOptions(**options), caller, idempotency_key=key, files=ContextFiles(interactions)
            )

    def claim(self, residues=10**6, worker="w", model="small"):
        stored = scorer(model).loaded.model
        self.fleet.add_model(stored)
        return self.queue.claim(worker, stored.key, residues)

    def finish(self, lease, model="small"):
        self.queue.finish(lease, scorer(model).run(Task(lease.unknown, lease.choices, 0)).scores)

    def drain(self, residues=10**6, model="small"):
        while lease := self.claim(residues, model=model):
            self.finish(lease, model)

    def let_leases_run_out(self):
        with self.database.write() as db:
            db.execute(tables.chunks.update().values(leased_until=tables.chunks.c.leased_until - 10**6))

    def count(self, table):
        with self.database.read() as db:
            return db.scalar(sa.select(sa.func.count()).select_from(table))

    def assert_whole(self, job_id, text, *, failed=(), model="small"):
        """The job is done, and each protein has its own scores, once."""
        job, row = self.store.status(job_id), self.store.find(job_id)
        assert job.status == "done", job
        with FastaFile.from_text(text) as records:
            expected = [
                (
                    r.id,
                    b"" if r.skipped or r.id in failed else scorer(model).scores(r.sequence, job.aggregate),
                )
                for r in records
            ]
        assert [
            (p.id, b"" if p.record.skipped else pack(p)) for p in self.results.predictions(row)
        ] == expected
        scored = len(records) - records.skipped - len(failed)
        assert self.count(tables.results.select().filter_by(job=row.number).subquery()) == scored
        assert (job.proteins.done, job.proteins.failed, job.proteins.pending) == (scored, len(failed), 0)
        assert job.residues_done == job.residues
