"""DeepGOGATMF-SE-Pred (Kulmanov et al. 2024): attention over predicted molecular functions.

Each member has a DeepGO-SE branch for MF, whose scores are the input of its BP and CC branches.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from gose.errors import InputError
from gose.models.function.lessons import ATTENTION_DEFAULTS, WithAxioms
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Attention, BallBranches, Residual
from gose.models.function.readers import Features, Inputs
from gose.ontology.go import ASPECTS


class _RestOfBlock(nn.Module):
    """A block, after its matrix. That is `class_inputs`, which follows the classes to another GO release."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.bias, self.layer_norm = nn.Parameter(torch.empty(width)), nn.LayerNorm(width)

    def forward(self, inputs: Inputs) -> Tensor:
        assert isinstance(inputs.values, Tensor)
        return inputs.drop(self.layer_norm(relu(inputs.values + self.bias)))


class _Member(BallBranches):
    def __init__(self, shape: Shape) -> None:
        if ASPECTS.index("MF") not in shape.aspects:
            raise InputError("This method needs molecular functions among the trained classes.")
        width = shape.settings.width
        super().__init__(
            shape,
            lambda a: Residual(shape.inputs, width) if a == "MF" else Attention(_RestOfBlock(width), shape),
        )
        self.class_inputs = nn.Parameter(torch.empty(len(shape.aspects), 2 * width))

    def encode(self, inputs: Inputs) -> dict[str, Tensor]:
        hidden = self.trunks["MF"](inputs)
        with torch.no_grad():
            functions = self.logits("MF", hidden).sigmoid()
        products = dict(
            zip(("BP", "CC"), (functions @ self.class_inputs[self.columns("MF")]).chunk(2, 1), strict=True)
        )
        others = {
            a: trunk(inputs._replace(values=products[a])) for a, trunk in self.trunks.items() if a != "MF"
        }
        return {"MF": hidden[: inputs.batch.size]} | others


METHOD = Method(Features, _Member, WithAxioms, ATTENTION_DEFAULTS, hops=1)
