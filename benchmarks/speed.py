"""Residues a second of gose against fair-esm, with the same weights, threads and proteins.

    python -m benchmarks.speed proteome.fasta

gose is timed from sequences to GO scores, and fair-esm for the embedding alone. With more rounds
they take turns, which evens out a changing load on the machine.
"""

import argparse
import random
import time

import numpy as np
import torch

from benchmarks.peer import embed_as_deepgo2_does, load_fair_esm, padding_share
from gose import Predictor
from gose.formats.fasta import FastaFile
from gose.settings import WINDOW


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("fasta")
    parser.add_argument("--proteins", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    arguments = parser.parse_args()

    torch.set_num_threads(arguments.threads)
    with FastaFile(arguments.fasta) as records:
        # deepgo2 cuts longer proteins short, so the two would not do the same work on them.
        usable = sorted({record.sequence for record in records if 0 < len(record.sequence) <= WINDOW})
    sequences = random.Random(0).sample(usable, min(arguments.proteins, len(usable)))
    residues = sum(map(len, sequences))
    predictor = Predictor(device="cpu", threads=arguments.threads)
    peer = load_fair_esm(predictor.encoder.recipe.encoder)

    few = sequences[:: len(sequences) // 4 + 1]  # Also warms both up.
    ours = np.stack(list(predictor.encoder.embed(few)))[:, -peer.embed_dim :]
    difference = np.abs(ours - embed_as_deepgo2_does(peer, few).numpy()).max()
    print(f"Embeddings differ by at most {difference:.1e}")
    print(f"{len(sequences)} proteins, {residues:,} residues, {arguments.threads} threads")
    print(f"{padding_share(sequences):.0%} of fair-esm's tokens are padding")
    runs = {
        "gose": lambda: predictor.predict(sequences),
        "fair-esm": lambda: embed_as_deepgo2_does(peer, sequences),
    }
    seconds = dict.fromkeys(runs, 0.0)
    for _ in range(arguments.rounds):
        for name, run in runs.items():
            started = time.perf_counter()
            run()
            seconds[name] += (taken := time.perf_counter() - started)
            print(f"{name}: {residues / taken:,.0f} residues a second", flush=True)
    print(f"Ratio: {seconds['fair-esm'] / seconds['gose']:.2f}")


if __name__ == "__main__":
    main()
