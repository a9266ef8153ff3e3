"""What a GPU gets, run on the CPU."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from gose.formats.fasta import FastaFile, Record
from gose.models.devices import CPU
from gose.models.encoder.batching import Batcher
from gose.models.encoder.checkpoint import load_checkpoint
from gose.models.encoder.encoder import Encoder
from gose.models.encoder.esm2 import Esm2, Window
from gose.models.encoder.torch_layers import TorchLayers
from gose.models.encoder.weights import Weights
from gose.models.function.proteins import Batch
from gose.settings import DEFAULT_ENCODER
from support import EXAMPLES, SMALL_ENCODER, random_protein


def test_a_batch_starts_when_it_is_full_or_wanted():
    batches = []

    def compute(windows):
        batches.append([window.residues for window in windows])
        return [window.residues.lower() for window in windows]

    with ThreadPoolExecutor(1) as pool:
        batcher = Batcher(pool, compute, residues=5)
        awaited = [batcher.add(Window(text)) for text in ("AA", "CCC", "DDDDDDD", "E", "F")]
        assert (awaited[2](), batches) == ("ddddddd", [["AA", "CCC"], ["DDDDDDD"]])
        assert [each() for each in awaited] == ["aa", "ccc", "ddddddd", "e", "f"]
        assert (batcher.add(Window("G"))(), batches[2:]) == ("g", [["E", "F"], ["G"]])


@pytest.fixture
def encoder():
    return Encoder(SMALL_ENCODER, layers=[2, 1], device="cpu", threads=1, precision="exact")


def test_packed_windows_do_not_see_each_other(encoder):
    sequences = [random_protein(length, length) for length in (30, 1, 1100, 77, 30, 200)]
    alone = np.stack(list(encoder.embed(sequences))), encoder.stretch_sums(sequences[2])
    encoder.batch_residues = 600
    np.testing.assert_allclose(np.stack(list(encoder.embed(sequences))), alone[0], atol=1e-4)
    np.testing.assert_allclose(encoder.stretch_sums(sequences[2]), alone[1], atol=1e-2)


def test_reading_keeps_whole_batches_ahead_of_the_results_and_no_more(encoder):
    encoder.batch_residues, read = 200, []
    sequences = (read.append(seed) or random_protein(10, seed) for seed in range(200))
    leads = [len(read) - done for done, _ in enumerate(encoder.embed(sequences))]
    assert set(leads[:140]) == {61}


def test_float16_keeps_the_scores(predictor):
    with FastaFile(EXAMPLES) as records:
        windows = [Window(record.sequence[:40]) for record in records][:2]
    means = []
    for dtype in (torch.float16, torch.float32):
        weights = Weights(load_checkpoint(DEFAULT_ENCODER))
        sums = Esm2(weights, TorchLayers(weights, CPU, dtype), (9, 12), CPU).residue_sums(windows)
        means.append(predictor._bundle.ensemble.means(Batch([Record("")] * 2, np.concatenate(sums) / 40)))
    assert 0 < np.abs(means[0] - means[1]).max() < 0.01
