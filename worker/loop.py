"""A worker: a thread that claims chunks, keeps their leases, and supervises the model's process."""

import math
import secrets
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import Self

import structlog

from gose.errors import InputError, ModelError
from gose.jobs.database import UNAVAILABLE, Database, cause
from gose.jobs.errors import LeaseLost
from gose.jobs.fleet import Fleet, WorkerState
from gose.jobs.queue import Lease, Queue
from gose.jobs.settings import Settings
from gose.worker.pace import Pace
from gose.worker.process import Load, ModelProcess
from gose.worker.scoring import Fault, Loaded, Scored, Task

_TICK = 0.1  # Seconds between looks at whether to stop.
_SECONDS_BETWEEN_LOADS = 15
_SECONDS_A_PARTNER = 0.1  # Each may have to be scored too.

log = structlog.get_logger()


class Worker:
    """Runs while it is used as a context. Entering raises `ModelError` if the model cannot be loaded."""

    def __init__(self, database: Database, settings: Settings, load: Load) -> None:
        self._settings, self._load = settings, load
        self._queue, self._fleet = Queue(database, settings.lease_seconds), Fleet(database)
        self._pace = Pace(settings.chunk_seconds)
        self._renewal_seconds = settings.lease_seconds / 3
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._reported_at = self._swept_at = -math.inf
        self._news = False
        self._process: ModelProcess | None = None
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self.state = WorkerState(secrets.token_hex(4), socket.gethostname(), device="", model="")

    def __enter__(self) -> Self:
        self._start_model()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Hand back the chunk in hand, and take no more."""
        self._stopping.set()
        self._woken.set()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._turn()
            except ModelError as error:
                log.error("model did not load, so this worker takes no work", error=str(error))
                self._stopping.wait(_SECONDS_BETWEEN_LOADS)
            except UNAVAILABLE as error:
                self._wait_for_database(error)
            except Exception:
                log.exception("worker fault")
                self._stop_model()  # It may still be busy with a task that nobody waits for.
                self._stopping.wait(self._settings.poll_seconds)
        self._stop_model()
        with suppress(*UNAVAILABLE):
            self._fleet.leave(self.state)
        log.info("worker stopped", worker=self.state.id)

    def _turn(self) -> None:
        if not (self._process and self._process.alive):
            self._start_model()
            return
        self._report()
        self._sweep()
        self._woken.clear()
        if self._stopping.is_set():
            return
        lease = self._queue.claim(self.state.id, self.state.model, self._pace.residues)
        if lease is None:
            self._woken.wait(min(self._settings.poll_seconds, self._renewal_seconds))
            return
        try:
            self._work(lease, self._process)
        except LeaseLost:
            log.info("chunk is no longer ours", job=lease.job, chunk=lease.chunk)

    def _start_model(self) -> None:
        self._stop_model()
        log.info("loading the model", worker=self.state.id)
        self._process = ModelProcess(self._load, self._settings.log_format)
        try:
            loaded = self._await(self._process.loading(), math.inf)
            if isinstance(loaded, Fault):
                raise ModelError(loaded.reason)
            if not isinstance(loaded, Loaded):
                return
            self._fleet.add_model(loaded.model)
            self.state.model, self.state.device = loaded.model.key, loaded.device
            self._pace.least_residues = loaded.least_residues
            self._reported_at = -math.inf
            self._report()
        except BaseException:
            self._stop_model()
            raise
        log.info("worker ready", worker=self.state.id, model=loaded.model.id, device=loaded.device)

    def _stop_model(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def _report(self) -> None:
        now = time.monotonic()
        if now - self._reported_at >= min(1 if self._news else math.inf, self._renewal_seconds):
            self._fleet.report(self.state, 2 * self._settings.lease_seconds)
            self._reported_at, self._news = now, False

    def _sweep(self) -> None:
        if time.monotonic() - self._swept_at >= self._settings.poll_seconds:
            if late := self._queue.recover():
                log.warning("leases ran out", chunks=late)
            for job in self._queue.restart_stranded(self.state.model):
                log.warning("job begins again, because its model is gone", job=job)
            self._swept_at = time.monotonic()

    def _work(self, lease: Lease, process: ModelProcess) -> None:
        if not lease.unknown:
            self._persist(partial(self._queue.finish, lease, {}))
            return
        try:
            lease.choices.check(model := self._fleet.model(self.state.model))
        except InputError as error:
            self._persist(partial(self._queue.refuse, lease, str(error)))
            return
        residues, started = sum(len(query.sequence) for query in lease.unknown), time.monotonic()
        second_pass = lease.networked and not lease.first_pass
        network = self._queue.network(lease, max(model.card.hops, 1)) if second_pass else None
        task = Task(
            lease.unknown, lease.choices, self._pace.residues, lease.carried, lease.first_pass, network
        )
        limit = (
            self._settings.chunk_timeout
            + self._pace.patience(residues)
            + _SECONDS_A_PARTNER * len(network or ())
        )
        answer = self._await(process.run(task), limit, lease)
        seconds = time.monotonic() - started
        event = log.bind(
            job=lease.job, chunk=lease.chunk, proteins=len(lease.unknown), seconds=round(seconds, 2)
        )
        if isinstance(answer, Scored):
            if not second_pass:  # It embeds nothing, so it says nothing of the speed.
                self._pace.record(answer.residues, seconds)
            if answer.carried:
                self._persist(partial(self._queue.release, lease, answer.carried))
            else:
                self._persist(partial(self._queue.finish, lease, answer.scores))
            self.state.speed, self._news = self._pace.speed, True
            self.state.proteins += 0 if lease.first_pass else len(answer.scores)
            self.state.residues += answer.residues
            event.info("chunk scored", residues=answer.residues)
        elif isinstance(answer, Fault):
            event.warning("chunk failed", reason=answer.reason)
            self._recover(lease, answer, residues)
        else:
            self._queue.release(lease)
            event.info("chunk handed back")

    def _recover(self, lease: Lease, fault: Fault, residues: int) -> None:
        self.state.failures, self._news = self.state.failures + 1, True
        if fault.fatal:
            self._stop_model()
        if fault.out_of_memory:
            self._pace.ran_out_of_memory(min(residues, self._pace.residues))
        if fault.out_of_memory and len(lease.unknown) > 1:
            self._persist(partial(self._queue.release, lease))
        else:
            self._persist(partial(self._queue.fail, lease, fault.reason))

    def _await(
        self, answer: Future[Loaded | Scored | Fault], limit: float, lease: Lease | None = None
    ) -> Loaded | Scored | Fault | None:
        """None if the worker is told to stop first."""
        renewed_at, ticks = time.monotonic(), 0
        while not wait([answer], _TICK).done:
            if self._stopping.is_set():
                return None
            # Counted in ticks, so that time spent suspended is not held against the chunk.
            if (ticks := ticks + 1) * _TICK > limit:
                return Fault(f"it timed out: the model gave no answer in {limit:.0f} seconds", fatal=True)
            if lease and time.monotonic() - renewed_at >= self._renewal_seconds:
                renewed_at = time.monotonic()
                # The model cannot be interrupted, so a lost lease is noticed when the answer is stored.
                with suppress(LeaseLost, *UNAVAILABLE):
                    self._report()
                    self._queue.renew(lease)
        return answer.result()

    def _persist(self, write: Callable[[], None]) -> None:
        """Keep finished work in hand until the database is back."""
        while True:
            try:
                return write()
            except UNAVAILABLE as error:
                if self._stopping.is_set():
                    raise
                self._wait_for_database(error)

    def _wait_for_database(self, error: Exception) -> None:
        log.warning("database unavailable", error=cause(error))
        self._stopping.wait(min(self._settings.poll_seconds, self._renewal_seconds))
