"""Proteins with features and labels, and the classes that have enough of them to be learned."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from gose.errors import InputError
from gose.formats.fasta import Record
from gose.models.evaluation import GroundTruth
from gose.models.function.clades import Clades
from gose.models.function.whitening import Whitening
from gose.models.metrics import THRESHOLDS
from gose.ontology.go import ASPECTS, GeneOntology
from gose.taxa.taxon import Taxon


@dataclass(frozen=True)
class LabelledProteins:
    name: str
    features: NDArray[np.float32]  # (proteins, features)
    labels: sparse.csr_array  # (proteins, all classes of the ontology), propagated
    records: list[Record]  # With no sequence, where only features were given.

    def __len__(self) -> int:
        return len(self.features)

    @property
    def taxa(self) -> list[Taxon | None]:
        return [record.taxon for record in self.records]

    def chosen(self, rows: NDArray[np.int64], name: str | None = None) -> "LabelledProteins":
        records = [self.records[row] for row in rows]
        return LabelledProteins(name or self.name, self.features[rows], self.labels[rows], records)


class Validation:
    """A validation set. Its classes that are too rare to be learned still count against recall."""

    def __init__(self, inputs: Tensor, truth: GroundTruth, columns: NDArray[np.int64], size: int):
        self.inputs, self.truth = inputs, truth
        self._columns, self._size = columns, size

    def widen(self, scores: NDArray[np.floating]) -> sparse.csr_array:
        """Scores of the trained classes, as columns of the whole ontology."""
        rows, trained = np.nonzero(scores >= THRESHOLDS[0])
        cells = (scores[rows, trained], (rows, self._columns[trained]))
        return sparse.csr_array(cells, shape=(len(scores), self._size))


class Dataset:
    """All that a member trains on. `ontology` holds the trained classes, grouped by aspect."""

    def __init__(
        self,
        training: LabelledProteins,
        validation: list[LabelledProteins],
        whole: GeneOntology,
        *,
        min_proteins: int,
        whitening: float,
    ) -> None:
        counts = training.labels.sum(axis=0)
        columns = np.flatnonzero((counts >= min_proteins) & ~whole.is_root)
        if not len(columns):
            raise InputError(
                f"No GO class has {min_proteins} of the {len(training):,} training proteins. "
                "Give more proteins, or lower --min-proteins."
            )
        columns = columns[np.argsort(whole.aspects[columns], kind="stable")]
        self.columns, self.ontology = columns, whole.subset(columns)
        self.counts: NDArray[np.int64] = counts[columns]
        # A block of (proteins, classes) for each aspect.
        self.labels = [
            training.labels[:, columns[self.ontology.aspects == code]] for code in range(len(ASPECTS))
        ]
        self.whitening = Whitening.fit(torch.from_numpy(training.features), whitening)
        self.inputs: Tensor = self.whitening(torch.from_numpy(training.features))
        self.clades = Clades.common_in(training.taxa)
        self.clade_rows = self.clades.rows(training.taxa)
        # Row `constraint_rows[p]` of `forbidden` marks the classes that protein p's organism cannot have.
        sets: dict[frozenset[str], int] = {}
        self.constraint_rows = np.array(
            [sets.setdefault(t.forbidden if t else frozenset(), len(sets)) for t in training.taxa]
        )
        self.forbidden = torch.from_numpy(np.stack([whole.below(go_ids)[columns] for go_ids in sets])).float()
        self.validation = [
            Validation(
                self.clades.join(self.whitening(torch.from_numpy(v.features)), self.clades.rows(v.taxa)),
                GroundTruth(v.labels, whole),
                columns,
                len(whole),
            )
            for v in validation
        ]

    def __len__(self) -> int:
        return len(self.inputs)
