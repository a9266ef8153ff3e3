"""Which parts of a protein raise a class's score, as plain data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_MOST_STRETCHES, _SHORTEST_STRETCH = 80, 4


def stretch_edges(length: int) -> NDArray[np.int64]:
    """Cut a protein into stretches of equal size. Stretch i is `[edges[i], edges[i + 1])`.

    >>> stretch_edges(13).tolist()
    [0, 4, 8, 13]
    """
    count = min(max(length // _SHORTEST_STRETCH, 1), _MOST_STRETCHES)
    return length * np.arange(count + 1) // count


@dataclass(frozen=True)
class Track:
    length: int
    effects: tuple[float, ...]  # For each stretch: how far the logit falls without it and its neighbours.

    @property
    def edges(self) -> list[int]:
        return list(map(int, stretch_edges(self.length)))

    @property
    def peak(self) -> tuple[int, int] | None:
        """The half-open range of residues around the highest effect that keep half of it."""
        effects = np.array(self.effects)
        if effects[best := int(effects.argmax())] <= 0:
            return None
        low = np.r_[-1, np.flatnonzero(effects < effects[best] / 2), len(effects)]
        return self.edges[low[low < best].max() + 1], self.edges[low[low > best].min()]
