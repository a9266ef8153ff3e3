"""The inputs of the published networks: ESM2's features, domains, or known molecular functions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gose.errors import InputError
from gose.models.function.dataset import Dataset
from gose.models.function.method import Reader, Stored
from gose.models.function.proteins import Batch, Links
from gose.models.function.settings import Settings
from gose.models.function.stored import as_tensor, as_texts
from gose.ontology.go import ASPECTS

_FEWEST_WITH_A_DOMAIN = 2


class Bags(NamedTuple):
    """The columns that are 1 in each row of a matrix, as `embedding_bag` takes them."""

    columns: Tensor
    starts: Tensor

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], device: torch.device) -> "Bags":
        columns = np.fromiter((column for row in rows for column in row), np.int64)
        return cls(*(torch.from_numpy(a).to(device) for a in (columns, np.cumsum([0, *map(len, rows[:-1])]))))


class Inputs(NamedTuple):
    values: Tensor | Bags  # A row for each protein of the batch, partners included.
    batch: Batch
    drop: Callable[[Tensor], Tensor] = lambda values: values  # In training, dropout.

    def links(self, hop: int) -> Links:
        """With no network, each protein is alone."""
        none = np.empty(0, dtype=np.int64)
        return self.batch.links[hop] if self.batch.links else Links(none, none, self.batch.size)


class Features(Reader):
    """Each is standardised, because the layers that are joined have different scales."""

    reads = ("features",)

    def __init__(self, stored: Stored) -> None:
        self._mean, self._spread = stored.tensors["features.mean"], stored.tensors["features.spread"]
        self.width = len(self._mean)

    @staticmethod
    def fit(data: Dataset, settings: Settings) -> dict[str, Tensor]:
        spread, mean = torch.std_mean(torch.from_numpy(data.training.features), dim=0, correction=0)
        return {"features.mean": mean, "features.spread": spread.clamp(min=1e-6)}

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Inputs:
        return Inputs(
            (torch.from_numpy(batch.features).to(self._mean.device, dtype) - self._mean) / self._spread, batch
        )


class Domains(Reader):
    """A domain that training did not see is passed over."""

    reads = ("domains",)

    def __init__(self, stored: Stored) -> None:
        self._index = {name: i for i, name in enumerate(as_texts(stored.tensors["domains"]))}
        self.width, self._device = len(self._index), stored.device

    @staticmethod
    def fit(data: Dataset, settings: Settings) -> dict[str, Tensor]:
        counts = Counter(name for record in data.training.records for name in record.context.domains)
        if not (names := sorted(name for name, count in counts.items() if count >= _FEWEST_WITH_A_DOMAIN)):
            raise InputError("No domain is in more than one training protein.")
        return {"domains": as_tensor(names)}

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Inputs:
        rows = [
            [self._index[d] for d in record.context.domains if d in self._index] for record in batch.records
        ]
        return Inputs(Bags.of(rows, self._device), batch)


class Functions(Reader):
    """Known molecular functions, with their ancestors. Annotations of the other aspects have no column."""

    reads = ("functions",)

    def __init__(self, stored: Stored) -> None:
        self._ontology, self._device, names = (
            stored.ontology,
            stored.device,
            as_texts(stored.tensors["functions"]),
        )
        self._index = {stored.ontology.find(name): i for i, name in enumerate(names)}
        self.width, self._columns = len(names), lru_cache(maxsize=2**16)(self._find_columns)

    @staticmethod
    def fit(data: Dataset, settings: Settings) -> dict[str, Tensor]:
        usable = data.is_common & (data.whole.aspects == ASPECTS.index("MF"))
        if not usable.any():
            raise InputError(f"No molecular function has {settings.min_proteins} training proteins.")
        return {
            "functions": as_tensor(data.whole.classes[position].id for position in np.flatnonzero(usable))
        }

    def _find_columns(self, go_ids: Iterable[str]) -> list[int]:
        known = [position for position in map(self._ontology.find, go_ids) if position is not None]
        return [self._index[p] for p in self._ontology.hierarchy.closure(known).tolist() if p in self._index]

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Inputs:
        return Inputs(
            Bags.of([self._columns(r.context.functions) for r in batch.records], self._device), batch
        )
