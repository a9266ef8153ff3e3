"""The form in which a bundle's weights are stored, on disk and in memory."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import torch
from torch import Tensor, nn

_Module = TypeVar("_Module", bound=nn.Module)


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Store the members' large matrices as bytes, with a scale for each row. Twice as many members fit."""
    packed = {}
    for name, tensor in weights.items():
        if tensor.dim() == 2 and tensor.numel() and name.endswith((".weight", ".centres", ".class_inputs")):
            packed[f"{name}.scale"] = tensor.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (tensor / packed[f"{name}.scale"]).round().to(torch.int8)
        else:
            packed[name] = (tensor.half() if name == "whitening.matrix" else tensor).contiguous()
    return packed


def restored(make: Callable[[], _Module], packed: Mapping[str, Tensor], prefix: str) -> _Module:
    """A module with the weights whose names start with `prefix`, in float64 where the device has it."""

    def unpacked(name: str, tensor: Tensor) -> Tensor:
        dtype = torch.float32 if tensor.is_mps else torch.float64
        if (scale := packed.get(f"{name}.scale")) is not None:
            return tensor.to(dtype).mul_(scale)
        return tensor.to(dtype) if tensor.is_floating_point() else tensor

    with torch.device("meta"):
        module = make()
    own = {name: t for name, t in packed.items() if name.startswith(prefix) and not name.endswith(".scale")}
    module.load_state_dict(
        {name.removeprefix(prefix): unpacked(name, t) for name, t in own.items()}, assign=True
    )
    return module


def name_members(members: Iterable[Mapping[str, Tensor]]) -> dict[str, Tensor]:
    return {
        f"members.{number}.{name}": t for number, member in enumerate(members) for name, t in member.items()
    }


def as_tensor(texts: Iterable[str]) -> Tensor:
    """Lines of text, for a file that holds only tensors."""
    return torch.frombuffer(
        bytearray("".join(f"\n{text}" for text in texts).encode() or b" "), dtype=torch.uint8
    )


def as_texts(tensor: Tensor) -> list[str]:
    return tensor.cpu().numpy().tobytes().decode().split("\n")[1:]
