"""DeepGOZero (Kulmanov and Hoehndorf 2022): domains, projected into a geometric model of GO."""

from gose.models.function.lessons import BALL_DEFAULTS, WithAxioms
from gose.models.function.method import Method, Shape
from gose.models.function.networks import BallBranches, Residual
from gose.models.function.readers import Domains


def _member(shape: Shape) -> BallBranches:
    return BallBranches(shape, lambda _: Residual(shape.inputs, shape.settings.width))


METHOD = Method(Domains, _member, WithAxioms, BALL_DEFAULTS)
