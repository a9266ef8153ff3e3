"""ESM2's weights, taken out of a checkpoint one layer at a time, so that none is in memory twice."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gose.errors import ModelError
from gose.models.encoder.checkpoint import Checkpoint
from gose.settings import WINDOW

# ESM2 scales its input by the share of tokens that training left unmasked, even when none is masked.
_UNMASKED_SHARE = 1 - 0.15 * 0.8


class Affine(NamedTuple):
    weight: Tensor
    bias: Tensor

    def to(self, device: torch.device, dtype: torch.dtype = torch.float32) -> "Affine":
        return Affine(self.weight.to(device, dtype), self.bias.to(device, dtype))


class Layer(NamedTuple):
    attention_norm: Affine
    query_key_value: Affine  # By head: the first head's query, key and value, then the second's.
    attention_output: Affine
    feed_forward_norm: Affine
    widen: Affine
    narrow: Affine


class Weights:
    """All in float32, on the CPU."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, self.depth, self.heads = checkpoint, checkpoint.layers, checkpoint.heads
        scale = _UNMASKED_SHARE if checkpoint.token_dropout else 1.0
        self.embeddings = self._take("embeddings.word_embeddings.weight") * scale
        self.width = self.embeddings.shape[1]
        self.hidden = len(checkpoint.tensors.get("encoder.layer.0.intermediate.dense.bias", ()))
        self.final_norm = self._affine("encoder.emb_layer_norm_after")
        # The stored frequencies are rounded, and the model was trained with them so.
        self.rotations = _rotations(self._take("encoder.layer.0.attention.self.rotary_embeddings.inv_freq"))

    def take_layers(self) -> Iterator[Layer]:
        for prefix in (f"encoder.layer.{number}" for number in range(self.depth)):
            parts = [self._affine(f"{prefix}.attention.self.{part}") for part in ("query", "key", "value")]
            yield Layer(
                self._affine(f"{prefix}.attention.LayerNorm"),
                Affine(*map(self._by_head, zip(*parts, strict=True))),
                self._affine(f"{prefix}.attention.output.dense"),
                self._affine(f"{prefix}.LayerNorm"),
                self._affine(f"{prefix}.intermediate.dense"),
                self._affine(f"{prefix}.output.dense"),
            )

    def _by_head(self, parts: tuple[Tensor, ...]) -> Tensor:
        return torch.cat([part.unflatten(0, (self.heads, -1)) for part in parts], dim=1).flatten(0, 1)

    def _affine(self, name: str) -> Affine:
        return Affine(self._take(f"{name}.weight"), self._take(f"{name}.bias"))

    def _take(self, name: str) -> Tensor:
        if name not in self._checkpoint.tensors:
            raise ModelError(f"The encoder {self._checkpoint.name} lacks the tensor {name}. Fetch it again.")
        return self._checkpoint.tensors.pop(name).float()


def _rotations(frequencies: Tensor) -> Tensor:
    """Rotary cosines and sines: (2, frequencies, positions).

    NumPy computes them. When two threads make torch's first call to MKL's cosine at once,
    one of them now and then gets only four digits.
    """
    angles = np.outer(frequencies.numpy(), np.arange(WINDOW + 2, dtype=np.float32))
    return torch.from_numpy(np.stack([f(angles, dtype=np.float64) for f in (np.cos, np.sin)])).float()
