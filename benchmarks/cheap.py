"""A worker whose scorer costs next to nothing, so that the queue can be timed and tested alone.

python -m benchmarks.cheap

Its scores are made up. They are for the shipped model's classes, and about as many as the model gives.
"""

import zlib
from importlib.resources import files

import numpy as np

from gose.card import Card
from gose.formats.fasta import Record
from gose.jobs.database import Database
from gose.jobs.fleet import StoredModel
from gose.jobs.packing import pack
from gose.jobs.settings import read_settings
from gose.logs import start_logging
from gose.model_info import ModelInfo
from gose.prediction import Prediction, Scores, to_points
from gose.worker.main import run_worker
from gose.worker.process import Load
from gose.worker.scoring import Loaded, Scored, Task

_VARIANTS = 97
_CLASSES_DRAWN = 400  # With their ancestors, about 1,400.
_SPREAD = np.array([1, 0.5, 1, 1.5])


def shipped_model() -> ModelInfo:
    folder = files("gose.models") / "default"
    card = Card.model_validate_json((folder / "card.json").read_bytes())
    return ModelInfo.load(card, (folder / "classes.json.gz").read_bytes())


def made_up(record: Record, model: ModelInfo, scores: np.ndarray) -> Prediction:
    """A prediction with these scores, raised to their ancestors."""
    scores = model.ontology.hierarchy.propagate(scores)
    classes = np.flatnonzero(scores >= 0.001).astype(np.int32)
    return Prediction(
        record, model, Scores(classes, to_points((scores[classes, None] * _SPREAD).clip(max=1)))
    )


class CheapScorer:
    def __init__(self, model: ModelInfo | None = None) -> None:
        self.model = model or shipped_model()
        self.loaded = Loaded(StoredModel.of(self.model), "cpu", least_residues=2000)
        random, rows = np.random.default_rng(list(self.model.id.encode())), self.model.rows
        self._packed = []
        for _ in range(_VARIANTS):
            drawn = random.permutation(rows)[:_CLASSES_DRAWN]
            scores = np.zeros(len(self.model.ontology))
            scores[drawn] = random.random() ** 0.2 / np.arange(1, len(drawn) + 1) ** random.uniform(0.5, 1)
            self._packed.append(pack(made_up(Record(""), self.model, scores)))

    def scores(self, sequence: str, aggregate: str = "mean") -> bytes:
        return self._packed[zlib.crc32(f"{aggregate} {sequence}".encode()) % _VARIANTS]

    def run(self, task: Task) -> Scored:
        scores = {query: self.scores(query.sequence, task.choices.aggregate) for query in task.queries}
        return Scored(sum(len(query.sequence) for query in task.queries), scores)


def work(load: Load) -> None:
    settings = read_settings()
    start_logging(settings.log_format)
    run_worker(Database(settings), settings, load)


if __name__ == "__main__":
    work(CheapScorer)
