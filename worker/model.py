"""The scorer that `gose predict` uses, for a worker. Only a worker's child process imports this."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from gose.jobs.contexts import Query
from gose.jobs.fleet import StoredModel
from gose.jobs.packing import pack
from gose.models.devices import usable_cores
from gose.models.encoder.absent import AnyEncoder, encoder_for
from gose.models.encoder.encoder import Encoder, mean_over_residues, residue_windows
from gose.models.function.predictor import Predictor
from gose.prediction import Prediction
from gose.settings import WINDOW
from gose.worker.scoring import Loaded, Scored, Task

# Each task is a pass over the pack. With this much to embed on a CPU, that is about a fifth of its time.
_PACK_RESIDUES_PER_RESIDUE = 3000


class ModelScorer:
    def __init__(
        self,
        model: Path | None,
        reference: Path | bool | None,
        encoder: str | None,
        device: str,
        threads: int | None,
    ) -> None:
        torch.set_num_threads(threads or usable_cores())
        self._predictor = Predictor(
            model, reference=reference, encoder=encoder, device=device, threads=threads
        )
        self._predictor.check()  # A device that gives wrong scores must take no work.
        fast = self._encoder = self._predictor.encoder
        recipe = self._predictor.model.card.features
        exact = partial(encoder_for, recipe, name=encoder, device=device, threads=threads, precision="exact")
        self._fast, self._exact = fast, cache(exact)  # Few jobs ask for the second.
        self._threads = ExitStack()
        self._use(fast)
        pack_size = self._predictor.pack.card.residues if self._predictor.pack else 0
        least = max(fast.threads * WINDOW, fast.batch_residues, pack_size // _PACK_RESIDUES_PER_RESIDUE)
        self.loaded = Loaded(StoredModel.of(self._predictor.model), str(fast.device), least)

    def _use(self, encoder: AnyEncoder) -> None:
        self._threads.close()  # Drops any windows that are still queued.
        self._encoder = encoder
        self._threads.enter_context(encoder.keeping_threads())
        self._threads.enter_context(self._predictor.scoring_on_all_cores())

    def run(self, task: Task) -> Scored:
        try:
            encoder = self._exact() if task.choices.precision == "exact" else self._fast
            if encoder is not self._encoder:
                self._use(encoder)
            if task.network is not None:
                return self._in_network(task, task.network)
            if isinstance(encoder, Encoder) and len(task.queries) == 1:
                return (self._located if task.choices.locate else self._in_parts)(task, encoder)
            return self._whole(task)
        except Exception as error:
            self._use(self._encoder)
            if not isinstance(error, torch.OutOfMemoryError):
                raise
            reason = str(error)
        # Out here, the exception no longer holds the task's tensors.
        torch.cuda.empty_cache()
        raise MemoryError(reason)

    def _whole(self, task: Task) -> Scored:
        # With the short ones last, the cores finish together.
        queries = sorted(task.queries, key=lambda query: len(query.sequence), reverse=True)
        sequences = [query.sequence for query in queries]
        features = list(self._encoder.embed(sequences))
        return Scored(sum(map(len, sequences)), self._scores(queries, iter(features), task))

    def _in_parts(self, task: Task, encoder: Encoder) -> Scored:
        """As many windows of one protein as the task has room for. Other jobs get a turn before the rest."""
        sequence = task.queries[0].sequence
        # A chunk can also hold known sequences and be cut again, so what it carries may be another protein's.
        tag, carried = hashlib.sha256(sequence.encode()).digest(), task.carried or b""
        own = carried.removeprefix(tag) if carried.startswith(tag) else b""
        earlier = np.frombuffer(own, dtype="<f4").reshape(-1, encoder.recipe.width)
        windows, these = residue_windows(len(sequence)), self._next_windows(len(earlier), task)
        sums = np.concatenate([earlier, encoder.window_sums(sequence, these)])
        residues = sum(end - start for start, end in windows[these])
        if len(sums) < len(windows):
            return Scored(residues, carried=tag + sums.astype("<f4").tobytes())
        return Scored(
            residues, self._scores(task.queries, iter([mean_over_residues(sums, len(sequence))]), task)
        )

    def _located(self, task: Task, encoder: Encoder) -> Scored:
        """Likewise in parts. It carries the number of windows done, and the sums so far."""
        (query,), carried = task.queries, task.carried or b""
        windows = residue_windows(len(query.sequence))
        these = self._next_windows(int.from_bytes(carried[:4]), task)
        sums = encoder.stretch_sums(query.sequence, these)
        if carried:
            sums += np.frombuffer(carried[4:], dtype="<f4").reshape(sums.shape)
        residues = sum(end - start for start, end in windows[these])
        if these.stop < len(windows):
            return Scored(residues, carried=these.stop.to_bytes(4) + sums.astype("<f4").tobytes())
        record = query.record
        track = self._predictor.locate(record, task.choices.terms[0], sums)
        return Scored(residues, {query: pack(Prediction(record, self._predictor.model, track=track))})

    def _in_network(self, task: Task, network: dict[Query, bytes]) -> Scored:
        queries, own = list(dict.fromkeys([*task.queries, *network])), len(task.queries)
        records, features = (
            [q.record for q in queries],
            [np.frombuffer(network[q], dtype="<f4") for q in queries],
        )
        predictions = self._predictor.predict_network(records[:own], features, task.choices, records[own:])
        return Scored(0, dict(zip(task.queries, map(pack, predictions), strict=True)))

    def _next_windows(self, done: int, task: Task) -> slice:
        threads = self._encoder.threads
        return slice(done, done + threads * max(task.residues // (WINDOW * threads), 1))

    def _scores(
        self, queries: list[Query], features: Iterator[NDArray[np.float32]], task: Task
    ) -> dict[Query, bytes]:
        if task.first_pass:
            return {
                query: vector.astype("<f4").tobytes() for query, vector in zip(queries, features, strict=True)
            }
        predictions = self._predictor.predict_features((q.record for q in queries), features, task.choices)
        return dict(zip(queries, map(pack, predictions), strict=True))
