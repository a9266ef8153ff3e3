"""DIAMOND (Buchfink et al. 2021), an outside program. Sequences go to it by number, never by name."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gose.errors import PackError

_COLUMNS = ("qseqid", "sseqid", "bitscore", "pident", "qcovhsp")


class Hit(NamedTuple):
    target: int
    bits: float
    identity: float  # Of the alignment, from 0 to 1.
    coverage: float  # The share of the query that is aligned.


def program() -> str:
    if found := shutil.which("diamond"):
        return found
    raise PackError(
        "DIAMOND is not on the PATH. Install it with `apt install diamond-aligner`, `brew install diamond`, "
        "or from https://github.com/bbuchfink/diamond."
    )


def make_database(sequences: Iterable[str], database: Path, threads: int | None = None) -> None:
    """The name of `database` must end in .dmnd."""
    with tempfile.TemporaryDirectory() as folder:
        _run("makedb", "--in", _numbered(sequences, folder), "--db", database.resolve(), threads=threads)


def search(
    sequences: Iterable[str], database: Path, options: Sequence[str], threads: int | None = None
) -> Iterator[tuple[int, Hit]]:
    """Each hit, with the number of its query."""
    with tempfile.TemporaryDirectory() as folder:
        files = ("--query", _numbered(sequences, folder), "--db", database.resolve())
        output = ("--out", table := Path(folder, "hits"), "--tmpdir", folder, "--outfmt", "6", *_COLUMNS)
        # Without the last option, a peptide such as GATC would be refused as DNA.
        _run("blastp", *files, *output, *options, "--ignore-warnings", threads=threads)
        with table.open(encoding="ascii") as lines:
            for query, target, bits, *percentages in map(str.split, lines):
                shares = (round(float(percent) / 100, 3) for percent in percentages)
                yield int(query), Hit(int(target), float(bits), *shares)


def _numbered(sequences: Iterable[str], folder: str) -> Path:
    with (fasta := Path(folder, "proteins.fasta")).open("w", encoding="ascii") as file:
        file.writelines(f">{number}\n{sequence}\n" for number, sequence in enumerate(sequences))
    return fasta


def _run(*arguments: str | Path, threads: int | None) -> None:
    command = [program(), *arguments, *["--threads", str(threads)] * bool(threads)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        raise PackError(f"DIAMOND failed: {said[-1] if said else f'exit status {done.returncode}'}")
