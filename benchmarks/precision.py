"""How far the default arithmetic moves the scores and Fmax of the test sets from `--precision exact`.

python -m benchmarks.precision DATA CACHE [--device D]

DATA has the folders that docs/training.md lists. CACHE keeps the features, so that a stopped run goes on.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.accuracy import triple
from benchmarks.splits import Split
from gose.models.encoder.cache import FeatureCache
from gose.models.encoder.encoder import Encoder
from gose.models.function.bundle import bundle_folder, load_bundle
from gose.settings import PRECISIONS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--device", default="auto")
    arguments, bundle = parser.parse_args(), load_bundle(bundle_folder())
    recipe = bundle.info.card.features
    encoders = [Encoder.from_recipe(recipe, device=arguments.device, precision=p) for p in PRECISIONS]
    for name in ("test_remote", "test_typical"):
        split, scores = Split(arguments.data, name, bundle.info), []
        for encoder in encoders:
            with FeatureCache(arguments.cache) as cache:
                split.features = np.stack(list(encoder.embed((r.sequence for r in split.records), cache)))
            scores.append(split.scores(bundle))
            fmax = (curve.f.max() for curve in split.truth.curves(scores[-1]).values())
            print(f"{name}, {encoder}: Fmax {triple(fmax, 4)}", flush=True)
        moves = abs(scores[0] - scores[1]).max(axis=1).toarray()
        print(f"Each protein's largest move: median {np.median(moves):.3f}, most {moves.max():.3f}")


if __name__ == "__main__":
    main()
