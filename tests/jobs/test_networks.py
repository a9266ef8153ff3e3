"""Jobs whose proteins have partners, in two passes."""

import pytest

from gose.jobs import tables
from gose.jobs.errors import KeyReused, LeaseLost
from rig import fasta
from support import stream

TEXT, CHAIN = fasta(5), "p0\tp1\np1\tp2\np2\tp3\n"


def embed(rig, lease):
    assert lease.first_pass
    rig.queue.finish(lease, {query: query.sequence.encode() for query in lease.unknown})


def test_scoring_waits_for_every_vector_and_goes_on_without_a_protein_that_failed(rig):
    job = rig.submit(TEXT, interactions=stream(CHAIN))
    early, bad = rig.claim(150), rig.claim(50)
    embed(rig, rig.claim())
    for _ in range(3):
        rig.queue.fail(bad, "broken")
        bad = rig.claim()
    assert bad is None
    embed(rig, early)
    first = rig.claim(50)
    around = [sorted(q.name for q in rig.queue.network(first, hops)) for hops in (1, 2, 3)]
    assert not first.first_pass and around == [["0", "1"], ["0", "1", "2"], ["0", "1", "2"]]
    rig.finish(first)
    rig.drain()
    rig.assert_whole(job, TEXT, failed=["p3"])
    assert rig.count(tables.features) == 0


def test_no_result_is_reused_into_or_out_of_a_network(rig):
    for networked in (True, True, False, True):
        job = rig.submit(TEXT, **{"interactions": stream(CHAIN)} if networked else {})
        if networked:
            embed(rig, rig.claim())
        rig.drain()
        assert rig.store.status(job).proteins.reused == 0
    rig.submit(TEXT, key="k", interactions=stream(CHAIN))
    with pytest.raises(KeyReused):
        rig.submit(TEXT, key="k", interactions=stream("p0\tp4\n"))


def test_another_model_begins_again_with_the_first_pass_and_cancelling_drops_the_vectors(rig):
    job = rig.submit(TEXT, interactions=stream(CHAIN))
    embed(rig, rig.claim())
    late = rig.claim(50)
    assert rig.queue.restart_stranded("another") and rig.count(tables.features) == 0
    with pytest.raises(LeaseLost):
        rig.queue.network(late, 1)
    embed(rig, rig.claim(100, model="other"))
    rig.store.cancel(job)
    assert rig.count(tables.features) == 0
