"""DeepGO-SE as published (Kulmanov et al. 2024): an ensemble of DeepGOZero's networks, on ESM2."""

from gose.models.function.lessons import ENSEMBLE_DEFAULTS, WithAxioms
from gose.models.function.method import Method, Shape
from gose.models.function.networks import BallBranches, Residual
from gose.models.function.readers import Features


def _member(shape: Shape) -> BallBranches:
    return BallBranches(shape, lambda _: Residual(shape.inputs, shape.settings.width))


METHOD = Method(Features, _member, WithAxioms, ENSEMBLE_DEFAULTS)
