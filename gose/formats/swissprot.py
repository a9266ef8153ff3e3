"""UniProt's flat file: each entry's sequence, organism, GO annotations and domains."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date

from gose.errors import InputError
from gose.formats.annotations import reason_to_drop
from gose.formats.fasta import printable
from gose.formats.streams import Source, open_text, source_name
from gose.formats.tables import go_id

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_DATE = re.compile(rf"(\d\d)-({'|'.join(_MONTHS)})-(\d{{4}})")
_TAXON = re.compile(r"NCBI_TAXID=(\d{1,12})")


@dataclass
class Entry:
    line: int
    accession: str = ""  # The primary one.
    taxon: str = ""  # As in a FASTA header: OX=9606.
    created: date | None = None  # When it came into UniProt.
    terms: set[str] = field(default_factory=set)
    domains: set[str] = field(default_factory=set)  # InterPro's.
    length: int | None = None
    sequence: str = ""


def read_entries(source: Source, dropped: Counter[str], *, all_evidence: bool = False) -> Iterator[Entry]:
    """`dropped` counts the GO annotations that are left out, by reason."""
    with open_text(source) as text:
        yield from entries_in(text, source_name(source), dropped, all_evidence)


def entries_in(
    text: Iterable[str], name: str, dropped: Counter[str], all_evidence: bool = False
) -> Iterator[Entry]:
    entry, entries = None, 0
    for number, line in enumerate(text, start=1):
        code, *rest = line.lstrip("\ufeff").upper().split(maxsplit=1) or [""]
        data = "".join(rest).strip()
        if entry and code == "//":
            if not entry.accession or len(entry.sequence) != entry.length:
                raise InputError(
                    f"{name}: the entry at line {entry.line} lacks its accession or some residues."
                )
            yield entry
            entry, entries = None, entries + 1
        elif code == "ID" and (not entry or ";" in data):
            if entry:
                raise InputError(
                    f"{name}, line {number}: the entry at line {entry.line} does not end with //."
                )
            entry = Entry(number)
        elif entry and entry.length is not None:
            entry.sequence += "".join(line.upper().split())
        elif entry:
            try:
                _read_line(entry, code, data, dropped, all_evidence)
            except ValueError:
                raise InputError(f"{name}, line {number} is not a valid {code} line.") from None
        elif code in ("AC", "DR", "SQ"):
            raise InputError(f"{name}, line {number} is in an entry that has no ID line.")
    if entry:
        raise InputError(f"{name} is cut off in the entry at line {entry.line}. Fetch it again.")
    if not entries:
        raise InputError(f"{name} is not a UniProt flat file, such as uniprot_sprot.dat.gz.")


def _read_line(entry: Entry, code: str, data: str, dropped: Counter[str], all_evidence: bool) -> None:
    if code == "DR" and data.startswith("GO;"):
        _, listed, *_, evidence = map(str.strip, data.split(";"))
        if not (term := go_id(listed)):
            raise ValueError
        if reason := reason_to_drop("", evidence.partition(":")[0].rstrip("."), all_evidence):
            dropped[reason] += 1
        else:
            entry.terms.add(term)
    elif code == "DR" and data.startswith("INTERPRO;"):
        entry.domains.add(data.split(";")[1].strip())
    elif code == "AC" and not entry.accession:
        entry.accession = printable(data.replace(";", " ").split(" ")[0], "_")
    elif code == "OX" and (taxon := _TAXON.search(data)):
        entry.taxon = f"OX={taxon[1]}"
    elif code == "DT" and not entry.created and (day := _DATE.match(data)):
        entry.created = date(int(day[3]), _MONTHS.index(day[2]) + 1, int(day[1]))
    elif code == "SQ":
        _, length, *_ = data.split()
        entry.length = int(length)
