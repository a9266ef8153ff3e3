"""ESM2's layers in PyTorch, on any device, for windows that are packed end to end with no padding."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from gose.models.encoder.weights import Affine, Layer, Weights


class TorchLayers:
    """Products are in `dtype`. The state, the norms and the rotations are always in float32."""

    def __init__(self, weights: Weights, device: torch.device, dtype: torch.dtype) -> None:
        self.arithmetic = str(dtype).removeprefix("torch.")
        self._heads, self._dtype = weights.heads, dtype
        cos, sin = weights.rotations.transpose(1, 2)
        self._rotations = torch.stack([torch.hstack([cos, cos]), torch.hstack([-sin, sin])]).to(device)
        self._layers = [
            Layer(*(part.to(device, dtype if part.weight.dim() == 2 else torch.float32) for part in layer))
            for layer in weights.take_layers()
        ]

    def advance(self, state: Tensor, lengths: Sequence[int], layers: slice) -> None:
        rotations = torch.cat([self._rotations[:, :length] for length in lengths], dim=1)
        for layer in self._layers[layers]:
            state += self._attend(layer, self._norm(state, layer.attention_norm), lengths, *rotations)
            hidden = linear(self._norm(state, layer.feed_forward_norm), *layer.widen)
            # Transposed, it bypasses oneDNN, whose cached kernel for each length costs 500 MB a proteome.
            state += linear(gelu(hidden.T).T, *layer.narrow)

    def _norm(self, state: Tensor, parameters: Affine) -> Tensor:
        return layer_norm(state, state.shape[1:], *parameters).to(self._dtype)

    def _attend(
        self, layer: Layer, state: Tensor, lengths: Sequence[int], cos: Tensor, sin: Tensor
    ) -> Tensor:
        projected = linear(state, *layer.query_key_value).view(len(state), self._heads, 3, -1)
        projected = projected.permute(2, 1, 0, 3).contiguous()  # (3, heads, tokens, head width)
        unturned = projected[:2]
        projected[:2] = (unturned * cos).addcmul_(unturned.roll(cos.shape[1] // 2, dims=-1), sin)
        windows = projected[:, None].split(list(lengths), dim=3)
        mixed = [scaled_dot_product_attention(*window)[0].transpose(0, 1) for window in windows]
        return linear(torch.cat(mixed).flatten(1), *layer.attention_output)
