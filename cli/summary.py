"""Account for every record of a FASTA file."""

from collections import Counter, defaultdict

from gose.cli.console import count, note
from gose.formats.fasta import FastaFile

_NAMES_SHOWN = 5


def report_records(records: FastaFile) -> int:
    """Name each skipped record, group the warnings, and return how many records were skipped."""
    if records.title:
        note(f"Ignored {count(len(records.title), 'line')} above the records: {records.title[0][1][:60]!r}")
    warned: Counter[str] = Counter()
    names = defaultdict(list)
    skipped = 0
    for record in records:
        if record.skipped:
            skipped += 1
            note(f"Skipped {record.id}: {record.skipped}.")
            continue
        for warning in record.warnings:
            warned[warning] += 1
            if warned[warning] <= _NAMES_SHOWN:
                names[warning].append(record.id)
    for warning, number in warned.items():
        more = ", …" if number > _NAMES_SHOWN else ""
        note(f"Warning for {count(number, 'record')}: {warning} ({', '.join(names[warning])}{more}).")
    return skipped
