"""How the published networks learn: cross-entropy, and for balls the losses of GO's axioms."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, relu

from gose.models.embeddings.balls import Balls, gap, intersection_loss, overhang
from gose.models.embeddings.table import AxiomTable
from gose.models.function.dataset import Dataset
from gose.models.function.method import Lesson, Method, Reader
from gose.models.function.networks import BallBranches, Branches, dropout
from gose.models.function.proteins import Rows
from gose.models.function.settings import Settings
from gose.ontology.go import ASPECTS
from gose.ontology.normalize import normalize
from gose.ontology.shapes import SLOTS

_MARGIN, _AXIOMS_OF_A_FORM = 0.1, 256

# Sized for two cores. docs/methods.md has the published ones.
NETWORK_DEFAULTS: dict[str, Any] = {"members": 1, "keep": None, "epochs": 6, "patience": 4, "width": 256}
NETWORK_DEFAULTS |= {"batch_size": 256, "learning_rate": 0.004, "dropout": 0.1}
BALL_DEFAULTS = NETWORK_DEFAULTS | {"axiom_weight": 0.01}
ENSEMBLE_DEFAULTS = BALL_DEFAULTS | {"members": 2}
ATTENTION_DEFAULTS = ENSEMBLE_DEFAULTS | {"partners": 12, "residual": True}


class CrossEntropy(Lesson):
    """In each aspect, the mean over its classes and over the proteins that have an annotation there."""

    def __init__(self, data: Dataset, reader: Reader, method: Method, settings: Settings) -> None:
        self._data, self._reader, self._hops, self._settings = data, reader, method.hops, settings

    @torch.no_grad()
    def initialise(self, member: nn.Module, generator: torch.Generator) -> None:
        for name, weights in member.named_parameters():
            if name == "biases":
                weights.copy_(torch.from_numpy(self._data.frequencies).logit(1e-6))
            elif name.endswith("layer_norm.weight"):
                weights.fill_(1)
            elif name.endswith(".bias"):
                weights.zero_()
            else:
                inputs = len(weights) if name.endswith(".weight") else self._settings.width
                weights.uniform_(-1, 1, generator=generator).div_(inputs**0.5)

    def add_gradients(self, member: Branches, rows: Rows, random: np.random.Generator) -> None:
        batch = self._data.training.around(rows, self._hops, self._settings.partners, random)
        drop = partial(dropout, rate=self._settings.dropout, random=random)
        terms = self._other_terms(member, random)
        for aspect, hidden in member.encode(self._reader(batch, torch.float32)._replace(drop=drop)).items():
            labels = self._data.labels[ASPECTS.index(aspect)][rows]
            if len(studied := np.flatnonzero(np.diff(labels.indptr))):
                gradient = (logits := member.logits(aspect, hidden[studied])).detach().sigmoid()
                gradient[tuple(torch.from_numpy(i).long() for i in labels[studied].nonzero())] -= 1
                terms.append((logits, gradient.div_(gradient.numel())))
        torch.autograd.backward([value for value, _ in terms], [gradient for _, gradient in terms])

    def _other_terms(self, member: Any, random: np.random.Generator) -> list[tuple[Tensor, Tensor]]:
        return []


class WithAxioms(CrossEntropy):
    """The balls of the losses are those that score. deepgo2 puts a batch norm between them."""

    def __init__(self, data: Dataset, reader: Reader, method: Method, settings: Settings) -> None:
        super().__init__(data, reader, method, settings)
        named = [go_class.id for go_class in data.ontology.classes]
        shapes = ("subclass", "intersection", "some_left", "some_right")
        table = AxiomTable(normalize(data.ontology.axioms()).axioms(), shapes, named)
        self._rows = {shape: rows for shape, rows in table.rows.items() if len(rows)}
        self.roles, self.fresh = tuple(table.names.roles), len(table.names.classes) - len(named)

    def _other_terms(self, member: BallBranches, random: np.random.Generator) -> list[tuple[Tensor, Tensor]]:
        if not self._rows:
            return []
        drawn = {
            shape: rows[random.integers(len(rows), size=_AXIOMS_OF_A_FORM)].T.to(member.centres.device)
            for shape, rows in self._rows.items()
        }
        # One lookup for all, because each lookup's gradient is as large as the whole table.
        wanted = torch.stack(
            [
                c
                for s, columns in drawn.items()
                for c, slot in zip(columns, SLOTS[s], strict=True)
                if slot == "c"
            ]
        )
        balls = map(
            Balls, embedding(wanted, member.centres), embedding(wanted, member.radii[:, None])[..., 0]
        )
        losses = []
        for shape, columns in drawn.items():
            a, b = next(balls), next(balls)
            match shape:
                case "subclass":
                    losses.append(relu(overhang(a, b) - _MARGIN))
                case "intersection":
                    losses.append(intersection_loss(a, b, next(balls), _MARGIN))
                case "some_left":
                    losses.append(relu(overhang(a.moved(member.roles[columns[0]]), b) - _MARGIN))
                case "some_right":
                    losses.append(relu(gap(a, b.moved(member.roles[columns[1]])) - _MARGIN))
        total = torch.stack(losses).mean(dim=1).sum()
        return [(total, total.new_tensor(self._settings.axiom_weight))]
