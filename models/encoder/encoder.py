"""Turn a stream of sequences into a stream of feature vectors."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gose.card import FeatureRecipe
from gose.errors import InputError, ModelError
from gose.models.devices import choose_device, one_task_per_core
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.checkpoint import load_checkpoint
from gose.models.encoder.esm2 import Esm2
from gose.regions import stretch_edges
from gose.settings import DEFAULT_ENCODER, DEFAULT_ENCODER_REVISION, WINDOW

_QUEUED_PER_THREAD = 16

OnProgress = Callable[[int, bool], None]
"""Called for each sequence with its length, and whether it had to be computed."""


def residue_windows(length: int) -> list[tuple[int, int]]:
    """Cover a protein with the fewest half-open windows, of equal size. No residue is dropped.

    >>> residue_windows(1500)
    [(0, 750), (750, 1500)]
    """
    count = math.ceil(length / WINDOW)
    return list(pairwise(length * i // count for i in range(count + 1)))


class Encoder:
    """ESM2 of any size. A protein's features are the means over its residues of `layers`, joined.

    The default layers are the last, and the one three quarters of the way up.
    """

    def __init__(
        self,
        name: str = DEFAULT_ENCODER,
        *,
        revision: str | None = None,
        layers: Sequence[int] | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.device = choose_device(device)
        self.threads = (threads or torch.get_num_threads()) if self.device.type == "cpu" else 1
        checkpoint = load_checkpoint(
            name, revision or (DEFAULT_ENCODER_REVISION if name == DEFAULT_ENCODER else None)
        )
        layers = tuple(layers or (checkpoint.layers * 3 // 4, checkpoint.layers))
        if not all(1 <= layer <= checkpoint.layers for layer in layers):
            raise ModelError(f"The encoder {name} has layers 1 to {checkpoint.layers}, not {list(layers)}.")
        fingerprint = checkpoint.fingerprint()
        self._network = Esm2(checkpoint, self.device)
        self._kept_pool: Executor | None = None
        self.recipe = FeatureRecipe(
            encoder=checkpoint.name,
            revision=checkpoint.revision,
            fingerprint=fingerprint,
            layers=layers,
            window=WINDOW,
            width=len(layers) * self._network.width,
        )

    @classmethod
    def from_recipe(
        cls,
        recipe: FeatureRecipe,
        *,
        name: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> "Encoder":
        """The encoder that a bundle was trained on. `name` or `GOSE_ENCODER` says where else it is."""
        name = os.fspath(name or os.environ.get("GOSE_ENCODER") or recipe.encoder)
        revision = recipe.revision if name == recipe.encoder else None
        encoder = cls(name, revision=revision, layers=recipe.layers, device=device, threads=threads)
        if not encoder.recipe.same_features(recipe):
            raise ModelError(
                f"The model was trained on the encoder {recipe.encoder}. {name} has other weights."
            )
        return encoder

    def embed(
        self,
        sequences: Iterable[str],
        cache: FeatureCache | None = None,
        on_progress: OnProgress | None = None,
    ) -> Generator[NDArray[np.float32], None, None]:
        """One vector per sequence, in order. Identical sequences are computed once.

        Each window is run alone, so a vector does not depend on the other sequences.
        """
        waiting: deque[tuple[bytes, int]] = deque()
        running: dict[bytes, list[Future[Tensor]]] = {}
        with (
            self._pool() as pool,
            FeatureCache() if cache is None else nullcontext(cache) as store,
        ):

            def finish_oldest() -> NDArray[np.float32]:
                key, length = waiting.popleft()
                if windows := running.pop(key, None):
                    store.put(key, mean_over_residues(_sums(windows), length))
                if on_progress:
                    on_progress(length, bool(windows))
                vector = store.get(key)
                assert vector is not None
                return vector

            for sequence in sequences:
                if not sequence:
                    raise InputError("An empty sequence has no features.")
                key = store.key(sequence, self.recipe)
                if key not in running and store.get(key) is None:
                    running[key] = self._start(pool, sequence, slice(None))
                waiting.append((key, len(sequence)))
                if len(waiting) > _QUEUED_PER_THREAD * self.threads:
                    yield finish_oldest()
            while waiting:
                yield finish_oldest()

    def window_sums(self, sequence: str, windows: slice) -> NDArray[np.float32]:
        """Some of a long protein's work: (windows, width). `mean_over_residues` finishes it."""
        with self._pool() as pool:
            return _sums(self._start(pool, sequence, windows))

    def stretch_sums(self, sequence: str, windows: slice = slice(None)) -> NDArray[np.float32]:
        """What some windows add to the sum over each of `stretch_edges`: (stretches, width)."""
        edges = torch.from_numpy(stretch_edges(len(sequence)))[:, None]
        with self._pool() as pool:
            parts = []
            for start, end in residue_windows(len(sequence))[windows]:
                groups = (edges[:-1] <= torch.arange(start, end)) & (torch.arange(start, end) < edges[1:])
                parts.append(
                    pool.submit(self._network.residue_sums, sequence[start:end], self.recipe.layers, groups)
                )
            return np.asarray(_sums(parts).sum(axis=0))

    @contextmanager
    def keeping_threads(self) -> Iterator[None]:
        """For many short calls. New threads start with cold memory, which costs a worker's chunk 4%."""
        with one_task_per_core(self.threads) as self._kept_pool:
            try:
                yield
            finally:
                self._kept_pool = None

    def _pool(self) -> AbstractContextManager[Executor]:
        return nullcontext(self._kept_pool) if self._kept_pool else one_task_per_core(self.threads)

    def _start(self, pool: Executor, sequence: str, windows: slice) -> list[Future[Tensor]]:
        return [
            pool.submit(self._network.residue_sums, sequence[start:end], self.recipe.layers)
            for start, end in residue_windows(len(sequence))[windows]
        ]


def _sums(windows: list[Future[Tensor]]) -> NDArray[np.float32]:
    return torch.stack([window.result() for window in windows]).numpy()


def mean_over_residues(window_sums: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    return (torch.from_numpy(window_sums).sum(dim=0) / length).numpy()
