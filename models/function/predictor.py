"""The one way from sequences to GO terms, for the command line and for Python."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice, tee

import numpy as np
from numpy.typing import NDArray

from gose.errors import ModelError
from gose.formats.fasta import FastaFile, Record, record_from_sequence
from gose.formats.streams import Source
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.encoder import Encoder, OnProgress
from gose.models.function.bundle import bundle_folder, load_bundle
from gose.models.function.ensemble import check_aggregate
from gose.prediction import Prediction

_BATCH = 32
CHECK_TOLERANCE = 0.005  # Processors and GPUs round differently, but by far less.


class Predictor:
    """Predicts GO functions with a model bundle. Loading takes seconds, so keep one and reuse it.

    `model` is a bundle's folder. `encoder` is a folder with the ESM2 weights, which are otherwise
    downloaded once. They default to `GOSE_MODEL` and `GOSE_ENCODER`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        aggregate: str = "mean",
        encoder: str | os.PathLike[str] | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        check_aggregate(aggregate)
        self.aggregate = aggregate
        self._bundle = load_bundle(bundle_folder(model))
        self.model = self._bundle.info
        name = os.fspath(encoder or os.environ.get("GOSE_ENCODER", ""))
        self.encoder = Encoder.from_recipe(
            self.model.card.features, name=name, device=device, threads=threads
        )

    def predict(self, sequences: Mapping[str, str] | Iterable[str] | str) -> list[Prediction]:
        """One prediction for each sequence, in order.

        Give names mapped to sequences, a list of sequences, or text as it would stand in a FASTA file.
        """
        if isinstance(sequences, str):
            with FastaFile.from_text(sequences) as records:
                return list(self.predict_records(records))
        named = sequences.items() if isinstance(sequences, Mapping) else ((None, s) for s in sequences)
        loose = (
            record_from_sequence(n or f"sequence_{i}", str(s)) for i, (n, s) in enumerate(named, start=1)
        )
        return list(self.predict_records(loose))

    def predict_fasta(self, source: Source, *, genetic_code: int | None = None) -> Iterator[Prediction]:
        """One prediction for each record of a file, in order, as they are computed."""
        with FastaFile(source, genetic_code=genetic_code) as records:
            yield from self.predict_records(records)

    def predict_records(
        self,
        records: Iterable[Record],
        cache: FeatureCache | None = None,
        on_progress: OnProgress | None = None,
    ) -> Generator[Prediction, None, None]:
        """A skipped record comes back too, with no scores."""
        records, ahead = tee(records)
        features = self.encoder.embed((r.sequence for r in ahead if not r.skipped), cache, on_progress)
        with closing(features):
            yield from self.predict_features(records, features, self.aggregate)

    def predict_features(
        self, records: Iterator[Record], features: Iterator[NDArray[np.float32]], aggregate: str
    ) -> Iterator[Prediction]:
        """All that follows the encoder. `features` has a vector for each record that was not skipped."""
        while batch := list(islice(records, _BATCH)):
            vectors = [next(features) for record in batch if not record.skipped]
            scores = iter(self._bundle.ensemble.scores(np.stack(vectors), aggregate) if vectors else ())
            for record in batch:
                yield Prediction.from_scores(record, self.model, None if record.skipped else next(scores))

    def check(self) -> float:
        """The largest difference between the bundle's stored scores and those computed here.

        Raises `ModelError` if it is more than rounding explains.
        """
        checks = self._bundle.checks
        scores = self._bundle.ensemble.scores(np.stack(list(self.encoder.embed(c.sequence for c in checks))))
        index = self.model.ontology.index
        pairs = [
            (row[index[i]], s) for c, row in zip(checks, scores, strict=True) for i, s in c.scores.items()
        ]
        difference = float(np.abs(np.diff(pairs)).max())
        if not difference <= CHECK_TOLERANCE:
            raise ModelError(
                f"{self.model.id} on {self.encoder.device} is within {difference:.5f} of its stored scores, "
                f"but {CHECK_TOLERANCE} is the limit. Try --device cpu, or reinstall PyTorch."
            )
        return difference
