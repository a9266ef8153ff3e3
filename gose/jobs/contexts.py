"""Each protein's partners, domains and known functions, and for a job with a network, its features.

Such a job has two passes. The first embeds every protein, and the second scores each beside its partners.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import sqlalchemy as sa

from gose.formats.fasta import NO_CONTEXT, Context, Record
from gose.jobs.database import load_rows
from gose.jobs.tables import contexts, features, proteins
from gose.jobs.taxa import read_taxa
from gose.taxa.taxon import Taxon

_AT_ONCE = 5000  # Positions in one statement.


class Query(NamedTuple):
    """All of a record that its scores depend on."""

    sequence: str
    taxon: Taxon | None = None
    context: Context = NO_CONTEXT
    name: str = ""  # What its partners call it.

    @property
    def record(self) -> Record:
        return Record(self.name, sequence=self.sequence, taxon=self.taxon, context=self.context)


def store_contexts(db: sa.Connection, job: int, records: Iterable[Record], ids: list[str]) -> None:
    """A partner is stored as its position."""
    position_of = {name: str(position) for position, name in enumerate(ids)}

    def rows() -> Iterator[tuple[int, int, str]]:
        for position, record in enumerate(records):
            if (context := record.context) != NO_CONTEXT:
                partners = tuple(position_of[name] for name in context.partners)
                yield job, position, json.dumps(context._replace(partners=partners))

    load_rows(db, contexts, ("job", "position", "context"), rows())


def read_queries(db: sa.Connection, job: int, chosen: sa.ColumnElement[bool]) -> dict[int, Query]:
    """By position, in order."""
    joined = sa.and_(contexts.c.job == proteins.c.job, contexts.c.position == proteins.c.position)
    query = sa.select(*proteins.c["position", "sequence", "taxon"], contexts.c.context).outerjoin(
        contexts, joined
    )
    rows = db.execute(query.where(proteins.c.job == job, chosen).order_by(proteins.c.position)).all()
    taxa = read_taxa(db, job, [row.taxon for row in rows])
    queries = {}
    for row in rows:
        context = Context(*map(tuple, row.context or ()))
        name = str(row.position) if context.partners else ""
        queries[row.position] = Query(row.sequence, taxa.get(row.taxon), context, name)
    return queries


def read_network(db: sa.Connection, job: int, positions: Collection[int], hops: int) -> dict[Query, bytes]:
    """The features of these proteins and of all within `hops` of them. One that failed has none."""
    found, seen, wanted = {}, set[int](), sorted(positions)
    for _ in range(hops + 1):
        seen.update(wanted)
        further = set[int]()
        for block in (wanted[start : start + _AT_ONCE] for start in range(0, len(wanted), _AT_ONCE)):
            queries = read_queries(db, job, proteins.c.position.in_(block))
            stored = sa.select(*features.c["position", "vector"]).where(features.c.job == job)
            for position, vector in db.execute(stored.where(features.c.position.in_(block))):
                found[queries[position]] = vector
                further.update(map(int, queries[position].context.partners))
        wanted = sorted(further - seen)
    return found
