"""Plain vectors, which rank by cosine."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.ontology.shapes import Shaped, given_classes


class Vectors:
    def __init__(self, settings: Settings, names: Names, tensors: dict[str, Tensor]) -> None:
        self.names, self.tensors, self.units = names, tensors, normalize(tensors["vectors"])

    def vectors(self) -> Tensor:
        return self.tensors["vectors"]

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        """With the classes that a case gives. Its role plays no part."""
        rows = torch.tensor([[self.names.index["c"][n] for n in given_classes(case, slot)] for case in cases])
        return self.units[rows].mean(dim=1) @ self.units[candidates].T

    def pair_scores(self, first: Tensor, second: Tensor) -> Tensor:
        return (self.units[first] * self.units[second]).sum(dim=1)
