"""From the lines of one record, as people have them, to the letters that ESM2 reads."""

import re
from collections.abc import Sequence

from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Data.IUPACData import protein_letters_3to1
from Bio.Seq import translate

from gose.errors import InputError
from gose.settings import MAX_RESIDUES

COULD_BE_DNA = "only nucleotide letters, but read as a protein"

_SHORTEST_DNA = 30  # A shorter run of these letters can be a real peptide.
SHORTEST_RELIABLE = 20
_CAPITALS = re.compile("[A-Z]*")
_NUCLEOTIDE_CODES = re.compile("[ACGTUNRYSWKMBDHVX]*")
_NUMBERING = re.compile(r"^\d+|(?<!\S)\d+(?!\S)|(?<!\d)\d+$")
_NOT_A_RESIDUE = re.compile(r"[^A-Za-z*.\-]")
_WORDS = frozenset({"sequence", "sequences", "protein", "proteins", "available", "found", "file"})
_CODE = "|".join(protein_letters_3to1)
_THREE_LETTER_CODES = re.compile(rf"(?:(?:{_CODE})[ -]?){{3,}}+|(?i:(?:(?:{_CODE})(?:[ -]|$)){{3,}}+)")


class BadRecord(Exception):
    """A record cannot be used. The message says why."""


class Nucleotides(BadRecord):
    def __init__(self) -> None:
        super().__init__("it is DNA or RNA. If it is a coding sequence, use --translate")


class TooLong(BadRecord):
    def __init__(self, limit: int = MAX_RESIDUES) -> None:
        super().__init__(f"it is longer than the limit of {limit:,} residues")


def unnumbered(line: str) -> list[str]:
    """The blocks of a sequence line, without the positions that GenBank and EMBL print.

    >>> unnumbered("61 mktayiakqr qisf")
    ['mktayiakqr', 'qisf']
    """
    return _NUMBERING.sub("", line).split()


def check_genetic_code(code: int) -> None:
    if code not in unambiguous_dna_by_id:
        raise InputError(f"NCBI has no genetic code {code}. Choose from {sorted(unambiguous_dna_by_id)}.")


def read_residues(lines: Sequence[tuple[int, str]], genetic_code: int | None = None) -> tuple[str, list[str]]:
    """The protein in some numbered lines, and what had to be assumed. With a code, DNA is translated."""
    warnings = []
    letters = "".join([line for _, line in lines])
    if not _CAPITALS.fullmatch(letters):
        letters = "".join(_letters(number, line) for number, line in lines).upper()
    # Alone, a dot is a stop codon, as gffread writes it. Among gaps it is a gap.
    aligned = "-" in letters or ".." in letters
    if (ungapped := letters.replace("-", "").replace("." if aligned else "-", "")) != letters:
        letters = ungapped
        warnings.append("alignment gaps removed")
    if letters and _only_nucleotides(letters):
        if genetic_code is not None:
            letters = _translate(letters, genetic_code, warnings)
        elif len(letters) >= _SHORTEST_DNA and len(set(letters) & set("ACGTU")) >= 3:
            raise Nucleotides
        else:
            warnings.append(COULD_BE_DNA)
    elif letters and genetic_code is not None:
        warnings.append("already a protein, so not translated")
    letters = letters.rstrip("*.")
    for symbols, warning in (("*.", "stop codon inside the sequence, read as X"), ("J", "J read as X")):
        if any(symbol in letters for symbol in symbols):
            letters = letters.translate(dict.fromkeys(map(ord, symbols), "X"))
            warnings.append(warning)
    if not letters:
        raise BadRecord("it has no sequence")
    if len(letters) > MAX_RESIDUES:
        raise TooLong
    if not letters.strip("X"):
        raise BadRecord("it has no known residue, only X")
    if letters.count("X") > len(letters) / 2:
        warnings.append("mostly X, so its scores mean little")
    if len(letters) < SHORTEST_RELIABLE:
        warnings.append(f"under {SHORTEST_RELIABLE} residues, so its scores mean little")
    return letters, warnings


def _letters(number: int, line: str) -> str:
    if _CAPITALS.fullmatch(line):
        return line
    blocks = unnumbered(line)
    letters = "".join(blocks)
    if _THREE_LETTER_CODES.fullmatch(" ".join(blocks)):
        raise BadRecord(f"line {number} has three-letter codes. Write one letter for each residue")
    # Nearly every letter is a residue, so words would pass, such as BioMart's "Sequence unavailable".
    capitalised = len(blocks) > 1 and blocks[0].istitle() and len(blocks[0]) not in (1, 10)
    if capitalised or (len(blocks) > 1 and not _WORDS.isdisjoint(block.lower() for block in blocks)):
        raise BadRecord(f"line {number} is text, not residues: {line[:40]!r}")
    if stray := _NOT_A_RESIDUE.search(letters):
        raise BadRecord(f"{stray[0]!r} on line {number} is not an amino acid. Remove it or write X")
    return letters


def _only_nucleotides(letters: str) -> bool:
    if not _NUCLEOTIDE_CODES.fullmatch(letters):
        return False
    return sum(map(letters.count, "ACGTUN")) >= 0.9 * len(letters)


def _translate(bases: str, code: int, warnings: list[str]) -> str:
    bases = bases.replace("U", "T").replace("X", "N")
    if spare := len(bases) % 3:
        bases = bases[:-spare]
        warnings.append("length not a multiple of three, so the last bases were dropped")
    protein = str(translate(bases, table=code))
    # A wrong frame has a stop about every 21 codons. A selenoprotein or a readthrough has one or two.
    if (stops := protein.rstrip("*").count("*")) > max(1, len(protein) // 100):
        raise BadRecord(f"its first frame has {stops} stop codons. Call genes first, or set --genetic-code")
    # Whichever codon starts a whole gene, the ribosome reads it as methionine.
    if protein.endswith("*") and bases[:3] in ("GTG", *unambiguous_dna_by_id[code].start_codons):
        protein = "M" + protein[1:]
    return protein
