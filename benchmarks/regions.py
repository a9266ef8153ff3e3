"""Fuse two proteins with different functions, and count how often each function peaks in its own half.

python -m benchmarks.regions proteins.fasta annotations.tsv [--fusions N]

A protein's function is its best molecular function that is annotated, scores 0.3 or more alone, and has under
2,000 training proteins. Its partner must not be annotated with it. Chance would give about 50%.
"""

import argparse
import random

import numpy as np

from gose import Predictor
from gose.formats.annotations import read_annotations
from gose.formats.fasta import FastaFile, Record
from gose.models.evaluation import label_matrix


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta")
    parser.add_argument("annotations")
    parser.add_argument("--fusions", type=int, default=50)
    arguments, predictor = parser.parse_args(), Predictor(reference=False)
    known, model = read_annotations(arguments.annotations).terms, predictor.model
    with FastaFile(arguments.fasta) as file:
        records = [Record(r.id, sequence=r.sequence) for r in file if 150 <= len(r.sequence) <= 350]
    random.Random(0).shuffle(records)
    waiting, outcomes = None, []
    for prediction in predictor.predict_records(records):
        true = {
            model.ontology.classes[c].id for c in label_matrix([prediction.id], known, model.ontology).indices
        }
        functions = (
            t.go_id for t in prediction.terms(0.3, ancestors=True) if t.aspect == "MF" and t.go_id in true
        )
        function = next((f for f in functions if prediction.evidence(f).training_proteins < 2000), None)
        if function and not waiting:
            waiting = prediction.record.sequence, function, true
        elif function and function not in waiting[2] and waiting[1] not in true:
            fusion = Record("", sequence=waiting[0] + prediction.record.sequence)
            sums = predictor.encoder.stretch_sums(fusion.sequence)
            peaks = []
            for go_id in (waiting[1], function):
                track = predictor.locate(fusion, go_id, sums)
                best = int(np.argmax(track.effects))
                peaks.append(np.mean(track.edges[best : best + 2]))
            outcomes.append((peaks[0] < len(waiting[0]), peaks[1] >= len(waiting[0])))
            waiting = None
        if len(outcomes) == arguments.fusions:
            break
    right = np.array(outcomes)
    print(f"{right.sum()} of {right.size} terms peak in their own half.")
    print(f"In {right.all(axis=1).sum()} of {len(right)} fusions, both do.")


if __name__ == "__main__":
    main()
