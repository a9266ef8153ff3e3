"""gose, fair-esm, transformers and esm-cpp side by side, with the same weights, proteins and cores.

    pip install transformers && pip install --no-deps esm-cpp
    python -m benchmarks.speed proteome.fasta

Each is a whole command. gose goes from FASTA to a table of GO terms, and the peers stop at ESM2's output.
With another --encoder, which the shipped model was not trained on, gose stops there too.
"""

import argparse
import json
import os
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from benchmarks.turns import GOSE, Run, alone, sample, take_turns, write_fasta
from gose.settings import DEFAULT_ENCODER

# Seconds a turn. The slower get longer ones, so that all end at about the same time.
TURNS = {"gose": 2, "gose, exact": 3, "fair-esm": 10, "transformers": 4, "esm-cpp": 4}
ESM_CPP_EVERY = 25  # It gets only some of the proteins. Without AVX-512 it would need hours for all.


def operations(encoder: str, sequences: list[str]) -> int:
    """The multiplications and additions in ESM2's matrix products."""
    config = json.loads(Path(hf_hub_download(encoder, "config.json")).read_text())
    layers, width = config["num_hidden_layers"], config["hidden_size"]
    return sum(2 * layers * width * n * (12 * width + 2 * n) for n in (len(s) + 2 for s in sequences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fasta")
    parser.add_argument("--proteins", type=int, default=300)
    parser.add_argument("--cores", type=int, help="default: all")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    arguments = parser.parse_args()
    cores, device = sorted(os.sched_getaffinity(0))[: arguments.cores], arguments.device
    names = [name for name in TURNS if device == "cpu" or name != "esm-cpp"]
    sequences, outputs = sample(arguments.fasta, arguments.proteins), count()
    peer = (sys.executable, "-m", "benchmarks.peer")

    def command(name: str, fasta: Path) -> tuple[object, ...]:
        if not name.startswith("gose"):
            return (*peer, name, device, arguments.encoder, fasta)
        verb = ("predict", "--no-reference")
        verb = verb if arguments.encoder == DEFAULT_ENCODER else ("embed", "--encoder", arguments.encoder)
        options = ("--device", device, "--precision", "fast" if name == "gose" else "exact")
        return (GOSE, *verb, fasta, *options, "-o", fasta.with_name(f"out{next(outputs)}"))

    with tempfile.TemporaryDirectory() as folder:
        short = write_fasta(Path(folder, "short.fasta"), ["MKT"])
        given = dict.fromkeys(names, sequences)
        if "esm-cpp" in given:
            given["esm-cpp"] = sorted(sequences, key=len)[ESM_CPP_EVERY // 2 :: ESM_CPP_EVERY]
        starts = {n: min(alone(*command(n, short), cores=cores).seconds for _ in range(2)) for n in names}
        peak = float(alone(*peer, "peak", device, cores=cores).log)
        runs = {n: Run(*command(n, write_fasta(Path(folder, n), given[n])), cores=cores) for n in names}
        take_turns({(run,): TURNS[name] for name, run in runs.items()})

    print(f"{len(sequences):,} proteins, {sum(map(len, sequences)):,} residues, {len(cores)} cores, {device}")
    print(f"The float32 matrix peak is {peak / 1e9:,.0f} GFLOP/s. {runs['fair-esm'].log.strip()}")
    print("", "residues/s", "ratio", "start-up, s", "after it", "ratio", "of peak", "MB", sep="\t")
    busy = {name: run.seconds - starts[name] for name, run in runs.items()}
    rates = {n: sum(map(len, given[n])) / np.array([runs[n].seconds, busy[n]]) for n in names}
    for name, (whole, after) in rates.items():
        ratios = rates[name] / rates["fair-esm"]
        share = operations(arguments.encoder, given[name]) / busy[name] / peak
        print(
            f"{name}\t{whole:,.0f}\t{ratios[0]:.2f}\t{starts[name]:.1f}\t{after:,.0f}\t{ratios[1]:.2f}\t"
            f"{share:.0%}\t{runs[name].megabytes:,.0f}"
        )


if __name__ == "__main__":
    main()
