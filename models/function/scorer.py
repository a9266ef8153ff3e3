"""From features to predictions: calibration, homologs, zero-shot classes and taxon constraints."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gose.formats.residues import SHORTEST_RELIABLE
from gose.model_info import ModelInfo
from gose.models.devices import one_core
from gose.models.function.blend import blend
from gose.models.function.calibration import calibrate, logit_floors
from gose.models.function.ensemble import AGGREGATES, Ensemble, aggregates
from gose.models.function.partners import WEIGHTS, PartnerScores, trust_in
from gose.models.function.proteins import Batch, Proteins, Rows
from gose.models.function.zero_shot import Placement
from gose.models.metrics import Floats
from gose.prediction import SCALE, Choices, Homolog, Prediction, Scores, to_points

UNNATURAL = "the model takes it for a random sequence, so its scores were lowered"
_SHORT_TRUST = 0.15
_RELATED_BITS = 60  # No random sequence has such a hit, so it outweighs the model's doubt.
_LEAST, _LEAST_WITH_ZERO_SHOT = 0.001, 0.0001


class Scorer:
    def __init__(self, model: ModelInfo, ensemble: Ensemble) -> None:
        self._model, self._ensemble = model, ensemble
        # What can be said of any protein. Doubt about a sequence lowers its scores no further.
        self._frequencies = model.training_proteins / max(model.card.training_data.proteins, 1)
        self._below = lru_cache(maxsize=256)(model.ontology.below)
        self.partners = PartnerScores(self.means, len(ensemble.classes))

    def means(self, batch: Batch) -> Floats:
        """The members' calibrated mean: (proteins, the ensemble's classes)."""
        return self._calibrated(self._ensemble.means(batch), self._ensemble.classes)

    @cached_property
    def _placement(self) -> Placement:
        return Placement(self._model)

    def predict(
        self, proteins: Proteins, homologs: Sequence[tuple[Homolog, ...]], choices: Choices, first: int = 0
    ) -> Iterator[Prediction]:
        """For as many proteins from `first` on as there are `homologs`. The rest serve as partners."""
        for start in range(0, len(homologs), step := self._ensemble.reader.at_once):
            hits = homologs[start : start + step]
            with one_core():
                predictions = list(self._batch(proteins, first + start + np.arange(len(hits)), hits, choices))
            yield from predictions

    def _batch(
        self, proteins: Proteins, rows: Rows, homologs: Sequence[tuple[Homolog, ...]], choices: Choices
    ) -> Iterator[Prediction]:
        model, ensemble, hierarchy = self._model, self._ensemble, self._model.ontology.hierarchy
        batch = proteins.around(rows, ensemble.hops)
        records, partners = batch.records[: len(rows)], np.zeros(len(rows), dtype=np.int64)
        asked = hierarchy.closure([model.position(go_id) for go_id in choices.terms])
        supported = [hierarchy.closure([c for hit in hits for c in hit.classes]) for hits in homologs]
        chosen = 1 + AGGREGATES.index(choices.aggregate)
        least = (_LEAST_WITH_ZERO_SHOT if choices.zero_shot else _LEAST) - 0.5 / SCALE
        needed = np.zeros((len(records), len(model.ontology)), dtype=bool)
        for row, classes in enumerate(supported):
            needed[row, classes] = needed[row, asked] = True
        if not ensemble.hops and any(record.context.partners for record in records):
            of_partners, partners = self.partners.means(proteins.around(rows, 1))
            needed[:, ensemble.classes] |= of_partners >= least
        logits, chances = ensemble.logits(batch), ensemble.reader.chances(batch)
        selected = self._select(ensemble.raised(logits), least, needed)
        for row, (record, hits, chance) in enumerate(zip(records, homologs, chances, strict=True)):
            # Validation proteins that come as stored features have no sequence.
            trust = _SHORT_TRUST if 0 < len(record.sequence) < SHORTEST_RELIABLE else 1
            chance = 1 if hits and hits[0].bits >= _RELATED_BITS else chance
            trust = min(trust, chance)
            classes, spreads = selected[row]
            values = np.zeros((4, len(model.ontology)))  # The score, and the members' min, mean and max.
            values[1:, classes] = np.minimum(spreads, self._frequencies[classes].clip(min=trust))
            values[0] = values[chosen]
            if partners[row]:
                weights = trust_in(partners[row]) * WEIGHTS[model.ontology.aspects[ensemble.classes]]
                values[0, ensemble.classes] += weights * (of_partners[row] - values[0, ensemble.classes])
            values[0] = blend(values[0], hits, model.card.blend, model.ontology)
            if choices.zero_shot or len(asked):
                among = None if choices.zero_shot else asked
                self._place(values, logits[:, row].cpu().numpy(), trust, supported[row], among, chosen)
            kept = values[0] >= least
            kept[asked] = True
            scores = Scores(
                (classes := np.flatnonzero(kept)).astype(np.int32), to_points(values[:, classes].T)
            )
            ruled_out = self._below(record.taxon.forbidden if record.taxon else frozenset())[classes]
            doubts = (UNNATURAL,) * (chance < 0.5)
            yield Prediction(
                record, model, scores[~ruled_out], scores[ruled_out], hits, doubts, choices.zero_shot
            )

    def _select(
        self, logits: Tensor, least: float, needed: NDArray[np.bool_]
    ) -> list[tuple[NDArray[np.int64], Floats]]:
        """Each protein's classes that are needed or reach `least` in some member, with calibrated spreads.

        Only these leave the device.
        """
        trained = self._ensemble.classes
        floors = logit_floors(least, self._model.card.calibration)[self._model.ontology.aspects[trained]]
        wanted = torch.from_numpy(floors).to(logits) <= logits.amax(dim=1).T
        wanted |= torch.from_numpy(needed[:, trained]).to(logits.device)
        rows, columns = wanted.nonzero().T
        classes, ends = trained[columns.cpu().numpy()], wanted.sum(dim=1).cumsum(0).tolist()[:-1]
        calibrated = self._calibrated(aggregates(logits[columns, :, rows].T).cpu().numpy(), classes)
        return list(zip(np.split(classes, ends), np.split(calibrated, ends, axis=1), strict=True))

    def _calibrated(self, scores: Floats, classes: NDArray[np.int64]) -> Floats:
        return calibrate(scores, self._model.ontology.aspects[classes], self._model.card.calibration)

    def _place(
        self,
        values: Floats,
        logits: Floats,
        trust: float,
        supported: NDArray[np.int64],
        asked: NDArray[np.int64] | None,
        chosen: int,
    ) -> None:
        """Add the zero-shot classes. They are held under their parents, so no other score changes."""
        hierarchy, placement = self._model.ontology.hierarchy, self._placement
        wanted = placement.placed.copy()
        wanted[supported] = False
        classes = np.flatnonzero(wanted)
        if asked is not None:
            classes = np.intersect1d(classes, asked)
        spread = self._calibrated(
            aggregates(torch.from_numpy(placement.logits(logits, classes))).numpy(), classes
        )
        values[1:, classes] = placement.discount(spread, classes).clip(max=trust)
        values[0, classes] = values[chosen, classes]
        values[0] = hierarchy.limit(values[0], classes)
