"""Scores that a bundle stores, so that any machine can prove that it computes the same."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from gose.formats.fasta import Record
from gose.model_info import ModelInfo
from gose.models.encoder.absent import AnyEncoder
from gose.models.function.ensemble import Ensemble
from gose.models.function.proteins import Batch

_LENGTHS = (40, 250, 1100)  # The last needs two windows.
_SCORES_PER_CHECK = 20


class Check(BaseModel):
    """A sequence, and the members' mean for some classes, before calibration."""

    sequence: str
    scores: dict[str, float]


def make_checks(ensemble: Ensemble, model: ModelInfo, encoder: AnyEncoder) -> list[Check]:
    """Random sequences, each with the scores nearest to 0.5, which an error would move the most."""
    random = np.random.default_rng(0)
    sequences = ["M" + "".join(random.choice(list("ACDEFGHIKLMNPQRSTVWY"), n - 1)) for n in _LENGTHS]
    names = [model.ontology.classes[position].id for position in ensemble.classes]
    checks = []
    for sequence, scores in zip(sequences, _means(sequences, ensemble, encoder), strict=True):
        columns = np.sort(np.abs(scores - 0.5).argsort(kind="stable")[:_SCORES_PER_CHECK])
        checks.append(Check(sequence=sequence, scores={names[c]: round(scores[c], 5) for c in columns}))
    return checks


def largest_difference(
    checks: Sequence[Check], ensemble: Ensemble, model: ModelInfo, encoder: AnyEncoder
) -> float:
    means = _means([check.sequence for check in checks], ensemble, encoder)
    differences = [
        row[ensemble.classes.searchsorted(model.ontology.index[go_id])] - stored
        for check, row in zip(checks, means, strict=True)
        for go_id, stored in check.scores.items()
    ]
    return float(np.abs(differences).max())


def _means(sequences: Sequence[str], ensemble: Ensemble, encoder: AnyEncoder) -> NDArray[np.float64]:
    return ensemble.means(
        Batch([Record("", sequence=s) for s in sequences], np.stack([*encoder.embed(sequences)]))
    )
