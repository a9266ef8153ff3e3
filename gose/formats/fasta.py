"""Protein FASTA, as people really have it. A bad record is kept with its reason, and never sinks the rest."""

import hashlib
import io
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple, Self, TextIO

from gose.errors import InputError, TooLarge
from gose.formats.preamble import Line, refuse_other_formats, split_preamble
from gose.formats.residues import (
    COULD_BE_DNA,
    BadRecord,
    Nucleotides,
    TooLong,
    check_genetic_code,
    read_residues,
)
from gose.formats.streams import Source, open_text, source_name
from gose.settings import MAX_RESIDUES
from gose.taxa.taxon import Taxon, stated_taxon

# Room for a coding sequence at the limit, with gaps and numbering. Nothing past it is kept in memory.
_MAX_CHARACTERS = 10 * MAX_RESIDUES
_MAX_ID = 500
# This much DNA before any protein is a genome, which need not be read to its end.
_ENOUGH_DNA = 10_000_000
_INVISIBLE = re.compile(r"[\ufeff\u200b\u00ad\x1a]|\x1b\[[\d;]*[mK]")  # The last is grep's colouring.
_NO_RESIDUES = re.compile(r"[;#].*|ORIGIN|//")
_UNIPROT = re.compile(r"(?:sp|tr)\|([\w-]+)\|\S*")


class Context(NamedTuple):
    """What else the user knows of a protein."""

    partners: tuple[str, ...] = ()  # The ids of other records.
    domains: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()


NO_CONTEXT = Context()


@dataclass(frozen=True, slots=True)
class Record:
    id: str  # Unique in its file, and free of white space.
    description: str = ""
    sequence: str = ""  # Empty if the record was skipped.
    warnings: tuple[str, ...] = ()
    skipped: str | None = None  # The reason.
    original_id: str | None = None  # If `id` had to be changed to make it unique.
    verbatim: tuple[str, str] | None = None  # If asked for: the header, and the other lines joined.
    taxon: Taxon | None = None  # Set by `TaxonData.assign`.
    context: Context = NO_CONTEXT  # Set by `Contexts.attach`.


def accession(protein_id: str) -> str:
    """The accession in a UniProt header's id. Any other id is returned as it is.

    >>> accession("sp|P00001|DEMO_HUMAN")
    'P00001'
    """
    match = _UNIPROT.fullmatch(protein_id)
    return match[1] if match else protein_id


def record_from_sequence(name: str, sequence: str, description: str = "") -> Record:
    """A record from a name and a sequence, cleaned as it would be in a file."""
    try:
        residues, warnings = read_residues(list(enumerate(map(str.strip, sequence.splitlines()), start=1)))
    except BadRecord as fault:
        return Record(name, description, skipped=str(fault))
    return Record(name, description, residues, tuple(warnings))


def check_count(name: str, records: int, limit: int | None) -> None:
    if limit is not None and records > limit:
        raise TooLarge(f"{name} has more than {limit:,} proteins, the limit for one job. Split it.")


class FastaFile:
    """The records of a file, which can be iterated any number of times, one pass at a time.

    The whole input is checked first, so that a fault at its end cannot waste a long run. Sequences
    wait in a temporary file. With `genetic_code`, coding sequences are translated. With `one_per_line`,
    the input has no headers, and each line is a protein. With `verbatim`, records carry their own text.
    """

    def __init__(
        self,
        source: Source,
        *,
        genetic_code: int | None = None,
        max_records: int | None = None,
        max_residues: int = MAX_RESIDUES,
        one_per_line: bool = False,
        verbatim: bool = False,
    ) -> None:
        if genetic_code is not None:
            check_genetic_code(genetic_code)
        self.name = source_name(source)
        self._genetic_code, self._verbatim = genetic_code, verbatim
        self._max_records, self._max_residues = max_records, max_residues
        self.ids: list[str] = []
        self.skipped = 0
        self.residues = 0
        self.stated_taxa: set[str] = set()  # What follows `OX=`.
        self.title: list[Line] = []  # Lines above the first record, which were not read.
        self.digest = hashlib.sha256()  # Of the sequences.
        self.header_digest = hashlib.sha256()
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            with open_text(source) as text:
                self._read(_bare_lines(text) if one_per_line else self._entries(text))
        except BaseException:
            self.close()
            raise
        self.ids = _unique(self.ids)

    @classmethod
    def from_text(cls, text: str) -> Self:
        return cls(io.BytesIO(text.encode(errors="replace")))

    def _read(self, entries: Iterator["_Entry"]) -> None:
        nucleotides, surely_protein = 0, False
        first_fault = None
        for number, entry in enumerate(entries, start=1):
            check_count(self.name, number, self._max_records)
            name, description, warnings = _named(entry.header, number)
            try:
                sequence, assumed = read_residues(entry.lines, self._genetic_code)
                if entry.size > _MAX_CHARACTERS or len(sequence) > self._max_residues:
                    raise TooLong(self._max_residues)
                warnings, skipped = warnings + assumed, None
                self.stated_taxa.update(filter(None, [stated_taxon(description)]))
                surely_protein |= COULD_BE_DNA not in assumed
            except BadRecord as fault:
                sequence, skipped = "", str(fault)
                first_fault = first_fault or Record(name, skipped=skipped)
                nucleotides += entry.size * isinstance(fault, Nucleotides)
            if nucleotides > _ENOUGH_DNA and not surely_protein:
                break
            self.ids.append(name)
            self.skipped += bool(skipped)
            self.residues += len(sequence)
            self.digest.update(f"{sequence}\n".encode())
            self.header_digest.update(f"{name} {description}\n".encode())
            text = entry.text() if self._verbatim else None
            pickle.dump((name, description, sequence, warnings, skipped, text), self._spool)
        if nucleotides and not surely_protein:
            raise InputError(
                f"{self.name} holds DNA or RNA, not proteins. For coding sequences, use --translate. "
                "For a genome or transcripts, call genes first, with Prodigal or TransDecoder for example."
            )
        if first_fault and not self.residues:
            raise InputError(
                f"{self.name} has no usable protein. {first_fault.id}: {first_fault.skipped}.",
                record=first_fault.id,
            )
        if not self.ids:
            raise InputError(f"{self.name} is empty: it has no sequence.")

    def _entries(self, text: TextIO) -> Iterator["_Entry"]:
        lines = _lines(text)
        first = list(islice(lines, 3))
        refuse_other_formats(self.name, [line for _, line in first])
        entries = _split(chain(first, lines))
        preamble = next(entries)
        following = list(islice(entries, 1))
        if preamble.lines:
            self.title, preamble.lines = split_preamble(
                self.name, preamble.lines, headers_follow=bool(following)
            )
        yield from chain([preamble] if preamble.lines else [], following, entries)

    def __iter__(self) -> Iterator[Record]:
        self._spool.seek(0)
        for unique in self.ids:
            name, description, sequence, warnings, skipped, text = pickle.load(self._spool)
            if unique != name:
                warnings.append("repeated id, so a number was added")
            original_id = name if unique != name else None
            yield Record(unique, description, sequence, tuple(warnings), skipped, original_id, text)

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

    def text(self) -> tuple[str, str]:
        return _decoded(self.header), _decoded("".join(line for _, line in self.lines))


def _lines(text: TextIO) -> Iterator[Line]:
    """Lines that are not blank, each cut just past the limit."""
    number = 0
    while line := (rest := text.readline(_MAX_CHARACTERS + 1)):
        number += 1
        while rest and rest[-1] != "\n":
            rest = text.readline(_MAX_CHARACTERS)
        if not line.isascii() or "\x1a" in line or "\x1b" in line:  # Spares most lines the search.
            line = _INVISIBLE.sub("", line)
        if line := line.strip():
            yield number, line


def _bare_lines(text: TextIO) -> Iterator[_Entry]:
    lines = (line for line in _lines(text) if not _NO_RESIDUES.fullmatch(line[1]))
    return (_Entry(f"sequence_{n}", [line], len(line[1])) for n, line in enumerate(lines, start=1))


def _split(lines: Iterator[Line]) -> Iterator[_Entry]:
    """What precedes the first header, which may be nothing, and then each record."""
    entry = _Entry()
    for number, line in lines:
        if line[0] in ";#O/" and _NO_RESIDUES.fullmatch(line):
            continue
        # A header can follow residues on their line, where `cat` joined a file that has no last newline.
        residues, marker, header = line.partition(">")
        if marker and residues and not re.fullmatch(r"[A-Za-z*.\-]*[A-Za-z*.]", residues):
            residues, marker = line, ""
        if residues:
            if entry.size <= _MAX_CHARACTERS:
                entry.lines.append((number, residues))
            entry.size += len(residues)
        if marker:
            yield entry
            entry = _Entry(header)
    yield entry


def _named(header: str, number: int) -> tuple[str, str, list[str]]:
    """The id, the description and any warning."""
    words = _decoded(header).lstrip("> \t").split()
    if not words:
        return f"sequence_{number}", "", ["no name, so it was given one"]
    name = printable(words[0][:_MAX_ID], "_")
    warning = f"id cut to {_MAX_ID} characters, or cleared of control characters"
    return name, printable(" ".join(words[1:])), [warning] * (name != words[0])


def _decoded(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="replace")


def printable(text: str, stand_in: str = " ") -> str:
    """Without control characters, which a terminal would obey and Postgres may refuse."""
    return text if text.isprintable() else "".join(c if c.isprintable() else stand_in for c in text)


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
