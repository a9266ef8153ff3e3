"""The queue as a worker sees it: claim a chunk with a lease, then finish it, fail it or hand it back."""

import hashlib
import time
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import sqlalchemy as sa

from gose.jobs.chunks import (
    FAIR_ORDER,
    add_chunks,
    count_failure,
    end_if_complete,
    end_job,
    lengths,
    to_do,
    update_job,
)
from gose.jobs.contexts import Query, read_network, read_queries
from gose.jobs.database import NOW, Database
from gose.jobs.errors import LeaseLost
from gose.jobs.fleet import alive
from gose.jobs.packing import forbidden_count, reported
from gose.jobs.tables import chunks, features, jobs, proteins, results, unfinished, workers
from gose.prediction import Choices
from gose.taxa.taxon import Taxon

_CANDIDATES = 8
_TRIES_WHILE_LOCKED = 5
_waiting = chunks.c.leased_until.is_(None)
_STOPPED = "its worker stopped answering, and may have been killed or have run out of memory"


@dataclass(frozen=True, repr=False)
class Lease:
    chunk: int
    attempt: int
    worker: str
    job: int
    choices: Choices
    scope: str  # The owner, and all that a score depends on besides the query.
    carried: bytes | None
    queries: Mapping[int, Query]  # By position.
    known: Mapping[Query, bytes]  # The scores of those that can be reused.
    first_pass: bool = False  # Whether features are wanted, and not yet scores.

    @property
    def networked(self) -> bool:
        return "interactions" in self.choices.given

    @cached_property
    def unknown(self) -> list[Query]:
        return [query for query in dict.fromkeys(self.queries.values()) if query not in self.known]

    @property
    def residues(self) -> int:
        return sum(len(query.sequence) for query in self.queries.values())

    def reuse_key(self, query: Query) -> bytes:
        text = f"{self.scope}\n{_digest(query.taxon)}\n{query.sequence}\n{query.context}"
        return hashlib.sha256(text.encode()).digest()[:16]

    @property
    def still_ours(self) -> sa.ColumnElement[bool]:
        # A slow worker can outlive its lease. The attempt number keeps its late result out.
        return sa.and_(
            chunks.c.number == self.chunk, chunks.c.attempt == self.attempt, chunks.c.worker == self.worker
        )


@lru_cache(maxsize=256)
def _digest(taxon: Taxon | None) -> str:
    return (
        hashlib.sha256(repr((taxon.lineage, sorted(taxon.forbidden))).encode()).hexdigest() if taxon else ""
    )


class Queue:
    """A call that takes a lease raises `LeaseLost`, and changes nothing, if the lease is no longer good."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database, self._lease_seconds = database, lease_seconds

    def claim(self, worker: str, model: str, residues: int) -> Lease | None:
        """Up to `residues` of work, or one longer protein, from the job that has had the least service."""
        fits = sa.or_(jobs.c.model.is_(None), jobs.c.model == model)
        has_work = sa.exists().where(chunks.c.job == jobs.c.number, _waiting)
        query = sa.select(jobs.c.number).where(unfinished, fits, has_work).order_by(*FAIR_ORDER)
        for tries in range(_TRIES_WHILE_LOCKED):
            time.sleep(0.01 * tries)  # Another worker was cutting the chunk, and may leave some of it.
            with self._database.read() as db:
                candidates = db.scalars(query.limit(_CANDIDATES)).all()
            if not candidates:
                break
            for job in candidates:
                with suppress(LeaseLost):
                    with self._database.write() as db:
                        lease = self._cut(db, job, fits, worker, model, residues)
                    return self._with_known(lease)
        return None

    def _cut(
        self,
        db: sa.Connection,
        job: int,
        fits: sa.ColumnElement[bool],
        worker: str,
        model: str,
        residues: int,
    ) -> Lease:
        first = chunks.select().where(chunks.c.job == job, _waiting).order_by(chunks.c.start).limit(1)
        chunk = db.execute(first.with_for_update(skip_locked=True)).first()
        if chunk is None:
            raise LeaseLost
        members = lengths(db, job, chunk.start, chunk.stop)
        positions, running_total = list(members), list(accumulate(members.values()))
        count = max(bisect_right(running_total, residues), 1)
        stop = positions[count - 1] + 1
        queries = read_queries(db, job, to_do(job, chunk.start, stop))
        attempt, until = chunk.attempt + 1, NOW + self._lease_seconds
        this = chunks.update().where(chunks.c.number == chunk.number)
        db.execute(this.values(stop=stop, attempt=attempt, worker=worker, leased_until=until))
        row = update_job(
            db,
            job,
            fits,
            status="running",
            model=model,
            service=jobs.c.service + min(running_total[count - 1], residues),
            started_at=sa.func.coalesce(jobs.c.started_at, NOW),
        )
        if rest := positions[count:]:
            add_chunks(db, job, rest, failures=chunk.failures)
        choices = Choices(**row.choices)
        scope = f"{row.owner} {model} {choices}"
        return Lease(
            chunk.number,
            attempt,
            worker,
            job,
            choices,
            scope,
            chunk.carried,
            queries,
            {},
            row.embedded is not None,
        )

    def _with_known(self, lease: Lease) -> Lease:
        if lease.networked:  # Its scores depend on other proteins.
            return lease
        keyed = {lease.reuse_key(query): query for query in lease.queries.values()}
        query = sa.select(results.c.reuse_key, results.c.scores).where(results.c.reuse_key.in_(keyed))
        with self._database.read() as db:
            return replace(lease, known={keyed[key]: scores for key, scores in db.execute(query)})

    def network(self, lease: Lease, hops: int) -> dict[Query, bytes]:
        """For a second pass: the features of the lease's proteins, and of those around them."""
        with self._database.read() as db:
            found = read_network(db, lease.job, lease.queries, hops)
        if not found.keys() >= set(lease.queries.values()):
            raise LeaseLost  # The job has ended, or begun again.
        return found

    def renew(self, lease: Lease) -> None:
        self._change(lease, leased_until=NOW + self._lease_seconds)

    def release(self, lease: Lease, carried: bytes | None = None) -> None:
        """Hand a chunk back, through no fault of its own. `carried` is kept for the next lease."""
        self._change(lease, worker=None, leased_until=None, carried=carried or lease.carried)

    def _change(self, lease: Lease, **values: Any) -> None:
        with self._database.write() as db:
            if not db.execute(chunks.update().where(lease.still_ours).values(values)).rowcount:
                raise LeaseLost

    def finish(self, lease: Lease, scores: Mapping[Query, bytes]) -> None:
        """Store the scores of `lease.unknown`, and end the chunk, in one transaction."""
        if lease.first_pass:
            return self._finish_first_pass(lease, scores)
        keys = {} if lease.networked else {query: lease.reuse_key(query) for query in lease.unknown}
        every = {**lease.known, **scores}
        rows = [
            {
                "job": lease.job,
                "position": position,
                "reuse_key": keys.pop(q, None),
                "scores": every[q],
                "reported": reported(every[q]),
            }
            for position, q in lease.queries.items()
        ]
        with self._database.write() as db:
            if not db.execute(chunks.delete().where(lease.still_ours)).rowcount:
                raise LeaseLost
            db.execute(results.insert(), rows)
            job = update_job(
                db,
                lease.job,
                done=jobs.c.done + len(rows),
                reused=jobs.c.reused + len(rows) - len(lease.unknown),
                residues_done=jobs.c.residues_done + (0 if lease.networked else lease.residues),
                forbidden=jobs.c.forbidden + sum(forbidden_count(every[q]) for q in lease.queries.values()),
            )
            end_if_complete(db, job)

    def _finish_first_pass(self, lease: Lease, vectors: Mapping[Query, bytes]) -> None:
        rows = [{"job": lease.job, "position": p, "vector": vectors[q]} for p, q in lease.queries.items()]
        counts = {
            "embedded": jobs.c.embedded + len(rows),
            "residues_done": jobs.c.residues_done + lease.residues,
        }
        with self._database.write() as db:
            if not db.execute(chunks.delete().where(lease.still_ours)).rowcount:
                raise LeaseLost
            job = update_job(db, lease.job, **counts)
            db.execute(features.insert(), rows)
            end_if_complete(db, job)

    def fail(self, lease: Lease, reason: str) -> None:
        with self._database.write() as db:
            chunk = db.execute(chunks.select().where(lease.still_ours).with_for_update()).first()
            if chunk is None:
                raise LeaseLost
            count_failure(db, chunk, reason)

    def refuse(self, lease: Lease, reason: str) -> None:
        """Fail the whole job, because its model cannot do what it asks."""
        # Two transactions, because a job must not be locked before its chunks.
        with self._database.write() as db:
            if not db.execute(chunks.delete().where(lease.still_ours)).rowcount:
                raise LeaseLost
            end_job(db, lease.job, "failed", reason)
        with self._database.write() as db:
            db.execute(chunks.delete().where(chunks.c.job == lease.job))

    def recover(self) -> int:
        """Take back the chunks whose lease has run out, and say how many there were."""
        late = chunks.select().where(chunks.c.leased_until < NOW)
        with self._database.read() as db:
            found = db.execute(late.join(jobs).where(unfinished)).all()
        for number in (chunk.number for chunk in found):
            with suppress(LeaseLost), self._database.write() as db:
                locked = late.where(chunks.c.number == number).with_for_update(skip_locked=True)
                if chunk := db.execute(locked).first():
                    count_failure(db, chunk, _STOPPED)
        return len(found)

    def restart_stranded(self, model: str) -> list[int]:
        """Begin again each half-done job whose model no live worker has. Scores of two models never mix."""
        served = sa.exists().where(workers.c.model == jobs.c.model, alive)
        stranded = sa.and_(unfinished, jobs.c.model != model, ~served)
        with self._database.read() as db:
            found = db.scalars(sa.select(jobs.c.number).where(stranded)).all()
        restarted = []
        for job in found:
            with suppress(LeaseLost), self._database.write(lock=f"job {job}") as db:
                _restart(db, job, stranded)
                restarted.append(job)
        return restarted


def _restart(db: sa.Connection, job: int, stranded: sa.ColumnElement[bool]) -> None:
    its_chunks = chunks.delete().where(chunks.c.job == job)
    db.execute(its_chunks)
    afresh = dict.fromkeys(("done", "reused", "failed", "forbidden", "residues_done", "service"), 0)
    row = update_job(db, job, stranded, status="queued", model=None, restarts=jobs.c.restarts + 1, **afresh)
    db.execute(its_chunks)  # Those that were cut off while the first statement waited for a lock.
    db.execute(results.delete().where(results.c.job == job))
    if "interactions" in row.choices.get("given", ()):
        db.execute(features.delete().where(features.c.job == job))
        update_job(db, job, embedded=0)
    failed = proteins.update().where(proteins.c.job == job, proteins.c.failure.is_not(None))
    db.execute(failed.values(failure=None))
    add_chunks(db, job, list(lengths(db, job, 0, row.total)))
