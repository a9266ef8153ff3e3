"""Account for every record of a FASTA file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gose.cli.console import count, duration, note
from gose.formats.fasta import FastaFile, Record
from gose.formats.writers import Options
from gose.prediction import Prediction

_NAMES_SHOWN = 5


def report_records(records: FastaFile) -> None:
    report_title([line for _, line in records.title])
    report_notes(records)


def report_title(lines: list[str]) -> None:
    if lines:
        note(f"Ignored {count(len(lines), 'line')} above the records: {lines[0][:60]!r}")


def report_notes(records: Iterable[Record]) -> None:
    """Name each skipped record, and group the warnings."""
    warned: Counter[str] = Counter()
    names = defaultdict(list)
    for record in records:
        if record.skipped:
            note(f"Skipped {record.id}: {record.skipped}.")
            continue
        for warning in record.warnings:
            warned[warning] += 1
            if warned[warning] <= _NAMES_SHOWN:
                names[warning].append(record.id)
    for warning, number in warned.items():
        more = ", …" if number > _NAMES_SHOWN else ""
        note(f"Warning for {count(number, 'record')}: {warning} ({', '.join(names[warning])}{more}).")


class Coverage:
    """Counts the proteins that get a term, as they stream past."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._annotated = 0
        self._by_aspect: Counter[str] = Counter()

    def counting(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        for prediction in predictions:
            aspects = {term.aspect for term in prediction.terms(self._options.threshold)}
            self._annotated += bool(aspects)
            self._by_aspect.update(aspects)
            yield prediction

    def report(self, records: FastaFile, seconds: float) -> None:
        report_records(records)
        aspects = ", ".join(f"{a} {self._by_aspect[a]:,}" for a in self._options.model.card.thresholds)
        note(
            f"{count(len(records), 'record')} in {duration(seconds)}: "
            f"{self._annotated:,} with terms ({aspects}), "
            f"{len(records) - self._annotated - records.skipped:,} with none above the threshold, "
            f"{records.skipped:,} skipped."
        )
        note(f"Used {self._options.provenance}.")
