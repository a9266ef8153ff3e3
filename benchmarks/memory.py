"""Peak memory of `gose predict` for 500 proteins, for 5,000, and for one of 35,000 residues.

python -m benchmarks.memory proteome.fasta [more.fasta ...]

The 5,000 are the shortest, to save time. The long protein shows what full windows need.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gose.formats.fasta import FastaFile


def measure(label: str, sequences: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "proteins.fasta")
        fasta.write_text("".join(f">p{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
        started = time.perf_counter()
        command = [Path(sys.executable).with_name("gose"), "predict", fasta, "-o", Path(folder, "out.tsv")]
        _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit(f"gose failed on {label}.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    residues = sum(map(len, sequences))
    print(
        f"{label}, {residues:,} residues: {peak / 1e6:,.0f} MB, {time.perf_counter() - started:,.0f} s",
        flush=True,
    )


def main() -> None:
    distinct: dict[str, None] = {}
    for file in sys.argv[1:]:
        with FastaFile(file) as records:
            distinct |= dict.fromkeys(record.sequence for record in records if not record.skipped)
    if len(distinct) < 5000:
        sys.exit(f"This needs 5,000 different proteins, and got {len(distinct):,}.\n\n{__doc__}")
    sequences = sorted(distinct, key=len)[:5000]
    measure("1 protein", ["".join(sequences)[:35_000]])
    measure("500 proteins", sequences[::10])
    measure("5,000 proteins", sequences)


if __name__ == "__main__":
    main()
