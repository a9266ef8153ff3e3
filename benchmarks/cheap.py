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
from gose.ontology.stored import load_classes
from gose.prediction import ModelInfo, Prediction
from gose.worker.main import run_worker
from gose.worker.process import Load
from gose.worker.scoring import Loaded, Scored, Task

_VARIANTS = 97
_CLASSES_DRAWN = 80  # With their ancestors, about 400.


def shipped_model() -> ModelInfo:
    folder = files("gose.models") / "default"
    card = Card.model_validate_json((folder / "card.json").read_bytes())
    return ModelInfo(card, load_classes((folder / "classes.json.gz").read_bytes(), card.go_release))


class CheapScorer:
    def __init__(self, model: ModelInfo | None = None) -> None:
        self.model = model or shipped_model()
        self.loaded = Loaded(StoredModel.of(self.model), "cpu", least_residues=2000)
        random, size = np.random.default_rng(list(self.model.id.encode())), len(self.model.ontology)
        drawn = random.random((_VARIANTS, size)) < _CLASSES_DRAWN / size
        scores = self.model.ontology.hierarchy.propagate(drawn * random.random((_VARIANTS, size)) ** 4)
        self._packed = [pack(Prediction.from_scores(Record(""), self.model, row)) for row in scores]

    def scores(self, sequence: str, aggregate: str = "mean") -> bytes:
        return self._packed[zlib.crc32(f"{aggregate} {sequence}".encode()) % _VARIANTS]

    def run(self, task: Task) -> Scored:
        return Scored(
            sum(map(len, task.sequences)), {s: self.scores(s, task.aggregate) for s in task.sequences}
        )


def work(load: Load) -> None:
    settings = read_settings()
    start_logging(settings.log_format)
    run_worker(Database(settings), settings, load)


if __name__ == "__main__":
    work(CheapScorer)
