"""Account for every record of a FASTA file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from gose.cli.console import count, duration, note
from gose.formats.fasta import FastaFile, Record
from gose.formats.writers import Options
from gose.prediction import Prediction

_NAMES_SHOWN = 5


def report_title(lines: list[str]) -> None:
    if lines:
        note(f"Ignored {count(len(lines), 'line')} above the records: {lines[0][:60]!r}")


def report_records(records: FastaFile) -> None:
    report_title([line for _, line in records.title])
    report_notes(records)


def report_notes(records: Iterable[Record]) -> None:
    notes = Notes()
    for record in records:
        notes.add(record.id, record.skipped, record.warnings)
    notes.report()


def report_forbidden(terms: int, taxa: str) -> None:
    note(f"Removed {count(terms, 'term')}, general ones included, that GO forbids for {taxa}.")


class Notes:
    """Names each skipped record, and groups the warnings."""

    def __init__(self) -> None:
        self._skipped: list[str] = []
        self._warned: Counter[str] = Counter()
        self._names: dict[str, list[str]] = defaultdict(list)

    def add(self, name: str, skipped: str | None, warnings: Iterable[str]) -> None:
        if skipped:
            self._skipped.append(f"Skipped {name}: {skipped}.")
        for warning in () if skipped else warnings:
            self._warned[warning] += 1
            if self._warned[warning] <= _NAMES_SHOWN:
                self._names[warning].append(name)

    def report(self) -> None:
        for line in self._skipped:
            note(line)
        for warning, number in self._warned.items():
            names = ", ".join(self._names[warning]) + (", …" if number > _NAMES_SHOWN else "")
            note(f"Warning for {count(number, 'record')}: {warning} ({names}).")


class Coverage:
    """Counts what becomes of the proteins, as they stream past."""

    def __init__(self, options: Options) -> None:
        self._options, self._notes = options, Notes()
        self._annotated = self._with_homologs = self._forbidden = 0
        self._by_aspect: Counter[str] = Counter()
        self._taxa: dict[int, str] = {}

    def counting(self, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        for prediction in predictions:
            aspects = {term.aspect for term in self._options.terms(prediction)}
            self._annotated += bool(aspects)
            self._by_aspect.update(aspects)
            self._with_homologs += bool(prediction.homologs)
            self._forbidden += self._options.forbidden(prediction)
            if (taxon := prediction.record.taxon) and taxon.name:
                self._taxa[taxon.id] = str(taxon)
            self._notes.add(prediction.id, prediction.record.skipped, prediction.warnings)
            yield prediction

    def report(self, records: FastaFile, seconds: float) -> None:
        report_title([line for _, line in records.title])
        self._notes.report()
        aspects = ", ".join(f"{a} {self._by_aspect[a]:,}" for a in self._options.model.card.thresholds)
        note(
            f"{count(len(records), 'record')} in {duration(seconds)}: "
            f"{self._annotated:,} with terms ({aspects}), "
            f"{len(records) - self._annotated - records.skipped:,} with none above the threshold, "
            f"{records.skipped:,} skipped."
        )
        if self._options.model.reference:
            note(f"The pack has homologs for {count(self._with_homologs, 'protein')}.")
        if self._taxa:
            first, *others = self._taxa.values()
            report_forbidden(self._forbidden, f"{first} and {len(others):,} more" if others else first)
        note(f"Used {self._options.provenance}.")
