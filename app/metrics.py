"""Prometheus metrics: this process's requests, and the queue and its workers as the database has them."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from gose.app.service import Service
from gose.jobs.database import UNAVAILABLE
from gose.jobs.schemas import Status

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300)


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.registry.register(self)
        self._requests = Counter(
            "gose_http_requests", "Requests answered.", ("method", "route", "status"), registry=self.registry
        )
        self._seconds = Histogram(
            "gose_http_request_seconds",
            "Time to answer.",
            ("route",),
            buckets=_BUCKETS,
            registry=self.registry,
        )

    def observe(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        try:
            from_database = [*self._queue(), *self._workers()]
        except UNAVAILABLE:
            from_database = []
        yield GaugeMetricFamily("gose_database_up", "1 if the database answers.", bool(from_database))
        yield from from_database

    def _queue(self) -> Iterator[Metric]:
        totals = {row.status: row for row in self._service.store.totals()}
        jobs = GaugeMetricFamily("gose_jobs", "Stored jobs.", labels=["status"])
        for status in get_args(Status):
            jobs.add_metric([status], totals[status].jobs if status in totals else 0)
        yield jobs
        unfinished = [totals[status] for status in ("queued", "running") if status in totals]
        for unit in ("proteins", "residues"):
            pending = sum(int(getattr(row, unit)) for row in unfinished)
            yield GaugeMetricFamily(f"gose_pending_{unit}", f"The {unit} that are still to do.", pending)
        age = totals["queued"].age if "queued" in totals else 0
        yield GaugeMetricFamily(
            "gose_oldest_queued_seconds", "The age of the oldest job not yet started.", age
        )

    def _workers(self) -> Iterator[Metric]:
        workers = self._service.fleet.workers()
        yield GaugeMetricFamily("gose_workers", "Workers that are alive.", len(workers))
        for name, meaning in (
            ("proteins", "Proteins scored, without those reused."),
            ("residues", "Residues computed."),
            ("failures", "Chunks that failed."),
        ):
            family = CounterMetricFamily(f"gose_worker_{name}", meaning, labels=["worker", "device", "model"])
            for worker in workers:
                family.add_metric([worker.id, worker.device, worker.model], getattr(worker, name))
            yield family
