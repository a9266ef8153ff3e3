import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sa

from gose.jobs import tables
from gose.jobs.errors import KeyReused, QueueFull, UnknownJob, WrongStatus
from rig import ANN, BOB, fasta


def at_once(count, call):
    barrier = threading.Barrier(count)

    def attempt(number):
        barrier.wait()
        try:
            return call(number)
        except QueueFull:
            return None

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(attempt, range(count)))


def test_awkward_text_comes_back_as_it_went_in(rig):
    text = ">a\0b \\N\t'; DROP TABLE jobs; -- \\. é\nMKW\n>a\0b\n\n>\\N\nMKJW\n"
    job = rig.submit(text, name="x\0\n\\y")
    rig.drain()
    rig.assert_whole(job, text)
    records = list(rig.results.records(rig.store.find(job)))
    assert [r.id for r in records] == ["a_b", "a_b_2", "\\N"]
    assert records[0].description == "\\N '; DROP TABLE jobs; -- \\. é"
    assert (records[1].original_id, records[1].skipped) == ("a_b", "it has no sequence")
    assert rig.store.status(job).name == "x  \\y"
    with pytest.raises(UnknownJob):
        rig.store.status("a\0")


def test_a_job_is_stored_whole_or_not_at_all(rig):
    with rig.database.write() as db:
        db.execute(sa.text("CREATE UNIQUE INDEX trap ON proteins (sequence)"))
    with pytest.raises(sa.exc.IntegrityError):
        rig.submit(fasta(5) * 2)
    assert (rig.count(tables.jobs), rig.count(tables.proteins)) == (0, 0)


def test_one_key_sent_many_times_at_once_makes_one_job(rig):
    text = fasta(200)
    (job,) = set(at_once(6, lambda _: rig.submit(text, key="k")))
    rig.drain()
    rig.assert_whole(job, text)
    assert rig.count(tables.proteins) == 200
    assert rig.submit(text, BOB, key="k") != job
    for other, options in (
        (fasta(200, seed=1), {}),
        (text.replace("p1\n", "p1 x\n"), {}),
        (text, {"aggregate": "max"}),
    ):
        with pytest.raises(KeyReused):
            rig.submit(other, key="k", **options)


@pytest.mark.parametrize(("limit", "value"), [("jobs", 2), ("proteins", 25), ("residues", 1200)])
def test_a_client_cannot_queue_past_its_limit(new_rig, url, limit, value):
    rig = new_rig(url, **{f"max_queued_{limit}": value})
    taken = at_once(5, lambda seed: rig.submit(fasta(10, seed), key=str(seed)))
    assert sum(map(bool, taken)) == 2
    with pytest.raises(QueueFull, match=f"{value:,} queued {limit}"):
        rig.submit(fasta(10))
    seed = next(seed for seed, job in enumerate(taken) if job)
    assert rig.submit(fasta(10, seed), key=str(seed)) == taken[seed]
    assert rig.submit(fasta(100), BOB)
    rig.drain()
    assert rig.submit(fasta(10), ANN)


def test_cancelling_keeps_what_is_done_and_cannot_undo_an_end(rig):
    done, begun = rig.submit(fasta(1)), rig.submit(fasta(10, seed=1))
    rig.finish(rig.claim(100)), rig.finish(rig.claim(100))
    rig.store.cancel(begun), rig.store.cancel(begun)
    page = rig.results.page(begun, 0, 3, threshold=None, ancestors=False, only_noted=False)
    assert (page.status, [p.status for p in page.proteins]) == ("cancelled", ["done", "done", "pending"])
    with pytest.raises(WrongStatus, match="cancelled"):
        rig.results.predictions(rig.store.find(begun))
    with pytest.raises(WrongStatus, match="done"):
        rig.store.cancel(done)


def test_deleting_removes_every_row_and_breaks_a_download(rig):
    job = rig.submit(fasta(600, length=20))
    rig.drain()
    download = rig.results.predictions(rig.store.find(job))
    next(download)
    rig.store.delete(job)
    assert [rig.count(table) for table in (tables.jobs, tables.proteins, tables.results)] == [0, 0, 0]
    with pytest.raises(UnknownJob):
        list(download)


def test_sqlite_keeps_no_trace_of_a_deleted_sequence(new_rig, sqlite_url, tmp_path):
    def on_disk():
        return any(text.split()[1].encode() in file.read_bytes() for file in tmp_path.iterdir())

    rig = new_rig(sqlite_url)
    job = rig.submit(text := fasta(100))
    rig.drain()
    assert on_disk()
    assert {file.stat().st_mode & 0o077 for file in tmp_path.iterdir()} == {0}
    rig.store.delete(job)
    assert not on_disk()


def test_retention_is_fixed_when_a_job_comes_and_counts_from_its_end(new_rig, url):
    rig = new_rig(url)
    for_ever, week = rig.submit(fasta(1)), new_rig(url, retention_days=7).submit(fasta(1))
    brief = new_rig(url, retention_days=1e-9).submit(fasta(1))
    time.sleep(0.01)
    assert rig.store.purge() == 0 and rig.store.status(week).expires_at is None
    rig.drain()
    time.sleep(0.01)
    with pytest.raises(UnknownJob):
        rig.store.status(brief)
    assert (rig.store.purge(), rig.count(tables.proteins)) == (1, 2)
    job = rig.store.status(week)
    assert abs(job.expires_at - job.finished_at - timedelta(days=7)) < timedelta(seconds=1)
    assert abs(job.finished_at.timestamp() - time.time()) < 60
    assert rig.store.status(for_ever).expires_at is None
