"""Blend the homologs' vote with the ensemble's scores, by a weight that depends on how close they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gose.models.metrics import Floats
from gose.ontology.go import ASPECTS, Aspect, GeneOntology
from gose.prediction import Homolog

EDGES = (0.2, 0.35, 0.5, 0.7)  # Between bins of the closest homolog's identity times coverage.
UNFITTED = 0.5
# With few proteins, an aspect's weight stays near UNFITTED, and a bin's near its aspect's.
_ASPECT_PRIOR, _BIN_PRIOR = 10.0, 200.0


class _Vote(NamedTuple):
    aspect: int
    bin: int
    shares: Floats  # For each class of the aspect.


def _votes(homologs: Sequence[Homolog], ontology: GeneOntology) -> Iterator[_Vote]:
    """A homolog counts only in the aspects in which it was studied, and less if it has very many classes."""
    closures = [ontology.hierarchy.closure(homolog.classes) for homolog in homologs]
    for aspect in range(len(ASPECTS)):
        shares, total, closest = np.zeros(len(ontology)), 0.0, 0.0
        for homolog, classes in zip(homologs, closures, strict=True):
            if known := np.count_nonzero(ontology.aspects[classes] == aspect):
                weight = homolog.bits**2 / known**0.5
                shares[classes] += weight
                total += weight
                closest = max(closest, homolog.identity * homolog.coverage)
        if total:
            yield _Vote(
                aspect, int(np.searchsorted(EDGES, closest)), shares[ontology.aspects == aspect] / total
            )


def blend(
    scores: Floats,
    homologs: Sequence[Homolog],
    weights: Mapping[Aspect, Sequence[float]],
    ontology: GeneOntology,
) -> Floats:
    """Both parts keep a parent at or above its children, and so does their weighted mean."""
    blended = scores.copy()
    for vote in _votes(homologs, ontology):
        weight, within = weights[ASPECTS[vote.aspect]][vote.bin], ontology.aspects == vote.aspect
        blended[within] = (1 - weight) * scores[within] + weight * vote.shares
    return blended


def fit_blend(
    proteins: Iterable[tuple[Floats, Sequence[Homolog], NDArray[np.bool_]]], ontology: GeneOntology
) -> dict[Aspect, tuple[float, ...]]:
    """Least squares, from each validation protein's scores, homologs and true classes."""
    squares, products = np.zeros((2, len(ASPECTS), len(EDGES) + 1))
    for scores, homologs, truth in proteins:
        for vote in _votes(homologs, ontology):
            if truth[within := ontology.aspects == vote.aspect].any():
                change = vote.shares - scores[within]
                squares[vote.aspect, vote.bin] += np.square(change).sum()
                products[vote.aspect, vote.bin] += (change * (truth[within] - scores[within])).sum()
    pooled = (products.sum(axis=1) + _ASPECT_PRIOR * UNFITTED) / (squares.sum(axis=1) + _ASPECT_PRIOR)
    weights = ((products + _BIN_PRIOR * pooled[:, None]) / (squares + _BIN_PRIOR)).clip(0, 1).round(3)
    return {aspect: tuple(row) for aspect, row in zip(ASPECTS, weights.tolist(), strict=True)}
