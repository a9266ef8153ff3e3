"""The real model, as a worker runs it."""

from dataclasses import replace

import pytest
import torch

from gose import Predictor
from gose.errors import InputError
from gose.formats.fasta import Record
from gose.jobs.contexts import Query
from gose.jobs.packing import pack, unpack
from gose.prediction import Choices
from gose.worker.model import ModelScorer
from gose.worker.scoring import Task
from support import EXAMPLES, example, random_protein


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


def test_each_task_gets_the_precision_that_it_asks_for(predictor, stack):
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    scorer, query = ModelScorer(None, None, None, "cpu", 1), Query(example("myoglobin"))
    predictors = {"exact": Predictor(device="cpu", precision="exact"), "fast": predictor}
    predictions = {name: each.predict([query.sequence])[0] for name, each in predictors.items()}
    for name, prediction in predictions.items():
        assert scorer.run(Task([query], Choices(precision=name), 100)).scores == {query: pack(prediction)}
    for term in predictions["exact"].terms(0.01, ancestors=True):
        assert predictions["fast"].score(term.go_id) == pytest.approx(term.score, abs=0.01)


def test_each_function_of_a_fusion_is_located_in_its_own_protein_also_in_parts(predictor, stack):
    stack.callback(torch.set_num_threads, torch.get_num_threads())
    scorer, first = ModelScorer(None, None, None, "cpu", 1), example("myoglobin")
    record = Record("", sequence=first + example("GST26"))
    assert predictor.locate(record, "GO:0019825").peak[1] < len(first) + 20
    assert predictor.locate(record, "GO:0004364").peak[0] > len(first) - 20
    record = Record("", sequence=record.sequence * 3)
    task = Task([Query(record.sequence)], Choices(terms=("GO:0004364",), locate=True), residues=100)
    (packed,) = scorer.run(replace(task, carried=scorer.run(task).carried)).scores.values()
    whole = predictor.locate(record, "GO:0004364").effects
    assert unpack(packed, record, predictor.model).track.effects == pytest.approx(whole, abs=0.002)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_gpu_gives_the_scores_of_the_cpu(predictor):
    gpu = Predictor(device="cuda", zero_shot=True)
    gpu.check()
    for found, expected in zip(gpu.predict_fasta(EXAMPLES), predictor.predict_fasta(EXAMPLES), strict=True):
        for term in expected.terms(0.01, ancestors=True):
            assert found.score(term.go_id) == pytest.approx(term.score, abs=0.01)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_full_gpu_is_reported_as_out_of_memory(stack):
    scorer = ModelScorer(None, None, None, "cuda", None)
    torch.cuda.empty_cache()
    stack.callback(torch.cuda.set_per_process_memory_fraction, 1.0)
    torch.cuda.set_per_process_memory_fraction(0.0)
    with pytest.raises(MemoryError):
        scorer.run(Task([Query(random_protein(1000, 0))], Choices(), residues=1000))
