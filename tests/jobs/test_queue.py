"""One suite for SQLite and Postgres."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from gose.jobs import tables
from gose.jobs.errors import LeaseLost
from gose.jobs.fleet import WorkerState
from gose.jobs.intake import Caller
from rig import ANN, BOB, fasta, scorer


def alive(rig, name="w", model="small", speed=None, seconds=60):
    stored = scorer(model).loaded.model
    rig.fleet.add_model(stored)
    rig.fleet.report(WorkerState(name, "host", "cpu", stored.key, speed), seconds)


def test_chunks_are_cut_to_the_size_that_a_worker_asks_for(rig):
    text = fasta(3) + ">bad\n?\n" + ">long\n" + "MKW" * 200 + "\n" + fasta(1500, seed=1) + ">empty\n"
    job = rig.submit(text)
    leases = [rig.claim(residues) for residues in (120, 120, 120, 10**6, 10**6)]
    assert [list(lease.queries) for lease in leases[:3]] == [[0, 1], [2], [4]]
    assert [len(lease.queries) for lease in leases[3:]] == [996, 504]
    assert rig.claim() is None
    for lease in reversed(leases):
        assert rig.store.status(job).status == "running"
        rig.finish(lease)
    rig.assert_whole(job, text)
    assert rig.count(tables.chunks) == 0


def test_the_least_served_job_goes_next(rig):
    first = rig.store.find(rig.submit(fasta(100))).number
    assert [rig.claim(100).job for _ in range(3)] == [first] * 3
    second = rig.store.find(rig.submit(fasta(100, seed=1))).number
    single = rig.store.find(rig.submit(fasta(1, seed=2))).number
    assert [rig.claim(100).job for _ in range(7)] == [second, single, second, second, first, second, first]


def test_a_flood_of_small_jobs_does_not_hold_up_another_client(rig):
    flood = [rig.submit(fasta(1, seed), ANN) for seed in range(5)]
    other = rig.submit(fasta(1), BOB)
    assert [rig.store.status(job).queue_position for job in (*flood, other)] == [1, 3, 4, 5, 6, 2]
    assert [rig.claim().job for _ in range(2)] == [rig.store.find(job).number for job in (flood[0], other)]


def test_time_left_counts_the_share_of_other_jobs(rig):
    large, small = rig.submit(fasta(100)), rig.submit(fasta(10, seed=1))
    assert (rig.store.status(large).seconds_left, rig.store.status(large).workers) == (None, 0)
    alive(rig, "a", speed=30), alive(rig, "b", speed=20), alive(rig, "dead", speed=1000, seconds=-1)
    # At 50 residues a second: the small job's 500 and as many of the large one's, then all 5,500.
    assert [rig.store.status(job).seconds_left for job in (small, large)] == [20, 110]
    rig.finish(rig.claim(1000))
    assert [rig.store.status(job).seconds_left for job in (small, large)] == [10, 90]


@pytest.mark.parametrize("successor", ["w", "another"])
def test_a_late_worker_cannot_touch_a_chunk_that_was_taken_back(rig, successor):
    job = rig.submit(text := fasta(4))
    stale = rig.claim()
    assert rig.queue.recover() == 0 and rig.claim() is None
    rig.let_leases_run_out()
    assert rig.queue.recover() == 1
    fresh = rig.claim(worker=successor)
    wrong = dict.fromkeys(stale.unknown, bytes(8) + b"late")
    for late in (
        rig.queue.renew,
        rig.queue.release,
        lambda s: rig.queue.finish(s, wrong),
        lambda s: rig.queue.fail(s, ""),
    ):
        with pytest.raises(LeaseLost):
            late(stale)
    rig.finish(fresh)
    with pytest.raises(LeaseLost):
        rig.finish(fresh)
    rig.assert_whole(job, text)


def test_a_renewed_lease_is_kept(rig):
    rig.submit(fasta(1))
    lease = rig.claim()
    rig.let_leases_run_out()
    rig.queue.renew(lease)
    assert rig.queue.recover() == 0


def test_handing_back_is_no_failure_and_keeps_what_was_carried(rig):
    job = rig.submit(text := fasta(1))
    rig.queue.release(rig.claim(), b"half")
    for _ in range(10):
        rig.queue.release(lease := rig.claim())
        assert lease.carried == b"half"
    rig.drain()
    rig.assert_whole(job, text)


def test_a_bad_record_fails_alone(rig):
    job = rig.submit(text := fasta(50, p31="CRASH"))
    while lease := rig.claim():
        bad = any(query.sequence.startswith("CRASH") for query in lease.unknown)
        rig.queue.fail(lease, "it broke") if bad else rig.finish(lease)
        notes = rig.store.status(job).warnings
    rig.assert_whole(job, text, failed=["p31"])
    assert [(note.protein, note.failure) for note in notes] == [("p31", "it broke")]


@pytest.mark.parametrize(("proteins", "failed"), [(1, 1), (500, 10)])
def test_a_job_in_which_nothing_works_fails_soon_with_the_reason(rig, proteins, failed):
    job_id = rig.submit(fasta(proteins))
    while lease := rig.claim():
        rig.queue.fail(lease, "no such kernel")
    job = rig.store.status(job_id)
    assert (job.status, job.proteins.failed) == ("failed", failed)
    assert "could not be scored: no such kernel" in job.error


def test_a_protein_that_keeps_killing_its_worker_ends_its_job(rig):
    job = rig.submit(fasta(1))
    while rig.claim():
        rig.let_leases_run_out()
        rig.queue.recover()
    assert "p0 could not be scored: its worker stopped answering" in rig.store.status(job).error


def test_results_are_reused_only_for_the_same_owner_and_settings(rig):
    def reused(caller, model="small", **options):
        job = rig.submit(text, caller, **options)
        rig.drain(100, model)
        rig.assert_whole(job, text, model=model)
        return rig.store.status(job).proteins.reused

    text = fasta(5)
    assert [reused(ANN), reused(ANN, name="again")] == [0, 5]
    assert [reused(BOB), reused(ANN, aggregate="min"), reused(ANN, model="next")] == [0, 0, 0]
    assert [reused(Caller("shared address")) for _ in range(2)] == [0, 0]
    text = fasta(3, seed=1) * 3
    assert reused(Caller("shared address")) == 6


def test_a_reused_result_outlives_the_job_it_came_from(rig):
    first, second = rig.submit(text := fasta(5)), rig.submit(text)
    rig.drain()
    rig.store.delete(first)
    rig.assert_whole(second, text)


def test_a_job_stays_with_its_model_while_a_worker_has_it(rig):
    begun = rig.submit(text := fasta(10))
    alive(rig, "old")
    rig.finish(rig.claim(100))
    assert rig.queue.restart_stranded(scorer("next").loaded.model.key) == []
    queued = rig.submit(text)
    rig.drain(model="next")
    rig.assert_whole(queued, text, model="next")
    assert rig.store.status(begun).proteins.done == 2
    rig.drain()
    rig.assert_whole(begun, text)


def test_a_half_done_job_begins_again_when_its_model_is_gone(rig):
    old = rig.submit(text := fasta(10))
    rig.drain()
    begun = rig.submit(other := fasta(10, seed=1))
    for _ in range(3):
        rig.queue.fail(rig.claim(50), "the old model's fault")
    rig.finish(rig.claim(100))
    zombie = rig.claim(100)
    assert rig.store.status(begun).proteins.failed == 1
    alive(rig, "old", seconds=-1)
    assert rig.queue.restart_stranded(scorer("next").loaded.model.key) == [zombie.job]
    with pytest.raises(LeaseLost):
        rig.finish(zombie)
    rig.drain(model="next")
    rig.assert_whole(begun, other, model="next")
    job = rig.store.status(begun)
    assert (job.restarts, job.model, job.warnings) == (1, "next-84d89877", [])
    rig.assert_whole(old, text)


@pytest.mark.parametrize("end", ["cancel", "delete"])
def test_nothing_is_stored_for_a_job_that_was_ended(rig, end):
    job = rig.submit(fasta(10))
    lease = rig.claim(100)
    getattr(rig.store, end)(job)
    with pytest.raises(LeaseLost):
        rig.finish(lease)
    assert rig.claim() is None
    assert (rig.count(tables.results), rig.count(tables.chunks)) == (0, 0)


def test_workers_at_once_with_random_faults_store_each_result_once(rig):
    texts = [fasta(120, seed) for seed in range(3)]
    kept = [rig.submit(text) for text in texts]
    doomed = rig.submit(fasta(200, seed=9))
    key = scorer().loaded.model.key
    rig.fleet.add_model(scorer().loaded.model)

    def work(number):
        draw, steps = random.Random(number), 0
        while rig.count(tables.chunks):
            if (steps := steps + 1) == 3 and number == 0:
                rig.store.delete(doomed)
            if lease := rig.queue.claim(str(number), key, draw.randint(50, 600)):
                with suppress(LeaseLost):
                    if draw.random() < 0.2:
                        rig.queue.release(lease)
                    rig.finish(lease)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    for job, text in zip(kept, texts, strict=True):
        rig.assert_whole(job, text)


def test_postgres_passes_over_a_locked_chunk(new_rig, postgres_url):
    rig = new_rig(postgres_url)
    rig.submit(fasta(1001, length=20))
    with rig.database.write() as db:
        db.execute(tables.chunks.select().filter_by(start=0).with_for_update())
        assert list(rig.claim().queries) == [1000]
        assert rig.claim() is None
    assert len(rig.claim().queries) == 1000
