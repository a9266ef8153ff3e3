"""How `gose predict` starts, and how its time and memory grow with the cores and the proteins.

python -m benchmarks.scaling proteome.fasta [--proteins N]
"""

import argparse
import os
import statistics
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.turns import GOSE, Run, alone, sample, take_turns, write_fasta


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta")
    parser.add_argument(
        "--proteins", type=int, default=130, help="in the small run. The large has ten times."
    )
    arguments, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))[:2]
    large = sample(arguments.fasta, 10 * arguments.proteins)
    small, numbers = set(sorted(large, key=len)[5::10]), count()
    small = [sequence for sequence in large if sequence in small]  # With the same spread of lengths.
    with tempfile.TemporaryDirectory() as folder:

        def predict(sequences: list[str], *options: object) -> tuple[object, ...]:
            fasta = write_fasta(Path(folder, f"{next(numbers)}.fasta"), sequences)
            return (GOSE, "predict", fasta, "--no-reference", "--device=cpu", "-o", f"{fasta}.tsv", *options)

        typical = min(large, key=lambda sequence: abs(len(sequence) - 300))
        commands = [predict([typical]), (sys.executable, "-c", "import torch")]
        rounds = [[alone(*command, cores=cores) for command in commands] for _ in range(5)]
        cold, torch = (statistics.median(run.seconds for run in runs) for runs in zip(*rounds, strict=True))
        print(
            f"One protein of {len(typical)} residues: {cold:.2f} s. import torch: {torch:.2f} s", flush=True
        )

        together = Run(*predict(twice := [*small, *(sequence[::-1] for sequence in small)]), cores=cores)
        apart = (Run(*predict(small), cores=cores[:1]), Run(*predict(twice[len(small) :]), cores=cores[1:]))
        take_turns({(together,): 2, apart: 2})
        ratio = statistics.mean(run.seconds for run in apart) / together.seconds
        print(f"Two cores give {ratio:.3f} of the throughput of two one-core runs side by side", flush=True)

        cache = ("--cache", Path(folder, "features"))
        few, many = Run(*predict(small), cores=cores), Run(*predict(large, *cache), cores=cores)
        take_turns({(few,): 1, (many,): 8})
        for run, sequences in ((few, small), (many, large)):
            size = f"{len(sequences):,} proteins, {sum(map(len, sequences)):,} residues"
            print(f"{size}: {run.seconds:.1f} s, {run.megabytes:,.0f} MB")
        after = (many.seconds - cold) / (few.seconds - cold)
        print(f"Ratio: {many.seconds / few.seconds:.2f}, or {after:.2f} after start-up", flush=True)

        again, start = (alone(*predict(each, *cache), cores=cores) for each in (large, [typical]))
        share = (again.cpu_seconds - start.cpu_seconds) / many.cpu_seconds
        print(f"Reading, scoring, propagating and writing: {share:.1%} of the large run's CPU time")
        giant = alone(*predict(["".join(large)[:35_000]]), cores=cores)
        print(f"One protein of 35,000 residues: {giant.seconds:.1f} s, {giant.megabytes:,.0f} MB")


if __name__ == "__main__":
    main()
