"""Batches of axioms, and false ones made from them."""

import torch
from torch import Tensor

from gose.models.embeddings.table import Names
from gose.ontology.axioms import is_nominal
from gose.ontology.closure import Closure

_DRAWS = 3


def batch(rows: Tensor, size: int, generator: torch.Generator) -> Tensor:
    return rows if len(rows) <= size else rows[torch.randint(len(rows), (size,), generator=generator)]


class Corrupter:
    """Swaps a class, or an individual, for another. With a closure, what it entails is drawn again."""

    def __init__(self, names: Names, closure: Closure | None) -> None:
        self._names, self._closure = names, closure
        self._is_individual = torch.tensor([*map(is_nominal, names.classes)], dtype=torch.long)
        self._by_kind = self._is_individual.argsort(stable=True)
        self._counts = self._is_individual.bincount(minlength=2)
        self._starts = self._counts.cumsum(0) - self._counts

    def __call__(self, shape: str, rows: Tensor, generator: torch.Generator) -> Tensor:
        false = []
        for _ in range(_DRAWS):
            drawn = self._swapped(shape, rows, generator)
            true = (drawn == rows).all(dim=1)
            if self._closure is None:
                return drawn[~true]
            true |= torch.tensor([form in self._closure for form in self._names.forms(shape, drawn)])
            false.append(drawn[~true])
            if not len(rows := rows[true]):
                break
        return torch.cat(false)

    def _swapped(self, shape: str, rows: Tensor, generator: torch.Generator) -> Tensor:
        """The last class, or in A ⊑ ∃r.B either one."""
        coins, places = torch.randint(2**40, (2, len(rows), 1), generator=generator)
        slots = coins % 2 * 2 if shape == "some_right" else torch.full_like(coins, rows.shape[1] - 1)
        kinds = self._is_individual[rows.gather(1, slots)]
        return rows.scatter(1, slots, self._by_kind[self._starts[kinds] + places % self._counts[kinds]])
