"""Rows of a delimited file, however a spreadsheet or a person saved it."""

import csv
import re
from collections.abc import Iterable, Iterator

from gose.errors import InputError
from gose.formats.streams import Source, open_text, source_name

COMMENT_MARKS = ("#", "!", "```")
_GO_ID = re.compile(r"GO[:_](\d{7})", re.IGNORECASE)
_FIRST_SEPARATOR = re.compile(r"([;,])|\S(?=\s+[^\s;,])")


def go_id(text: str) -> str | None:
    """A GO id in its standard spelling, or None if the text is not one.

    >>> go_id("go_0005737")
    'GO:0005737'
    """
    match = _GO_ID.fullmatch(text)
    return f"GO:{match[1]}" if match else None


def split_ids(texts: Iterable[str]) -> list[str]:
    """
    >>> split_ids(["GO:1, GO:2", "GO:3;"])
    ['GO:1', 'GO:2', 'GO:3']
    """
    return re.findall(r"[^\s,;]+", " ".join(texts))


def rows(source: Source, *, comments: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows, comments, or empty columns on the left."""
    with open_text(source) as text:
        yield from rows_in(text, source_name(source), comments=comments)


def rows_in(lines: Iterable[str], name: str, *, comments: bool = False) -> Iterator[tuple[int, list[str]]]:
    margin = None
    for number, line in enumerate(lines, start=1):
        try:
            cells = [cell.strip().strip("\0") for cell in _split(line.lstrip("\ufeff"))]
        except csv.Error as error:
            raise InputError(f"{name}, line {number}: {error}.") from None
        first = next((column for column, cell in enumerate(cells) if cell), None)
        if first is None:
            continue
        if cells[first].startswith(COMMENT_MARKS):
            yield from [(number, cells[first:])] * comments
            continue
        if margin is None and any(cells[first + 1 :]):
            margin = first
        yield number, cells[min(first, margin or 0) :]


def _split(line: str) -> list[str]:
    """At tabs if there are any. Otherwise at the semicolon, comma or space that comes first."""
    separator = "\t"
    if separator not in line.strip():
        line = " ".join(line.split())
        first = _FIRST_SEPARATOR.search(line)
        separator = (first and first[1]) or " "
    # Quotes are read only in pairs. In GAF a lone one is part of a name.
    if '"' in line and line.count('"') % 2 == 0:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return line.split(separator)
