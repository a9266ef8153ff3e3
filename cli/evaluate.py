"""`gose evaluate`"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gose.cli import options as shared
from gose.cli.console import count, note
from gose.errors import InputError

_ON_THE_CARD = ("fmax", "weighted_fmax", "smin", "aupr", "auc")


def evaluate(
    predictions: Annotated[str, Argument(help="Rows of protein, GO id and score. - is standard input.")],
    annotations: Annotated[Path, Option(help="The truth: GAF, or rows of a protein and a GO id.")],
    ontology: Annotated[Path, Option(help="GO, in OBO or OWL.")],
    ia: Annotated[Path | None, Option(help="Information accretion, for weighted Fmax and Smin.")] = None,
    background: Annotated[
        list[Path] | None, Option(help="Without --ia: more annotations to estimate weights from. Repeatable.")
    ] = None,
    all_evidence: shared.AllEvidence = False,
    bootstrap: Annotated[
        int, Option(min=0, help="Add 95% intervals from so many samples of the proteins.")
    ] = 0,
    add_to_card: Annotated[
        Path | None,
        Option(metavar="DIR", help="Record the figures in the card of the bundle that predicted."),
    ] = None,
) -> None:
    """Score any tool's CAFA-format predictions: Fmax, weighted Fmax, Smin, AUPR and class-centric AUC."""
    import numpy as np
    from scipy import sparse

    from gose.formats.annotations import read_annotations
    from gose.formats.cafa import read_scores, read_weights
    from gose.models.evaluation import GroundTruth, label_matrix, score_matrix
    from gose.models.metrics import information_content
    from gose.ontology.go_reader import read_go

    if ia and background:
        raise InputError("--ia and --background are two sources of the same weights. Give one.")
    truth, *others = (
        read_annotations(file, all_evidence=all_evidence) for file in (annotations, *(background or []))
    )
    go = read_go(ontology)
    proteins = sorted(truth.terms)
    labels = label_matrix(proteins, truth.terms, go)
    if not labels.nnz:
        raise InputError(f"None of the GO ids of {annotations} is in {ontology}.")
    scores, left_out = score_matrix(proteins, read_scores(predictions), go)
    for file, reasons in ((annotations, truth.dropped), (predictions, left_out)):
        for reason, rows in reasons.items():
            note(f"{file}: left out {count(rows, 'row')} {reason}.")
    if unknown := {i for ids in truth.terms.values() for i in ids if go.find(i) is None}:
        note(f"{annotations}: left out {count(len(unknown), 'GO id')}, obsolete or not in the ontology.")
    if not scores.nnz:
        raise InputError(
            f"No prediction is for a protein of {annotations}. Its ids look like {proteins[0]!r}."
        )
    if ia:
        stated = read_weights(ia)
        weights = np.array([stated.get(go_class.id, 0.0) for go_class in go.classes])
    else:
        note("No --ia: the weights are the information content of the annotations given, as in deepgo2.")
        known = [labels, *(label_matrix(list(other.terms), other.terms, go) for other in others)]
        weights = information_content(sparse.vstack(known, format="csr"), go.hierarchy)

    ground = GroundTruth(labels, go)
    results = {aspect: asdict(m) for aspect, m in ground.measures(scores, weights).items()}
    for aspect, samples in ground.resampled(scores, weights, bootstrap).items() if bootstrap else ():
        for name, values in samples.items():
            results[aspect] |= zip(
                (f"{name}_low", f"{name}_high"), np.percentile(values, [2.5, 97.5]), strict=True
            )
    print("aspect", *next(iter(results.values())), sep="\t")
    for aspect, measures in results.items():
        print(aspect, *(f"{v:.4f}" if isinstance(v, float) else v for v in measures.values()), sep="\t")
    if add_to_card:
        from gose.models.function.bundle import add_accuracy

        figures = {
            a: {k: round(m[k], 4) for k in _ON_THE_CARD if np.isfinite(m[k])} for a, m in results.items()
        }
        add_accuracy(add_to_card, annotations.name.partition(".")[0], figures)
