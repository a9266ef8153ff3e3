"""Guilt by association, for a model that has not learned from a network: mix in the partners' own scores."""

from collections import OrderedDict
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from gose.models.function.proteins import Batch
from gose.models.metrics import Floats

# For MF, BP and CC, by least squares on the validation proteins (benchmarks/partners.py).
WEIGHTS = np.array([0.11, 0.32, 0.33])
HALF_AT = 2  # A protein with so many partners gets half of the weight.
_KEPT = 2**27  # Numbers.
_AT_ONCE = 64


def trust_in(partners: int) -> float:
    return partners / (partners + HALF_AT)


class PartnerScores:
    """A partner is scored once, however many proteins it has."""

    def __init__(self, score: Callable[[Batch], Floats], classes: int) -> None:
        self._score, self._classes = score, classes
        self._known: OrderedDict[object, NDArray[np.float16]] = OrderedDict()

    def means(self, batch: Batch) -> tuple[Floats, NDArray[np.int64]]:
        """The mean scores of each protein's partners, and their number. The batch reaches one hop."""
        targets, sources, size = batch.links[0]
        sums, partners = np.zeros((size, self._classes)), np.unique(sources)
        for rows in np.array_split(partners, len(partners) // _AT_ONCE + 1):
            for row, scores in zip(rows, self._scores(batch, rows.tolist()), strict=True):
                sums[targets[sources == row]] += scores
        counts = np.bincount(targets, minlength=size)
        return sums / counts.clip(min=1)[:, None], counts

    def _scores(self, batch: Batch, rows: list[int]) -> list[NDArray[np.float16]]:
        records = batch.records
        keys = {
            row: (hash(batch.features[row].tobytes()), (r := records[row]).sequence, r.taxon, r.context[1:])
            for row in rows
        }
        if new := [row for row in rows if keys[row] not in self._known]:
            scores = self._score(Batch([records[row] for row in new], batch.features[new]))
            self._known.update((keys[row], s.astype(np.float16)) for row, s in zip(new, scores, strict=True))
        for key in keys.values():
            self._known.move_to_end(key)
        found = [self._known[key] for key in keys.values()]
        while len(self._known) * self._classes > _KEPT:
            self._known.popitem(last=False)
        return found
