"""Approximate semantic entailment: a function is predicted as far as it is true in every model of GO."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from gose.errors import InputError
from gose.model_info import ModelInfo
from gose.models.devices import CPU
from gose.models.function.clades import Clades
from gose.models.function.member import Member
from gose.models.function.plausibility import Plausibility
from gose.models.function.stored import unpack
from gose.models.function.whitening import Whitening
from gose.models.metrics import Floats
from gose.taxa.taxon import Taxon

AGGREGATES = ("min", "mean", "max")  # `min` is truth in all models, `max` is truth in some.

_Module = TypeVar("_Module", bound=nn.Module)


def check_aggregate(aggregate: str) -> None:
    if aggregate not in AGGREGATES:
        raise InputError(f"{aggregate!r} is not a way to aggregate. Choose from {', '.join(AGGREGATES)}.")


def aggregates(logits: Tensor) -> Tensor:
    """The members' truths, over the first axis, which becomes min, mean and max."""
    truths = logits.contiguous().double().sigmoid()
    return torch.stack([truths.amin(dim=0), truths.mean(dim=0), truths.amax(dim=0)])


class Ensemble:
    """Scores in float64, so that rounding that depends on the batch stays far below the reported digits."""

    def __init__(self, packed: Mapping[str, Tensor], model: ModelInfo, device: torch.device = CPU) -> None:
        self.device = CPU if device.type == "mps" else device  # Apple's GPUs have no float64.
        self._packed = {name: tensor.to(self.device) for name, tensor in packed.items()}
        self.size = sum(name.endswith(".centres") for name in packed)
        width, inputs = packed["members.0.first.weight"].shape
        roles, dimension = packed["members.0.roles"].shape
        self._new_member = partial(
            Member, features=inputs, width=width, dimension=dimension, classes=len(model.rows), roles=roles
        )
        self.whitening = self._load(partial(Whitening, model.card.features.width), "whitening.")
        self.plausibility = self._load(partial(Plausibility, model.card.features.width), "plausibility.")
        self._clades = Clades(model.card.clades)
        self.classes = np.flatnonzero(model.trained)  # The rows of `raised`.
        self._columns = torch.from_numpy(self.classes.searchsorted(model.rows)).to(self.device)
        levels = model.ontology.hierarchy.within(self.classes).levels
        self._levels = [torch.from_numpy(np.stack(links)).to(self.device) for links in levels]

    def members(self) -> Iterator[Member]:
        """Unpacked one at a time. Keeping them all would take eight times the memory."""
        return (self._load(self._new_member, f"members.{number}.") for number in range(self.size))

    def _load(self, make: Callable[[], _Module], prefix: str) -> _Module:
        with torch.device("meta"):
            module = make()
        module.load_state_dict(unpack(self._packed, prefix), assign=True)
        return module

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
    def logits(self, features: NDArray[np.floating], taxa: Sequence[Taxon | None]) -> tuple[Tensor, Tensor]:
        """(members, proteins, balls), and for each protein the chance that it is one."""
        whitened = self.whitening(torch.from_numpy(features).to(self.device, torch.float64))
        inputs = self._clades.join(whitened, self._clades.rows(taxa))
        return torch.stack([member(inputs) for member in self.members()]), self.plausibility(whitened)

    def raised(self, logits: Tensor) -> Tensor:
        """In each member a class takes the best logit among its descendants: (classes, members, proteins).

        All three aggregates keep that order, so no child outscores a parent.
        """
        shape = (len(self.classes), logits.shape[0] * logits.shape[1])
        raised = logits.new_full(shape, -torch.inf, dtype=torch.float32)
        raised[self._columns] = logits.flatten(0, 1).float().T.contiguous()
        for children, parents in self._levels:
            lower = raised.index_select(0, children)
            raised.scatter_reduce_(0, parents[:, None].expand_as(lower), lower, "amax")
        return raised.view(-1, *logits.shape[:2])

    def means(self, features: NDArray[np.floating], taxa: Sequence[Taxon | None]) -> Floats:
        """The members' mean, before calibration: (proteins, classes)."""
        return self.raised(self.logits(features, taxa)[0]).double().sigmoid().mean(dim=1).T.cpu().numpy()
