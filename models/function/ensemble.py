"""Approximate semantic entailment: a function is predicted as far as it is true in every model of GO."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gose.errors import InputError
from gose.models.function.member import Member
from gose.models.function.whitening import Whitening
from gose.ontology.hierarchy import Hierarchy

# `min` is truth in all models, `max` is truth in some.
AGGREGATES = {"mean": np.mean, "min": np.min, "max": np.max}


def check_aggregate(aggregate: str) -> None:
    if aggregate not in AGGREGATES:
        raise InputError(f"{aggregate!r} is not a way to aggregate. Choose from {', '.join(AGGREGATES)}.")


class Ensemble(nn.Module):
    """Scores in float64 on the CPU. That is 2% of the encoder's work, and rounding errors that
    depend on the batch then stay far below the digits that are reported.
    """

    def __init__(self, weights: Mapping[str, Tensor], hierarchy: Hierarchy) -> None:
        super().__init__()
        count = sum(name.endswith(".centres") for name in weights)
        width, features = weights["members.0.first.weight"].shape
        roles, dimension = weights["members.0.roles"].shape
        with torch.device("meta"):
            self.whitening = Whitening(features)
            self.members = nn.ModuleList(
                Member(
                    features=features, width=width, dimension=dimension, classes=hierarchy.size, roles=roles
                )
                for _ in range(count)
            )
        self.load_state_dict({name: tensor.double() for name, tensor in weights.items()}, assign=True)
        self._hierarchy = hierarchy

    @staticmethod
    def name_weights(whitening: Whitening, members: Sequence[Mapping[str, Tensor]]) -> dict[str, Tensor]:
        named = {f"whitening.{name}": tensor for name, tensor in whitening.state_dict().items()}
        return named | {
            f"members.{i}.{name}": t for i, member in enumerate(members) for name, t in member.items()
        }

    @torch.inference_mode()
    def scores(self, features: NDArray[np.floating], aggregate: str = "mean") -> NDArray[np.float64]:
        """(proteins, features) → (proteins, classes).

        In each member a class takes the best score among its descendants. All three aggregates
        keep that order, so no child outscores a parent.
        """
        inputs = self.whitening(torch.from_numpy(features).double())
        truths = self._hierarchy.propagate(np.stack([member(inputs).numpy() for member in self.members]))
        return np.asarray(AGGREGATES[aggregate](truths, axis=0))  # type: ignore[operator]
