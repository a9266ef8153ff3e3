"""How much work a worker should take at once, from how fast it has been."""

import math

_MEMORY = 0.8  # The weight that earlier chunks keep at each new one.
_REGROWTH = 1.05
_SLOWEST = 10  # Times the expected time, before a chunk counts as hung.


class Pace:
    def __init__(self, seconds: float) -> None:
        self._target = seconds
        self._residues = self._seconds = 0.0
        self._ceiling = math.inf
        self.least_residues = 1

    @property
    def speed(self) -> float | None:
        """Residues a second."""
        return self._residues / self._seconds if self._seconds else None

    @property
    def residues(self) -> int:
        return int(min(max((self.speed or 0) * self._target, self.least_residues), self._ceiling))

    def patience(self, residues: int) -> float:
        return _SLOWEST * residues / self.speed if self.speed else 0

    def record(self, residues: int, seconds: float) -> None:
        self._residues = self._residues * _MEMORY + residues
        self._seconds = self._seconds * _MEMORY + seconds
        self._ceiling *= _REGROWTH  # The memory may have been another program's for a while.

    def ran_out_of_memory(self, residues: int) -> None:
        self._ceiling = max(residues / 2, 1)
