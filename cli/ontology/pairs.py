"""`gose ontology neighbours` and `rank`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from gose.cli.console import count, note
from gose.cli.ontology import options as shared
from gose.cli.options import AllEvidence, Output
from gose.errors import InputError
from gose.models.embeddings.settings import SIMILARITIES

if TYPE_CHECKING:
    from gose.models.embeddings.pairs import PairScorer
    from gose.ontology.document import Ontology

_Similarity = Annotated[
    str | None, Option("--method", help="resnik or lin, on --annotations, in place of an embedding.")
]


def _check(saved: Path | None, method: str | None, annotations: list[Path] | None) -> None:
    if bool(saved) == bool(method) or bool(method) != bool(annotations):
        raise InputError("Give either --embedding DIR, or --method resnik or lin with --annotations.")
    if method and method.lower() not in SIMILARITIES:
        raise InputError(
            f"Without --embedding, the method is resnik or lin. For {method}, run `embed` first."
        )


def _scorer(
    ontology: "Ontology", saved: Path | None, method: str | None, files: list[Path] | None, all_evidence: bool
) -> "PairScorer":
    from gose.models.embeddings.embedding import Embedding
    from gose.models.embeddings.similarity import Similarity

    if saved:
        return Embedding.load(saved, ontology).cosines
    return Similarity(ontology, shared.read_facts(ontology, files, None, all_evidence), str(method).lower())


def neighbours(
    file: shared.File,
    names: Annotated[list[str], Argument(metavar="NAME...", help="A class or an entity, by id or label.")],
    output: Output = None,
    saved: shared.Saved = None,
    method: _Similarity = None,
    top: Annotated[int, Option(min=1, help="How many for each name.")] = 10,
    among: Annotated[
        Literal["same", "classes", "entities", "all"], Option(help="The kind to list.", case_sensitive=False)
    ] = "same",
    annotations: shared.Annotations = None,
    all_evidence: AllEvidence = False,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """List the classes or entities that are most like each name."""
    _check(saved, method, annotations)
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text
    from gose.models.embeddings import pairs
    from gose.ontology.names import short_id

    shared.check_outputs([file, *(annotations or ())], [output])
    ontology = shared.read(file, skip_missing_imports)
    scorer, lines = _scorer(ontology, saved, method, annotations, all_evidence), ["query\tid\tlabel\tscore\n"]
    for query in names:
        for name, score in pairs.neighbours(scorer, ontology, query, top, among):
            cells = (" ".join(query.split()), short_id(name), ontology.label(name))
            lines.append("\t".join([*map(as_text, cells), f"{score:.4f}\n"]))
    write_text(output, lines)


def rank(
    file: shared.File,
    candidates: Annotated[Path, Argument(metavar="PAIRS", help="Rows of two ids, to be ranked.")],
    output: Output = None,
    saved: shared.Saved = None,
    method: _Similarity = None,
    known: Annotated[
        Path | None, Option(help="True pairs. A classifier learns from them, and replaces the cosine.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Of the classifier.")] = 0,
    annotations: shared.Annotations = None,
    all_evidence: AllEvidence = False,
    skip_missing_imports: shared.SkipImports = False,
) -> None:
    """Score candidate pairs, such as protein–protein or gene–disease, and list the likeliest first."""
    _check(saved, method, annotations)
    from gose.formats.streams import write_text
    from gose.formats.writers.tables import as_text
    from gose.models.embeddings.classifier import PairClassifier
    from gose.models.embeddings.pairs import known_pairs, score_pairs
    from gose.models.embeddings.vectors import Vectors
    from gose.ontology.facts import read_pairs
    from gose.ontology.names import key_of

    shared.check_outputs([file, candidates, known, *(annotations or ())], [output])
    pairs, true = read_pairs(candidates), read_pairs(known) if known else []
    ontology = shared.read(file, skip_missing_imports)
    scorer = _scorer(ontology, saved, method, annotations, all_evidence)
    if known:
        if not isinstance(scorer, Vectors):
            raise InputError("A classifier needs vectors. Give --embedding with --known.")
        scorer = PairClassifier(scorer, known_pairs(true, scorer.names, ontology), seed)
    scores = score_pairs(scorer, ontology, pairs)
    if missing := [pair for pair, score in zip(pairs, scores, strict=True) if score is None]:
        example = " and ".join(map(key_of, missing[0]))
        if len(missing) == len(pairs):
            raise InputError(f"No pair has two ids that the method knows. The first is {example}.")
        note(f"Listed last, unscored: {count(len(missing), 'pair')} with an unknown id, such as {example}.")
    rows = sorted(zip(pairs, scores, strict=True), key=lambda row: math.inf if row[1] is None else -row[1])
    lines = (
        "\t".join([*(as_text(key_of(name)) for name in pair), "" if score is None else f"{score:.4f}"]) + "\n"
        for pair, score in rows
    )
    write_text(output, ["first\tsecond\tscore\n", *lines])
