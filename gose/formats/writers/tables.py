"""Tables with a header, for people and spreadsheets, and JSON Lines."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gose.errors import InputError
from gose.formats.explained import ExplainedTerm, Organism
from gose.formats.writers.options import Options
from gose.model_info import ModelInfo
from gose.ontology.go import ASPECTS
from gose.prediction import Prediction, score_text

_Row = Sequence[object]
_TERM_COLUMNS = (
    "protein",
    "go_id",
    "aspect",
    "score",
    "name",
    "source",
    "min",
    "mean",
    "max",
    "training_proteins",
    "homologs",
    "axiom",
)
_HOMOLOGS_SHOWN = 3


def tsv(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return _table(_TERM_COLUMNS, _term_rows(predictions, options), options)


def comma_separated(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return _table(_TERM_COLUMNS, _term_rows(predictions, options), options, commas=True)


def _term_rows(predictions: Iterable[Prediction], options: Options) -> Iterator[_Row]:
    for prediction in predictions:
        for term in options.terms(prediction):
            evidence = prediction.evidence(term.go_id)
            spread = (evidence.min, evidence.mean, evidence.max)
            homologs = evidence.homologs[:_HOMOLOGS_SHOWN]
            yield (
                *(prediction.id, term.go_id, term.aspect, score_text(term.score), term.name, term.source),
                *("" if score is None else score_text(score) for score in spread),
                evidence.training_proteins,
                "; ".join(f"{h.id} ({h.identity:.0%} identity, {h.coverage:.0%} coverage)" for h in homologs),
                evidence.axiom or "",
            )


def json_lines(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    for prediction in predictions:
        record, organism = prediction.record, Organism.of(prediction.record.taxon)
        fields = {
            "protein": record.id,
            "description": record.description,
            "length": len(record.sequence),
            "terms": [ExplainedTerm.of(term, prediction).model_dump() for term in options.terms(prediction)],
            "taxon": organism and organism.model_dump(),
            "forbidden_terms": options.forbidden(prediction),
            "warnings": prediction.warnings,
            "skipped": record.skipped,
            **({"isoforms": prediction.isoforms} if prediction.isoforms else {}),
            "model": options.model.id,
            "go_release": options.model.card.go_release,
            "reference": options.model.reference,
        }
        yield json.dumps(fields) + "\n"


def report(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """What became of each record."""

    def row(prediction: Prediction) -> _Row:
        record, terms = prediction.record, len(options.terms(prediction))
        status = "skipped" if record.skipped else "annotated" if terms else "no term"
        notes, taxon = (
            record.skipped or "; ".join(prediction.warnings),
            record.taxon.id if record.taxon else "",
        )
        counts = options.forbidden(prediction), len(prediction.homologs)
        return record.id, status, len(record.sequence), terms, notes, taxon, *counts

    header = ("protein", "status", "length", "terms", "notes", "taxon", "forbidden_terms", "homologs")
    return _table(header, map(row, predictions), options)


def ec_numbers(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """Each protein's most specific EC numbers, with the best term that gives each."""
    number_of = {c.id: c.ec_number for c in options.model.ontology.classes if c.ec_number}

    def rows(prediction: Prediction) -> Iterator[_Row]:
        terms = [t for t in options.terms(prediction, ancestors=True) if t.go_id in number_of]
        stems = {number_of[term.go_id].rstrip(".-") + "." for term in terms}
        seen = set()
        for term in terms:
            stem = number_of[term.go_id].rstrip(".-") + "."
            refined = not options.ancestors and any(other.startswith(stem) for other in stems - {stem})
            if stem not in seen and not refined:
                seen.add(stem)
                yield (
                    prediction.id,
                    number_of[term.go_id],
                    score_text(term.score),
                    term.go_id,
                    term.name,
                    term.source,
                )

    header = ("protein", "ec_number", "score", "go_id", "name", "source")
    return _table(header, (row for prediction in predictions for row in rows(prediction)), options)


def check_slim(options: Options) -> None:
    slims = {slim for go_class in options.model.ontology.classes for slim in go_class.slims}
    if options.slim not in slims:
        raise InputError(
            f"The model has no slim {options.slim!r}. It has: {', '.join(sorted(slims)) or 'none'}."
        )


def slim_summary(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """How many proteins fall under each slim term. A protein can fall under several."""
    slim = {c.id: c for c in options.model.ontology.classes if options.slim in c.slims}
    counts: Counter[tuple[str, str]] = Counter()
    total = 0
    for prediction in predictions:
        total += 1
        terms = options.terms(prediction, ancestors=True)
        for aspect in ASPECTS:
            found = [term.go_id for term in terms if term.aspect == aspect]
            labels = [go_id for go_id in found if go_id in slim] or [
                "no slim term" if found else "no prediction"
            ]
            counts.update((aspect, label) for label in labels)
    rows = []
    for aspect in options.model.card.thresholds:
        classes = sorted(
            (c for c in slim.values() if c.aspect == aspect), key=lambda c: -counts[c.aspect, c.id]
        )
        for go_id, name in [*((c.id, c.name) for c in classes), ("", "no slim term"), ("", "no prediction")]:
            count = counts[aspect, go_id or name]
            share = f"{count / max(total, 1):.4f}"
            rows.append(
                (aspect, go_id, name, count, share, total, options.slim, options.threshold_of(aspect))
            )
    header = ("aspect", "go_id", "name", "proteins", "fraction", "total", "slim", "threshold")
    yield from _table(header, rows, options)


def class_table(model: ModelInfo, positions: Iterable[int]) -> Iterator[str]:
    yield "go_id\taspect\tname\ttrained\ttraining_proteins\n"
    for position in positions:
        c, trained = model.ontology.classes[position], "yes" if model.trained[position] else "no"
        yield f"{c.id}\t{c.aspect}\t{as_text(c.name)}\t{trained}\t{model.training_proteins[position]}\n"


def _table(header: _Row, rows: Iterable[_Row], options: Options, *, commas: bool = False) -> Iterator[str]:
    """The model, GO release and pack are columns. Few readers of tables skip a comment line."""

    def line(*cells: object) -> str:
        texts = [as_text(str(cell)) for cell in cells]
        if not commas:
            return "\t".join(texts) + "\n"
        csv.writer(buffer := io.StringIO(), lineterminator="\n").writerow(texts)
        return buffer.getvalue()

    yield line(*header, "model", "go_release", "reference")
    for row in rows:
        yield line(*row, options.model.id, options.model.card.go_release, options.model.reference or "none")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula, or as the start of a quotation that hides one."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", '"')) else cell
