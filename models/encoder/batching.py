"""Gather windows into batches, which a pool computes while its caller reads and writes."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gose.models.encoder.esm2 import Window

Sums = NDArray[np.float32]
Awaited = Callable[[], Sums]


@dataclass
class _Batch:
    windows: list[Window] = field(default_factory=list)
    residues: int = 0
    sums: Future[list[Sums]] | None = None


class Batcher:
    """A batch starts once it has `residues`, or when one of its results is wanted."""

    def __init__(
        self, pool: Executor, compute: Callable[[Sequence[Window]], list[Sums]], residues: int
    ) -> None:
        self._pool, self._compute, self._residues = pool, compute, residues
        self._open = _Batch()

    def add(self, window: Window) -> Awaited:
        batch, place = self._open, len(self._open.windows)
        batch.windows.append(window)
        batch.residues += len(window.residues)
        if batch.residues >= self._residues:
            self._start()
        return lambda: (batch.sums or self._start()).result()[place]

    def _start(self) -> Future[list[Sums]]:
        batch, self._open = self._open, _Batch()
        batch.sums = self._pool.submit(self._compute, batch.windows)
        return batch.sums
