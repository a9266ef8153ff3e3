"""A job's taxa, stored as they were looked up when it came. So workers need no taxon data."""

from collections.abc import Collection, Iterable

import sqlalchemy as sa

from gose.jobs.tables import taxa, taxon_rules
from gose.taxa.taxon import Taxon


def store_taxa(db: sa.Connection, job: int, found: Iterable[Taxon]) -> None:
    sets: dict[frozenset[str], int] = {}
    rows = [
        {
            "job": job,
            "id": t.id,
            "name": t.name,
            "lineage": t.lineage,
            "rules": sets.setdefault(t.forbidden, len(sets)),
        }
        for t in found
    ]
    if rows:
        db.execute(
            taxon_rules.insert(), [{"job": job, "number": n, "go_ids": sorted(s)} for s, n in sets.items()]
        )
        db.execute(taxa.insert(), rows)


def read_taxa(db: sa.Connection, job: int, ids: Collection[int | None]) -> dict[int | None, Taxon]:
    if not (wanted := set(ids) - {None}):
        return {}
    rows = db.execute(taxa.select().where(taxa.c.job == job, taxa.c.id.in_(wanted))).all()
    query = sa.select(taxon_rules.c.number, taxon_rules.c.go_ids).where(
        taxon_rules.c.job == job, taxon_rules.c.number.in_({row.rules for row in rows})
    )
    sets = {number: frozenset(go_ids) for number, go_ids in db.execute(query)}
    return {row.id: Taxon(row.id, row.name, tuple(row.lineage), sets[row.rules]) for row in rows}
