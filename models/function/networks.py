"""The parts that the published networks are made of (Kulmanov and Hoehndorf 2022; Kulmanov et al. 2024)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, leaky_relu, relu

from gose.models.function.member import class_logits
from gose.models.function.method import Shape
from gose.models.function.proteins import Links
from gose.models.function.readers import Bags, Inputs
from gose.ontology.go import ASPECTS


def dropout(values: Tensor, rate: float, random: np.random.Generator) -> Tensor:
    """torch's own draws from a generator that all threads share."""
    kept = random.random(values.shape, dtype=np.float32) >= rate
    return values * torch.from_numpy(kept * np.float32(1 / (1 - rate))).to(values.device)


class Linear(nn.Module):
    """It takes rows of zeros and ones as `Bags` too. The weight is (inputs, outputs)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(torch.empty(inputs, outputs)),
            nn.Parameter(torch.empty(outputs)),
        )

    def forward(self, values: Tensor | Bags) -> Tensor:
        if isinstance(values, Bags):
            return embedding_bag(values.columns, self.weight, values.starts, mode="sum") + self.bias
        return torch.addmm(self.bias, values, self.weight)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.linear, self.layer_norm = Linear(inputs, width), nn.LayerNorm(width)

    def forward(self, inputs: Inputs) -> Tensor:
        return inputs.drop(self.layer_norm(relu(self.linear(inputs.values))))


class Residual(nn.Module):
    """f(x) = u + Block(u), where u = Block(x)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first, self.second = Block(inputs, width), Block(width, width)

    def forward(self, inputs: Inputs) -> Tensor:
        hidden: Tensor = self.first(inputs)
        return hidden + torch.as_tensor(self.second(inputs._replace(values=hidden)))


def with_loops(links: Links, device: torch.device) -> tuple[Tensor, Tensor]:
    """Targets and sources, with an edge from each target to itself."""
    targets, sources = (torch.from_numpy(np.r_[np.arange(links.size), ends]).to(device) for ends in links[:2])
    return targets, sources


def gather(values: Tensor, targets: Tensor, sources: Tensor, weights: Tensor, size: int) -> Tensor:
    """For each target, the weighted sum of its sources' rows."""
    order = targets.argsort(stable=True)
    starts = torch.searchsorted(targets[order], torch.arange(size, device=targets.device))
    return embedding_bag(sources[order], values, starts, mode="sum", per_sample_weights=weights[order])


class Attention(nn.Module):
    """One head of graph attention over the output of `block`. A residual path goes around it."""

    def __init__(self, block: nn.Module, shape: Shape) -> None:
        super().__init__()
        width = shape.settings.width
        self.block, self.mix, self.attend = block, Linear(width, width), Linear(width, 2)
        self.own = Linear(width, width) if shape.settings.residual else None

    def forward(self, inputs: Inputs) -> Tensor:
        hidden, links = self.block(inputs), inputs.links(0)
        z, (targets, sources) = hidden @ self.mix.weight, with_loops(links, hidden.device)
        as_source, as_target = (z @ self.attend.weight).T
        strengths = leaky_relu(as_source[sources] + as_target[targets], 0.2)
        largest = strengths.new_zeros(links.size).scatter_reduce(
            0, targets, strengths.detach(), "amax", include_self=False
        )
        weights = (strengths - largest[targets]).exp()
        weights = weights / weights.new_zeros(links.size).index_add(0, targets, weights)[targets]
        mixed = gather(z, targets, sources, weights, links.size) + self.mix.bias
        return mixed + torch.as_tensor(self.own(hidden[: links.size])) if self.own else mixed


class Branches(nn.Module):
    """A trunk for each aspect, as if each had a model of its own, and then a linear layer to the classes."""

    aspects: Tensor

    def __init__(self, shape: Shape, trunk: Callable[[str], nn.Module]) -> None:
        super().__init__()
        self.trunks = nn.ModuleDict({a: trunk(a) for code, a in enumerate(ASPECTS) if code in shape.aspects})
        self.register_buffer("aspects", torch.from_numpy(shape.aspects))
        self.centres = nn.Parameter(torch.empty(len(shape.aspects) + shape.fresh, shape.settings.width))
        self._add_offsets(shape)

    def _add_offsets(self, shape: Shape) -> None:
        self.biases = nn.Parameter(torch.empty(len(shape.aspects)))

    def columns(self, aspect: str) -> slice:
        first, *_ = (rows := (self.aspects == ASPECTS.index(aspect)).nonzero()[:, 0]).tolist() or [0]
        return slice(first, first + len(rows))

    def encode(self, inputs: Inputs) -> dict[str, Tensor]:
        return {aspect: trunk(inputs) for aspect, trunk in self.trunks.items()}

    def logits(self, aspect: str, hidden: Tensor) -> Tensor:
        columns = self.columns(aspect)
        return torch.addmm(self.biases[columns], hidden, self.centres[columns].T)

    def forward(self, inputs: Inputs) -> Tensor:
        return torch.hstack([self.logits(aspect, hidden) for aspect, hidden in self.encode(inputs).items()])


class BallBranches(Branches):
    """The classes are balls, and a protein scores σ(f(x)·(c + hasFunction) + r)."""

    def _add_offsets(self, shape: Shape) -> None:
        self.signed_radii = nn.Parameter(torch.empty(len(self.centres)))
        self.roles = nn.Parameter(torch.empty(shape.roles, shape.settings.width))
        self.has_function = nn.Parameter(torch.empty(len(ASPECTS), shape.settings.width))

    @property
    def radii(self) -> Tensor:
        return self.signed_radii.abs()

    def logits(self, aspect: str, hidden: Tensor) -> Tensor:
        columns, has_function = self.columns(aspect), self.has_function[ASPECTS.index(aspect)]
        return class_logits(hidden, self.centres[columns], self.radii[columns], has_function)
