"""Approximate semantic entailment: a function is predicted as far as it is true in every model of GO."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from torch import Tensor, nn

from gose.errors import InputError
from gose.model_info import ModelInfo
from gose.models.function.clades import Clades
from gose.models.function.member import Member
from gose.models.function.plausibility import Plausibility
from gose.models.function.whitening import Whitening
from gose.models.metrics import Floats
from gose.taxa.taxon import Taxon

AGGREGATES = ("min", "mean", "max")  # `min` is truth in all models, `max` is truth in some.


def check_aggregate(aggregate: str) -> None:
    if aggregate not in AGGREGATES:
        raise InputError(f"{aggregate!r} is not a way to aggregate. Choose from {', '.join(AGGREGATES)}.")


def aggregates(truths: Floats) -> Floats:
    """Over the first axis, which becomes min, mean and max."""
    return np.stack([truths.min(axis=0), truths.mean(axis=0), truths.max(axis=0)])


class Ensemble(nn.Module):
    """Scores in float64 on the CPU. That is 2% of the encoder's work, and rounding errors that
    depend on the batch then stay far below the digits that are reported.
    """

    def __init__(self, weights: Mapping[str, Tensor], model: ModelInfo) -> None:
        super().__init__()
        count = sum(name.endswith(".centres") for name in weights)
        width, inputs = weights["members.0.first.weight"].shape
        roles, dimension = weights["members.0.roles"].shape
        with torch.device("meta"):
            self.whitening = Whitening(model.card.features.width)
            self.plausibility = Plausibility(model.card.features.width)
            self.members = nn.ModuleList(
                Member(
                    features=inputs, width=width, dimension=dimension, classes=len(model.rows), roles=roles
                )
                for _ in range(count)
            )
        self.load_state_dict({name: tensor.double() for name, tensor in weights.items()}, assign=True)
        self._clades = Clades(model.card.clades)
        self.classes = np.flatnonzero(model.trained)  # The columns of `truths`.
        self._columns = self.classes.searchsorted(model.rows)
        self._hierarchy = model.ontology.hierarchy.within(self.classes)

    @staticmethod
    def name_weights(
        whitening: Whitening, plausibility: Plausibility, members: Sequence[Mapping[str, Tensor]]
    ) -> dict[str, Tensor]:
        parts = {"whitening": whitening.state_dict(), "plausibility": plausibility.state_dict()}
        parts |= {f"members.{number}": dict(member) for number, member in enumerate(members)}
        return {
            f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()
        }

    @torch.inference_mode()
    def logits(self, features: NDArray[np.floating], taxa: Sequence[Taxon | None]) -> tuple[Floats, Floats]:
        """(members, proteins, balls), and for each protein the chance that it is one."""
        whitened = self.whitening(torch.from_numpy(features).double())
        inputs = self._clades.join(whitened, self._clades.rows(taxa))
        return np.stack([member(inputs).numpy() for member in self.members]), self.plausibility(whitened)

    def truths(self, logits: Floats) -> Floats:
        """In each member a class takes the best score among its descendants.

        All three aggregates keep that order, so no child outscores a parent.
        """
        truths = np.zeros((*logits.shape[:-1], len(self.classes)))
        truths[..., self._columns] = expit(logits)
        return self._hierarchy.propagate(truths)
