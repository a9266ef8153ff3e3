"""One member of the ensemble: a geometric model of GO, and a projection of proteins into it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

# A radius is also its class's bias, which is about the logit of its frequency, and so negative.
# This much is added to every radius, and hasFunction takes it back along the last axis.
RADIUS_OFFSET = 10.0
# Short protein vectors need long centres, so the distances between balls outweigh their radii.
CENTRE_SCALE = 3.0


class Member(nn.Module):
    """DeepGO-SE's network (Kulmanov et al. 2024). The balls that score are the balls of the axiom losses."""

    def __init__(self, *, features: int, width: int, dimension: int, classes: int, roles: int) -> None:
        super().__init__()
        self.first = nn.Linear(features, width)
        self.first_norm = nn.LayerNorm(width)
        self.second = nn.Linear(width, width)
        self.second_norm = nn.LayerNorm(width)
        self.last = nn.Linear(width, dimension - 1)
        self.centres = nn.Parameter(torch.empty(classes, dimension))
        self.signed_radii = nn.Parameter(torch.empty(classes))
        self.roles = nn.Parameter(torch.empty(roles, dimension))
        self.has_function = nn.Parameter(torch.empty(dimension))

    @torch.no_grad()
    def initialise(self, frequencies: Tensor, generator: torch.Generator) -> None:
        """Start at random, with each class scoring about its frequency."""
        for layer in (self.first, self.second, self.last):
            layer.weight.uniform_(-1, 1, generator=generator).div_(layer.in_features**0.5)
            layer.bias.zero_()
        for vectors in (self.centres, self.roles):
            vectors.uniform_(-1, 1, generator=generator).div_(vectors.shape[1] ** 0.5)
        self.signed_radii.copy_(frequencies.logit(eps=1e-4) + RADIUS_OFFSET)
        self.has_function.zero_()[-1] = -RADIUS_OFFSET

    @property
    def radii(self) -> Tensor:
        return self.signed_radii.abs()

    def project(self, inputs: Tensor, dropout: Callable[[Tensor], Tensor] = lambda values: values) -> Tensor:
        """f(p): (proteins, features) → (proteins, dimension). The last coordinate is always 1."""
        hidden = dropout(self.first_norm(relu(self.first(inputs))))
        hidden = hidden + dropout(self.second_norm(relu(self.second(hidden))))
        return pad(self.last(hidden) / CENTRE_SCALE, (0, 1), value=1.0)

    def forward(self, inputs: Tensor) -> Tensor:
        """The logit of "protein has function C" for every class C: (proteins, classes)."""
        return class_logits(self.project(inputs), self.centres, self.radii, self.has_function)


def class_logits(proteins: Tensor, centres: Tensor, radii: Tensor, has_function: Tensor) -> Tensor:
    """f(p)·(e_c + hasFunction) + r_c, multiplied out so that the centres are not copied.

    Shapes: proteins (n, d), centres (c, d), radii (c,), has_function (d,). Returns (n, c).
    """
    return torch.addmm(radii + (proteins @ has_function)[:, None], proteins, centres.T)
