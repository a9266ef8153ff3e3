"""What stands above the first `>`: a title, a bare sequence, or a file of another kind."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from gose.errors import InputError
from gose.formats.residues import unnumbered

Line = tuple[int, str]  # Its number, and its text.

_OTHER_FORMATS = (
    (r"@[^\n]*\n[A-Za-z.]+\n\+", "FASTQ, which holds sequencing reads. Assemble them and call genes first"),
    (r"@(HD|SQ)\t", "a SAM alignment. Give protein sequences"),
    (r"LOCUS {2,}\S", "a GenBank flat file. Export its proteins as FASTA"),
    (r"ID {3}\S", "a UniProt or EMBL flat file. Export its proteins as FASTA"),
    (r"##gff-version", "GFF. Give the proteins as FASTA, and this file with --gff"),
    (r"CLUSTAL|# STOCKHOLM|#NEXUS", "an alignment that is not in FASTA format. Export it as FASTA"),
    (r"HEADER {4}|ATOM {2}|data_\w+\n#", "a structure file. Export its sequence as FASTA"),
    (r"(?i)<!doctype html|<html|<\?xml", "a web page or XML. If a download failed, fetch it again"),
    (r">[PF]1;\S+\n", "in PIR format. Export it as FASTA"),
)
_SHORTEST_UNMISTAKABLE = 20  # No word is this long.
_WIDEST_WRAP = 200


def refuse_other_formats(name: str, first_lines: Sequence[str]) -> None:
    start = "\n".join(first_lines)
    for pattern, what in _OTHER_FORMATS:
        if re.match(pattern, start):
            raise InputError(f"{name} is {what}.")


def split_preamble(
    name: str, lines: Sequence[Line], *, headers_follow: bool
) -> tuple[list[Line], list[Line]]:
    """The title lines, and the lines of a sequence that has no header."""
    widths = [_residue_count(text) for _, text in lines]
    shortest = _SHORTEST_UNMISTAKABLE if headers_follow else 1
    # A sequence's first line is its widest. A short word above a longer line is a title.
    widest_below = list(accumulate((width or math.inf for width in reversed(widths)), max))[::-1]
    starts = (
        i for i, w in enumerate(widths) if w >= _SHORTEST_UNMISTAKABLE or shortest <= w == widest_below[i]
    )
    start = next(starts, len(lines))
    if start == len(lines) and not headers_follow:
        raise InputError(
            f"{name} is not FASTA: no line starts with '>', and {lines[0][1][:40]!r} is not a sequence. "
            "Put '>' and a name on a line above each protein."
        )
    *full, last = [
        w for w, (_, text) in zip(widths[start:], lines[start:], strict=True) if unnumbered(text)
    ] or [0]
    if full and (len(set(full)) > 1 or not 0 < last <= full[0] or full[0] > _WIDEST_WRAP):
        raise InputError(
            f"{name} has lines of uneven length with no '>' above them, from line {lines[start][0]}. "
            "They could be one protein or several. Put '>' and a name on a line above each protein."
        )
    return list(lines[:start]), list(lines[start:])


def _residue_count(line: str) -> int:
    """0 unless the line is one run of letters, or blocks of ten."""
    blocks = unnumbered(line)
    letters = "".join(blocks)
    in_blocks = all(len(block) == 10 for block in blocks[:-1]) and (len(blocks) < 2 or len(blocks[-1]) <= 10)
    one_case = letters.isupper() or letters.islower() or len(letters) >= _SHORTEST_UNMISTAKABLE
    return (
        len(letters)
        if in_blocks and one_case and re.fullmatch(r"[A-Za-z*.\-]+", letters) and letters.strip("*.-")
        else 0
    )
