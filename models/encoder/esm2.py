"""ESM2's forward pass (Lin et al. 2023) for one sequence: no padding, no masks, no language-model head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from gose.errors import InputError, ModelError
from gose.models.encoder.checkpoint import Checkpoint
from gose.settings import WINDOW

_START, _END = 0, 2
_TOKENS = {letter: token for token, letter in enumerate("LAGVSERTIDPKQNFYMHWCXBUZO", start=4)}
# ESM2 scales its input by the share of tokens that training left unmasked, even when none is masked.
_UNMASKED_SHARE = 1 - 0.15 * 0.8

_Affine = tuple[Tensor, Tensor]  # Weight and bias.


@dataclass(frozen=True)
class _Layer:
    attention_norm: _Affine
    query_key_value: _Affine
    attention_output: _Affine
    feed_forward_norm: _Affine
    widen: _Affine
    narrow: _Affine


def _rotations(frequencies: Tensor) -> Tensor:
    """Rotary cosines and signed sines: (2, tokens, head width).

    NumPy computes them. When two threads make torch's first call to MKL's cosine at once,
    one of them now and then gets only four digits.
    """
    angles = np.outer(np.arange(WINDOW + 2, dtype=np.float32), frequencies.cpu().numpy())
    cos, sin = np.cos(angles, dtype=np.float64), np.sin(angles, dtype=np.float64)
    return torch.from_numpy(np.stack([np.hstack([cos, cos]), np.hstack([-sin, sin])])).float()


class Esm2:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        """Takes the tensors out of the checkpoint, so that a large model is never in memory twice."""

        def take(name: str) -> Tensor:
            if name not in checkpoint.tensors:
                raise ModelError(f"The encoder {checkpoint.name} lacks the tensor {name}. Fetch it again.")
            return checkpoint.tensors.pop(name).to(device, torch.float32)

        def affine(*names: str) -> _Affine:
            weights, biases = ([take(f"{name}.{part}") for name in names] for part in ("weight", "bias"))
            return torch.cat(weights), torch.cat(biases)

        self._heads = checkpoint.heads
        scale = _UNMASKED_SHARE if checkpoint.token_dropout else 1.0
        self._embeddings = take("embeddings.word_embeddings.weight") * scale
        # The stored frequencies are rounded, and the model was trained with them so.
        frequencies = take("encoder.layer.0.attention.self.rotary_embeddings.inv_freq")
        self._rotations = _rotations(frequencies).to(device)
        self._layers = [
            _Layer(
                affine(f"{prefix}.attention.LayerNorm"),
                affine(*(f"{prefix}.attention.self.{part}" for part in ("query", "key", "value"))),
                affine(f"{prefix}.attention.output.dense"),
                affine(f"{prefix}.LayerNorm"),
                affine(f"{prefix}.intermediate.dense"),
                affine(f"{prefix}.output.dense"),
            )
            for prefix in (f"encoder.layer.{number}" for number in range(checkpoint.layers))
        ]
        self._final_norm = affine("encoder.emb_layer_norm_after")
        self.width = self._embeddings.shape[1]

    @torch.inference_mode()
    def residue_sums(self, sequence: str, layers: Sequence[int], groups: Tensor | None = None) -> Tensor:
        """The sum over a window's residues of each layer's output: (len(layers) · width,).

        With `groups`, a 0/1 matrix of (groups, residues), there is one such row for each group.
        Layers count from 1. As in fair-esm, only the model's last is normalised.
        """
        try:
            tokens = [_START, *(_TOKENS[letter] for letter in sequence), _END]
        except KeyError as error:
            raise InputError(f"{error.args[0]!r} is not in ESM2's alphabet.") from None
        state = self._embeddings[tokens]
        cos, sin = self._rotations[:, : len(tokens)]
        sums = {}
        for number, layer in enumerate(self._layers[: max(layers)], start=1):
            state += self._attend(layer, self._norm(state, layer.attention_norm), cos, sin)
            hidden = linear(self._norm(state, layer.feed_forward_norm), *layer.widen)
            # Transposed, it bypasses oneDNN, whose cached kernel for each length costs 500 MB a proteome.
            state += linear(gelu(hidden.T).T, *layer.narrow)
            if number in layers:
                output = self._norm(state, self._final_norm) if number == len(self._layers) else state
                sums[number] = output[1:-1].sum(dim=0) if groups is None else groups.to(output) @ output[1:-1]
        return torch.cat([sums[number] for number in layers], dim=-1).cpu()

    def _norm(self, state: Tensor, parameters: _Affine) -> Tensor:
        return layer_norm(state, (self.width,), *parameters)

    def _attend(self, layer: _Layer, state: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        tokens = len(state)
        projected = linear(state, *layer.query_key_value).view(tokens, 3, self._heads, -1)
        projected = projected.permute(1, 2, 0, 3).contiguous()  # (3, heads, tokens, head width)
        unturned = projected[:2]
        turned = (unturned * cos).addcmul_(unturned.roll(cos.shape[1] // 2, dims=-1), sin)
        mixed = scaled_dot_product_attention(turned[:1], turned[1:], projected[2:])
        return linear(mixed[0].transpose(0, 1).reshape(tokens, -1), *layer.attention_output)
