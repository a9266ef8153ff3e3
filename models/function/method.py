"""What a method of function prediction has to provide. Each file in `methods` defines one, as `METHOD`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gose.card import Clade
from gose.errors import InputError
from gose.models.function.methods import method_name
from gose.models.function.proteins import Batch, Rows
from gose.models.function.settings import Settings
from gose.ontology.go import ASPECTS, Aspect, GeneOntology

if TYPE_CHECKING:
    from gose.models.function.dataset import Dataset

# A member's tensors that have a row for each class. Rows past the trained classes serve only in training.
PER_CLASS = ("centres", "signed_radii", "biases", "aspects", "class_inputs")


class Shape(NamedTuple):
    """All that is needed to make a member, before its weights are set."""

    inputs: int
    aspects: NDArray[np.int64]  # Of each trained class. Each aspect's classes stand together.
    settings: Settings
    roles: int = 0
    fresh: int = 0  # Further rows, for the classes that normalising the axioms made.


@dataclass(frozen=True)
class Stored:
    """A reader's part of a bundle."""

    tensors: Mapping[str, Tensor]
    ontology: GeneOntology
    rows: Rows  # The position in `ontology` of each trained class.
    clades: tuple[Clade, ...]
    device: torch.device


class Reader(ABC):
    """Turns proteins into the input that all members share."""

    reads: ClassVar[tuple[str, ...]]  # Of "features", "sequence", "domains" and "functions".
    at_once: ClassVar[int] = 64  # Proteins to read together.
    width: int

    @abstractmethod
    def __init__(self, stored: Stored) -> None: ...

    @staticmethod
    def fit(data: "Dataset", settings: Settings) -> dict[str, Tensor]:
        """What it must keep of the training proteins."""
        return {}

    @abstractmethod
    def __call__(self, batch: Batch, dtype: torch.dtype) -> Any: ...

    def chances(self, batch: Batch) -> list[float]:
        """For each record to score, that it is a protein at all."""
        return [1.0] * batch.size


class Lesson(ABC):
    """What the members of one ensemble are taught. It is shared by their threads."""

    roles: tuple[str, ...] = ()
    fresh = 0

    @abstractmethod
    def __init__(self, data: "Dataset", reader: Reader, method: "Method", settings: Settings) -> None: ...

    @abstractmethod
    def initialise(self, member: Any, generator: torch.Generator) -> None: ...

    def parameter_groups(self, member: Any) -> list[dict[str, Any]]:
        """For the optimiser. `pace` multiplies the learning rate."""
        return [{"params": list(member.parameters()), "pace": 1.0}]

    @abstractmethod
    def add_gradients(self, member: Any, rows: Rows, random: np.random.Generator) -> None:
        """Of the loss on these training proteins."""


@dataclass(frozen=True)
class Method:
    reader: type[Reader]
    member: Callable[[Shape], nn.Module]  # From the reader's output to logits: (proteins, classes).
    lesson: type[Lesson]
    defaults: Mapping[str, object]  # It takes only these settings, and `seed` and `min_proteins`.
    hops: int = 0  # How far it looks through a network.
    aspects: tuple[Aspect, ...] = ASPECTS
    calibrated: bool = True  # False where the definition of the method fixes its scores.
    decoys: bool = False  # Whether its reader learns from random sequences.
    clades: bool = False  # Whether it reads the organism.

    def settings(self, chosen: Mapping[str, object]) -> Settings:
        """A setting that is None keeps its default."""
        chosen = {key: value for key, value in chosen.items() if value is not None}
        if foreign := sorted(chosen.keys() - {"seed", "min_proteins", *self.defaults}):
            raise InputError(f"This method has no setting --{foreign[0].replace('_', '-')}.")
        return Settings.checked({"members": 1, "seed": 0, "min_proteins": 20, **self.defaults, **chosen})


def find_method(name: str) -> Method:
    method: Method = import_module(
        f"gose.models.function.methods.{method_name(name).replace('-', '_')}"
    ).METHOD
    return method
