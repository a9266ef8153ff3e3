"""The real loop and a real child process, with a scorer that misbehaves."""

import os
from functools import partial

import pytest

from benchmarks.stack import until
from gose.errors import ModelError
from gose.jobs import tables
from gose.worker.loop import Worker
from gose.worker.pace import Pace
from rig import fasta
from scripted import Scripted


@pytest.fixture
def rig(new_rig, sqlite_url):
    return new_rig(sqlite_url, poll_seconds=0.05, lease_seconds=1, chunk_timeout=60)


def worker(rig, folder, model="small", **settings):
    return Worker(rig.database, rig.settings.model_copy(update=settings), partial(Scripted, folder, model))


def ended(rig, job):
    until(lambda: rig.store.status(job).ended)
    return rig.store.status(job)


def test_an_error_costs_one_record_and_its_sequence_stays_out_of_the_log(rig, tmp_path, capfd):
    job = rig.submit(text := fasta(30, p7="RAISE"))
    with worker(rig, tmp_path):
        (note,) = ended(rig, job).warnings
    rig.assert_whole(job, text, failed=["p7"])
    assert note.failure == "KeyError: '[sequence]'"
    log = capfd.readouterr().err
    assert "Traceback" in log and not any(line[10:30] in log for line in text.split()[1::2])


@pytest.mark.parametrize(("cue", "reason"), [("CRASH", "process was killed"), ("HANG", "timed out")])
def test_a_crash_or_a_hang_is_reported_and_the_worker_goes_on(rig, tmp_path, cue, reason):
    bad = rig.submit(fasta(1, p0=cue))
    for _ in range(2):  # Each try costs a new process.
        rig.queue.fail(rig.claim(), "an earlier try")
    with worker(rig, tmp_path, chunk_timeout=1):
        assert reason in ended(rig, bad).error
        ended(rig, good := rig.submit(text := fasta(5)))
    rig.assert_whole(good, text)


def test_running_out_of_memory_shrinks_the_batch_and_fails_only_what_cannot_fit(rig, tmp_path):
    job = rig.submit(text := fasta(41, length=20, p40="GIANT", **{f"p{i}": "FAT" for i in range(40)}))
    with worker(rig, tmp_path):
        (note,) = ended(rig, job).warnings
    rig.assert_whole(job, text, failed=["p40"])
    assert note.failure == "out of memory: CUDA out of memory"


def test_a_job_that_the_workers_model_cannot_do_fails_with_the_reason(rig, tmp_path):
    refused, good = rig.submit(fasta(30), reference=True), rig.submit(text := fasta(5, seed=1))
    with worker(rig, tmp_path):
        job = ended(rig, refused)
        ended(rig, good)
    assert (job.status, job.error) == ("failed", "A reference pack was asked for, but none is loaded.")
    assert rig.count(tables.chunks) == 0
    rig.assert_whole(good, text)


def test_a_lease_is_renewed_and_a_stop_hands_the_chunk_back(rig, tmp_path):
    def chunk():
        with rig.database.read() as db:
            return db.execute(tables.chunks.select()).one()

    job = rig.submit(text := fasta(2, p0="WAIT", p1="PARTS"))
    with worker(rig, tmp_path):
        until((tmp_path / f"waiting-{os.getpid()}").exists)
        first = chunk().leased_until
        until(lambda: chunk().leased_until > first + 1)
    assert (chunk().leased_until, chunk().attempt, chunk().failures) == (None, 1, 0)
    assert rig.fleet.workers() == []
    (tmp_path / "go").touch()
    with worker(rig, tmp_path, "next"):
        assert ended(rig, job).restarts == 1
    rig.assert_whole(job, text, model="next")


def test_a_worker_with_a_broken_device_takes_no_more_work(rig, tmp_path):
    with worker(rig, tmp_path) as broken:
        (tmp_path / "broken").touch()
        job = rig.submit(text := fasta(30))
        until(lambda: broken.state.failures and not rig.fleet.workers())
    assert broken.state.failures == 1
    rig.drain()
    rig.assert_whole(job, text)
    with pytest.raises(ModelError, match="The device is gone"), worker(rig, tmp_path):
        pass


def test_chunks_grow_to_suit_the_device_and_shrink_after_running_out_of_memory():
    pace = Pace(seconds=4)
    pace.least_residues = 1000
    assert pace.residues == 1000
    for _ in range(20):
        pace.record(pace.residues, 0.1 + pace.residues / 50_000)
    assert pace.residues == pytest.approx(3.9 * 50_000, rel=0.02)
    pace.ran_out_of_memory(800)
    assert pace.residues == 400
