"""Interactions: an edge list, STRING's links or its web export, or a BioGRID table."""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice

from gose.errors import InputError, TooLarge
from gose.formats.streams import Source, source_name
from gose.formats.tables import COMMENT_MARKS, rows

Names = tuple[str, ...]
"""All that a row calls one protein, the surest first."""
_Row = tuple[int, list[str]]

STRING_CUTOFF = 700  # STRING's "high confidence", which the published models use.
MAX_EDGES = 20_000_000
_HEAD = 40  # Rows that are looked at to tell the layout.
_HEADING = re.compile(
    r"(?i)#?\s*(protein|gene|node|interactor|source|target|from|to|drug|disease|entity|id|partner|head|tail|uniprot)"
    r"[ _-]?(id|name)?[ _-]?[12ab]?"
)
_NUMBERED = re.compile(r"(?=.*\d)\S+")
_STRING_ID = re.compile(r"\d+\.(\S*[A-Za-z]\S*)")
_BIOGRID_NAMES = (
    "swiss-prot accessions",
    "trembl accessions",
    "refseq accessions",
    "systematic name",
    "official symbol",
)


def read_edges(
    source: Source, dropped: Counter[str], min_score: float | None = None
) -> Iterator[tuple[Names, Names]]:
    """`dropped` counts the rows that are left out, by reason, such as BioGRID's genetic interactions."""
    name, found = source_name(source), rows(source, comments=True)
    head = list(islice(found, _HEAD))
    headers = ((i + 1, header) for i, (_, cells) in enumerate(head) if (header := _header(cells, head[:i])))
    start, headings = next(headers, (0, []))
    head = [row for row in head[start:] if not _is_comment(row)]
    while not headings and len(head) > 2 and _is_title(head[0][1], head[1:]):
        del head[0]
    body = chain(head, (row for row in found if not _is_comment(row)))
    ends = _biogrid_ends(headings) or (lambda cells: tuple(map(_with_local_id, cells[:2])))
    reason_to_drop, kept = _filter(name, headings, head, min_score), 0
    for number, cells in body:
        try:
            (first, second), reason = ends(cells), reason_to_drop(cells)
            if not (first and second):
                raise ValueError
        except (ValueError, IndexError):
            text = " ".join(cells)[:60]
            raise InputError(
                f"{name}, line {number}: a row needs two ids, and any score as a number: {text!r}."
            ) from None
        if reason:
            dropped[reason] += 1
        elif (kept := kept + 1) > MAX_EDGES:
            raise TooLarge(f"{name} has more than {MAX_EDGES:,} interactions. Raise --min-score.")
        else:
            yield first, second
    if not kept:
        why = "".join(f" {number:,} were dropped {reason}." for reason, number in dropped.items())
        raise InputError(f"{name} has no pair. Give two ids on each line.{why}")


def _header(cells: list[str], above: list[_Row]) -> list[str]:
    """Its headings, if the row is a header."""
    # In a file with commas, a header with spaces has been split at those.
    for split in (cells, re.split("[,;]", " ".join(cells))):
        headings = [cell.lower().strip("# ") for cell in split]
        # gene1 and gene2 can be ids too. A score beside them, or such rows above, show that they are.
        is_data = any(re.fullmatch(r"[\d.]+", cell) for cell in headings[2:])
        is_data |= sum(len(row[1]) == len(split) and not _is_comment(row) for row in above) > 1
        named = len(headings) > 1 and all(map(_HEADING.fullmatch, headings[:2])) and not is_data
        if named or "official symbol interactor a" in headings:
            return headings
    return []


def _is_title(cells: list[str], below: list[_Row]) -> bool:
    """It lacks two ids, and is not as wide as most rows. Or it has none, where all the rows have two."""
    known = {name for _, row in below for name in row[:2]}
    ids = sum(cell in known or _NUMBERED.fullmatch(cell) is not None for cell in cells[:2] if cell)
    own, *widths = (len(list(filter(None, each))) for each in (cells, *(row for _, row in below)))
    return ids < 2 if own != statistics.mode(widths) else not ids and all(map(_NUMBERED.fullmatch, known))


def _is_comment(row: _Row) -> bool:
    return row[1][0].startswith(COMMENT_MARKS)


def _with_local_id(cell: str) -> Names:
    """STRING puts the taxon in front, as in 4932.YAL001C."""
    return (cell, found[1]) if (found := _STRING_ID.fullmatch(cell)) else (cell,) if cell else ()


def _biogrid_ends(headings: list[str]) -> Callable[[list[str]], tuple[Names, ...]] | None:
    sides = [[f"{kind} interactor {side}" for kind in _BIOGRID_NAMES] for side in "ab"]
    columns = [[headings.index(heading) for heading in side if heading in headings] for side in sides]

    def ends(cells: list[str]) -> tuple[Names, ...]:
        return tuple(
            tuple(n for i in side for n in cells[i].split("|") if n.strip("-")) or ("-",) for side in columns
        )

    return ends if all(columns) else None


def _filter(
    name: str, headings: list[str], head: list[_Row], cutoff: float | None
) -> Callable[[list[str]], str | None]:
    if "experimental system type" in headings:
        if cutoff is not None:
            raise InputError(f"BioGRID's scores have no common scale, so {name} takes no --min-score.")
        kind = headings.index("experimental system type")
        return lambda cells: None if cells[kind].lower() == "physical" else "as genetic, not physical"
    bare_links = not headings and all(len(c) > 2 and all(map(_STRING_ID.fullmatch, c[:2])) for _, c in head)
    if "combined_score" in headings or bare_links:
        # Its downloads count to 1,000, and its web export to 1.
        column, least = (
            headings.index("combined_score") if headings else -1,
            _per_mille(cutoff, STRING_CUTOFF),
        )
        return lambda cells: (
            None if _per_mille(_number(cells, column)) >= least else f"with a score under {least:g}"
        )
    if cutoff is None:
        return lambda _: None
    return lambda cells: None if _number(cells, 2) >= cutoff else f"with a score under {cutoff:g}"


def _number(cells: list[str], column: int) -> float:
    return float(cells[column].replace(",", "."))


def _per_mille(score: float | None, default: float = 0) -> float:
    return default if score is None else round(score * 1000, 6) if score <= 1 else score
