"""MLP: a residual network on a protein's domains."""

from gose.models.function.lessons import NETWORK_DEFAULTS, CrossEntropy
from gose.models.function.method import Method, Shape
from gose.models.function.networks import Branches, Residual
from gose.models.function.readers import Domains


def _member(shape: Shape) -> Branches:
    return Branches(shape, lambda _: Residual(shape.inputs, shape.settings.width))


METHOD = Method(Domains, _member, CrossEntropy, NETWORK_DEFAULTS)
