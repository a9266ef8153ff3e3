"""How often a sequence that is no protein gets a confident, specific term.

python -m benchmarks.junk proteins.fasta

Confident is a score of 0.5 or more. Specific is a class with under 5,000 training proteins.
"""

import random
import sys

from gose import Predictor
from gose.formats.fasta import FastaFile
from gose.models.function.scorer import UNNATURAL

SAMPLE, CONFIDENT, SPECIFIC = 100, 0.5, 5000


def main(fasta: str) -> None:
    draw, predictor = random.Random(0), Predictor(reference=False)
    with FastaFile(fasta) as records:
        real = draw.sample(
            [record.sequence for record in records if 50 <= len(record.sequence) <= 500], SAMPLE
        )
    kinds = {
        "real": real,
        "shuffled": ["".join(draw.sample(sequence, len(sequence))) for sequence in real],
        "a few residues, repeated": [s[10 : 10 + draw.randint(1, 4)] * draw.randint(20, 50) for s in real],
        "random, of three residues": ["".join(draw.choices(s[10:13], k=draw.randint(30, 150))) for s in real],
        "first 5 to 19 residues": [sequence[: draw.randint(5, 19)] for sequence in real],
    }
    print("sequences", "with a confident, specific term", "with any term", "warned as unnatural", sep="\t")
    for kind, sequences in kinds.items():
        found = [prediction for prediction in predictor.predict(sequences) if not prediction.record.skipped]
        confident = sum(
            any(p.evidence(term.go_id).training_proteins < SPECIFIC for term in p.terms(CONFIDENT))
            for p in found
        )
        counts = confident, sum(bool(p.terms()) for p in found), sum(UNNATURAL in p.warnings for p in found)
        print(f"{len(found)} {kind}", *counts, sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
