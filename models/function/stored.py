"""The form in which a bundle's weights are stored, on disk and in memory."""

from collections.abc import Mapping

import torch
from torch import Tensor


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Store the members' large matrices as bytes, with a scale for each row. Twice as many members fit."""
    packed = {}
    for name, tensor in weights.items():
        if tensor.dim() == 2 and name.endswith((".weight", ".centres")):
            packed[f"{name}.scale"] = tensor.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (tensor / packed[f"{name}.scale"]).round().to(torch.int8)
        else:
            packed[name] = (tensor.half() if name == "whitening.matrix" else tensor).contiguous()
    return packed


def unpack(packed: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The weights whose names start with `prefix`, without it, in float64."""
    return {
        name.removeprefix(prefix): tensor.double().mul_(packed.get(f"{name}.scale", 1.0))
        for name, tensor in packed.items()
        if name.startswith(prefix) and not name.endswith(".scale")
    }
