"""Naive: every protein gets each class's frequency, as a share of that of its aspect's commonest class."""

import numpy as np
import torch
from torch import Tensor, nn

from gose.models.function.lessons import CrossEntropy
from gose.models.function.method import Method, Reader, Shape, Stored
from gose.models.function.proteins import Batch


class _Nothing(Reader):
    reads, width = (), 0

    def __init__(self, stored: Stored) -> None:
        pass

    def __call__(self, batch: Batch, dtype: torch.dtype) -> int:
        return batch.size


class _Frequencies(nn.Module):
    biases: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.register_buffer("biases", torch.empty(len(shape.aspects)))

    def forward(self, proteins: int) -> Tensor:
        return self.biases.expand(proteins, -1)


class _Counting(CrossEntropy):
    def initialise(self, member: nn.Module, generator: torch.Generator) -> None:
        counts, aspects = self._data.counts, self._data.ontology.aspects
        most = np.array([counts[aspects == code].max(initial=1) for code in range(aspects.max() + 1)])
        member.biases = torch.from_numpy(counts / most[aspects]).logit(1e-6).float()


METHOD = Method(_Nothing, _Frequencies, _Counting, {}, calibrated=False)
