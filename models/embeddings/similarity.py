"""Resnik's and Lin's semantic similarity, joined by the best-match average."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from gose.errors import InputError
from gose.models.embeddings.table import Names
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts
from gose.ontology.names import OBO
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import Shaped

PART_OF = f"{OBO}BFO_0000050"
_CACHED = 2**26  # Numbers.


class Similarity:
    """Between annotated entities. As in GO, an annotation passes up along `part of` too."""

    def __init__(self, ontology: Ontology, facts: Facts, method: str) -> None:
        if not facts.classes:
            raise InputError(f"{method} compares annotated entities. Give --annotations.")
        self.names, self._is_lin = Names(sorted(facts.classes), []), method == "lin"
        reasoner, named = Reasoner(ontology), set(ontology.classes)
        used = sorted(set().union(*facts.classes.values()))
        direct = _incidence([facts.classes[name] for name in self.names.classes], used)
        above = [({c} | reasoner.subsumers(c) | reasoner.fillers(c, PART_OF)) & named for c in used]
        self._above = _incidence(above, ontology.classes)
        counts = ((direct @ self._above) > 0).sum(axis=0)
        self._content = np.log(len(facts.classes) / counts.clip(min=1)).astype(np.float32)
        self._own_content = self._content[np.searchsorted(ontology.classes, used)]
        self._below, self._direct = self._above.T.tocsr(), direct
        self._means = sparse.csr_array(direct / direct.sum(axis=1)[:, None])
        self._of_class = lru_cache(_CACHED // sum(direct.shape))(self._compare_class)
        self._of_entity = lru_cache(1)(self._compare_entity)

    def _compare_class(self, used: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """With every class that is used, and with every entity's best match."""
        similar, ancestors = np.zeros_like(self._own_content), _row(self._above, used)
        for ancestor in ancestors[self._content[ancestors].argsort()]:
            similar[_row(self._below, ancestor)] = self._content[ancestor]
        if self._is_lin:
            similar *= 2 / (self._own_content + self._own_content[used]).clip(min=1e-12)
        return similar, np.maximum.reduceat(similar[self._direct.indices], self._direct.indptr[:-1])

    def _compare_entity(self, row: int) -> Tensor:
        similar, best = zip(*map(self._of_class, _row(self._direct, row).tolist()), strict=True)
        return torch.from_numpy((np.mean(best, axis=0) + self._means @ np.max(similar, axis=0)) / 2).float()

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        return torch.stack([self._of_entity(self.names.index["c"][case.names[0]]) for case in cases])[
            :, candidates
        ]

    def pair_scores(self, first: Tensor, second: Tensor) -> Tensor:
        scores = torch.empty(len(first))
        rows, counts = first.unique(return_counts=True)
        for row, places in zip(rows.tolist(), first.argsort().split(counts.tolist()), strict=True):
            scores[places] = self._of_entity(row)[second[places]]
        return scores


def _incidence(sets: Sequence[set[str]], columns: list[str]) -> sparse.csr_array:
    index = {name: i for i, name in enumerate(columns)}
    cells = np.array([(row, index[name]) for row, names in enumerate(sets) for name in names]).T
    return sparse.csr_array(
        (np.ones(cells.shape[1], np.float32), tuple(cells)), shape=(len(sets), len(columns))
    )


def _row(matrix: sparse.csr_array, row: int) -> NDArray[np.int32]:
    columns: NDArray[np.int32] = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
    return columns
