"""DeepGOGATMF-SE (Kulmanov et al. 2024): attention over known molecular functions, for BP and CC."""

from gose.models.function.lessons import ATTENTION_DEFAULTS, WithAxioms
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Attention, BallBranches, Block
from gose.models.function.readers import Functions


def _member(shape: Shape) -> BallBranches:
    return BallBranches(shape, lambda _: Attention(Block(shape.inputs, shape.settings.width), shape))


METHOD = Method(Functions, _member, WithAxioms, ATTENTION_DEFAULTS, hops=1, aspects=("BP", "CC"))
