"""A whole job at a glance, and searches in it. They read only the terms at the default thresholds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from gose.jobs.chunks import in_range
from gose.jobs.database import Database
from gose.jobs.packing import REPORTED
from gose.jobs.store import JobRow
from gose.jobs.tables import noted, proteins, results
from gose.model_info import ModelInfo
from gose.ontology.go import ASPECTS, Aspect


@dataclass(frozen=True)
class Overview:
    """The arrays have one entry for each protein and each of its terms, general ones included."""

    model: ModelInfo
    positions: NDArray[np.int32]
    classes: NDArray[np.uint32]
    points: NDArray[np.uint16]

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """Each class's proteins."""
        return np.bincount(self.classes, minlength=len(self.model.ontology))

    def covered(self, aspect: Aspect | None = None) -> int:
        """How many proteins have a term."""
        aspects = self.model.ontology.aspects[self.classes]
        chosen = self.positions[aspects == ASPECTS.index(aspect)] if aspect else self.positions
        return int(np.count_nonzero(np.bincount(chosen)))

    def slim(self, name: str, aspect: Aspect) -> list[int]:
        """The slim's classes that any protein has, commonest first."""
        classes = self.model.ontology.classes
        return [c for c in self._commonest if name in classes[c].slims and classes[c].aspect == aspect]

    def named(self, words: str) -> list[int]:
        """The classes that any protein has, and whose name holds every word. The best match comes first."""
        stems = [word.removesuffix("s") if len(word) > 3 else word for word in words.lower().split()]
        names = {c: self.model.ontology.classes[c].name.lower() for c in self._commonest}
        exact = {
            " ".join(said) + ending for said in (words.lower().split(), stems) for ending in ("", " activity")
        }
        found = [c for c, name in names.items() if all(stem in name for stem in stems)]
        return sorted(found, key=lambda c: names[c] not in exact)

    def having(self, go_class: int) -> list[int]:
        """The positions of its proteins, best score first."""
        chosen = self.classes == go_class
        order = np.lexsort((self.positions[chosen], -self.points[chosen].astype(int)))
        return list(map(int, self.positions[chosen][order]))

    @cached_property
    def _commonest(self) -> list[int]:
        return list(map(int, np.argsort(-self.counts, kind="stable")[: np.count_nonzero(self.counts)]))


def read_overview(database: Database, job: JobRow, model: ModelInfo) -> Overview:
    with database.read() as db:
        rows = db.execute(
            sa.select(results.c.position, results.c.reported).where(results.c.job == job.number)
        ).all()
    terms = np.frombuffer(b"".join(reported for _, reported in rows), REPORTED)
    sizes = np.array([len(reported) // REPORTED.itemsize for _, reported in rows], dtype=np.int64)
    positions = np.array([position for position, _ in rows], dtype=np.int32).repeat(sizes)
    return Overview(model, positions, terms["class"], terms["points"])


def matching(database: Database, job: JobRow, text: str, *, only_noted: bool) -> list[int]:
    """The positions of the records whose id or description holds the text, in any case."""
    holds = (column.icontains(text, autoescape=True) for column in (proteins.c.id, proteins.c.description))
    query = sa.select(proteins.c.position).where(
        proteins.c.job == job.number, sa.or_(*holds), *[noted] * only_noted
    )
    with database.read() as db:
        return list(db.scalars(query))


def all_have_taxa(database: Database, job: JobRow) -> bool:
    lacking = sa.exists().where(in_range(job.number, 0, job.total), proteins.c.taxon.is_(None))
    with database.read() as db:
        return bool(job.taxon) or not db.scalar(sa.select(lacking))
