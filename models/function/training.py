"""Train one member, epoch by epoch, so that a run can stop after any of them and go on later."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gose.formats.streams import replacing
from gose.models.function.dataset import Dataset
from gose.models.function.losses import AxiomLoss, annotation_gradients
from gose.models.function.member import CENTRE_SCALE, Member
from gose.models.function.settings import Settings

_WARM_UP = 0.15
_WIDENED, _WIDEST_STEP = 0.15, 8
_FEWEST_STEPS, _SMALLEST_BATCH = 32, 8


class MemberTrainer:
    """Chance is seeded by member and epoch, so neither threads nor a restart change the result."""

    def __init__(
        self, data: Dataset, axiom_loss: AxiomLoss, settings: Settings, number: int, device: torch.device
    ) -> None:
        self._data, self._axiom_loss, self._settings, self._device = data, axiom_loss, settings, device
        self._seed = (settings.seed, number)
        axioms = axiom_loss.names
        self.member = Member(
            features=data.inputs.shape[1] + len(data.clades),
            width=settings.width,
            dimension=settings.dimension,
            classes=len(axioms.classes),
            roles=len(axioms.roles),
        )
        counts = np.pad(
            data.counts, (0, len(axioms.classes) - len(data.counts)), constant_values=data.counts.min()
        )
        generator = torch.Generator().manual_seed(
            int(np.random.SeedSequence(self._seed).generate_state(1)[0])
        )
        self.member.initialise(torch.from_numpy(counts / len(data)), generator)
        self.member.to(device)
        self._penalties = data.forbidden.to(device) * settings.taxon_weight
        self._optimiser = self._make_optimiser()
        self.history: list[float] = []  # Validation Fmax after each epoch.
        self._best_weights: dict[str, Tensor] = {}

    def _make_optimiser(self) -> torch.optim.AdamW:
        member = self.member
        matrices = [layer.weight for layer in (member.first, member.second, member.last)]
        geometry = [member.centres, member.roles]
        rest = [p for p in member.parameters() if not any(p is other for other in matrices + geometry)]
        groups = [
            {"params": matrices, "pace": 1.0, "weight_decay": self._settings.weight_decay},
            {"params": geometry, "pace": CENTRE_SCALE},
            {"params": rest, "pace": 1.0},
        ]
        return torch.optim.AdamW(groups, weight_decay=0.0, fused=True)

    @property
    def best_epoch(self) -> int:
        # Of equal epochs the last wins: it has had the longest to satisfy the axioms.
        return len(self.history) - int(np.argmax(self.history[::-1]))

    @property
    def finished(self) -> bool:
        epochs = len(self.history)
        return epochs > 0 and (
            epochs >= self._settings.epochs or epochs - self.best_epoch >= self._settings.patience
        )

    def epoch(self) -> Iterator[float]:
        """Train for one epoch and validate. Yields the share of the epoch that each step did."""
        settings, member = self._settings, self.member
        random = np.random.default_rng([*self._seed, len(self.history) + 1])
        # A small data set gets smaller batches, or it would get too few steps to satisfy the axioms.
        fewest = min(_FEWEST_STEPS, len(self._data) // _SMALLEST_BATCH)
        steps = max(math.ceil(len(self._data) / settings.batch_size), fewest)
        for step, rows in enumerate(np.array_split(random.permutation(len(self._data)), steps)):
            rate = settings.learning_rate * _one_cycle(
                (len(self.history) + (step + 0.5) / steps) / settings.epochs
            )
            for group in self._optimiser.param_groups:
                group["lr"] = rate * group["pace"]
            inputs = self._noisy_inputs(rows, random).to(self._device)
            penalties = self._penalties[self._data.constraint_rows[rows]]
            proteins = member.project(inputs, partial(_dropout, rate=settings.dropout, random=random))
            labels = [block[rows] for block in self._data.labels]
            terms = [
                (self._axiom_loss(member, random), proteins.new_tensor(settings.axiom_weight)),
                *annotation_gradients(member, proteins, labels, settings.f1_weight, penalties),
            ]
            self._optimiser.zero_grad()
            torch.autograd.backward([value for value, _ in terms], [gradient for _, gradient in terms])
            self._optimiser.step()
            yield 1 / steps
        self.history.append(self._validate())
        if self.best_epoch == len(self.history):
            self._best_weights = {name: value.cpu().clone() for name, value in member.state_dict().items()}

    def _noisy_inputs(self, rows: NDArray[np.int64], random: np.random.Generator) -> Tensor:
        """Part of another protein is added to each: noise in the directions in which proteins vary."""
        data, settings = self._data, self._settings
        features = _dropout(data.inputs[rows], settings.input_dropout, random)
        others = data.inputs[random.integers(len(data), size=len(rows))]
        shares = torch.from_numpy(random.random((len(rows), 1), dtype=np.float32)) * settings.protein_noise
        return data.clades.join(features + shares * others, self._blurred(data.clade_rows[rows], random))

    def _blurred(self, clades: NDArray[np.int64], random: np.random.Generator) -> NDArray[np.int64]:
        """Users often name no organism, or only a wide clade. So training hides some, and widens others."""
        draws = random.random(len(clades))
        steps = random.integers(1, _WIDEST_STEP + 1, len(clades)) * (draws > 1 - _WIDENED)
        for step in range(_WIDEST_STEP):
            clades = np.where(steps > step, self._data.clades.parents[clades], clades)
        return np.where(draws < self._settings.taxon_dropout, 0, clades)

    @torch.no_grad()
    def _validate(self) -> float:
        """Fmax, averaged over aspects and validation sets."""
        fmaxes = []
        for validation in self._data.validation:
            logits = self.member(validation.inputs.to(self._device))[:, : len(self._data.ontology)]
            scores = logits.sigmoid().cpu().numpy()
            curves = validation.truth.curves(
                validation.widen(self._data.ontology.hierarchy.propagate(scores))
            )
            fmaxes += [curve.f.max() for curve in curves.values()]
        return float(np.mean(fmaxes))

    def best_weights(self) -> dict[str, Tensor]:
        """The weights of the best epoch, without the fresh classes that only the axiom losses need."""
        named = len(self._data.ontology)
        balls = {name: self._best_weights[name][:named] for name in ("centres", "signed_radii")}
        return self._best_weights | balls

    def save(self, path: Path) -> None:
        state = {
            "member": self.member.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "history": self.history,
            "best": self._best_weights,
        }
        with replacing(path) as file:
            torch.save(state, file)

    def restore(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        self.member.load_state_dict(state["member"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.history, self._best_weights = state["history"], state["best"]


def _dropout(values: Tensor, rate: float, random: np.random.Generator) -> Tensor:
    """torch's own draws from a generator that all threads share."""
    kept = random.random(values.shape, dtype=np.float32) >= rate
    return values * torch.from_numpy(kept * np.float32(1 / (1 - rate))).to(values.device)


def _one_cycle(progress: float) -> float:
    """The share of the peak learning rate: up in a line, then down along half a cosine."""
    if progress < _WARM_UP:
        return progress / _WARM_UP
    return (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2
