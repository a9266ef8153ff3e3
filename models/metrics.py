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


class Tally:
    """Each protein's counts at each threshold. With weights, a class counts as much as its weight."""

    def __init__(
        self, truth: sparse.csr_array, scores: sparse.csr_array, weights: Floats | None = None
    ) -> None:
        weights = np.ones(truth.shape[1]) if weights is None else weights
        predicted, correct = _weight_above(scores, weights), _weight_above(scores.multiply(truth), weights)
        annotated = (truth @ weights)[:, None]
        shares = (_ratio(correct, predicted), _ratio(correct, annotated), predicted > 0)
        self._parts = np.stack([*shares, annotated - correct, predicted - correct])

    def curve(self, counts: Floats | None = None) -> Curve:
        """`counts` says how often each protein was drawn."""
        sums = self._parts.sum(axis=1) if counts is None else counts @ self._parts
        return Curve(_ratio(sums[0], sums[2]), *sums[1:] / self._parts.shape[1])


def curve(truth: sparse.csr_array, scores: sparse.csr_array, weights: Floats | None = None) -> Curve:
    return Tally(truth, scores, weights).curve()


def placements(truth: sparse.csr_array, scores: sparse.csr_array) -> sparse.csc_array:
    """For each true class of a protein, the share of that class's negatives that it beats. Ties count half.

    Its columns are the classes that have a score, a positive protein and a negative one.
    """
    positives, proteins = truth.sum(axis=0), truth.shape[0]
    usable = np.flatnonzero((positives > 0) & (positives < proteins) & (scores.count_nonzero(axis=0) > 0))
    placed, scores = truth.tocsc()[:, usable].astype(float), scores.tocsc()[:, usable]
    for c in range(len(usable)):
        column = np.zeros(proteins)
        stored, own = slice(*scores.indptr[c : c + 2]), slice(*placed.indptr[c : c + 2])
        column[scores.indices[stored]] = scores.data[stored]
        members = placed.indices[own]
        others = np.sort(np.delete(column, members))
        beaten = others.searchsorted(column[members], "left") + others.searchsorted(column[members], "right")
        placed.data[own] = beaten / 2 / len(others)
    return placed


def mean_auc(placed: sparse.csc_array, counts: Floats | None = None) -> float:
    """The mean over classes of ROC AUC. A draw changes only the positives, since the negatives are many."""
    drawn = np.ones(placed.nnz) if counts is None else counts[placed.indices]
    classes = np.repeat(np.arange(placed.shape[1]), np.diff(placed.indptr))
    positives, sums = (np.bincount(classes, weights) for weights in (drawn, drawn * placed.data))
    return float(np.mean(sums[positives > 0] / positives[positives > 0])) if positives.any() else float("nan")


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
