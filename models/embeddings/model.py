"""What every embedding method provides, and the loop that trains most of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import torch
from torch import Tensor
from torch.optim.adam import adam

from gose.errors import InputError
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.ontology.axioms import Axiom, SubClassOf
from gose.ontology.document import Ontology
from gose.ontology.shapes import Shaped

OnStep = Callable[[float], None]
"""Called with the share of one model's training that has just been done."""


@dataclass(frozen=True)
class Check:
    tested: int
    failing: list[Axiom]  # Those that do not hold, or that the method cannot express.
    exact: bool  # Whether holding in the geometry means being true in one interpretation.

    @property
    def is_model(self) -> bool:
        return self.exact and not self.failing


class Ranker(Protocol):
    names: Names

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        """How well each candidate fits in this slot of cases of one shape: (cases, candidates)."""


class Model(Ranker, Protocol):
    tensors: dict[str, Tensor]  # All that is saved.

    def vectors(self) -> Tensor:
        """One row for each of `names.classes`."""


@runtime_checkable
class Interpretation(Protocol):
    """A model in which an axiom is true or false."""

    def truth(self, inclusion: SubClassOf) -> float:
        """From 0 to 1."""

    def check(self, ontology: Ontology) -> Check: ...


class Trainer(Protocol):
    """Holds what the models of one ensemble share."""

    unused: list[Axiom]

    def train(self, seed: int, on_step: OnStep) -> Model: ...


def count_steps(settings: Settings, largest: int, default: int) -> int:
    """An epoch has as many batches as the largest set of axioms fills."""
    return settings.epochs * math.ceil(max(largest, 1) / settings.batch_size) if settings.epochs else default


class _Adam:
    """torch's update without its Optimizer class, which takes 1.5 s to import the compiler."""

    def __init__(self, tensor: Tensor) -> None:
        self._gradient, mean, square = (torch.zeros_like(tensor) for _ in range(3))
        tensor.requires_grad_().grad = self._gradient
        self._state = [tensor], [self._gradient], [mean], [square], list[Tensor](), [mean.new_zeros(())]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        adam(
            *self._state,
            lr=rate,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=0,
            amsgrad=False,
            maximize=False,
            fused=True,
        )
        self._gradient.zero_()


def minimise(
    add_gradients: Callable[[float], None],
    rates: dict[Tensor, float],
    steps: int,
    on_step: OnStep,
) -> None:
    """Adam, with rates that fall to 0 so that the hinges settle. The callback gets the share that is done."""
    optimisers = [(_Adam(tensor), rate) for tensor, rate in rates.items()]
    for step in range(steps):
        add_gradients(step / steps)
        for optimiser, rate in optimisers:
            optimiser.step(rate * min(1, 2 * (1 - step / steps)) ** 2)
        on_step(1 / steps)
    for tensor in rates:
        tensor.grad = None
        if not tensor.requires_grad_(False).isfinite().all():
            raise InputError("Training diverged. Try a lower --learning-rate.")


def unit_rows(count: int, width: int, generator: torch.Generator) -> Tensor:
    return torch.nn.functional.normalize(torch.rand(count, width, generator=generator) * 2 - 1)
