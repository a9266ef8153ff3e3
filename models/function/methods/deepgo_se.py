"""DeepGO-SE as gose ships it. docs/method.md lists how it differs from the published form."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gose.models.function.clades import Clades
from gose.models.function.dataset import Dataset
from gose.models.function.losses import AxiomLoss, annotation_gradients
from gose.models.function.member import CENTRE_SCALE, Member
from gose.models.function.method import Lesson, Method, Reader, Shape, Stored
from gose.models.function.networks import dropout
from gose.models.function.plausibility import Plausibility
from gose.models.function.proteins import Batch, Rows
from gose.models.function.settings import Settings
from gose.models.function.stored import restored
from gose.models.function.whitening import Whitening

_WIDENED, _WIDEST_STEP = 0.15, 8


class Whitened(Reader):
    """ESM2's features, whitened, and then the organism."""

    reads = ("features",)

    def __init__(self, stored: Stored) -> None:
        features, self._device = len(stored.tensors["whitening.mean"]), stored.device
        self._whitening = restored(partial(Whitening, features), stored.tensors, "whitening.")
        self._plausibility = restored(partial(Plausibility, features), stored.tensors, "plausibility.")
        self.clades = Clades(stored.clades)
        self.width = features + len(self.clades)

    @staticmethod
    def fit(data: Dataset, settings: Settings) -> dict[str, Tensor]:
        features = torch.from_numpy(data.training.features)
        whitening, plausibility = Whitening.fit(features, settings.whitening), Plausibility(features.shape[1])
        if len(data.decoys):
            plausibility.fit(whitening(features), whitening(torch.from_numpy(data.decoys)))
        return whitening.state_dict(prefix="whitening.") | plausibility.state_dict(prefix="plausibility.")

    def whitened(self, features: np.typing.NDArray[np.floating], dtype: torch.dtype) -> Tensor:
        whitened: Tensor = self._whitening(torch.from_numpy(features).to(self._device, dtype))
        return whitened

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Tensor:
        clades = self.clades.rows(record.taxon for record in batch.records)
        return self.clades.join(self.whitened(batch.features, dtype), clades)

    def chances(self, batch: Batch) -> list[float]:
        chances: list[float] = self._plausibility(self.whitened(batch.features, torch.float64)).tolist()
        return chances


class Entailment(Lesson):
    def __init__(self, data: Dataset, reader: Reader, method: Method, settings: Settings) -> None:
        assert isinstance(reader, Whitened)
        self._data, self._settings, self._clades = data, settings, reader.clades
        self._axiom_loss = AxiomLoss(data.ontology)
        self.roles = tuple(self._axiom_loss.names.roles)
        self.fresh = len(self._axiom_loss.names.classes) - len(data.ontology)
        self._inputs, taxa = reader.whitened(data.training.features, torch.float32).cpu(), data.taxa
        self._clade_rows = self._clades.rows(taxa)
        # Row `_constraint_rows[p]` of `_penalties` is for the classes that protein p's organism cannot have.
        sets: dict[frozenset[str], int] = {}
        self._constraint_rows = np.array(
            [sets.setdefault(t.forbidden if t else frozenset(), len(sets)) for t in taxa]
        )
        forbidden = np.stack([data.whole.below(go_ids)[data.columns] for go_ids in sets])
        self._penalties = torch.from_numpy(forbidden).float() * settings.taxon_weight

    def initialise(self, member: Member, generator: torch.Generator) -> None:
        counts = np.pad(self._data.counts, (0, self.fresh), constant_values=self._data.counts.min())
        member.initialise(torch.from_numpy(counts / len(self._data)), generator)

    def parameter_groups(self, member: Member) -> list[dict[str, Any]]:
        matrices = [layer.weight for layer in (member.first, member.second, member.last)]
        geometry = [member.centres, member.roles]
        rest = [p for p in member.parameters() if not any(p is other for other in matrices + geometry)]
        return [
            {"params": matrices, "pace": 1.0, "weight_decay": self._settings.weight_decay},
            {"params": geometry, "pace": CENTRE_SCALE},
            {"params": rest, "pace": 1.0},
        ]

    def add_gradients(self, member: Member, rows: Rows, random: np.random.Generator) -> None:
        settings, device = self._settings, member.centres.device
        inputs = self._noisy_inputs(rows, random).to(device)
        penalties = self._penalties[self._constraint_rows[rows]].to(device)
        proteins = member.project(inputs, partial(dropout, rate=settings.dropout, random=random))
        labels = [block[rows] for block in self._data.labels]
        terms = [
            (self._axiom_loss(member, random), proteins.new_tensor(settings.axiom_weight)),
            *annotation_gradients(member, proteins, labels, settings.f1_weight, penalties),
        ]
        torch.autograd.backward([value for value, _ in terms], [gradient for _, gradient in terms])

    def _noisy_inputs(self, rows: Rows, random: np.random.Generator) -> Tensor:
        """Part of another protein is added to each: noise in the directions in which proteins vary."""
        settings = self._settings
        features = dropout(self._inputs[rows], settings.input_dropout, random)
        others = self._inputs[random.integers(len(self._data), size=len(rows))]
        shares = torch.from_numpy(random.random((len(rows), 1), dtype=np.float32)) * settings.protein_noise
        return self._clades.join(features + shares * others, self._blurred(self._clade_rows[rows], random))

    def _blurred(self, clades: Rows, random: np.random.Generator) -> Rows:
        """Users often name no organism, or only a wide clade. So training hides some, and widens others."""
        draws = random.random(len(clades))
        steps = random.integers(1, _WIDEST_STEP + 1, len(clades)) * (draws > 1 - _WIDENED)
        for step in range(_WIDEST_STEP):
            clades = np.where(steps > step, self._clades.parents[clades], clades)
        return np.where(draws < self._settings.taxon_dropout, 0, clades)


def _member(shape: Shape) -> Member:
    sizes = {"width": shape.settings.width, "dimension": shape.settings.dimension, "roles": shape.roles}
    return Member(features=shape.inputs, classes=len(shape.aspects) + shape.fresh, **sizes)


_DEFAULTS = {
    "members": 8,
    "epochs": 18,
    "patience": 5,
    "width": 1024,
    "dimension": 256,
    "batch_size": 512,
    "learning_rate": 0.003,
    "weight_decay": 0.05,
    "dropout": 0.15,
    "input_dropout": 0.15,
    "protein_noise": 0.4,
    "whitening": 0.6,
    "f1_weight": 500,
    "axiom_weight": 300,
    "taxon_weight": 20,
    "taxon_dropout": 0.35,
    "keep": None,
}
METHOD = Method(Whitened, _member, Entailment, _DEFAULTS, decoys=True, clades=True)
