"""Train one member, epoch by epoch, so that a run can stop after any of them and go on later."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gose.formats.streams import replacing
from gose.models.function.dataset import Dataset
from gose.models.function.method import PER_CLASS, Lesson, Method, Reader, Shape
from gose.models.function.settings import Settings

_WARM_UP = 0.15
_VALIDATED_AT_ONCE = 1024
_FEWEST_STEPS, _SMALLEST_BATCH = 32, 8


@dataclass(frozen=True)
class Course:
    """All that the members of one ensemble share."""

    data: Dataset
    method: Method
    reader: Reader
    lesson: Lesson
    settings: Settings
    device: torch.device


class MemberTrainer:
    """Chance is seeded by member and epoch, so neither threads nor a restart change the result."""

    def __init__(self, course: Course, number: int) -> None:
        self._course, self._data, self._settings = course, course.data, course.settings
        self._seed, lesson = (course.settings.seed, number), course.lesson
        aspects = course.data.ontology.aspects
        self.member = course.method.member(
            Shape(course.reader.width, aspects, course.settings, len(lesson.roles), lesson.fresh)
        )
        generator = torch.Generator().manual_seed(
            int(np.random.SeedSequence(self._seed).generate_state(1)[0])
        )
        lesson.initialise(self.member, generator)
        self.member.to(course.device)
        self._optimiser = torch.optim.AdamW(
            lesson.parameter_groups(self.member), weight_decay=0.0, fused=True
        )
        self.history: list[float] = []  # Validation Fmax after each epoch.
        self._best_weights: dict[str, Tensor] = {}

    @property
    def best_epoch(self) -> int:
        # Of equal epochs the last wins: it has had the longest to satisfy the axioms.
        return len(self.history) - int(np.argmax(self.history[::-1]))

    @property
    def finished(self) -> bool:
        epochs = len(self.history)
        return epochs > 0 and (
            epochs >= self._settings.epochs or epochs - self.best_epoch >= self._settings.patience
        )

    def epoch(self) -> Iterator[float]:
        """Train for one epoch and validate. Yields the share of the epoch that each step did."""
        settings, member = self._settings, self.member
        random = np.random.default_rng([*self._seed, len(self.history) + 1])
        # A small data set gets smaller batches, or it would get too few steps to satisfy the axioms.
        fewest = min(_FEWEST_STEPS, len(self._data) // _SMALLEST_BATCH)
        steps = max(math.ceil(len(self._data) / settings.batch_size), fewest)
        batches = np.array_split(random.permutation(len(self._data)), steps)
        for step, rows in enumerate(batches if any(True for _ in member.parameters()) else ()):
            rate = settings.learning_rate * _one_cycle(
                (len(self.history) + (step + 0.5) / steps) / settings.epochs
            )
            for group in self._optimiser.param_groups:
                group["lr"] = rate * group["pace"]
            self._optimiser.zero_grad()
            self._course.lesson.add_gradients(member, rows, random)
            self._optimiser.step()
            yield 1 / steps
        self.history.append(self._validate())
        if self.best_epoch == len(self.history):
            self._best_weights = {name: value.cpu().clone() for name, value in member.state_dict().items()}

    @torch.no_grad()
    def _validate(self) -> float:
        """Fmax, averaged over aspects and validation sets."""
        fmaxes, hops = [], self._course.method.hops
        for validation in self._data.validation:
            batches = (
                validation.proteins.around(rows, hops) for rows in validation.blocks(_VALIDATED_AT_ONCE)
            )
            logits = torch.cat([self.member(self._course.reader(batch, torch.float32)) for batch in batches])
            scores = logits[:, : len(self._data.ontology)].sigmoid().cpu().numpy()
            curves = validation.truth.curves(
                validation.widen(self._data.ontology.hierarchy.propagate(scores))
            )
            fmaxes += [curve.f.max() for curve in curves.values()]
        return float(np.mean(fmaxes))

    def best_weights(self) -> dict[str, Tensor]:
        """The weights of the best epoch, without the fresh classes that only the axiom losses need."""
        named = len(self._data.ontology)
        return {name: t[:named] if name in PER_CLASS else t for name, t in self._best_weights.items()}

    def save(self, path: Path) -> None:
        state = {
            "member": self.member.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "history": self.history,
            "best": self._best_weights,
        }
        with replacing(path) as file:
            torch.save(state, file)

    def restore(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        self.member.load_state_dict(state["member"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.history, self._best_weights = state["history"], state["best"]


def _one_cycle(progress: float) -> float:
    """The share of the peak learning rate: up in a line, then down along half a cosine."""
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2
