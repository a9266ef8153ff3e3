"""ESM2's forward pass (Lin et al. 2023): no padding, no masks, no language-model head."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import layer_norm

from gose.errors import InputError
from gose.models.encoder import kernel
from gose.models.encoder.torch_layers import TorchLayers
from gose.models.encoder.weights import Affine, Weights
from gose.settings import WINDOW

_START, _END = 0, 2
_TOKENS = {letter: token for token, letter in enumerate("LAGVSERTIDPKQNFYMHWCXBUZO", start=4)}


class Window(NamedTuple):
    residues: str
    groups: Tensor | None = None  # Marks (groups, residues), for a sum over each group in place of one.


class Layers(Protocol):
    arithmetic: str

    def advance(self, state: Tensor, lengths: Sequence[int], layers: slice) -> None:
        """Take `state`, which is (tokens, width) for windows of these lengths, through some layers."""


def fastest_layers(weights: Weights, device: torch.device, precision: str) -> Layers:
    """Neither bfloat16 nor int8 is among them. Both move scores by more than 0.01."""
    if precision == "fast" and device.type == "cuda":
        return TorchLayers(weights, device, torch.float16)
    if precision == "fast" and device.type == "cpu" and kernel.kernels() and kernel.fits(weights):
        name, library = next(iter(kernel.kernels().items()))
        return kernel.KernelLayers(weights, library, name)
    return TorchLayers(weights, device, torch.float32)


class Esm2:
    """`outputs` are the layers to sum, from 1. As in fair-esm, only the model's last is normalised."""

    def __init__(
        self, weights: Weights, layers: Layers, outputs: Sequence[int], device: torch.device
    ) -> None:
        self._layers, self._outputs, self._depth = layers, outputs, weights.depth
        self._embeddings = weights.embeddings.to(device)
        self._final_norm = Affine(*(part.to(device, copy=True) for part in weights.final_norm))

    @torch.inference_mode()
    def residue_sums(self, windows: Sequence[Window]) -> list[NDArray[np.float32]]:
        """For each window, the outputs summed over its residues, and joined: (groups, outputs · width)."""
        tokens = torch.tensor([token for window in windows for token in _tokens(window.residues)])
        state = self._embeddings[tokens.to(self._embeddings.device)]
        lengths, sums, done = [len(window.residues) + 2 for window in windows], {}, 0
        for number in sorted(set(self._outputs)):
            self._layers.advance(state, lengths, slice(done, number))
            output = layer_norm(state, state.shape[1:], *self._final_norm) if number == self._depth else state
            sums[number], done = torch.cat([*map(_summed, output.split(lengths), windows)]), number
        joined = torch.hstack([sums[number] for number in self._outputs]).cpu()
        rows = [1 if window.groups is None else len(window.groups) for window in windows]
        return [part.numpy() for part in joined.split(rows)]


def _tokens(residues: str) -> list[int]:
    assert len(residues) <= WINDOW  # The kernel would read past its table of rotations.
    try:
        return [_START, *map(_TOKENS.__getitem__, residues), _END]
    except KeyError as error:
        raise InputError(f"{error.args[0]!r} is not in ESM2's alphabet.") from None


def _summed(output: Tensor, window: Window) -> Tensor:
    residues = output[1:-1]
    return residues.sum(dim=0, keepdim=True) if window.groups is None else window.groups.to(output) @ residues
