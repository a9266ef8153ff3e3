"""Turn the ensemble's overconfident scores into the share of such terms that are annotated."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit

from gose.models.metrics import Floats
from gose.ontology.go import ASPECTS, Aspect

# An aspect's curve is a line between each two of these logits. It rises, so it keeps the order of scores.
KNOTS = np.array([-30, -14, -9, -7, -5, -3, -1.5, 0, 1.5, 3, 5, 8, 14])
UNCHANGED = {aspect: tuple(KNOTS.tolist()) for aspect in ASPECTS}
_BINS = np.arange(KNOTS[0], KNOTS[-1], 0.05)
_LEAST_SLOPE = 0.05
_PRIOR_STRENGTH = 1.0  # Where there is little data, the curve stays near the identity.


def calibrate(scores: Floats, aspects: NDArray[np.int64], curves: Mapping[Aspect, Sequence[float]]) -> Floats:
    """Classes are the last axis, and `aspects` has the code of each."""
    logits = logit(scores)
    for code, aspect in enumerate(ASPECTS):
        logits[..., aspects == code] = np.interp(logits[..., aspects == code], KNOTS, curves[aspect])
    return np.asarray(expit(logits))


def logit_floors(least: float, curves: Mapping[Aspect, Sequence[float]]) -> Floats:
    """For each aspect, a logit under which none is calibrated to `least` or more."""
    logits = [np.interp(logit(least), curves[aspect], KNOTS, left=-np.inf) for aspect in ASPECTS]
    return np.asarray(np.array(logits) - 1e-4)


class CalibrationFit:
    """Counts validation scores in narrow bins, so its memory does not grow."""

    def __init__(self, aspects: NDArray[np.int64]) -> None:
        self._aspects = aspects
        self._cells, self._true = np.zeros((2, len(ASPECTS), len(_BINS)))

    def add(self, scores: Floats, truth: NDArray[np.bool_], studied: NDArray[np.bool_]) -> None:
        """Shapes: scores and truth (proteins, classes), studied (proteins, aspects)."""
        for code in range(len(ASPECTS)):
            cells = np.ix_(studied[:, code], self._aspects == code)
            bins = _BINS[1:].searchsorted(logit(scores[cells]).ravel())
            self._cells[code] += np.bincount(bins, minlength=len(_BINS))
            self._true[code] += np.bincount(bins, truth[cells].ravel(), len(_BINS))

    def curves(self) -> dict[Aspect, tuple[float, ...]]:
        return {a: _fit(cells, true) for a, cells, true in zip(ASPECTS, self._cells, self._true, strict=True)}


def _fit(cells: Floats, true: Floats) -> tuple[float, ...]:
    """Logistic regression. Its parameters are the curve's height at 0, and each piece's slope."""
    from scipy.optimize import minimize  # Only training needs it, and it is slow to import.

    def design(logits: Floats) -> Floats:
        pieces = np.clip(logits[:, None], KNOTS[:-1], KNOTS[1:]) - np.clip(0, KNOTS[:-1], KNOTS[1:])
        return np.column_stack([np.ones(len(logits)), pieces])

    inputs, identity = design(_BINS + 0.025), np.r_[0, np.ones(len(KNOTS) - 1)]

    def loss(parameters: Floats) -> tuple[float, Floats]:
        logits, change = inputs @ parameters, parameters - identity
        value = -true @ log_expit(logits) - (cells - true) @ log_expit(-logits)
        gradient = (cells * expit(logits) - true) @ inputs
        return value + _PRIOR_STRENGTH * change @ change, gradient + 2 * _PRIOR_STRENGTH * change

    bounds = [(None, None)] + [(_LEAST_SLOPE, None)] * (len(KNOTS) - 1)
    fitted = minimize(loss, identity, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-12})
    return tuple((design(KNOTS) @ fitted.x).round(3).tolist())
