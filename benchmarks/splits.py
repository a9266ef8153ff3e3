"""One split of the benchmark, scored from its stored features by the code that `gose predict` runs."""

from pathlib import Path

import numpy as np
from scipy import sparse

from gose.formats.annotations import read_annotations
from gose.formats.fasta import FastaFile
from gose.model_info import ModelInfo
from gose.models.encoder.store import read_features
from gose.models.evaluation import GroundTruth, label_matrix
from gose.models.function.bundle import Bundle
from gose.models.function.proteins import Proteins
from gose.models.function.scorer import Scorer
from gose.models.function.tuning import score_matrix_of
from gose.models.metrics import Reliability, reliability
from gose.ontology.go import ASPECTS, Aspect
from gose.prediction import Choices, Homolog
from gose.taxa.data import TaxonData

RARE_SHARE = 0.1


class Split:
    """`data` has the folders that docs/training.md lists."""

    def __init__(self, data: Path, name: str, model: ModelInfo) -> None:
        self.name, self._model = name, model
        terms = read_annotations(data / "benchmark" / f"{name}.tsv.gz").terms
        with FastaFile(data / "benchmark" / f"{name}.fasta.gz") as file:
            self.anonymous = [record for record in file if record.id in terms]
        self.records = list(map(TaxonData(data / "go" / "taxon").assign, self.anonymous))
        stored = read_features(data / "embeddings", terms)
        self.features = np.stack([stored[record.id] for record in self.records])
        self.labels = label_matrix([record.id for record in self.records], terms, model.ontology)
        self.truth = GroundTruth(self.labels, model.ontology)
        self.studied = self._studied(self.labels)
        training = read_annotations(data / "benchmark" / "train.tsv.gz").terms
        labels = label_matrix(list(training), training, model.ontology)
        self.rare = (
            labels.sum(axis=0) < RARE_SHARE * self._studied(labels).sum(axis=0)[model.ontology.aspects]
        )

    def _studied(self, labels: sparse.csr_array) -> np.ndarray:
        return np.column_stack(
            [labels @ (self._model.ontology.aspects == code) for code in range(len(ASPECTS))]
        )

    def scores(
        self,
        bundle: Bundle,
        homologs: list[tuple[Homolog, ...]] | None = None,
        *,
        taxon: bool = True,
        **choices: object,
    ) -> sparse.csr_array:
        records = self.records if taxon else self.anonymous
        predictions = Scorer(bundle.info, bundle.ensemble).predict(
            Proteins(records, self.features), homologs or [()] * len(records), Choices(**choices)
        )
        return score_matrix_of(predictions, len(self._model.ontology))

    def reliability(self, scores: sparse.csr_array) -> dict[Aspect, Reliability]:
        """For the classes that under a tenth of their aspect's training proteins have."""
        cells = scores.tocoo()
        aspects, true = self._model.ontology.aspects[cells.col], self.labels[cells.row, cells.col]
        counted = self.rare[cells.col] & self.studied[cells.row, aspects]
        chosen = (counted & (aspects == code) for code in range(len(ASPECTS)))
        return {a: reliability(cells.data[kept], true[kept]) for a, kept in zip(ASPECTS, chosen, strict=True)}
