"""Fit the weights of the partners' scores in models/function/partners.py, on the validation proteins.

python -m benchmarks.partners DATA WORK
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.family import Data
from gose.models.evaluation import label_matrix
from gose.models.function.bundle import bundle_folder, load_bundle
from gose.models.function.partners import trust_in
from gose.models.function.proteins import Batch, Proteins
from gose.models.function.scorer import Scorer
from gose.ontology.go import ASPECTS


def main() -> None:
    data, bundle = Data(*map(Path, sys.argv[1:3]), "valid"), load_bundle(bundle_folder())
    held = {record.id for records in data.sets.values() for record in records}
    proteins = Proteins(data.linked, np.stack([data.features[record.id] for record in data.linked]))
    batch = proteins.around(np.flatnonzero([record.id in held for record in data.linked]), 1)
    scorer, own = Scorer(bundle.info, bundle.ensemble), batch.records[: batch.size]
    scores, (of_partners, counts) = (
        scorer.means(Batch(own, batch.features[: batch.size])),
        scorer.partners.means(batch),
    )
    truth = label_matrix([r.id for r in own], data.terms, data.go)[:, bundle.ensemble.classes].toarray()
    change = np.array([*map(trust_in, counts)])[:, None] * (of_partners - scores)
    for code, aspect in enumerate(ASPECTS):
        columns = data.go.aspects[bundle.ensemble.classes] == code
        cells = np.ix_(studied := truth[:, columns].any(axis=1), columns)
        weight = (change * (truth - scores))[cells].sum() / np.square(change[cells]).sum()
        print(f"{aspect}: {weight:.2f}, from {studied.sum()} proteins")


if __name__ == "__main__":
    main()
