"""The real model, as a worker runs it."""

import pytest
import torch

from gose.errors import InputError
from gose.jobs.packing import pack
from gose.jobs.queue import Query
from gose.prediction import Choices
from gose.worker.model import ModelScorer
from gose.worker.scoring import Task
from support import random_protein


def test_a_long_protein_done_in_parts_gets_the_same_scores(predictor, stack):
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    scorer, sequence = ModelScorer(None, None, None, "cpu", 1), random_protein(1100, 0)

    def run(*sequences, carried=None):
        return scorer.run(Task([*map(Query, sequences)], Choices(), residues=100, carried=carried))

    with pytest.raises(InputError):
        run("MK?" * 20, "MKW")
    first = run(sequence)
    assert (first.residues, first.scores) == (550, {})
    for each in (sequence, sequence[:30]):
        assert run(each, carried=first.carried).scores == {Query(each): pack(predictor.predict([each])[0])}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_full_gpu_is_reported_as_out_of_memory(stack):
    scorer = ModelScorer(None, None, None, "cuda", None)
    torch.cuda.empty_cache()
    stack.callback(torch.cuda.set_per_process_memory_fraction, 1.0)
    torch.cuda.set_per_process_memory_fraction(0.0)
    with pytest.raises(MemoryError):
        scorer.run(Task([Query(random_protein(1000, 0))], Choices(), residues=1000))
