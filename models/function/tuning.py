"""What is chosen on the validation sets once the members are trained: calibration, blend and thresholds."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.errors import PackError
from gose.model_info import ModelInfo
from gose.models.function.blend import fit_blend
from gose.models.function.calibration import CalibrationFit
from gose.models.function.dataset import LabelledProteins, Validation
from gose.models.function.ensemble import Ensemble
from gose.models.function.method import find_method
from gose.models.function.scorer import Scorer
from gose.models.metrics import THRESHOLDS, Curve
from gose.ontology.go import ASPECTS, Aspect, GeneOntology
from gose.prediction import SCALE, Choices, Homolog, Prediction
from gose.reference import diamond
from gose.reference.pack import best_hits

Homologs = list[tuple[Homolog, ...]]

_UNVALIDATED_THRESHOLD = 0.5


def tune(
    model: ModelInfo,
    ensemble: Ensemble,
    training: LabelledProteins,
    validation: Sequence[Validation],
    whole: GeneOntology,
    threads: int,
    note: Callable[[str], None],
) -> ModelInfo:
    """`whole` is the ontology of the labels: the model's, with the roots."""
    columns = np.flatnonzero(~whole.is_root)

    def with_card(**fields: object) -> ModelInfo:
        return replace(model, card=model.card.model_copy(update=fields))

    def predictions(own: Validation) -> Iterator[Prediction]:
        return Scorer(model, ensemble).predict(own.proteins, [()] * len(own.records), Choices())

    if find_method(model.card.method).calibrated:
        model = with_card(calibration=_calibration(model, ensemble, validation, whole))
    scores = [score_matrix_of(predictions(proteins), len(model.ontology)) for proteins in validation]
    try:
        found = _homologs(training, validation, columns, threads)
    except PackError as error:
        note(f"The weights for a reference pack were not fitted, and are all one half. {error}")
    else:
        examples = (
            (matrix[[row]].toarray()[0], hits, proteins.labels[[row]].toarray()[0, columns])
            for proteins, matrix, homologs in zip(validation, scores, found, strict=True)
            for row, hits in enumerate(homologs)
            if hits
        )
        model = with_card(blend=fit_blend(examples, model.ontology))
    widen = sparse.eye_array(len(whole), format="csr")[columns]
    curves = {
        proteins.name: proteins.truth.curves(matrix @ widen)
        for proteins, matrix in zip(validation, scores, strict=True)
    }
    chosen = _choose_thresholds(list(curves.values()))
    return with_card(
        thresholds={
            a: round(THRESHOLDS[chosen[a]], 2) if a in chosen else _UNVALIDATED_THRESHOLD for a in ASPECTS
        },
        accuracy={
            n: {a: _summary(c, chosen[a]) for a, c in by_aspect.items()} for n, by_aspect in curves.items()
        },
    )


def score_matrix_of(predictions: Iterator[Prediction], classes: int) -> sparse.csr_array:
    """(proteins, classes)"""
    rows = [(p.scores.classes, p.scores.points[:, 0] / SCALE) for p in predictions]
    columns, values = map(np.concatenate, zip(*rows, strict=True))
    starts = np.cumsum([0, *(len(found) for found, _ in rows)])
    return sparse.csr_array((values, columns, starts), (len(rows), classes))


def _calibration(
    model: ModelInfo, ensemble: Ensemble, validation: Sequence[Validation], whole: GeneOntology
) -> dict[Aspect, tuple[float, ...]]:
    """One curve serves with and without the organism, so each protein counts in both ways."""
    fit = CalibrationFit(model.ontology.aspects[ensemble.classes])
    columns = np.flatnonzero(~whole.is_root)[ensemble.classes]
    for own in validation:
        for rows in own.blocks(ensemble.reader.at_once):
            batch, labels = own.proteins.around(rows, ensemble.hops), own.labels[rows]
            studied = np.column_stack([labels @ (whole.aspects == code) for code in range(len(ASPECTS))])
            anonymous = replace(batch, records=[replace(record, taxon=None) for record in batch.records])
            for each in (batch, anonymous) if model.card.clades else (batch,):
                fit.add(ensemble.means(each), labels[:, columns].toarray(), studied)
    return fit.curves()


def _homologs(
    training: LabelledProteins,
    validation: Sequence[Validation],
    columns: NDArray[np.int64],
    threads: int,
) -> list[Homologs]:
    """As a pack of the training proteins would find them."""
    if not all(r.sequence for r in chain(training.records, *(own.records for own in validation))):
        raise PackError("That needs every protein's sequence, from --fasta.")
    labels = training.labels[:, columns]

    def homolog(hit: diamond.Hit) -> Homolog:
        return Homolog("", hit.identity, hit.coverage, hit.bits, tuple(labels[[hit.target]].indices.tolist()))

    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "training.dmnd")
        diamond.make_database((record.sequence for record in training.records), database, threads)
        hits = (
            best_hits([r.sequence for r in proteins.records], database, threads) for proteins in validation
        )
        return [[tuple(map(homolog, found)) for found in of_set] for of_set in hits]


def _choose_thresholds(curves: list[dict[Aspect, Curve]]) -> dict[Aspect, int]:
    """For each aspect, the position of the threshold with the best mean F over the validation sets."""
    f_scores = {aspect: [c[aspect].f for c in curves if aspect in c] for aspect in ASPECTS}
    return {aspect: _middle_of_best(np.mean(f, axis=0)) for aspect, f in f_scores.items() if f}


def _middle_of_best(f: NDArray[np.float64]) -> int:
    best = np.flatnonzero(f == f.max())
    return int(best[len(best) // 2])


def _summary(curve: Curve, chosen: int) -> dict[str, float]:
    values = {
        "fmax": curve.f.max(),
        "aupr": curve.aupr,
        "precision_at_default": curve.precision[chosen],
        "recall_at_default": curve.recall[chosen],
    }
    return {measure: round(float(value), 4) for measure, value in values.items()}
