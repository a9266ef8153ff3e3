"""Approximate semantic entailment: a function is predicted as far as it is true in every model of GO."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from gose.errors import InputError
from gose.model_info import ModelInfo
from gose.models.devices import CPU
from gose.models.function.method import Shape, Stored, find_method
from gose.models.function.proteins import Batch
from gose.models.function.settings import Settings
from gose.models.function.stored import restored
from gose.models.metrics import Floats

AGGREGATES = ("min", "mean", "max")  # `min` is truth in all models, `max` is truth in some.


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
        self.pool: Executor | None = None  # With one, the members run side by side.
        self.device = CPU if device.type == "mps" else device  # Apple's GPUs have no float64.
        self._packed = {name: tensor.to(self.device) for name, tensor in packed.items()}
        card, method = model.card, find_method(model.card.method)
        self.size, self.hops = len(card.members), method.hops
        self.reader = method.reader(
            Stored(self._packed, model.ontology, model.rows, card.clades, self.device)
        )
        settings, aspects = Settings.model_validate(card.settings), model.ontology.aspects[model.rows]
        self._new_member = partial(
            method.member, Shape(self.reader.width, aspects, settings, len(card.roles))
        )
        self.classes = np.flatnonzero(model.trained)  # The rows of `raised`.
        self._columns = torch.from_numpy(self.classes.searchsorted(model.rows)).to(self.device)
        levels = model.ontology.hierarchy.within(self.classes).levels
        self._levels = [torch.from_numpy(np.stack(links)).to(self.device) for links in levels]

    def members(self) -> Iterator[nn.Module]:
        """Unpacked one at a time. Keeping them all would take eight times the memory."""
        return map(self._member, range(self.size))

    def _member(self, number: int) -> nn.Module:
        return restored(self._new_member, self._packed, f"members.{number}.")

    @torch.inference_mode()
    def logits(self, batch: Batch) -> Tensor:
        """(members, proteins, trained classes)"""
        inputs = self.reader(batch, torch.float64)
        # The mode is each thread's own.
        run = torch.inference_mode()(lambda number: self._member(number)(inputs))
        return torch.stack(list((self.pool.map if self.pool else map)(run, range(self.size))))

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

    def means(self, batch: Batch) -> Floats:
        """The members' mean, before calibration: (proteins, classes)."""
        return self.raised(self.logits(batch)).double().sigmoid().mean(dim=1).T.cpu().numpy()
