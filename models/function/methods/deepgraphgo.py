"""DeepGraphGO (You et al. 2021, as deepgo2 rebuilds it): two graph convolutions over domains."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from gose.models.function.lessons import NETWORK_DEFAULTS, CrossEntropy
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Branches, Linear, gather, with_loops
from gose.models.function.readers import Domains, Inputs


class _Convolutions(nn.Module):
    """Degrees are those of the whole network, so that a score does not depend on the batch."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width = shape.settings.width
        self.first, self.outer, self.inner = (
            Linear(shape.inputs, width),
            Linear(width, width),
            Linear(width, width),
        )

    def forward(self, inputs: Inputs) -> Tensor:
        hidden = inputs.drop(relu(self.first(inputs.values)))
        partners = np.array([len(record.context.partners) for record in inputs.batch.records])
        scales = torch.from_numpy((partners + 1) ** -0.5).to(hidden)
        for layer, links in ((self.outer, inputs.links(1)), (self.inner, inputs.links(0))):
            targets, sources = with_loops(links, hidden.device)
            # The partners that are in the batch stand for those that are not.
            shares = partners[links.targets] / np.bincount(links.targets)[links.targets]
            weights = torch.from_numpy(np.r_[np.ones(links.size), shares]).to(hidden)
            hidden = layer(
                gather(hidden, targets, sources, weights * scales[targets] * scales[sources], links.size)
            )
        return hidden


def _member(shape: Shape) -> Branches:
    return Branches(shape, lambda _: _Convolutions(shape))


METHOD = Method(Domains, _member, CrossEntropy, NETWORK_DEFAULTS | {"dropout": 0.5, "partners": 6}, hops=2)
