"""Protein FASTA, as people really have it. A bad record is kept with its reason, and never sinks the rest."""

import hashlib
import io
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass, field, replace
from itertools import chain, islice
from typing import Self, TextIO

from gose.errors import InputError
from gose.formats.preamble import Line, refuse_other_formats, split_preamble
from gose.formats.residues import (
    COULD_BE_DNA,
    TOO_LONG,
    BadRecord,
    Nucleotides,
    check_genetic_code,
    read_residues,
)
from gose.formats.streams import Source, open_text, source_name
from gose.settings import MAX_RESIDUES

# Room for a coding sequence at the limit, with gaps and numbering. Nothing past it is kept in memory.
_MAX_CHARACTERS = 10 * MAX_RESIDUES
_MAX_ID = 500
# This much DNA before any protein is a genome, which need not be read to its end.
_ENOUGH_DNA = 10_000_000
_INVISIBLE = re.compile(r"[\ufeff\u200b\u00ad\x1a]|\x1b\[[\d;]*[mK]")  # The last is grep's colouring.
_NO_RESIDUES = re.compile(r"[;#].*|ORIGIN|//")
_UNIPROT = re.compile(r"(?:sp|tr)\|([\w-]+)\|\S*")


@dataclass(frozen=True, slots=True)
class Record:
    id: str  # Unique in its file, and free of white space.
    description: str = ""
    sequence: str = ""  # Empty if the record was skipped.
    warnings: tuple[str, ...] = ()
    skipped: str | None = None  # The reason.
    original_id: str | None = None  # If `id` had to be changed to make it unique.


def accession(protein_id: str) -> str:
    """The accession in a UniProt header's id. Any other id is returned as it is.

    >>> accession("sp|P00001|DEMO_HUMAN")
    'P00001'
    """
    match = _UNIPROT.fullmatch(protein_id)
    return match[1] if match else protein_id


def record_from_sequence(name: str, sequence: str) -> Record:
    """A record from a name and a sequence, cleaned as it would be in a file."""
    try:
        residues, warnings = read_residues(list(enumerate(map(str.strip, sequence.splitlines()), start=1)))
    except BadRecord as fault:
        return Record(name, skipped=str(fault))
    return Record(name, sequence=residues, warnings=tuple(warnings))


class FastaFile:
    """The records of a file, which can be iterated any number of times, one pass at a time.

    The whole input is checked first, so that a fault at its end cannot waste a long run. Sequences
    wait in a temporary file. With `genetic_code`, coding sequences are translated.
    """

    def __init__(self, source: Source, *, genetic_code: int | None = None) -> None:
        if genetic_code is not None:
            check_genetic_code(genetic_code)
        self.name = source_name(source)
        self.ids: list[str] = []
        self.residues = 0
        self.title: list[Line] = []  # Lines above the first record, which were not read.
        self.digest = hashlib.sha256()  # Of the sequences.
        self._spool = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115
        try:
            with open_text(source) as text:
                self._read(text, genetic_code)
        except BaseException:
            self.close()
            raise
        self.ids = _unique(self.ids)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(io.BytesIO(text.encode(errors="replace")))

    def _read(self, text: TextIO, genetic_code: int | None) -> None:
        nucleotides, surely_protein = 0, False
        first_fault = None
        for number, entry in enumerate(self._entries(text), start=1):
            record = _named(entry.header, number)
            try:
                sequence, warnings = read_residues(entry.lines, genetic_code)
                if entry.size > _MAX_CHARACTERS:
                    raise BadRecord(TOO_LONG)
                record = replace(record, sequence=sequence, warnings=(*record.warnings, *warnings))
                surely_protein |= COULD_BE_DNA not in warnings
            except BadRecord as fault:
                record = replace(record, skipped=str(fault))
                first_fault = first_fault or record
                nucleotides += entry.size * isinstance(fault, Nucleotides)
            if nucleotides > _ENOUGH_DNA and not surely_protein:
                break
            self.ids.append(record.id)
            self.residues += len(record.sequence)
            self.digest.update(f"{record.sequence}\n".encode())
            self._spool.write(json.dumps(astuple(record)) + "\n")
        if nucleotides and not surely_protein:
            raise InputError(
                f"{self.name} holds DNA or RNA, not proteins. For coding sequences, use --translate. "
                "For a genome or transcripts, call genes first, with Prodigal or TransDecoder for example."
            )
        if first_fault and not self.residues:
            raise InputError(f"{self.name} has no usable protein. {first_fault.id}: {first_fault.skipped}.")

    def _entries(self, text: TextIO) -> Iterator["_Entry"]:
        lines = _lines(text)
        first = list(islice(lines, 3))
        refuse_other_formats(self.name, [line for _, line in first])
        entries = _split(chain(first, lines))
        preamble = next(entries)
        following = list(islice(entries, 1))
        if not preamble.lines and not following:
            raise InputError(f"{self.name} is empty: it has no sequence.")
        if preamble.lines:
            self.title, preamble.lines = split_preamble(
                self.name, preamble.lines, headers_follow=bool(following)
            )
        yield from chain([preamble] if preamble.lines else [], following, entries)

    def __iter__(self) -> Iterator[Record]:
        self._spool.seek(0)
        for unique, line in zip(self.ids, self._spool, strict=True):
            name, description, sequence, warnings, skipped, _ = json.loads(line)
            if unique != name:
                warnings.append("repeated id, so a number was added")
            yield Record(
                unique, description, sequence, tuple(warnings), skipped, name if unique != name else None
            )

    def __len__(self) -> int:
        return len(self.ids)

    def close(self) -> None:
        self._spool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@dataclass
class _Entry:
    header: str = ""
    lines: list[Line] = field(default_factory=list)
    size: int = 0  # Characters, those past the limit included.


def _lines(text: TextIO) -> Iterator[Line]:
    """Lines that are not blank, each cut just past the limit."""
    number = 0
    while line := (rest := text.readline(_MAX_CHARACTERS + 1)):
        number += 1
        while rest and not rest.endswith("\n"):
            rest = text.readline(_MAX_CHARACTERS)
        if line := _INVISIBLE.sub("", line).strip():
            yield number, line


def _split(lines: Iterator[Line]) -> Iterator[_Entry]:
    """What precedes the first header, which may be nothing, and then each record."""
    entry = _Entry()
    for number, line in lines:
        if _NO_RESIDUES.fullmatch(line):
            continue
        # A header can follow residues on their line, where `cat` joined a file that has no last newline.
        residues, marker, header = line.partition(">")
        if residues and not re.fullmatch(r"[A-Za-z*.\-]*[A-Za-z*.]", residues):
            residues, marker = line, ""
        if residues:
            if entry.size <= _MAX_CHARACTERS:
                entry.lines.append((number, residues))
            entry.size += len(residues)
        if marker:
            yield entry
            entry = _Entry(header)
    yield entry


def _named(header: str, number: int) -> Record:
    words = header.encode(errors="surrogateescape").decode(errors="replace").lstrip("> \t").split()
    if not words:
        return Record(f"sequence_{number}", warnings=("no name, so it was given one",))
    name = "".join(c if c.isprintable() else "_" for c in words[0][:_MAX_ID])
    description = "".join(c if c.isprintable() else " " for c in " ".join(words[1:]))
    changed = (
        (f"id cut to {_MAX_ID} characters, or cleared of control characters",) if name != words[0] else ()
    )
    return Record(name, description, warnings=changed)


def _unique(ids: list[str]) -> list[str]:
    """Number the repeats of an id, and never take an id that the file has itself.

    >>> _unique(["a", "a", "a_2"])
    ['a', 'a_3', 'a_2']
    """
    taken = set(ids)
    last: Counter[str] = Counter()
    unique = []
    for name in ids:
        last[name] += 1
        while last[name] > 1 and f"{name}_{last[name]}" in taken:
            last[name] += 1
        unique.append(name if last[name] == 1 else f"{name}_{last[name]}")
        taken.add(unique[-1])
    return unique
