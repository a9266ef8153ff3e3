"""ConvE's network (Dettmers et al. 2018)."""

import math
from collections.abc import Mapping
from typing import Self

import torch
from torch import Tensor, nn

_FILTERS = 32
PREFIX = "network."


class ConvE(nn.Module):
    """From a head and a relation to the vector that their tails should be like."""

    def __init__(self, dimension: int) -> None:
        super().__init__()
        self._rows = max(rows for rows in range(1, math.isqrt(dimension) + 1) if dimension % rows == 0)
        self.layers = nn.Sequential(
            nn.BatchNorm2d(1),
            nn.Dropout(0.2),
            nn.Conv2d(1, _FILTERS, 3, padding=1),  # Padded, so that any dimension works.
            nn.BatchNorm2d(_FILTERS),
            nn.ReLU(),
            nn.Dropout2d(0.2),
            nn.Flatten(),
            nn.Linear(_FILTERS * 2 * dimension, dimension),
            nn.Dropout(0.3),
            nn.BatchNorm1d(dimension),
            nn.ReLU(),
        )

    @classmethod
    def restored(cls, dimension: int, tensors: Mapping[str, Tensor]) -> Self:
        with torch.device("meta"):
            network = cls(dimension)
        own = {name.removeprefix(PREFIX): t for name, t in tensors.items() if name.startswith(PREFIX)}
        network.load_state_dict(own, assign=True)
        return network.eval().requires_grad_(False)

    def forward(self, heads: Tensor, relations: Tensor) -> Tensor:
        output: Tensor = self.layers(torch.hstack([heads, relations]).view(len(heads), 1, 2 * self._rows, -1))
        return output
