"""The time that a reference pack adds to a proteome.

python -m benchmarks.pack proteome.fasta PACK [--every N]

A shared machine's speed drifts, so runs with and without the pack take turns, a block of proteins at a time.
"""

import argparse
import time
from collections import deque

from gose import Predictor
from gose.formats.fasta import FastaFile
from gose.formats.writers import FORMATS, Options

BLOCK = 150  # Far fewer than `gose predict` searches at once, so this overstates the search's fixed cost.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta")
    parser.add_argument("pack")
    parser.add_argument("--every", type=int, default=1, help="take every Nth protein")
    arguments = parser.parse_args()
    with FastaFile(arguments.fasta) as file:
        records = list(file)[:: arguments.every]
    predictors = [Predictor(reference=False), Predictor(reference=arguments.pack)]
    seconds = [0.0, 0.0]
    for turn, start in enumerate(range(0, len(records), BLOCK)):
        for which in (turn % 2, 1 - turn % 2):
            predictor, started = predictors[which], time.perf_counter()
            predictions = predictor.predict_records(records[start : start + BLOCK])
            deque(FORMATS["tsv"].write(predictions, Options(predictor.model)), maxlen=0)
            seconds[which] += time.perf_counter() - started
    without, with_pack = seconds
    print(
        f"{len(records):,} proteins: {without:.0f} s without the pack, "
        f"{with_pack:.0f} s with it, ratio {with_pack / without:.3f}"
    )


if __name__ == "__main__":
    main()
