"""Known annotations: GAF, or a table of proteins and GO ids."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date

from gose.errors import InputError
from gose.formats.streams import Source, source_name
from gose.formats.tables import go_id, rows

# The codes that CAFA and DeepGO count as experimental.
EXPERIMENTAL = frozenset("EXP IDA IPI IMP IGI IEP TAS IC HTP HDA HMP HGI HEP".split())  # noqa: SIM905

_GAF_COLUMNS = 13  # Up to the taxon. Spreadsheets drop empty cells at the end of a row.
# Headings that say where the protein and its terms are, best first, with only their letters.
_PROTEIN_HEADINGS = ("protein", "proteinid", "entry", "entryid", "accession", "geneproductid", "id", "gene")
_TERM_HEADINGS = ("goid", "goterm", "term")
# In a list, or in brackets after its name, as UniProt exports it. GO:123 is caught as a broken one.
_LISTED_ID = re.compile(r"(?<!\w)GO[:_]\d\w*", re.IGNORECASE)


@dataclass
class Annotations:
    terms: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # Protein → GO ids.
    dropped: Counter[str] = field(default_factory=Counter)  # Reason → rows.
    dates: dict[str, dict[str, date]] = field(default_factory=dict)  # Protein → GO id → its earliest.


def read_annotations(source: Source, *, all_evidence: bool = False, dated: bool = False) -> Annotations:
    """In a table, the protein comes first and GO ids follow, unless a header names their columns.

    Of a GAF, rows with NOT or ND are dropped, and by default so is evidence that is not experimental.
    """
    name, annotations = source_name(source), Annotations()
    started, headings = False, list[str]()
    for number, cells in rows(source):
        if len(cells) >= _GAF_COLUMNS and go_id(cells[4]) and cells[8].upper() in ("F", "P", "C"):
            protein, listed, reason = cells[1], [cells[4]], reason_to_drop(cells[3], cells[6], all_evidence)
        else:
            protein, listed = _protein_and_terms(cells, headings)
            reason = "with NOT" if any(map(_is_negation, cells[1:])) else None
        if go_id(protein):
            raise InputError(f"{name}, line {number}: the GO id comes first. Put the protein first.")
        if broken := [text for text in listed if not go_id(text)]:
            raise InputError(f"{name}, line {number}: {broken[0]!r} is not a GO id, which has seven digits.")
        if listed and not protein:
            raise InputError(f"{name}, line {number} has a GO id but no protein.")
        if not listed and not started:
            headings = [re.sub("[^a-z]", "", cell.lower()) for cell in cells]
            continue
        if not listed:
            reason = "with no GO id"
        elif not reason:
            annotations.terms[protein].update(filter(None, map(go_id, listed)))
            if dated:
                _add_date(annotations.dates.setdefault(protein, {}), cells)
        started = True
        if reason:
            annotations.dropped[reason] += 1
    if not started:
        raise InputError(f"{name} has no annotations. Give a GAF, or rows of a protein and a GO id.")
    if not annotations.terms:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in annotations.dropped.items())
        raise InputError(f"Every row of {name} was dropped: {reasons}. See --all-evidence.")
    annotations.terms = dict(annotations.terms)
    return annotations


def _add_date(dates: dict[str, date], gaf: list[str]) -> None:
    with suppress(IndexError, ValueError):
        day, term = date.fromisoformat(gaf[13]), go_id(gaf[4]) or ""
        dates[term] = min(day, dates.get(term, day))


def _protein_and_terms(cells: list[str], headings: list[str]) -> tuple[str, list[str]]:
    named = dict(zip(headings, cells, strict=False)) if len(headings) > 1 else {}
    protein = next((named[heading] for heading in _PROTEIN_HEADINGS if heading in named), cells[0])
    # Other columns, such as QuickGO's "with/from", can hold GO ids that are not annotations.
    terms = [named[heading] for heading in _TERM_HEADINGS if heading in named and len(cells) <= len(headings)]
    return protein, _LISTED_ID.findall("\t".join(terms or cells))


def _is_negation(qualifier: str) -> bool:
    return "NOT" in qualifier.upper().split("|")


def reason_to_drop(qualifier: str, evidence: str, all_evidence: bool) -> str | None:
    evidence = evidence.upper()
    if _is_negation(qualifier):
        return "with NOT"
    if evidence == "ND":
        return "with no data (ND)"
    return None if all_evidence or evidence in EXPERIMENTAL else "without experimental evidence"
