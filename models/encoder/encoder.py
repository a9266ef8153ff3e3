"""Turn a stream of sequences into a stream of feature vectors."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, nullcontext
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from gose.card import FeatureRecipe
from gose.errors import InputError, ModelError
from gose.models.devices import choose_device, one_core, one_task_per_core, usable_cores
from gose.models.encoder.batching import Awaited, Batcher
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.checkpoint import load_checkpoint
from gose.models.encoder.esm2 import Esm2, Window, fastest_layers
from gose.models.encoder.weights import Weights
from gose.regions import stretch_edges
from gose.settings import DEFAULT_ENCODER, DEFAULT_ENCODER_REVISION, WINDOW, check_precision

_QUEUED_PER_THREAD, _QUEUED_BATCHES = 16, 3
_GPU_BATCH = 2**24  # Residues times width. Such a batch needs under 1 GB.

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

    The default layers are the last, and the one three quarters of the way up. -1 is the last.
    """

    def __init__(
        self,
        name: str = DEFAULT_ENCODER,
        *,
        revision: str | None = None,
        layers: Sequence[int] | None = None,
        device: str = "auto",
        threads: int | None = None,
        precision: str = "fast",
    ) -> None:
        check_precision(precision)
        self.device = choose_device(device)
        self.threads = (threads or usable_cores()) if self.device.type == "cpu" else 1
        checkpoint = load_checkpoint(
            name, revision or (DEFAULT_ENCODER_REVISION if name == DEFAULT_ENCODER else None)
        )
        layers = tuple(layers or (checkpoint.layers * 3 // 4, checkpoint.layers))
        layers = tuple(checkpoint.layers if layer == -1 else layer for layer in layers)
        if not all(1 <= layer <= checkpoint.layers for layer in layers):
            raise ModelError(f"The encoder {name} has layers 1 to {checkpoint.layers}, not {list(layers)}.")
        fingerprint = checkpoint.fingerprint()
        weights = Weights(checkpoint)
        with one_core():
            fastest = fastest_layers(weights, self.device, precision)
        self.arithmetic = fastest.arithmetic
        self._network = Esm2(weights, fastest, layers, self.device)
        # On a CPU each window is its own batch, so that a vector does not depend on the other sequences.
        self.batch_residues = 0 if self.device.type == "cpu" else _GPU_BATCH // weights.width
        self._kept_pool: Executor | None = None
        self.recipe = FeatureRecipe(
            encoder=checkpoint.name,
            revision=checkpoint.revision,
            fingerprint=fingerprint,
            layers=layers,
            window=WINDOW,
            width=len(layers) * weights.width,
        )

    @classmethod
    def from_recipe(
        cls,
        recipe: FeatureRecipe,
        *,
        name: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int | None = None,
        precision: str = "fast",
    ) -> "Encoder":
        """The encoder that a bundle was trained on. `name` or `GOSE_ENCODER` says where else it is."""
        name = os.fspath(name or os.environ.get("GOSE_ENCODER") or recipe.encoder)
        revision = recipe.revision if name == recipe.encoder else None
        encoder = cls(
            name, revision=revision, layers=recipe.layers, device=device, threads=threads, precision=precision
        )
        if not encoder.recipe.same_features(recipe):
            raise ModelError(
                f"The model was trained on the encoder {recipe.encoder}. {name} has other weights."
            )
        return encoder

    def __str__(self) -> str:
        cores = f"{self.threads} CPU core{'s' * (self.threads > 1)}"
        return f"{self.arithmetic} on {cores if self.device.type == 'cpu' else self.device}"

    def embed(
        self,
        sequences: Iterable[str],
        cache: FeatureCache | None = None,
        on_progress: OnProgress | None = None,
    ) -> Generator[NDArray[np.float32], None, None]:
        """One vector per sequence, in order. Identical sequences are computed once."""
        waiting: deque[tuple[bytes, int]] = deque()
        running: dict[bytes, list[Awaited]] = {}
        ahead = 0  # The residues that are waiting.
        with self._batcher() as batcher, FeatureCache() if cache is None else nullcontext(cache) as store:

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
                key = store.key(sequence, self.recipe, self.arithmetic)
                if key not in running and store.get(key) is None:
                    running[key] = _start(batcher, sequence, slice(None))
                waiting.append((key, len(sequence)))
                ahead += len(sequence)
                while (
                    len(waiting) > _QUEUED_PER_THREAD * self.threads
                    and ahead > _QUEUED_BATCHES * self.batch_residues
                ):
                    ahead -= waiting[0][1]
                    yield finish_oldest()
            while waiting:
                yield finish_oldest()

    def window_sums(self, sequence: str, windows: slice) -> NDArray[np.float32]:
        """Some of a long protein's work: (windows, width). `mean_over_residues` finishes it."""
        with self._batcher() as batcher:
            return _sums(_start(batcher, sequence, windows))

    def stretch_sums(self, sequence: str, windows: slice = slice(None)) -> NDArray[np.float32]:
        """What some windows add to the sum over each of `stretch_edges`: (stretches, width)."""
        edges = torch.from_numpy(stretch_edges(len(sequence)))[:, None]
        with self._batcher() as batcher:
            parts = []
            for start, end in residue_windows(len(sequence))[windows]:
                groups = (edges[:-1] <= torch.arange(start, end)) & (torch.arange(start, end) < edges[1:])
                parts.append(batcher.add(Window(sequence[start:end], groups)))
            return np.asarray(np.sum([part() for part in parts], axis=0))

    @contextmanager
    def keeping_threads(self) -> Iterator[None]:
        """For many short calls. New threads start with cold memory, which costs a worker's chunk 4%."""
        with one_task_per_core(self.threads) as self._kept_pool:
            try:
                yield
            finally:
                self._kept_pool = None

    @contextmanager
    def _batcher(self) -> Iterator[Batcher]:
        with nullcontext(self._kept_pool) if self._kept_pool else one_task_per_core(self.threads) as pool:
            yield Batcher(pool, self._network.residue_sums, self.batch_residues)


def _start(batcher: Batcher, sequence: str, windows: slice) -> list[Awaited]:
    return [
        batcher.add(Window(sequence[start:end])) for start, end in residue_windows(len(sequence))[windows]
    ]


def _sums(windows: list[Awaited]) -> NDArray[np.float32]:
    return np.concatenate([window() for window in windows])


def mean_over_residues(window_sums: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    return (torch.from_numpy(window_sums).sum(dim=0) / length).numpy()
