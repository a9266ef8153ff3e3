"""DiamondScore: the share of the hits' bit scores that have a class. Its bundle holds the proteins."""

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gose.models.devices import usable_cores
from gose.models.function.dataset import Dataset
from gose.models.function.lessons import CrossEntropy
from gose.models.function.method import Method, Reader, Shape, Stored
from gose.models.function.proteins import Batch
from gose.models.function.settings import Settings
from gose.models.function.stored import as_tensor, as_texts
from gose.ontology.go import ASPECTS
from gose.reference import diamond
from gose.reference.pack import best_hits

_HITS = 25


class _Hits(Reader):
    reads, width, at_once = ("sequence",), 0, 1024

    def __init__(self, stored: Stored) -> None:
        diamond.program()
        self._sequences, self._device, self._threads = (
            stored.tensors["sequences"],
            stored.device,
            usable_cores(),
        )
        # By id, since a bundle can move to another GO release.
        column_of = {position: column for column, position in enumerate(stored.rows.tolist())}
        columns = np.array(
            [column_of.get(stored.ontology.find(i), -1) for i in as_texts(stored.tensors["classes"])]
        )
        proteins, classes = stored.tensors["labels"].cpu().numpy()
        cells = (proteins[kept := columns[classes] >= 0], columns[classes[kept]])
        shape = (len(as_texts(self._sequences)), len(stored.rows))
        self._labels = sparse.csr_array((np.ones(kept.sum(), bool), cells), shape)
        self._aspects = stored.ontology.aspects[stored.rows]
        self._studied = self._labels @ (self._aspects[:, None] == np.arange(len(ASPECTS)))

    @staticmethod
    def fit(data: Dataset, settings: Settings) -> dict[str, Tensor]:
        return {
            "sequences": as_tensor(record.sequence for record in data.training.records),
            "classes": as_tensor(go_class.id for go_class in data.ontology.classes),
            "labels": torch.from_numpy(np.stack(sparse.hstack(data.labels).nonzero()).astype(np.int32)),
        }

    @cached_property
    def _database(self) -> Path:
        weakref.finalize(self, shutil.rmtree, folder := tempfile.mkdtemp(), ignore_errors=True)
        diamond.make_database(
            as_texts(self._sequences), database := Path(folder, "training.dmnd"), self._threads
        )
        return database

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Tensor:
        """A hit counts only in the aspects in which it has an annotation."""
        hits = best_hits([record.sequence for record in batch.records], self._database, self._threads, _HITS)
        bits = sparse.lil_array((len(hits), self._labels.shape[0]))
        for row, found in enumerate(hits):
            for hit in found:
                bits[row, hit.target] = hit.bits
        totals = (bits.tocsr() @ self._studied).clip(min=1e-9)[:, self._aspects]
        return torch.from_numpy((bits.tocsr() @ self._labels).toarray() / totals).to(self._device, dtype)


class _Logits(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()

    def forward(self, shares: Tensor) -> Tensor:
        return shares.logit(1e-7)


METHOD = Method(_Hits, _Logits, CrossEntropy, {}, calibrated=False)
