"""The organism as an input: which of the clades that are common in training a protein belongs to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from gose.card import Clade
from gose.taxa.taxon import Taxon

_FEWEST_PROTEINS = 100
_NEW_CLADE = 0.9  # A taxon with a larger share of its parent's proteins says nothing new.
_INPUT_SCALE = 4.0  # So that a few clades weigh enough beside a thousand features.


class Clades:
    """Row 0 is an unknown organism. Each other row is a clade, and comes after its parent."""

    def __init__(self, clades: Sequence[Clade]) -> None:
        self.clades = tuple(clades)
        self._row_of = {taxon: row for row, clade in enumerate(clades, start=1) for taxon in clade.taxa}
        self.parents = np.array([0, *(clade.parent for clade in clades)])
        paths = np.eye(len(clades) + 1, dtype=np.float32)
        for row, clade in enumerate(clades, start=1):
            paths[row] += paths[clade.parent]
        self._inputs = torch.from_numpy(paths[:, 1:] * _INPUT_SCALE)

    @classmethod
    def common_in(cls, taxa: Sequence[Taxon | None]) -> Self:
        lineages = Counter(taxon.lineage for taxon in taxa if taxon)
        proteins: Counter[int] = Counter()
        for lineage, count in lineages.items():
            proteins.update(dict.fromkeys(lineage, count))
        rows: dict[int, int] = {}
        tops: list[tuple[int, int]] = []  # Each clade's widest taxon, and its parent's row.
        for lineage in sorted(lineages):
            row = 0
            for taxon in (t for t in lineage[1:] if proteins[t] >= _FEWEST_PROTEINS):
                if taxon not in rows:
                    if not row or proteins[taxon] < _NEW_CLADE * proteins[tops[row - 1][0]]:
                        tops.append((taxon, row))
                        row = len(tops)
                    rows[taxon] = row
                row = rows[taxon]
        return cls(
            [
                Clade(taxa=tuple(taxon for taxon in rows if rows[taxon] == row), parent=parent)
                for row, (_, parent) in enumerate(tops, start=1)
            ]
        )

    def __len__(self) -> int:
        return len(self.clades)

    def rows(self, taxa: Iterable[Taxon | None]) -> np.typing.NDArray[np.int64]:
        """The narrowest clade of each."""
        lineages = (reversed(taxon.lineage) if taxon else () for taxon in taxa)
        return np.array([next(filter(None, map(self._row_of.get, up)), 0) for up in lineages], dtype=np.int64)

    def join(self, features: Tensor, rows: np.typing.NDArray[np.int64]) -> Tensor:
        """A member's input: the whitened features, then a mark for the clade and each above it."""
        return torch.cat([features, self._inputs[rows].to(features)], dim=1)
