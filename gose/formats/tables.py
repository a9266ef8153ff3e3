"""Rows of a small delimited file, however a spreadsheet or a person saved it."""

import csv
import re
from collections.abc import Iterator

from gose.errors import InputError
from gose.formats.streams import Source, open_text, source_name

_GO_ID = re.compile(r"GO[:_](\d{7})", re.IGNORECASE)


def go_id(text: str) -> str | None:
    """A GO id in its standard spelling, or None if the text is not one.

    >>> go_id("go_0005737")
    'GO:0005737'
    """
    match = _GO_ID.fullmatch(text)
    return f"GO:{match[1]}" if match else None


def rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells, without empty rows and `#` or `!` comments.

    A line is split at tabs if it has any. Otherwise the semicolon, comma or space that comes first wins.
    """
    with open_text(source) as text:
        for number, line in enumerate(text, start=1):
            line = line.lstrip("\ufeff")
            if "\t" in line.strip():
                separator = "\t"
            else:
                first = re.search(r"\s*([;,])|\S(?=\s+[^\s;,])", line)
                separator = (first and first[1]) or " "
                line = " ".join(line.split())
            try:
                # Quotes are read only where they wrap a cell. In GAF a lone one is part of a name.
                quoted = '"' in line and line.count('"') % 2 == 0
                cells = (
                    next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                    if quoted
                    else line.split(separator)
                )
            except csv.Error as error:
                raise InputError(f"{source_name(source)}, line {number}: {error}.") from None
            cells = [cell.strip() for cell in cells]
            if any(cells) and not cells[0].startswith(("#", "!")):
                yield number, cells
