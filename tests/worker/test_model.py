"""The real model, as a worker runs it."""

import pytest
import torch

from gose.errors import InputError
from gose.jobs.packing import pack
from gose.worker.model import ModelScorer
from gose.worker.scoring import Task
from support import random_protein


def test_a_long_protein_done_in_parts_gets_the_same_scores(predictor, stack):
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    scorer, sequence = ModelScorer(None, None, "cpu", 1), random_protein(1100, 0)
    with pytest.raises(InputError):
        scorer.run(Task(["MK?" * 20, "MKW"], "mean", residues=100))
    first = scorer.run(Task([sequence], "mean", residues=100))
    assert (first.residues, first.scores) == (550, {})
    last = scorer.run(Task([sequence], "mean", residues=100, carried=first.carried))
    assert last.scores == {sequence: pack(predictor.predict([sequence])[0])}
    other = scorer.run(Task([sequence[:30]], "mean", residues=100, carried=first.carried))
    assert other.scores == {sequence[:30]: pack(predictor.predict([sequence[:30]])[0])}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_full_gpu_is_reported_as_out_of_memory(stack):
    scorer = ModelScorer(None, None, "cuda", None)
    torch.cuda.empty_cache()
    stack.callback(torch.cuda.set_per_process_memory_fraction, 1.0)
    torch.cuda.set_per_process_memory_fraction(0.0)
    with pytest.raises(MemoryError):
        scorer.run(Task([random_protein(1000, 0)], "mean", residues=1000))
