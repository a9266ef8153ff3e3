"""The one way from sequences to GO terms, for the command line, for Python and for the workers."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice, tee

import numpy as np
from numpy.typing import NDArray

from gose.errors import ModelError
from gose.formats.fasta import FastaFile, Record, record_from_sequence
from gose.formats.streams import Source
from gose.models.devices import choose_device, usable_cores
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.encoder import Encoder, OnProgress
from gose.models.function.bundle import bundle_folder, load_bundle
from gose.models.function.checks import largest_difference
from gose.models.function.ensemble import check_aggregate
from gose.models.function.locating import locate
from gose.models.function.scorer import BATCH, Scorer
from gose.prediction import Choices, Homolog, Prediction
from gose.reference.pack import Pack, pack_folder
from gose.regions import Track
from gose.taxa.data import TaxonData

Folder = str | os.PathLike[str]

_SEARCHED_AT_ONCE = 1024  # A search has a fixed cost, of about two proteins' embeddings.
CHECK_TOLERANCE = 0.02  # The checks are the most sensitive scores. 16-bit products move them by up to 0.005.


class Predictor:
    """Predicts GO functions with a model bundle. Loading takes seconds, so keep one and reuse it.

    The arguments are the options of `gose predict`. `reference` is a pack's folder, or False for none.
    `taxon` holds for every protein. Without it, each protein's `OX=` does.
    """

    def __init__(
        self,
        model: Folder | None = None,
        *,
        aggregate: str = "mean",
        zero_shot: bool = False,
        terms: Iterable[str] | str = (),
        reference: Folder | bool | None = None,
        taxon: int | str | None = None,
        taxon_data: Folder | TaxonData | None = None,
        encoder: Folder | None = None,
        device: str = "auto",
        threads: int | None = None,
        precision: str = "fast",
    ) -> None:
        check_aggregate(aggregate)
        self._taxa = taxon_data if isinstance(taxon_data, TaxonData) else TaxonData(taxon_data)
        self.taxon = None if taxon is None else self._taxa.find(taxon)
        self._bundle = load_bundle(bundle_folder(model), choose_device(device))
        folder = pack_folder(reference)
        self.pack = Pack(folder, self._bundle.info.ontology, threads or usable_cores()) if folder else None
        self.model = replace(self._bundle.info, reference=self.pack.card.id if self.pack else None)
        asked = self.model.live_ids([terms] if isinstance(terms, str) else terms)
        self.choices = Choices(aggregate, zero_shot, asked, precision=precision)
        self._scorer = Scorer(self.model, self._bundle.ensemble)
        self.encoder = Encoder.from_recipe(
            self.model.card.features, name=encoder, device=device, threads=threads, precision=precision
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
        records, ahead = tee(self._taxa.assign(record, self.taxon) for record in records)
        features = self.encoder.embed((r.sequence for r in ahead if not r.skipped), cache, on_progress)
        with closing(features):
            yield from self.predict_features(records, features, self.choices)

    def predict_features(
        self, records: Iterator[Record], features: Iterator[NDArray[np.float32]], choices: Choices
    ) -> Iterator[Prediction]:
        """All that follows the encoder. `features` has a vector for each record that was not skipped."""
        pack = None if choices.reference is False else self.pack
        while block := list(islice(records, _SEARCHED_AT_ONCE if pack else BATCH)):
            sequences = [record.sequence for record in block if not record.skipped]
            homologs = iter(pack.search(sequences) if pack else [()] * len(sequences))
            for start in range(0, len(block), BATCH):
                yield from self._scored(block[start : start + BATCH], features, homologs, choices)

    def _scored(
        self,
        batch: Sequence[Record],
        features: Iterator[NDArray[np.float32]],
        homologs: Iterator[tuple[Homolog, ...]],
        choices: Choices,
    ) -> Iterator[Prediction]:
        usable = [record for record in batch if not record.skipped]
        vectors, hits = np.array(list(islice(features, len(usable)))), list(islice(homologs, len(usable)))
        scored = self._scorer.predict(usable, vectors, hits, choices)
        return (Prediction(record, self.model) if record.skipped else next(scored) for record in batch)

    def locate(self, record: Record, go_id: str, sums: NDArray[np.float32] | None = None) -> Track:
        """Which regions of a prediction's record raise a trained class's score."""
        sums = self.encoder.stretch_sums(record.sequence) if sums is None else sums
        return locate(record, sums, go_id, self.model, self._bundle.ensemble)

    def check(self) -> float:
        """The largest difference between the bundle's stored scores and those computed here.

        Raises `ModelError` if it is more than rounding explains, and `PackError` if a search fails.
        """
        difference = largest_difference(self._bundle.checks, self._bundle.ensemble, self.model, self.encoder)
        if not difference <= CHECK_TOLERANCE:
            raise ModelError(
                f"{self.model.id} in {self.encoder} is within {difference:.5f} of its stored scores, "
                f"but {CHECK_TOLERANCE} is the limit. Try --precision exact or --device cpu."
            )
        if self.pack:
            self.pack.search([self._bundle.checks[0].sequence])
        return difference
