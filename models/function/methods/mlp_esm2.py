"""MLP (ESM2): a residual network on ESM2's features."""

from gose.models.function.lessons import NETWORK_DEFAULTS, CrossEntropy
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Branches, Residual
from gose.models.function.readers import Features


def _member(shape: Shape) -> Branches:
    return Branches(shape, lambda _: Residual(shape.inputs, shape.settings.width))


METHOD = Method(Features, _member, CrossEntropy, NETWORK_DEFAULTS)
