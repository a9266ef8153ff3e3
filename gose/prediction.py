"""Predictions as plain data, and the choice of which terms to report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gose.errors import InputError
from gose.formats.fasta import Record
from gose.model_info import ModelInfo
from gose.ontology.go import ASPECTS, Aspect
from gose.regions import Track

SCALE = 10_000  # Scores are kept as whole points, so a threshold sees the digits that a file shows.
_FINER_BELOW = 0.01

Source = Literal["model", "model+homology", "homology", "zero-shot"]
_SOURCES: tuple[Source, ...] = ("zero-shot", "homology", "model", "model+homology")


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"A threshold lies between 0 and 1. {threshold} does not.")


def to_points(scores: NDArray[np.floating]) -> NDArray[np.uint16]:
    """Rounded to three decimals, or to four under 0.01, where the scores of rare classes lie."""
    rounded = np.where(scores < _FINER_BELOW, np.rint(scores * SCALE), np.rint(scores * (SCALE // 10)) * 10)
    return rounded.astype(np.uint16)


def score_text(score: float) -> str:
    """
    >>> score_text(0.25), score_text(0.0012)
    ('0.250', '0.0012')
    """
    return f"{score:.4f}" if score < _FINER_BELOW else f"{score:.3f}"


@dataclass(frozen=True)
class Choices:
    """What a user can choose that changes the scores, apart from the taxon."""

    aggregate: str = "mean"
    zero_shot: bool = False
    terms: tuple[str, ...] = ()  # Classes to score, whether or not they were trained.
    reference: bool | None = None  # None for the pack if there is one.
    locate: bool = False  # In place of scores, find the regions behind the one class in `terms`.
    precision: str = "fast"
    given: tuple[str, ...] = ()  # Which of interactions, domains and functions came with the proteins.

    def __post_init__(self) -> None:
        for name in ("terms", "given"):
            object.__setattr__(self, name, tuple(getattr(self, name)))  # JSON gives a list.

    def check(self, model: ModelInfo) -> None:
        """Raises `InputError` unless the model can do as they say."""
        model.live_ids(self.terms)
        if self.locate:
            model.check_locates(*self.terms)
        else:
            model.check_given(self.given)
        if self.reference and not model.reference:
            raise InputError("A reference pack was asked for, but none is loaded.")


class Term(NamedTuple):
    go_id: str
    aspect: Aspect
    score: float
    name: str
    source: Source


class Homolog(NamedTuple):
    """A DIAMOND hit in the reference pack."""

    id: str
    identity: float
    coverage: float  # Of the query.
    bits: float
    classes: tuple[int, ...]  # The positions of its direct annotations.


class Evidence(NamedTuple):
    # Over the members, on the scale of the scores. None for a class that only homologs give.
    min: float | None
    mean: float | None
    max: float | None
    training_proteins: int
    homologs: list[Homolog]  # Those that have the class, best first.
    axiom: str | None  # What placed a zero-shot class.


@dataclass(frozen=True, eq=False)
class Scores:
    classes: NDArray[np.int32]  # Positions in the model's ontology, rising.
    points: NDArray[np.uint16]  # (classes, 4): the score, and the members' min, mean and max.

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0, np.int32), np.empty((0, 4), np.uint16))

    def __getitem__(self, kept: NDArray[np.bool_] | NDArray[np.intp]) -> Self:
        return type(self)(self.classes[kept], self.points[kept])

    def __len__(self) -> int:
        return len(self.classes)

    def above(self, threshold: float | None, model: ModelInfo) -> Self:
        """By default, each aspect has the model's own threshold."""
        check_threshold(threshold)
        floors = np.array(
            [model.card.thresholds.get(a, 1) if threshold is None else threshold for a in ASPECTS]
        )
        return self[self.points[:, 0] / SCALE >= floors[model.ontology.aspects[self.classes]]]

    def points_of(self, position: int) -> list[int]:
        row = self.classes.searchsorted(position)
        return self.points[row].tolist() if position in self.classes[row : row + 1] else [0, 0, 0, 0]


@dataclass(frozen=True, eq=False)
class Prediction:
    """One record's scores. No class outscores its parents. A skipped record has none."""

    record: Record
    model: ModelInfo
    scores: Scores = field(default_factory=Scores.empty)
    removed: Scores = field(default_factory=Scores.empty)  # The classes that its taxon cannot have.
    homologs: tuple[Homolog, ...] = ()
    doubts: tuple[str, ...] = ()  # The model's own warnings.
    zero_shot: bool = False  # Whether every untrained class was scored.
    isoforms: tuple[str, ...] = ()  # If this is a gene: the proteins that were merged.
    track: Track | None = None  # If regions were asked for.

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def warnings(self) -> tuple[str, ...]:
        return (*self.record.warnings, *self.doubts)

    def score(self, go_id: str) -> float:
        """Raises `InputError` for a class that is unknown, or untrained and was not asked for."""
        return self.scores.points_of(self._scored(go_id))[0] / SCALE

    def evidence(self, go_id: str) -> Evidence:
        position = self._scored(go_id)
        trained = self.model.trained[position]
        homologs = [
            h for h, classes in zip(self.homologs, self._closures, strict=True) if position in classes
        ]
        low, mean, high = (
            None if homologs and not trained else points / SCALE
            for points in self.scores.points_of(position)[1:]
        )
        axiom = None if trained or homologs else self.model.ontology.describe(position)
        return Evidence(low, mean, high, int(self.model.training_proteins[position]), homologs, axiom)

    def forbidden(self, threshold: float | None = None, *, among: Sequence[str] = ()) -> int:
        """How many terms, general ones included, reached the threshold but are ruled out by the taxon."""
        return len(self._chosen(self.removed, threshold, among))

    def terms(
        self, threshold: float | None = None, *, ancestors: bool = False, among: Sequence[str] = ()
    ) -> list[Term]:
        """The most specific terms that reach the threshold, or all of them, or those `among` some ids.

        The best come first. Among equal scores, a parent comes before its children.
        """
        chosen, ontology = self._chosen(self.scores, threshold, among), self.model.ontology
        sources = 2 * self.model.trained[chosen.classes] + np.isin(chosen.classes, self._supported)
        if not (ancestors or among):
            # A zero-shot term is a guess, and must not hide the surer term above it.
            guessed = sources == 0
            hidden = np.isin(chosen.classes, ontology.hierarchy.parents_of(chosen.classes[~guessed]))
            hidden |= guessed & np.isin(
                chosen.classes, ontology.hierarchy.parents_of(chosen.classes[guessed])
            )
            chosen, sources = chosen[~hidden], sources[~hidden]
        classes, points = chosen.classes, chosen.points[:, 0].astype(np.int64)
        order = np.lexsort((classes, ontology.hierarchy.depth[classes], -points))
        found = (ontology.classes[position] for position in classes[order].tolist())
        return [
            Term(c.id, c.aspect, p / SCALE, c.name, _SOURCES[source])
            for c, p, source in zip(found, points[order].tolist(), sources[order].tolist(), strict=True)
        ]

    def without_zero_shot(self) -> Self:
        classes = self.scores.classes
        kept = self.model.trained[classes] | np.isin(classes, self._supported)
        return self if kept.all() else replace(self, scores=self.scores[kept], zero_shot=False)

    def _chosen(self, scores: Scores, threshold: float | None, among: Sequence[str]) -> Scores:
        chosen = scores.above(threshold, self.model)
        return chosen[np.isin(chosen.classes, [*map(self.model.position, among)])] if among else chosen

    def _scored(self, go_id: str) -> int:
        position = self.model.position(go_id)
        known = self.zero_shot or self.model.trained[position] or self.record.skipped
        if not (
            known or any(position in c for c in (self.scores.classes, self.removed.classes, self._supported))
        ):
            raise InputError(f"{go_id} is not a trained class. Ask for it with `terms`, or use `zero_shot`.")
        return position

    @cached_property
    def _closures(self) -> list[set[int]]:
        return [set(self.model.ontology.hierarchy.closure(h.classes).tolist()) for h in self.homologs]

    @cached_property
    def _supported(self) -> NDArray[np.int64]:
        return self.model.ontology.hierarchy.closure(
            [c for homolog in self.homologs for c in homolog.classes]
        )
