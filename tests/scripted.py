"""A cheap scorer that misbehaves on cue, and a worker to run it. A sequence's first letters are the cue."""

import os
import signal
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.cheap import CheapScorer, work
from gose.card import Card, FeatureRecipe, TrainingData
from gose.errors import ModelError
from gose.model_info import ModelInfo
from gose.ontology.go_reader import read_go
from gose.worker.scoring import Scored


@cache
def small_model(name="small"):
    go = read_go(Path(__file__).parent / "data" / "go.obo")
    card = Card(
        name=name,
        gose_version="0",
        go_release=go.release,
        features=FeatureRecipe(encoder="", revision=None, fingerprint="", layers=(1,), window=1, width=1),
        training_data=TrainingData(description="", files={}, proteins=0),
        settings={},
        roles=(),
        clades=(),
        members=(),
        calibration={},
        blend={},
        thresholds={"MF": 0.5, "BP": 0.3, "CC": 0.4},
        accuracy={},
        checksums={"weights.safetensors": "0123456789"},
    )
    rows = np.arange(len(go := go.without_roots()))
    return ModelInfo(card, go, rows, np.full(len(go), 20))


class Scripted(CheapScorer):
    """`folder` is where a test and the scorer leave files for each other."""

    def __init__(self, folder=None, model="small"):
        self._folder = Path(folder or os.environ.get("GOSE_HOME", "."))
        if (self._folder / "broken").exists():
            raise ModelError("The device is gone.")
        super().__init__(small_model(model))
        self.loaded = replace(self.loaded, least_residues=200)

    def run(self, task):
        sequences = [query.sequence for query in task.queries]

        def cued(cue):
            return any(sequence.startswith(cue) for sequence in sequences)

        if cued("WAIT"):
            (self._folder / f"waiting-{os.getppid()}").touch()
            while not (self._folder / "go").exists():
                time.sleep(0.02)
        if cued("RAISE"):
            raise KeyError(next(s for s in sequences if s.startswith("RAISE")))
        if cued("CRASH"):
            os.kill(os.getpid(), signal.SIGKILL)
        if cued("HANG"):
            time.sleep(3600)
        if cued("GIANT") or (cued("FAT") and len(sequences) > 2):
            raise MemoryError("CUDA out of memory.")
        if cued("PARTS") and len(task.carried or b"") < 3:
            return Scored(1, carried=(task.carried or b"") + b".")
        if (self._folder / "broken").exists():
            raise RuntimeError("CUDA error: unspecified launch failure")
        return super().run(task)


if __name__ == "__main__":
    work(Scripted)
