"""Wake-ups over Celery. They carry nothing, so one that is lost or repeated does no harm."""

import threading

import structlog
from celery import Celery
from kombu import Exchange
from kombu.common import Broadcast

from gose.errors import InputError

WAKE = "gose.wake"
_EVERY_WORKER = Exchange(WAKE, type="fanout")  # So that all of them start on a large job at once.
_SECONDS_TO_PUBLISH = 2

log = structlog.get_logger()


def celery_app(url: str) -> Celery:
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise InputError("GOSE_BROKER_URL must be like redis://host:6379/0.")
    app = Celery("gose", set_as_current=False)
    app.conf.update(
        # CELERY_BROKER_URL in the environment would override a plain broker_url.
        broker_read_url=url,
        broker_write_url=url,
        task_queues=[Broadcast(WAKE, exchange=_EVERY_WORKER, routing_key=WAKE)],
        task_default_queue=WAKE,
        task_ignore_result=True,
        task_publish_retry=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_concurrency=1,
        worker_prefetch_multiplier=1,
    )
    return app


class Doorbell:
    """Publishes from its own thread, so that a broker that is down never delays an answer."""

    def __init__(self, url: str) -> None:
        self._app = celery_app(url)
        self._app.conf.broker_transport_options = {
            "socket_timeout": _SECONDS_TO_PUBLISH,
            "socket_connect_timeout": _SECONDS_TO_PUBLISH,
            "max_retries": 0,
        }
        self._rung = threading.Event()
        threading.Thread(target=self._publish, name="doorbell", daemon=True).start()

    def ring(self) -> None:
        self._rung.set()

    def _publish(self) -> None:
        while self._rung.wait():
            self._rung.clear()
            try:
                # A new connection, since one that is kept would fail once after each restart of Redis.
                with self._app.connection_for_write() as connection:
                    # Celery does not declare a broadcast, and kombu would then send it to no one.
                    self._app.send_task(
                        WAKE, ignore_result=True, connection=connection, declare=[_EVERY_WORKER]
                    )
            except Exception as error:
                log.warning(
                    "broker unavailable, so workers will find the job by their timer", error=str(error)
                )
