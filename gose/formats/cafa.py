"""Read CAFA's files: predictions from any tool, and information accretion."""

import math
from collections.abc import Iterator

from gose.errors import InputError
from gose.formats.streams import Source, source_name
from gose.formats.tables import go_id, rows

_KEYWORDS = ("AUTHOR", "MODEL", "KEYWORDS", "ACCURACY", "END")
_ASPECT_NAMES = ("MF", "BP", "CC")


def read_scores(source: Source) -> Iterator[tuple[str, str, float]]:
    """Rows of protein, GO id and score, in the classic layout or Kaggle's, or gose's own table."""
    name = source_name(source)
    started, models = False, 0
    for number, cells in rows(source):
        if not (term := go_id(cells[1]) if len(cells) > 1 else None):
            keyword = cells[0].upper().partition(" ")[0]
            models += keyword == "MODEL"
            if models > 1 and started:
                raise InputError(f"{name}, line {number}: a second MODEL starts. Give one model in a file.")
            is_data = started or (len(cells) == 3 and "." in cells[2] and 0 <= _number(cells[2:]) <= 1)
            if is_data and keyword not in _KEYWORDS:
                raise InputError(f"{name}, line {number}: expected a protein, a GO id and a score.")
            continue
        started = True
        values = cells[3:] if len(cells) > 3 and cells[2].upper() in _ASPECT_NAMES else cells[2:]
        score = _number(values)
        if not 0 <= score <= 1:
            raise InputError(f"{name}, line {number}: expected a score from 0 to 1 after the GO id.")
        yield cells[0], term, score
    if not started:
        raise InputError(f"{name} has no predictions. Give rows of a protein, a GO id and a score.")


def read_weights(source: Source) -> dict[str, float]:
    """Rows of GO id and information accretion. As in cafaeval, an infinite weight counts as 0."""
    name = source_name(source)
    weights: dict[str, float] = {}
    for number, cells in rows(source):
        term, weight = go_id(cells[0]), _number(cells[1:])
        if not term and not weights and (math.isnan(weight) or "." not in cells[1]):
            continue  # A title or a header.
        # Published tables hold rounding errors such as -0.0 and -1e-16.
        if not term or not weight > -1e-6:
            raise InputError(f"{name}, line {number}: expected a GO id and a weight of 0 or more.")
        weights[term] = max(weight, 0.0) if math.isfinite(weight) else 0.0
    if not weights:
        raise InputError(f"{name} has no weights. Give rows of a GO id and its information accretion.")
    return weights


def _number(cells: list[str]) -> float:
    """The first cell, with a decimal point or comma. NaN if it is no number."""
    # In a comma-separated file, a decimal comma that is not quoted splits the number in two.
    split = len(cells) > 1 and cells[0].isdigit() and cells[1].isdigit()
    try:
        return math.nan if split else float(cells[0].replace(",", "."))
    except (IndexError, ValueError):
        return math.nan
