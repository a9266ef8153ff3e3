"""From features to predictions: calibration, homologs, zero-shot classes and taxon constraints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from gose.formats.fasta import Record
from gose.formats.residues import SHORTEST_RELIABLE
from gose.model_info import ModelInfo
from gose.models.function.blend import blend
from gose.models.function.calibration import calibrate
from gose.models.function.ensemble import AGGREGATES, Ensemble, aggregates
from gose.models.function.zero_shot import Placement
from gose.models.metrics import Floats
from gose.prediction import SCALE, Choices, Homolog, Prediction, Scores, to_points

UNNATURAL = "the model takes it for a random sequence, so its scores were lowered"
_SHORT_TRUST = 0.15
_RELATED_BITS = 60  # No random sequence has such a hit, so it outweighs the model's doubt.
_BATCH = 32
_LEAST, _LEAST_WITH_ZERO_SHOT = 0.001, 0.0001


class Scorer:
    def __init__(self, model: ModelInfo, ensemble: Ensemble) -> None:
        self._model, self._ensemble = model, ensemble
        # What can be said of any protein. Doubt about a sequence lowers its scores no further.
        self._frequencies = model.training_proteins[ensemble.classes] / model.card.training_data.proteins
        self._below = lru_cache(maxsize=256)(model.ontology.below)

    @cached_property
    def _placement(self) -> Placement:
        return Placement(self._model)

    def predict(
        self,
        records: Sequence[Record],
        features: NDArray[np.floating],
        homologs: Sequence[tuple[Homolog, ...]],
        choices: Choices,
    ) -> Iterator[Prediction]:
        model, ensemble = self._model, self._ensemble
        asked = np.array([model.position(go_id) for go_id in choices.terms], dtype=np.int64)
        for start in range(0, len(records), _BATCH):
            batch = slice(start, start + _BATCH)
            logits, chances = ensemble.logits(features[batch], [record.taxon for record in records[batch]])
            spreads = self._calibrated(aggregates(ensemble.truths(logits)), ensemble.classes)
            for row, (record, hits) in enumerate(zip(records[batch], homologs[batch], strict=True)):
                # Validation proteins that come as stored features have no sequence.
                trust = _SHORT_TRUST if 0 < len(record.sequence) < SHORTEST_RELIABLE else 1
                chance = 1 if hits and hits[0].bits >= _RELATED_BITS else chances[row]
                trust = min(trust, chance)
                values = np.zeros((4, len(model.ontology)))  # The score, and the members' min, mean and max.
                values[1:, ensemble.classes] = np.minimum(spreads[:, row], self._frequencies.clip(min=trust))
                chosen = 1 + AGGREGATES.index(choices.aggregate)
                values[0] = blend(values[chosen], hits, model.card.blend, model.ontology)
                if choices.zero_shot or len(asked):
                    self._place(
                        values, logits[:, row], trust, hits, None if choices.zero_shot else asked, chosen
                    )
                prediction = self._prediction(record, values, asked, choices.zero_shot)
                yield replace(prediction, homologs=hits, doubts=(UNNATURAL,) * bool(chance < 0.5))

    def _calibrated(self, scores: Floats, classes: NDArray[np.int64]) -> Floats:
        return calibrate(scores, self._model.ontology.aspects[classes], self._model.card.calibration)

    def _place(
        self,
        values: Floats,
        logits: Floats,
        trust: float,
        homologs: tuple[Homolog, ...],
        asked: NDArray[np.int64] | None,
        chosen: int,
    ) -> None:
        """Add the zero-shot classes. They are held under their parents, so no other score changes."""
        hierarchy, placement = self._model.ontology.hierarchy, self._placement
        wanted = placement.placed.copy()
        wanted[hierarchy.closure([c for homolog in homologs for c in homolog.classes])] = False
        classes = np.flatnonzero(wanted)
        if asked is not None:
            classes = np.intersect1d(classes, hierarchy.closure(asked))
        spread = self._calibrated(aggregates(expit(placement.logits(logits, classes))), classes)
        values[1:, classes] = placement.discount(spread, classes).clip(max=trust)
        values[0, classes] = values[chosen, classes]
        values[0] = hierarchy.limit(values[0], classes)

    def _prediction(
        self, record: Record, values: Floats, asked: NDArray[np.int64], zero_shot: bool
    ) -> Prediction:
        least = _LEAST_WITH_ZERO_SHOT if zero_shot else _LEAST
        kept = values[0] >= least - 0.5 / SCALE
        kept[self._model.ontology.hierarchy.closure(asked)] = True
        classes = np.flatnonzero(kept)
        scores = Scores(classes.astype(np.int32), to_points(values[:, classes].T))
        ruled_out = self._below(record.taxon.forbidden if record.taxon else frozenset())[classes]
        return Prediction(record, self._model, scores[~ruled_out], scores[ruled_out], zero_shot=zero_shot)
