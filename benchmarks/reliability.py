"""How often the terms that gose reports are in the known annotations, by score.

python -m benchmarks.reliability predictions.tsv annotations.tsv go.obo
"""

import sys
from collections import Counter

from gose.formats.annotations import read_annotations
from gose.formats.cafa import read_scores
from gose.models.evaluation import label_matrix
from gose.ontology.go import ASPECTS
from gose.ontology.obo import read_obo

BANDS = ((0.9, "0.9 to 1"), (0.7, "0.7 to 0.9"), (0.5, "0.5 to 0.7"), (0.0, "under 0.5"))


def main(predictions: str, annotations: str, ontology: str) -> None:
    go, known = read_obo(ontology), read_annotations(annotations).terms
    labels = label_matrix(list(known), known, go)
    true = {protein: set(labels[[row]].indices) for row, protein in enumerate(known)}
    reported: Counter[tuple[str, str]] = Counter()
    right: Counter[tuple[str, str]] = Counter()
    for protein, go_id, score in read_scores(predictions):
        column = go.index[go_id]
        # A protein with no annotation in an aspect was not studied there.
        if any(go.aspects[other] == go.aspects[column] for other in true.get(protein, ())):
            key = next(band for low, band in BANDS if score >= low), go.classes[column].aspect
            reported[key] += 1
            right[key] += column in true[protein]
    print("score", *ASPECTS, sep="\t")
    for _, band in BANDS:
        keys = [(band, aspect) for aspect in ASPECTS]
        print(band, *(f"{right[k] / max(reported[k], 1):.0%} of {reported[k]:,}" for k in keys), sep="\t")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
