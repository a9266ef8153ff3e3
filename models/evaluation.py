"""Compare scores with known annotations, by CAFA's conventions."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.formats.fasta import accession
from gose.models.metrics import THRESHOLDS, Curve, Floats, Tally, curve, mean_auc, placements
from gose.ontology.go import ASPECTS, Aspect, GeneOntology

_DENSE_ROWS = 256


def label_matrix(
    proteins: Sequence[str], annotations: Mapping[str, Iterable[str]], ontology: GeneOntology
) -> sparse.csr_array:
    """(proteins, classes): each protein's classes and their ancestors. Unknown GO ids are left out."""
    cells = [
        (row, column)
        for row, protein in enumerate(proteins)
        for column in map(ontology.find, annotations.get(protein, ()))
        if column is not None
    ]
    rows, columns = np.array(cells, dtype=np.int64).reshape(-1, 2).T
    direct = sparse.csr_array(
        (np.ones(len(cells), dtype=bool), (rows, columns)), (len(proteins), len(ontology))
    )
    return direct @ ontology.hierarchy.ancestors


@dataclass(frozen=True)
class Measures:
    proteins: int
    coverage: float  # The share of proteins with a prediction at the threshold.
    fmax: float
    threshold: float  # The lowest that reaches Fmax.
    precision: float
    recall: float
    weighted_fmax: float
    smin: float
    aupr: float
    auc: float
    auc_classes: int


class GroundTruth:
    """Propagated annotations. A protein counts in an aspect only if it has one there. Roots do not score."""

    def __init__(self, labels: sparse.csr_array, ontology: GeneOntology) -> None:
        self._cells: dict[Aspect, tuple[NDArray[np.int64], NDArray[np.int64]]] = {}
        self._labels = labels
        for code, aspect in enumerate(ASPECTS):
            in_aspect = ontology.aspects == code
            if len(rows := np.flatnonzero(labels @ in_aspect)):
                self._cells[aspect] = rows, np.flatnonzero(in_aspect & ~ontology.is_root)

    def _part(self, matrix: sparse.csr_array, aspect: Aspect) -> sparse.csr_array:
        rows, columns = self._cells[aspect]
        return matrix[rows][:, columns]

    def curves(self, scores: sparse.csr_array) -> dict[Aspect, Curve]:
        """Scores are propagated, and have the shape of the labels."""
        return {a: curve(self._part(self._labels, a), self._part(scores, a)) for a in self._cells}

    def measures(self, scores: sparse.csr_array, weights: Floats) -> dict[Aspect, Measures]:
        """All measures. `weights` holds the information of each class, for weighted Fmax and Smin."""
        results = {}
        for aspect, plain in self.curves(scores).items():
            truth, scored = self._part(self._labels, aspect), self._part(scores, aspect)
            weighted = curve(truth, scored, weights[self._cells[aspect][1]])
            best, placed = plain.f.argmax(), placements(truth, scored)
            results[aspect] = Measures(
                proteins=truth.shape[0],
                coverage=float(plain.coverage[best]),
                fmax=float(plain.f[best]),
                threshold=round(float(THRESHOLDS[best]), 2),
                precision=float(plain.precision[best]),
                recall=float(plain.recall[best]),
                weighted_fmax=float(weighted.f.max()),
                smin=weighted.smin,
                aupr=plain.aupr,
                auc=mean_auc(placed),
                auc_classes=placed.shape[1],
            )
        return results

    def resampled(
        self, scores: sparse.csr_array, weights: Floats, rounds: int
    ) -> dict[Aspect, dict[str, Floats]]:
        """Fmax, Smin, AUPR and AUC of bootstrap samples of the proteins. Any scores get the same samples."""
        results = {}
        for aspect, (rows, columns) in self._cells.items():
            truth, scored = self._part(self._labels, aspect), self._part(scores, aspect)
            plain, weighted = Tally(truth, scored), Tally(truth, scored, weights[columns])
            placed, samples = placements(truth, scored), []
            shares = np.full(len(rows), 1 / len(rows))
            for counts in np.random.default_rng(0).multinomial(len(rows), shares, rounds).astype(float):
                drawn = plain.curve(counts)
                samples.append(
                    (drawn.f.max(), weighted.curve(counts).smin, drawn.aupr, mean_auc(placed, counts))
                )
            results[aspect] = dict(zip(("fmax", "smin", "aupr", "auc"), np.array(samples).T, strict=True))
        return results


def score_matrix(
    proteins: Sequence[str], rows: Iterable[tuple[str, str, float]], ontology: GeneOntology
) -> tuple[sparse.csr_array, Counter[str]]:
    """(proteins, classes), with each class raised to its best descendant; and the rows left out, by reason.

    A UniProt header and its accession are the same protein.
    """
    row_of = {accession(protein): row for row, protein in enumerate(proteins)}
    classes, scores = [array("i") for _ in proteins], [array("d") for _ in proteins]
    left_out: Counter[str] = Counter()
    for protein, go_id, score in rows:
        row, column = row_of.get(accession(protein)), ontology.find(go_id)
        if row is None:
            left_out["for proteins with no annotation"] += 1
        elif column is None:
            left_out["with GO ids that are obsolete or not in the ontology"] += 1
        else:
            classes[row].append(column)
            scores[row].append(score)
    blocks = []
    for start in range(0, len(proteins), _DENSE_ROWS):
        block = np.zeros((min(_DENSE_ROWS, len(proteins) - start), len(ontology)))
        for row, dense in enumerate(block, start):
            np.maximum.at(dense, np.asarray(classes[row]), np.asarray(scores[row]))
        blocks.append(sparse.csr_array(ontology.hierarchy.propagate(block)))
    return sparse.vstack(blocks, format="csr"), left_out
