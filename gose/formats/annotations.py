"""Known annotations: GAF, or a table of proteins and GO ids."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gose.errors import InputError
from gose.formats.streams import Source, source_name
from gose.formats.tables import go_id, rows

# The codes that CAFA and DeepGO count as experimental.
EXPERIMENTAL = frozenset("EXP IDA IPI IMP IGI IEP TAS IC HTP HDA HMP HGI HEP".split())  # noqa: SIM905

_GAF_COLUMNS = 15
# An id in a list, or in brackets after its name, as UniProt exports it.
_LISTED_ID = re.compile(r"(?<![\w:])GO[:_]\w+", re.IGNORECASE)


@dataclass
class Annotations:
    terms: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # Protein → GO ids.
    dropped: Counter[str] = field(default_factory=Counter)  # Reason → rows.


def read_annotations(source: Source, *, all_evidence: bool = False) -> Annotations:
    """In a table, the protein comes first and GO ids follow in any column. Rows above those are titles.

    Of a GAF, rows with NOT or ND are dropped, and by default so is evidence that is not experimental.
    """
    name, annotations = source_name(source), Annotations()
    started = False
    for number, cells in rows(source):
        if len(cells) >= _GAF_COLUMNS - 2 and go_id(cells[4]) and cells[8].upper() in ("F", "P", "C"):
            protein, listed, reason = cells[1], [cells[4]], _reason_to_drop(cells, all_evidence)
        else:
            protein, listed = cells[0], _LISTED_ID.findall("\t".join(cells[1:]))
            reason = "with NOT" if any(map(_is_negation, cells[1:])) else None
        # A column called GO_term is a heading, but GO:123 is a broken id.
        listed = [text for text in listed if any(map(str.isdigit, text))]
        if go_id(protein):
            raise InputError(f"{name}, line {number}: the GO id comes first. Put the protein first.")
        if broken := [text for text in listed if not go_id(text)]:
            raise InputError(f"{name}, line {number}: {broken[0]!r} is not a GO id, which has seven digits.")
        if listed and not protein:
            raise InputError(f"{name}, line {number} has a GO id but no protein.")
        if not listed:
            reason = "with no GO id" if started else None
        elif not reason:
            annotations.terms[protein].update(filter(None, map(go_id, listed)))
        started |= bool(listed)
        if reason:
            annotations.dropped[reason] += 1
    if not started:
        raise InputError(f"{name} has no annotations. Give a GAF, or rows of a protein and a GO id.")
    if not annotations.terms:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in annotations.dropped.items())
        raise InputError(f"Every row of {name} was dropped: {reasons}. See --all-evidence.")
    annotations.terms = dict(annotations.terms)
    return annotations


def _is_negation(qualifier: str) -> bool:
    return "NOT" in qualifier.upper().split("|")


def _reason_to_drop(gaf: list[str], all_evidence: bool) -> str | None:
    evidence = gaf[6].upper()
    if _is_negation(gaf[3]):
        return "with NOT"
    if evidence == "ND":
        return "with no data (ND)"
    return None if all_evidence or evidence in EXPERIMENTAL else "without experimental evidence"
