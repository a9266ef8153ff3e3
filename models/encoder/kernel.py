"""ESM2's layers in int16 on an x86 processor. kernel.c does the work, without the GIL."""

import ctypes
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

from gose.models.encoder.weights import Affine, Weights

INSTRUCTION_SETS = {"avx512": "AVX-512 VNNI", "avx2": "AVX2"}  # The fastest first.


def load(file: str) -> ctypes.CDLL:
    library, size, pointer = ctypes.CDLL(file), ctypes.c_size_t, ctypes.c_void_p
    library.weights_size.argtypes, library.weights_size.restype = [size, size], size
    library.quantise_weights.argtypes = [pointer, size, size, pointer, pointer]
    library.run_layers.argtypes = [pointer, size, size, size, size, pointer, size, pointer, size]
    return library


@cache
def kernels() -> dict[str, ctypes.CDLL]:
    """Those that were built, and that this processor can run."""
    specs = {name: find_spec(f"{__package__}._{module}") for module, name in INSTRUCTION_SETS.items()}
    built = {name: load(spec.origin) for name, spec in specs.items() if spec and spec.origin}
    return {name: library for name, library in built.items() if library.supported()}


def fits(weights: Weights) -> bool:
    """Every published ESM2 does."""
    return not (weights.width % 32 or weights.hidden % 32 or weights.width % (8 * weights.heads))


class KernelLayers:
    def __init__(self, weights: Weights, library: ctypes.CDLL, instruction_set: str) -> None:
        self.arithmetic = f"int16 ({instruction_set})"
        self._library = library
        self._shape = (weights.width, weights.width // weights.heads, weights.hidden)
        self._rotations = weights.rotations.contiguous()
        self._arrays = [
            [a for part in layer for a in self._prepared(part)] for layer in weights.take_layers()
        ]
        # Each row is a `Layer` of kernel.c.
        self._pointers = torch.tensor([[array.data_ptr() for array in layer] for layer in self._arrays])

    def _prepared(self, part: Affine) -> list[Tensor]:
        # The copies let go of the checkpoint's file, which is mapped into memory.
        if part.weight.dim() == 1:
            return [part.weight.clone(), part.bias.clone()]
        matrix, (rows, columns) = part.weight.contiguous(), part.weight.shape
        pairs = torch.empty(self._library.weights_size(rows, columns), dtype=torch.int32)
        units = torch.empty(rows, dtype=torch.float32)
        self._library.quantise_weights(matrix.data_ptr(), rows, columns, pairs.data_ptr(), units.data_ptr())
        return [pairs, units, part.bias.clone()]

    def advance(self, state: Tensor, lengths: Sequence[int], layers: slice) -> None:
        pointers, positions = self._pointers[layers], self._rotations.shape[2]
        network = (pointers.data_ptr(), len(pointers), *self._shape, self._rotations.data_ptr(), positions)
        for window in state.split(list(lengths)):
            if not self._library.run_layers(*network, window.data_ptr(), len(window)):
                raise MemoryError
