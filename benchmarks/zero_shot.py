"""How well classes that were held out of training are ranked.

python -m benchmarks.zero_shot DATA --write FOLDER  # Annotations without those classes, to train on.
python -m benchmarks.zero_shot DATA --model DIR [--valid]

DATA has the folders that docs/training.md lists.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.splits import Split
from gose.formats.annotations import read_annotations
from gose.formats.streams import write_text
from gose.models.function.bundle import load_bundle
from gose.models.metrics import placements
from gose.ontology.go_reader import read_go


def write_annotations(data: Path, held_out: list[str], folder: Path) -> None:
    go = read_go(data / "go" / "go.obo.gz")
    hidden = go.hierarchy.ancestors[:, [go.find(go_id) for go_id in held_out]].sum(axis=1) > 0
    folder.mkdir(exist_ok=True)
    for name in ("train", "valid_remote", "valid_typical"):
        terms = read_annotations(data / "benchmark" / f"{name}.tsv.gz").terms
        rows = (f"{p}\t{t}\n" for p in terms for t in sorted(terms[p]) if not hidden[go.find(t)])
        write_text(folder / f"{name}.tsv.gz", rows)


def measure(data: Path, held_out: list[str], model: Path, use: str) -> None:
    bundle = load_bundle(model)
    info, go = bundle.info, bundle.info.ontology
    columns = [info.position(go_id) for go_id in held_out]
    if info.training_proteins[columns].any():
        raise SystemExit("The model was trained on some of the held-out classes.")

    @cache
    def nearest(position: int) -> frozenset[int]:
        parents = (go.index[parent] for parent in go.classes[position].is_a)
        return frozenset([position]) if info.trained[position] else frozenset().union(*map(nearest, parents))

    splits = [Split(data, f"{use}_{kind}", info) for kind in ("remote", "typical")]
    labels = sparse.vstack([split.labels for split in splits], format="csc")
    studied = np.vstack([split.studied for split in splits])
    for taxon in (True, False):
        scored = [split.scores(bundle, taxon=taxon, terms=held_out) for split in splits]
        scores = sparse.vstack(scored, format="csc")
        aucs = []
        for column in columns:
            rows = np.flatnonzero(studied[:, go.aspects[column]])
            above = scores[:, sorted(nearest(column))].toarray()[rows].sum(axis=1) / max(
                len(nearest(column)), 1
            )
            both = np.column_stack([scores[:, [column]].toarray()[rows, 0], above])
            # Adding one keeps the order, and keeps a class whose scores are all zero in the mean.
            found = placements(labels[:, [column, column]].tocsr()[rows], sparse.csr_array(both + 1))
            aucs += [found.sum(axis=0) / np.diff(found.indptr)] if found.nnz else []
        placed, baseline = np.mean(aucs, axis=0)
        print(
            f"{len(aucs)} classes, {'with' if taxon else 'without'} the taxon: mean AUC {placed:.4f} "
            f"by their axioms, {baseline:.4f} by the mean of their nearest trained superclasses"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--write", type=Path)
    task.add_argument("--model", type=Path)
    parser.add_argument("--valid", action="store_true", help="the validation sets, not the test sets")
    arguments = parser.parse_args()
    held_out = (arguments.data / "benchmark" / "zero_shot_classes.txt").read_text().split()
    if arguments.write:
        write_annotations(arguments.data, held_out, arguments.write)
    else:
        measure(arguments.data, held_out, arguments.model, "valid" if arguments.valid else "test")


if __name__ == "__main__":
    main()
