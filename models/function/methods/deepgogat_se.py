"""DeepGOGAT-SE (Kulmanov et al. 2024): attention over the ESM2 features of a protein's partners."""

from gose.models.function.lessons import ATTENTION_DEFAULTS, WithAxioms
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Attention, BallBranches, Block
from gose.models.function.readers import Features


def _member(shape: Shape) -> BallBranches:
    return BallBranches(shape, lambda _: Attention(Block(shape.inputs, shape.settings.width), shape))


METHOD = Method(Features, _member, WithAxioms, ATTENTION_DEFAULTS, hops=1)
