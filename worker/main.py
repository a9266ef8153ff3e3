"""A worker as a process of its own: a Celery worker if there is a broker, else on its timer alone."""

import os
import signal
import sys
import threading

import structlog
from celery import Celery, signals
from kombu.asynchronous import set_event_loop

from gose.jobs.broker import WAKE, celery_app
from gose.jobs.database import Database
from gose.jobs.settings import Settings
from gose.worker.loop import Worker
from gose.worker.process import Load

_SECONDS_BETWEEN_LISTENERS = 2

log = structlog.get_logger()


def run_worker(database: Database, settings: Settings, load: Load) -> None:
    """Work until SIGTERM or Ctrl-C."""
    app = celery_app(settings.broker_url) if settings.broker_url else None
    for number in (signal.SIGINT, signal.SIGTERM):  # Until Celery sets its own.
        signal.signal(number, lambda *_: sys.exit(0))
    with Worker(database, settings, load) as worker:
        if app:
            _listen(app, worker)
        else:
            threading.Event().wait()


def _listen(app: Celery, worker: Worker) -> None:
    """The task only wakes the worker's thread. So a busy worker still answers `celery inspect ping`."""

    @app.task(name=WAKE, shared=False)
    def wake() -> None:
        worker.wake()

    told_to_stop = threading.Event()

    def stop(**_: object) -> None:
        told_to_stop.set()
        worker.stop()

    signals.setup_logging.connect(lambda **_: None, weak=False)  # Or Celery would replace our log.
    signals.worker_ready.connect(lambda **_: worker.wake(), weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    os.environ.setdefault("C_FORCE_ROOT", "1")  # Its concern is pickled messages, which are not accepted.
    while not told_to_stop.is_set():
        listener = app.Worker(
            hostname=f"{worker.state.id}@{worker.state.host}",
            pool="solo",
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        listener.start()
        if not listener.exitcode:
            return
        # Celery gives up on an error reply, and on a connection that breaks while it subscribes.
        log.warning("listener failed, so this worker is on its timer until the next one starts")
        set_event_loop(None)
        told_to_stop.wait(_SECONDS_BETWEEN_LISTENERS)
