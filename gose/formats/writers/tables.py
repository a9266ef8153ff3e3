"""Tables with a header, for people and spreadsheets, and JSON Lines."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from gose.errors import InputError
from gose.formats.writers.options import Options
from gose.ontology.go import ASPECTS
from gose.prediction import Prediction

_Row = Sequence[object]
_TERM_COLUMNS = ("protein", "go_id", "aspect", "score", "name")


def tsv(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return _table(_TERM_COLUMNS, _term_rows(predictions, options), options)


def comma_separated(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    return _table(_TERM_COLUMNS, _term_rows(predictions, options), options, commas=True)


def _term_rows(predictions: Iterable[Prediction], options: Options) -> Iterator[_Row]:
    for prediction in predictions:
        for term in options.terms(prediction):
            yield prediction.id, term.go_id, term.aspect, f"{term.score:.3f}", term.name


def json_lines(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    for prediction in predictions:
        record = prediction.record
        fields = {
            "protein": record.id,
            "description": record.description,
            "length": len(record.sequence),
            "terms": [term._asdict() for term in options.terms(prediction)],
            "warnings": record.warnings,
            "skipped": record.skipped,
            **({"isoforms": prediction.isoforms} if prediction.isoforms else {}),
            "model": options.model.id,
            "go_release": options.model.card.go_release,
        }
        yield json.dumps(fields) + "\n"


def report(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """What became of each record."""

    def row(prediction: Prediction) -> _Row:
        record, terms = prediction.record, len(options.terms(prediction))
        status = "skipped" if record.skipped else "annotated" if terms else "no term"
        return record.id, status, len(record.sequence), terms, record.skipped or "; ".join(record.warnings)

    return _table(("protein", "status", "length", "terms", "notes"), map(row, predictions), options)


def ec_numbers(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """Each protein's most specific EC numbers, with the best term that gives each."""
    number_of = {c.id: c.ec_number for c in options.model.ontology.classes if c.ec_number}

    def rows(prediction: Prediction) -> Iterator[_Row]:
        terms = [t for t in prediction.terms(options.threshold, ancestors=True) if t.go_id in number_of]
        stems = {number_of[term.go_id].rstrip(".-") + "." for term in terms}
        seen = set()
        for term in terms:
            stem = number_of[term.go_id].rstrip(".-") + "."
            refined = not options.ancestors and any(other.startswith(stem) for other in stems - {stem})
            if stem not in seen and not refined:
                seen.add(stem)
                yield prediction.id, number_of[term.go_id], f"{term.score:.3f}", term.go_id, term.name

    header = ("protein", "ec_number", "score", "go_id", "name")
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
        terms = prediction.terms(options.threshold, ancestors=True)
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


def _table(header: _Row, rows: Iterable[_Row], options: Options, *, commas: bool = False) -> Iterator[str]:
    """The model and GO release are columns. Few readers of tables skip a comment line."""

    def line(*cells: object) -> str:
        texts = [as_text(str(cell)) for cell in cells]
        if not commas:
            return "\t".join(texts) + "\n"
        csv.writer(buffer := io.StringIO(), lineterminator="\n").writerow(texts)
        return buffer.getvalue()

    yield line(*header, "model", "go_release")
    for row in rows:
        yield line(*row, options.model.id, options.model.card.go_release)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from reading a cell as a formula, or as the start of a quotation that hides one."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", '"')) else cell
