"""Real processes on Postgres, Redis and Celery. Each fault must end with one result for each protein."""

import signal
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
import psutil
import pytest

from benchmarks.stack import Api, until
from gose import Client
from gose.jobs import tables
from gose.jobs.broker import Doorbell, celery_app
from rig import JOBS, fasta
from support import stream

TEXT = fasta(60, p30="WAIT")


@pytest.fixture
def rig(new_rig, postgres_url):
    return new_rig(postgres_url)


@pytest.fixture
def settings(rig, redis):
    return {"database_url": rig.url, "broker_url": redis.url, "lease_seconds": 2, "poll_seconds": 0.2}


@pytest.fixture
def gate(tmp_path):
    class Gate:
        def reached_by(self, worker):
            worker.wait_for((tmp_path / f"waiting-{worker.process.pid}").exists)
            return worker

        def open(self):
            (tmp_path / "go").touch()

    return Gate()


def assert_ends_whole(rig, job, text=TEXT):
    until(lambda: rig.store.status(job).ended)
    rig.assert_whole(job, text)


def test_a_worker_is_killed_in_mid_chunk(rig, settings, new_worker, gate):
    job = rig.submit(TEXT)
    victim = gate.reached_by(new_worker(**settings))
    children = psutil.Process(victim.process.pid).children()
    victim.process.kill()
    gate.reached_by(new_worker(**settings))
    assert not [child for child in children if child.is_running() and child.status() != "zombie"]
    gate.open()
    assert_ends_whole(rig, job)


def test_a_worker_is_frozen_past_its_lease_and_then_wakes(rig, settings, new_worker, gate):
    job = rig.submit(TEXT)
    sleeper = gate.reached_by(new_worker(**settings))
    sleeper.signal_all(signal.SIGSTOP)
    other = gate.reached_by(new_worker(**settings))
    # The sleeper's result now arrives while the other holds the chunk.
    (model,) = (
        child
        for child in psutil.Process(other.process.pid).children()
        if "spawn_main" in str(child.cmdline())
    )
    model.suspend()
    gate.open()
    sleeper.signal_all(signal.SIGCONT)
    sleeper.wait_for(lambda: "no longer ours" in sleeper.log)
    model.resume()
    assert_ends_whole(rig, job)


def test_sigterm_hands_the_chunk_back_at_once(rig, settings, new_worker, gate):
    job = rig.submit(TEXT)
    assert gate.reached_by(new_worker(**settings | {"lease_seconds": 600})).stop() == 0
    rig.drain()
    rig.assert_whole(job, TEXT)


def test_redis_wakes_every_worker_and_does_so_again_after_a_restart(rig, settings, redis, new_worker):
    workers = [new_worker(**settings | {"lease_seconds": 3600, "poll_seconds": 3600}) for _ in range(2)]

    def listening():
        # For wake-ups, and for Celery's remote control.
        return sum(client["psub"] != "0" for client in redis.client.client_list()) == 2 * len(workers)

    until(listening)
    assert len(celery_app(redis.url).control.ping(timeout=10, limit=2)) == 2
    doorbell = Doorbell(redis.url)
    for seed in range(2):
        until(listening)
        job = rig.submit(text := fasta(5, seed))
        doorbell.ring()
        until(lambda job=job: rig.store.status(job).ended, 15)
        rig.assert_whole(job, text)
        redis.kill()
        redis.start()
    assert [worker.stop() for worker in workers] == [0, 0]


def test_a_worker_outlives_an_error_that_celery_gives_up_on(rig, settings, redis, new_worker):
    redis.client.config_set("maxmemory", 1)
    worker = new_worker(**settings | {"lease_seconds": 3600, "poll_seconds": 3600})
    worker.wait_for(lambda: "listener failed" in worker.log)
    redis.client.config_set("maxmemory", 0)
    until(lambda: celery_app(redis.url).control.ping(timeout=1, limit=1))
    job = rig.submit(text := fasta(5))
    Doorbell(redis.url).ring()
    assert_ends_whole(rig, job, text)
    assert worker.stop() == 0


def test_redis_is_flushed_and_stopped(rig, settings, redis, new_worker, gate, stack):
    api, worker = stack.enter_context(Api(**settings)), new_worker(**settings)
    client = Client(api.ready().url)
    first = client.submit(stream(TEXT)).id
    gate.reached_by(worker)
    redis.client.flushall()
    redis.kill()
    second = client.submit(stream(text := fasta(10, seed=1))).id
    gate.open()
    assert_ends_whole(rig, first), assert_ends_whole(rig, second, text)
    api.wait_for(lambda: "broker unavailable" in api.log)
    assert worker.stop() == 0


def test_postgres_crashes_and_comes_back(rig, settings, postgres, new_worker, gate, stack):
    api, worker = stack.enter_context(Api(**settings)), new_worker(**settings)
    client = Client(api.ready().url)
    job = client.submit(stream(TEXT)).id
    gate.reached_by(worker)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.wait, job)
        postgres.crash()
        try:
            gate.open()
            worker.wait_for(lambda: "database unavailable" in worker.log)
            refused = httpx.post(api.url + JOBS, content=TEXT)
            health = [httpx.get(f"{api.url}/{path}") for path in ("healthz", "readyz", "metrics")]
        finally:
            postgres.start()
        assert waiting.result(90).status == "done"
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
    assert [reply.status_code for reply in health] == [200, 503, 200] and "database_up 0" in health[2].text
    rig.assert_whole(job, TEXT)
    assert "WAIT" not in api.log + worker.log and job not in api.log + worker.log


def test_the_api_is_restarted_under_a_waiting_client(rig, settings, stack, tmp_path):
    api = stack.enter_context(Api(**settings)).ready()
    client = Client(api.url)
    job = client.submit(stream(TEXT)).id
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.wait, job)
        rig.finish(rig.claim(500))
        api.kill()
        submitting = pool.submit(client.submit, stream(other := fasta(3, seed=1)))
        api.start()
        second = submitting.result(90).id
        rig.drain()
        assert waiting.result(90).status == "done"
        rig.assert_whole(job, TEXT), rig.assert_whole(second, other)

        body = {"data_format": "fasta", "data": TEXT}
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(f"{api.url}/deepgo/api/create", json=body, timeout=1)
        until(lambda: 'status": 404' in api.log and rig.count(tables.jobs) == 2)
        blocked = pool.submit(httpx.post, f"{api.url}/deepgo/api/create", json=body, timeout=60)
        until(lambda: rig.count(tables.jobs) == 3)
        assert api.stop() == 0
    assert blocked.result().status_code == 503 and rig.store.newest(1)[0].id in blocked.result().text


def test_the_same_key_reaches_two_servers_at_once(rig, settings, stack):
    urls = [api.ready().url + JOBS for api in [stack.enter_context(Api(**settings)) for _ in range(2)]]
    text = fasta(2000, length=20)
    with ThreadPoolExecutor(4) as pool:
        replies = list(
            pool.map(
                lambda url: httpx.post(url, content=text, headers={"Idempotency-Key": "k"}, timeout=60),
                urls * 2,
            )
        )
    (job,) = {reply.json()["id"] for reply in replies}
    rig.drain()
    rig.assert_whole(job, text)
    assert rig.count(tables.jobs) == 1
