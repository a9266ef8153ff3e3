"""The one way from sequences to GO terms, for the command line, for Python and for the workers."""

import logging
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice, tee
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gose.errors import ModelError
from gose.formats.context import ContextFiles, Contexts
from gose.formats.fasta import FastaFile, Record, record_from_sequence
from gose.formats.streams import Source
from gose.models.devices import choose_device, one_task_per_core, usable_cores
from gose.models.encoder.absent import encoder_for
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.encoder import Encoder, OnProgress
from gose.models.function.bundle import bundle_folder, load_bundle
from gose.models.function.checks import largest_difference
from gose.models.function.ensemble import check_aggregate
from gose.models.function.locating import locate
from gose.models.function.proteins import Proteins
from gose.models.function.scorer import Scorer
from gose.prediction import Choices, Prediction
from gose.reference.pack import Pack, pack_folder
from gose.regions import Track
from gose.taxa.data import TaxonData

_log = logging.getLogger("gose")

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
        self.encoder = encoder_for(
            self.model.card.features, name=encoder, device=device, threads=threads, precision=precision
        )

    @contextmanager
    def scoring_on_all_cores(self) -> Iterator[None]:
        """For a caller that embeds and scores in turn. Otherwise the encoder keeps the other cores busy."""
        ensemble = self._bundle.ensemble
        with one_task_per_core(min(self.encoder.threads, ensemble.size)) as ensemble.pool:
            try:
                yield
            finally:
                ensemble.pool = None

    def predict(self, sequences: Mapping[str, str] | Iterable[str] | str, **files: Any) -> list[Prediction]:
        """One prediction for each sequence, in order.

        Give names mapped to sequences, a list of sequences, or text as it would stand in a FASTA file.
        `files` are `interactions` with `min_score`, `domains`, and `functions` with `all_evidence`.
        """
        if isinstance(sequences, str):
            with FastaFile.from_text(sequences) as records:
                return list(self._with_files(records, files))
        named = sequences.items() if isinstance(sequences, Mapping) else ((None, s) for s in sequences)
        loose = [
            record_from_sequence(n or f"sequence_{i}", str(s)) for i, (n, s) in enumerate(named, start=1)
        ]
        return list(self._with_files(loose, files))

    def predict_fasta(
        self, source: Source, *, genetic_code: int | None = None, **files: Any
    ) -> Iterator[Prediction]:
        """One prediction for each record of a file, in order, as they are computed."""
        with FastaFile(source, genetic_code=genetic_code) as records:
            yield from self._with_files(records, files)

    def _with_files(self, records: Iterable[Record], files: Mapping[str, Any]) -> Iterator[Prediction]:
        self.model.check_given((given := ContextFiles(**files)).kinds)
        contexts = Contexts(records, given, _log.warning)
        return self.predict_records(contexts.attach(records), networked=bool(given.interactions))

    def predict_records(
        self,
        records: Iterable[Record],
        cache: FeatureCache | None = None,
        on_progress: OnProgress | None = None,
        *,
        networked: bool = False,
    ) -> Generator[Prediction, None, None]:
        """A skipped record comes back too, with no scores. If `networked`, all are embedded first."""
        records, ahead = tee(self._taxa.assign(record, self.taxon) for record in records)
        features = self.encoder.embed((r.sequence for r in ahead if not r.skipped), cache, on_progress)
        with closing(features):
            if networked:
                yield from self.predict_network(list(records), list(features), self.choices)
            else:
                yield from self.predict_features(records, features, self.choices)

    def predict_features(
        self, records: Iterator[Record], features: Iterator[NDArray[np.float32]], choices: Choices
    ) -> Iterator[Prediction]:
        """All that follows the encoder. `features` has a vector for each record that was not skipped."""
        while block := list(islice(records, self._block(choices))):
            usable = [record for record in block if not record.skipped]
            yield from self._scored(
                block, Proteins(usable, np.array([*islice(features, len(usable))])), 0, choices
            )

    def predict_network(
        self,
        records: Sequence[Record],
        features: Sequence[NDArray[np.float32]],
        choices: Choices,
        partners: Sequence[Record] = (),
    ) -> Iterator[Prediction]:
        """Likewise for records that name their partners. `features` goes on to further `partners`."""
        usable = [record for record in chain(records, partners) if not record.skipped]
        proteins, first = Proteins(usable, np.array(features)), 0
        for start in range(0, len(records), step := self._block(choices)):
            yield from self._scored(block := records[start : start + step], proteins, first, choices)
            first += sum(not record.skipped for record in block)

    def _block(self, choices: Choices) -> int:
        searches = self.pack and choices.reference is not False
        return _SEARCHED_AT_ONCE if searches else self._bundle.ensemble.reader.at_once

    def _scored(
        self, block: Sequence[Record], proteins: Proteins, first: int, choices: Choices
    ) -> Iterator[Prediction]:
        sequences = [record.sequence for record in block if not record.skipped]
        pack = None if choices.reference is False else self.pack
        scored = self._scorer.predict(
            proteins, pack.search(sequences) if pack else [()] * len(sequences), choices, first
        )
        return (Prediction(record, self.model) if record.skipped else next(scored) for record in block)

    def locate(self, record: Record, go_id: str, sums: NDArray[np.float32] | None = None) -> Track:
        """Which regions of a prediction's record raise a trained class's score."""
        self.model.check_locates(go_id)
        assert isinstance(self.encoder, Encoder)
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
