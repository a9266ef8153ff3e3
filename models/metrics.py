"""CAFA's measures, for one aspect. Truth and scores are (proteins, classes), and already propagated."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.ontology.hierarchy import Hierarchy

Floats = NDArray[np.float64]

# Written as cafaeval writes it. 23 of these lie just above their round value, which decides ties.
THRESHOLDS = np.arange(0.01, 1, 0.01)


@dataclass(frozen=True)
class Curve:
    """One value per threshold."""

    precision: Floats  # The mean over proteins with a prediction.
    recall: Floats  # The mean over all proteins.
    coverage: Floats  # The share of proteins with a prediction.
    remaining_uncertainty: Floats
    misinformation: Floats

    @property
    def f(self) -> Floats:
        return _ratio(2 * self.precision * self.recall, self.precision + self.recall)

    @property
    def smin(self) -> float:
        semantic_distance = np.hypot(self.remaining_uncertainty, self.misinformation)
        # As in cafaeval, predicting nothing is no candidate unless nothing is ever predicted.
        return float(semantic_distance[self.coverage > 0].min(initial=semantic_distance[0]))

    @property
    def aupr(self) -> float:
        """The trapezoid area, by falling threshold, as deepgo2 has it.

        A threshold with no predictions is the point (0, 0). If even the highest has predictions,
        the curve starts level with it.
        """
        recall, precision = self.recall[::-1], self.precision[::-1]
        return float(recall[0] * precision[0] + np.trapezoid(precision, recall))


def curve(truth: sparse.csr_array, scores: sparse.csr_array, weights: Floats | None = None) -> Curve:
    """Precision and recall at each threshold. With weights, a class counts as much as its weight."""
    proteins, classes = truth.shape
    weights = np.ones(classes) if weights is None else weights
    predicted = _weight_above(scores, weights)
    correct = _weight_above(scores.multiply(truth), weights)
    annotated = (truth @ weights)[:, None]
    covered = (predicted > 0).sum(axis=0)
    return Curve(
        precision=_ratio(_ratio(correct, predicted).sum(axis=0), covered),
        recall=_ratio(correct, annotated).mean(axis=0),
        coverage=covered / proteins,
        remaining_uncertainty=(annotated - correct).mean(axis=0),
        misinformation=(predicted - correct).mean(axis=0),
    )


def class_aucs(truth: sparse.csr_array, scores: sparse.csr_array) -> Floats:
    """ROC AUC of each class that has a score, a positive protein and a negative one. Ties count half."""
    truth, scores = truth.tocsc(), scores.tocsc()
    proteins = truth.shape[0]
    positives = np.diff(truth.indptr)
    aucs = []
    for c in np.flatnonzero((positives > 0) & (positives < proteins) & (np.diff(scores.indptr) > 0)):
        column = np.zeros(proteins)
        stored = slice(scores.indptr[c], scores.indptr[c + 1])
        column[scores.indices[stored]] = scores.data[stored]
        members = truth.indices[truth.indptr[c] : truth.indptr[c + 1]]
        others = np.sort(np.delete(column, members))
        beaten = others.searchsorted(column[members], "left") + others.searchsorted(column[members], "right")
        aucs.append(beaten.mean() / 2 / len(others))
    return np.array(aucs)


@dataclass(frozen=True)
class Reliability:
    """One value for each tenth of the scale that has scores."""

    terms: Floats
    score: Floats  # Their mean.
    annotated: Floats  # The share of them that is true.

    @property
    def error(self) -> float:
        """The expected calibration error: the gap in each bin, weighted by its terms."""
        return float(self.terms @ np.abs(self.score - self.annotated) / max(self.terms.sum(), 1))


def reliability(scores: Floats, true: NDArray[np.bool_]) -> Reliability:
    """Of the scores from 0.1 up. The many below would hide any error."""
    bins = (np.arange(1, 10) / 10).searchsorted(scores, "right")
    terms, total, hits = (
        np.bincount(bins, weights, 10)[1:] for weights in (np.ones(len(bins)), scores, true)
    )
    used = terms > 0
    return Reliability(terms[used].astype(float), total[used] / terms[used], hits[used] / terms[used])


def information_content(annotations: sparse.csr_array, hierarchy: Hierarchy) -> Floats:
    """log₂(proteins of the rarest parent / proteins of the class), as in deepgo2. 0 if unseen or a root."""
    counts = annotations.sum(axis=0).astype(np.float64)
    rarest_parent = np.full(hierarchy.size, np.inf)
    np.minimum.at(rarest_parent, hierarchy.children, counts[hierarchy.parents])
    known = (counts > 0) & np.isfinite(rarest_parent)
    odds: Floats = np.divide(rarest_parent, counts, out=np.ones_like(counts), where=known)
    return np.log2(odds)


def _weight_above(scores: sparse.csr_array, weights: Floats) -> Floats:
    """(proteins, thresholds): the summed weight of each protein's classes that reach each threshold."""
    entries = scores.tocoo()
    proteins, bins = scores.shape[0], len(THRESHOLDS) + 1
    cells = entries.row.astype(np.int64) * bins + THRESHOLDS.searchsorted(entries.data, "right")
    histogram = np.bincount(cells, weights[entries.col], proteins * bins).reshape(proteins, bins)
    return histogram[:, :0:-1].cumsum(axis=1, dtype=np.float64)[:, ::-1]


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)
