"""Take a job: all of it in one transaction, or none."""

import hashlib
import json
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import sqlalchemy as sa

from gose.formats.context import NO_FILES, ContextFiles, Contexts
from gose.formats.fasta import FastaFile, Record, printable
from gose.jobs.chunks import add_chunks
from gose.jobs.contexts import store_contexts
from gose.jobs.database import NOW, Database, Row, load_rows
from gose.jobs.errors import KeyReused, QueueFull
from gose.jobs.schemas import JobOptions
from gose.jobs.settings import Settings
from gose.jobs.tables import api_keys, jobs, proteins, unfinished
from gose.jobs.taxa import store_taxa
from gose.taxa.data import TaxonData
from gose.taxa.taxon import Taxon

_COLUMNS = (
    "job",
    "position",
    "length",
    "id",
    "original_id",
    "description",
    "sequence",
    "skipped",
    "warnings",
    "verbatim",
    "taxon",
)
_TITLE_LINES, _TITLE_WIDTH = 5, 200


@dataclass(frozen=True)
class Caller:
    client: str  # Whose limits apply.
    owner: str | None = None  # Whose results may be reused. None if several people could share `client`.
    api_key: str | None = None  # Its name.


@dataclass(frozen=True)
class Parent:
    """The job that a request for regions is about, and the protein's taxon there."""

    job: int
    taxon: Taxon | None


class Intake:
    def __init__(self, database: Database, settings: Settings, taxa: TaxonData) -> None:
        self._database, self._settings, self._taxa = database, settings, taxa

    def check_room(self, caller: Caller, idempotency_key: str | None = None) -> None:
        """Refuse a client whose queue is full already, before its upload is read."""
        with self._database.read() as db:
            if not _earlier(db, _scoped(caller, idempotency_key)):
                self._admit(db, caller, records=1, residues=1)

    def submit(
        self,
        records: FastaFile,
        options: JobOptions,
        caller: Caller,
        *,
        idempotency_key: str | None = None,
        deepgoweb: dict[str, Any] | None = None,
        parent: Parent | None = None,
        files: ContextFiles = NO_FILES,
    ) -> str:
        """The new job's id. A key that comes again with the same job gives the first one's."""
        key = _scoped(caller, idempotency_key)
        notes: list[str] = []
        contexts = Contexts(records, files, notes.append)
        fingerprint = (
            _fingerprint(records, options, contexts.attach(records) if files.kinds else ()) if key else None
        )
        # Looked up before the transaction, since the first lookup can be a download.
        named = None if options.taxon is None else self._taxa.find(options.taxon)
        named = parent.taxon if parent else named
        known = {} if named else {text: self._taxa.stated(text) for text in records.stated_taxa}
        # The lock keeps a client's simultaneous calls from all passing its limit, or all using one key.
        with self._database.write(lock=f"client {caller.client}") as db:
            if earlier := _earlier(db, key):
                if earlier.fingerprint != fingerprint:
                    raise KeyReused
                return str(earlier.id)
            job_id = str(uuid.uuid4())
            title = [printable(line[:_TITLE_WIDTH]) for _, line in records.title[:_TITLE_LINES]]
            job = jobs.insert().values(
                id=job_id,
                name=printable(options.name) if options.name else None,
                client=caller.client,
                owner=caller.owner or job_id,
                api_key=caller.api_key,
                idempotency_key=key,
                fingerprint=fingerprint,
                parent=parent.job if parent else None,
                choices=asdict(replace(options.choices, locate=bool(parent), given=files.kinds)),
                taxon={"id": named.id, "name": named.name} if named else None,
                genetic_code=options.table,
                deepgoweb=deepgoweb,
                ignored_lines=title or None,
                input_notes=notes or None,
                embedded=0 if files.interactions else None,
                status="queued",
                total=len(records),
                skipped=records.skipped,
                residues=records.residues,
                turn=self._admit(db, caller, len(records), records.residues),
                created_at=NOW,
                retention_days=None if parent else self._settings.retention_days,
            )
            number = db.execute(job.returning(jobs.c.number)).scalar_one()
            _store(db, number, (self._taxa.assign(record, named, known) for record in records))
            if files.kinds:
                store_contexts(db, number, contexts.attach(records), records.ids)
            if caller.api_key:
                _count_use(db, caller.api_key, records)
        return job_id

    def _admit(self, db: sa.Connection, caller: Caller, records: int, residues: int) -> int:
        """How many unfinished jobs the client has. With none, any job is let in."""
        open_jobs, open_proteins, open_residues = db.execute(
            sa.select(
                sa.func.count(),
                sa.func.sum(jobs.c.total - jobs.c.skipped - jobs.c.done - jobs.c.failed),
                sa.func.sum(jobs.c.residues - jobs.c.residues_done),
            ).where(unfinished, jobs.c.client == caller.client)
        ).one()
        for what, queued, more, limit in (
            ("jobs", open_jobs, 1, self._settings.max_queued_jobs),
            ("proteins", open_proteins, records, self._settings.max_queued_proteins),
            ("residues", open_residues, residues, self._settings.max_queued_residues),
        ):
            if open_jobs and queued + more > limit:
                raise QueueFull(
                    f"This job would pass your limit of {limit:,} queued {what}: you have {queued:,}. "
                    "Wait for some to finish, or cancel them."
                )
        return int(open_jobs)


def _scoped(caller: Caller, key: str | None) -> bytes | None:
    return hashlib.sha256(f"{caller.client}\n{key}".encode()).digest() if key else None


def _earlier(db: sa.Connection, key: bytes | None) -> Row | None:
    query = sa.select(jobs.c.id, jobs.c.fingerprint).where(jobs.c.idempotency_key == key)
    return db.execute(query).first() if key else None


def _fingerprint(records: FastaFile, options: JobOptions, with_contexts: Iterable[Record]) -> bytes:
    contexts = hashlib.sha256()
    for record in with_contexts:
        contexts.update(repr(record.context).encode())
    content = (records.digest.digest(), records.header_digest.digest(), contexts.digest())
    return hashlib.sha256(
        repr((*content, options.name, options.choices, options.taxon, options.table)).encode()
    ).digest()


def _store(db: sa.Connection, job: int, records: Iterable[Record]) -> None:
    usable, warned = [], []
    taxa: dict[int, Taxon] = {}

    def rows() -> Iterator[tuple[object, ...]]:
        for position, r in enumerate(records):
            if not r.skipped:
                usable.append(position)
            if r.warnings:
                warned.append(position)
            texts = (r.id, r.original_id, r.description, r.sequence, r.skipped)
            taxon = taxa.setdefault(r.taxon.id, r.taxon).id if r.taxon else None
            yield job, position, len(r.sequence), *texts, _json(r.warnings), _json(r.verbatim), taxon

    load_rows(db, proteins, _COLUMNS, rows())
    db.execute(jobs.update().where(jobs.c.number == job).values(warned=len(warned)))
    store_taxa(db, job, taxa.values())
    add_chunks(db, job, usable)


def _json(texts: Sequence[str] | None) -> str | None:
    return json.dumps(texts) if texts else None


def _count_use(db: sa.Connection, name: str, records: FastaFile) -> None:
    db.execute(
        api_keys.update()
        .where(api_keys.c.name == name)
        .values(
            jobs=api_keys.c.jobs + 1,
            proteins=api_keys.c.proteins + len(records) - records.skipped,
            residues=api_keys.c.residues + records.residues,
            used_at=NOW,
        )
    )
