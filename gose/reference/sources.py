"""Annotated proteins, from FASTA with a table or GAF, or from Swiss-Prot's flat file."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from gose.errors import InputError
from gose.formats.annotations import Annotations, read_annotations
from gose.formats.fasta import FastaFile, Record, accession, record_from_sequence
from gose.formats.swissprot import read_entries

Note = Callable[[str], None]


@dataclass(frozen=True)
class AnnotatedProteins:
    records: Mapping[str, Record]
    terms: Mapping[str, Collection[str]]  # Direct annotations, for the same proteins.
    dropped: Counter[str]  # Reason → annotations.
    dates: Mapping[str, Mapping[str, date]] = field(default_factory=dict)  # Of proteins with all terms dated.


def read_records(files: Sequence[Path], wanted: Collection[str], note: Note) -> dict[str, Record]:
    """The wanted proteins, under the names that were asked for. A UniProt header answers to its accession."""
    found: dict[str, Record] = {}
    for file in files:
        with FastaFile(file) as records:
            for record in records:
                stated = record.original_id or record.id
                for name in filter(wanted.__contains__, dict.fromkeys((stated, accession(stated)))):
                    _add(found, replace(record, id=name), file, note)
    return found


def from_fasta(
    files: Sequence[Path], table: Path, note: Note, *, all_evidence: bool = False
) -> AnnotatedProteins:
    known = read_annotations(table, all_evidence=all_evidence)
    return _joined(read_records(files, known.terms, note), known, table)


def _joined(records: Mapping[str, Record], known: Annotations, table: Path) -> AnnotatedProteins:
    if not records:
        raise InputError(f"No protein of {table} has a sequence. Its ids look like {min(known.terms)!r}.")
    lost = sum(len(terms) for name, terms in known.terms.items() if name not in records)
    dropped = known.dropped + Counter({"for proteins with no sequence": lost})
    terms = {name: known.terms[name] for name in records}
    dates = {name: known.dates[name] for name in records if known.dates.get(name, {}).keys() == terms[name]}
    return AnnotatedProteins(records, terms, dropped, dates)


def from_swiss_prot(
    file: Path, note: Note, *, all_evidence: bool = False, gaf: Path | None = None
) -> AnnotatedProteins:
    """With a GAF, its annotations take the place of the entries' own."""
    known = read_annotations(gaf, all_evidence=all_evidence, dated=True) if gaf else Annotations()
    records: dict[str, Record] = {}
    for entry in read_entries(file, Counter() if gaf else known.dropped, all_evidence=all_evidence):
        if entry.terms and not gaf:
            known.terms[entry.accession].update(entry.terms)
            if entry.created:
                known.dates[entry.accession] = dict.fromkeys(known.terms[entry.accession], entry.created)
        if entry.accession in known.terms:
            _add(records, record_from_sequence(entry.accession, entry.sequence, entry.taxon), file, note)
    if not known.terms:
        reasons = "".join(f" Dropped {count:,} {reason}." for reason, count in known.dropped.items())
        raise InputError(f"{file} has no usable GO annotation.{reasons} See --all-evidence.")
    return _joined(records, known, gaf or file)


def _add(records: dict[str, Record], record: Record, file: Path, note: Note) -> None:
    if record.skipped:
        note(f"{file}: skipped {record.id}: {record.skipped}.")
    elif records.setdefault(record.id, record).sequence != record.sequence:
        raise InputError(f"{file} gives {record.id} a second, different sequence. Keep one of them.")
