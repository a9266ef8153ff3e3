"""In place of an encoder, for a model that does not read ESM2's features."""

import os
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager, nullcontext

import numpy as np
from numpy.typing import NDArray

from gose.card import FeatureRecipe
from gose.models.devices import choose_device, usable_cores
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.encoder import Encoder, OnProgress


class NoEncoder:
    recipe, batch_residues = None, 0

    def __init__(self, device: str = "auto", threads: int | None = None) -> None:
        self.device, self.threads = choose_device(device), threads or usable_cores()

    def __str__(self) -> str:
        return str(self.device)

    def embed(
        self,
        sequences: Iterable[str],
        cache: FeatureCache | None = None,
        on_progress: OnProgress | None = None,
    ) -> Generator[NDArray[np.float32], None, None]:
        for sequence in sequences:
            if on_progress:
                on_progress(len(sequence), True)
            yield np.empty(0, dtype=np.float32)

    def keeping_threads(self) -> AbstractContextManager[None]:
        return nullcontext()


AnyEncoder = Encoder | NoEncoder


def encoder_for(
    recipe: FeatureRecipe | None,
    *,
    name: str | os.PathLike[str] | None = None,
    device: str = "auto",
    threads: int | None = None,
    precision: str = "fast",
) -> AnyEncoder:
    if recipe is None:
        return NoEncoder(device, threads)
    return Encoder.from_recipe(recipe, name=name, device=device, threads=threads, precision=precision)
