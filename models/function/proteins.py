"""Proteins as a model is given them: records with their features, and the network among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.formats.fasta import Record

Rows = NDArray[np.int64]


class Links(NamedTuple):
    """The edges into a batch's first `size` proteins, by rising target."""

    targets: Rows
    sources: Rows
    size: int


@dataclass(frozen=True)
class Batch:
    """The proteins to score come first, then their partners, then those of the partners."""

    records: Sequence[Record]
    features: NDArray[np.floating]  # (records, width). The width is 0 for a model without ESM2.
    links: Sequence[Links] = ()  # For each hop, from the nearest.

    @property
    def size(self) -> int:
        return self.links[0].size if self.links else len(self.records)


@dataclass(frozen=True)
class Proteins:
    records: Sequence[Record]
    features: NDArray[np.floating]

    @cached_property
    def _network(self) -> sparse.csr_array:
        """A partner that is not among the records is passed over."""
        row_of = {record.id: row for row, record in enumerate(self.records)}
        partners = [[row_of[p] for p in record.context.partners if p in row_of] for record in self.records]
        columns = np.fromiter((row for found in partners for row in found), np.int64)
        starts = np.cumsum([0, *map(len, partners)])
        return sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(partners),) * 2)

    def around(
        self, rows: Rows, hops: int, most: int | None = None, random: np.random.Generator | None = None
    ) -> Batch:
        """With `random`, each protein keeps about `most` of its partners."""
        links = []
        for _ in range(hops):
            edges = self._network[rows]
            degrees = np.diff(edges.indptr)
            targets, sources = np.repeat(np.arange(len(rows)), degrees), edges.indices
            if most and random:
                kept = random.random(len(targets)) * degrees[targets] < most
                targets, sources = targets[kept], sources[kept]
            size, rows = len(rows), np.concatenate([rows, np.setdiff1d(sources, rows)])
            order = rows.argsort()
            links.append(Links(targets, order[rows.searchsorted(sources, sorter=order)], size))
        return Batch([self.records[row] for row in rows.tolist()], self.features[rows], links)
