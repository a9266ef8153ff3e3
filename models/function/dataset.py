"""Proteins with features and labels, and the classes that have enough of them to be learned."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.errors import InputError
from gose.formats.fasta import Record
from gose.models.evaluation import GroundTruth
from gose.models.function.proteins import Proteins
from gose.models.metrics import THRESHOLDS
from gose.ontology.go import ASPECTS, Aspect, GeneOntology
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

    def __init__(self, own: LabelledProteins, others: Sequence[LabelledProteins], data: "Dataset") -> None:
        self.name, self.labels, self.truth = own.name, own.labels, GroundTruth(own.labels, data.whole)
        self.records, self._columns, self._size = own.records, data.columns, len(data.whole)
        # The others follow, as partners only.
        every = [own, *others]
        self.proteins = Proteins(
            [r for p in every for r in p.records], np.concatenate([p.features for p in every])
        )

    def blocks(self, size: int) -> list[NDArray[np.int64]]:
        return np.split(np.arange(len(self.records)), range(size, len(self.records), size))

    def widen(self, scores: NDArray[np.floating]) -> sparse.csr_array:
        """Scores of the trained classes, as columns of the whole ontology."""
        rows, trained = np.nonzero(scores >= THRESHOLDS[0])
        cells = (scores[rows, trained], (rows, self._columns[trained]))
        return sparse.csr_array(cells, shape=(len(scores), self._size))


class Dataset:
    """All that a member trains on. `ontology` holds the trained classes, grouped by aspect.

    In training, a protein's partners are training proteins alone. No label passes along an edge.
    """

    def __init__(
        self,
        training: LabelledProteins,
        validation: Sequence[LabelledProteins],
        whole: GeneOntology,
        *,
        min_proteins: int,
        aspects: Collection[Aspect] = ASPECTS,
        decoys: NDArray[np.float32] | None = None,
    ) -> None:
        counts, self.whole, self.taxa = training.labels.sum(axis=0), whole, training.taxa
        self.is_common: NDArray[np.bool_] = (counts >= min_proteins) & ~whole.is_root
        columns = np.flatnonzero(self.is_common & np.isin(whole.aspects, [*map(ASPECTS.index, aspects)]))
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
        studied = np.array([np.count_nonzero(np.diff(block.indptr)) for block in self.labels])
        self.frequencies = self.counts / studied[self.ontology.aspects]
        self.training = Proteins(training.records, training.features)
        self.decoys = np.empty(0, np.float32) if decoys is None else decoys
        linked = [
            p.chosen(np.flatnonzero([bool(r.context.partners) for r in p.records]))
            for p in (training, *validation)
        ]
        self.validation = [
            Validation(own, [*linked[:i], *linked[i + 1 :]], self)
            for i, own in enumerate(validation, start=1)
        ]

    def __len__(self) -> int:
        return len(self.training.records)
