"""The model card's figures: Fmax, calibration, forbidden terms, and what each part of the model adds.

python -m benchmarks.accuracy DATA --reference PACK [--model DIR] [--valid] [--plot FILE]

DATA has the folders that docs/training.md lists. PACK holds the training proteins only.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import sparse

from benchmarks.splits import Split
from gose.models.function.blend import blend
from gose.models.function.bundle import Bundle, bundle_folder, load_bundle
from gose.models.function.calibration import UNCHANGED
from gose.models.function.ensemble import Ensemble
from gose.models.metrics import THRESHOLDS, Reliability
from gose.ontology.go import ASPECTS, Aspect
from gose.reference.pack import Pack

PLOTTED = ("pack, taxon", "taxon", "neither", "taxon, uncalibrated")


def triple(values: object, digits: int = 3) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def first_member(bundle: Bundle) -> Bundle:
    card = bundle.info.card.model_copy(update={"members": bundle.info.card.members[:1]})
    return replace(bundle, ensemble=Ensemble(bundle.packed, replace(bundle.info, card=card)))


def forbidden_share(split: Split, bundle: Bundle, scores: sparse.csr_array) -> str:
    """Of the terms at the default thresholds, general ones included, and of the proteins."""
    go, cells = bundle.info.ontology, scores.tocoo()
    reported = (
        cells.data >= np.array([bundle.info.card.thresholds[a] for a in ASPECTS])[go.aspects[cells.col]]
    )
    masks = {go_ids: go.below(go_ids) for go_ids in {record.taxon.forbidden for record in split.records}}
    rows, columns = cells.row[reported], cells.col[reported]
    bad = np.array([masks[split.records[r].taxon.forbidden][c] for r, c in zip(rows, columns, strict=True)])
    return f"{bad.mean():.2%} of terms, {len(set(rows[bad])) / scores.shape[0]:.1%} of proteins"


def measure(split: Split, bundle: Bundle, pack: Pack) -> dict[str, dict[Aspect, Reliability]]:
    homologs, card, go = (
        pack.search([r.sequence for r in split.records]),
        bundle.info.card,
        bundle.info.ontology,
    )
    raw = replace(bundle, info=replace(bundle.info, card=card.model_copy(update={"calibration": UNCHANGED})))
    votes = (blend(np.zeros(len(go)), hits, dict.fromkeys(ASPECTS, (1,) * 5), go) for hits in homologs)
    runs = {
        "pack, taxon": lambda: split.scores(bundle, homologs),
        "pack": lambda: split.scores(bundle, homologs, taxon=False),
        "taxon": lambda: split.scores(bundle),
        "neither": lambda: split.scores(bundle, taxon=False),
        "taxon, uncalibrated": lambda: split.scores(raw),
        "taxon, one member": lambda: split.scores(first_member(bundle)),
        "homologs alone": lambda: sparse.vstack([sparse.csr_array(row[None]) for row in votes], format="csr"),
    }
    print(f"{split.name}: {sum(map(bool, homologs)):,} of {len(homologs):,} proteins have a homolog")
    print("given", "Fmax", "calibration error", "precision", "recall", "forbidden", sep="\t")
    found, defaults = {}, [np.abs(THRESHOLDS - card.thresholds[a]).argmin() for a in ASPECTS]
    for name, run in runs.items():
        scores = run()
        curves, found[name] = list(split.truth.curves(scores).values()), split.reliability(scores)
        print(
            name,
            triple((curve.f.max() for curve in curves), 4),
            triple(bins.error for bins in found[name].values()),
            triple((curve.precision[t] for curve, t in zip(curves, defaults, strict=True)), 2),
            triple((curve.recall[t] for curve, t in zip(curves, defaults, strict=True)), 2),
            forbidden_share(split, bundle, scores) if name in ("pack", "neither") else "",
            sep="\t",
            flush=True,
        )
    return found


def plot(found: dict[str, dict[str, dict[Aspect, Reliability]]], file: Path) -> None:
    figure = Figure(figsize=(9, 6.2), layout="constrained")
    grid = figure.subplots(len(found), len(ASPECTS), sharex=True, sharey=True)
    for row, (split, runs) in zip(grid, found.items(), strict=True):
        for axes, aspect in zip(row, ASPECTS, strict=True):
            axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
            for name, style in zip(PLOTTED, ("o-", "s-", "^-", "k:"), strict=True):
                bins = runs[name][aspect]
                enough = bins.terms >= 30
                axes.plot(bins.score[enough], bins.annotated[enough], style, markersize=4, label=name)
            axes.set(title=f"{split}, {aspect}", xlim=(0, 1), ylim=(0, 1))
    grid[0, 0].legend(title="Given", frameon=False, fontsize=8)
    figure.supxlabel("Score")
    figure.supylabel("Share in the experimental annotation")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--reference", type=Path, required=True)
    parser.add_argument("--model")
    parser.add_argument("--valid", action="store_true", help="the validation sets, not the test sets")
    parser.add_argument("--plot", type=Path, help="write the reliability plots here")
    arguments = parser.parse_args()
    bundle = load_bundle(bundle_folder(arguments.model))
    pack, use = Pack(arguments.reference, bundle.info.ontology), "valid" if arguments.valid else "test"
    splits = (Split(arguments.data, f"{use}_{kind}", bundle.info) for kind in ("remote", "typical"))
    found = {split.name: measure(split, bundle, pack) for split in splits}
    if arguments.plot:
        plot(found, arguments.plot)


if __name__ == "__main__":
    main()
