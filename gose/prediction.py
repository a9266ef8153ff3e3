"""Predictions as plain data, and the choice of which terms to report."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gose.card import Card
from gose.errors import InputError
from gose.formats.fasta import Record
from gose.ontology.go import ASPECTS, Aspect, GeneOntology

SCALE = 1000  # Scores are kept in thousandths, so a threshold sees the digits that a file shows.


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"A threshold lies between 0 and 1. {threshold} does not.")


@dataclass(frozen=True, repr=False)
class ModelInfo:
    """All that is needed to read a model's scores. It holds no weights."""

    card: Card
    ontology: GeneOntology  # The trained classes.

    @cached_property
    def id(self) -> str:
        """The name, and the start of the weights' checksum."""
        return f"{self.card.name}-{self.card.checksums['weights.safetensors'][:8]}"

    def __repr__(self) -> str:
        return f"ModelInfo({self.id})"


class Term(NamedTuple):
    go_id: str
    aspect: Aspect
    score: float
    name: str


@dataclass(frozen=True, eq=False)
class Prediction:
    """One record's scores. No class outscores its parents. A skipped record has none."""

    record: Record
    model: ModelInfo
    classes: NDArray[np.int32]  # Positions in `model.ontology`, of every class that scores at least 0.001.
    thousandths: NDArray[np.uint16]
    isoforms: tuple[str, ...] = ()  # If this is a gene: the proteins that were merged.

    @classmethod
    def from_scores(
        cls, record: Record, model: ModelInfo, scores: NDArray[np.floating] | None
    ) -> "Prediction":
        rounded = np.rint((np.empty(0) if scores is None else scores) * SCALE).astype(np.uint16)
        classes = np.flatnonzero(rounded).astype(np.int32)
        return cls(record, model, classes, rounded[classes])

    @property
    def id(self) -> str:
        return self.record.id

    def score(self, go_id: str) -> float:
        """The score of one class. Raises `KeyError` if the model was not trained on it."""
        return float(self.thousandths[self.classes == self.model.ontology.index[go_id]].sum()) / SCALE

    def above(self, threshold: float | None = None) -> "Prediction":
        """Without the classes that score less. By default, each aspect has the model's own threshold."""
        check_threshold(threshold)
        floors = np.array(
            [self.model.card.thresholds.get(a, 1) if threshold is None else threshold for a in ASPECTS]
        )
        kept = self.thousandths / SCALE >= floors[self.model.ontology.aspects[self.classes]]
        return replace(self, classes=self.classes[kept], thousandths=self.thousandths[kept])

    def terms(self, threshold: float | None = None, *, ancestors: bool = False) -> list[Term]:
        """The most specific terms that reach the threshold, or all of them with `ancestors`.

        The best come first. Among equal scores, a parent comes before its children.
        """
        chosen, ontology = self.above(threshold), self.model.ontology
        classes, scores = chosen.classes, chosen.thousandths.astype(np.int64)
        if not ancestors:
            mask = np.zeros(len(ontology), dtype=bool)
            mask[classes] = True
            specific = ontology.hierarchy.most_specific(mask)[classes]
            classes, scores = classes[specific], scores[specific]
        order = np.lexsort((classes, ontology.hierarchy.depth[classes], -scores))
        found = (ontology.classes[position] for position in classes[order].tolist())
        return [
            Term(c.id, c.aspect, s / SCALE, c.name)
            for c, s in zip(found, scores[order].tolist(), strict=True)
        ]
