"""What every request passes through: the sub-path, common headers, the log and the metrics."""

import time
from http import HTTPMethod

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gose.app.metrics import Metrics

_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),  # A job's URL is all that it takes to read the job.
    (b"cache-control", b"private, no-cache"),
]
_POLLED = (
    "/api/v1/jobs/{job_id}",
    "/jobs/{job_id}",
    "/healthz",
    "/readyz",
    "/metrics",
)  # These would drown the log.

log = structlog.get_logger()


class Frame:
    def __init__(self, app: ASGIApp, root_path: str, metrics: Metrics) -> None:
        self._app, self._root, self._metrics = app, root_path, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        scope["root_path"] = self._root
        # Some proxies strip the sub-path, and some do not.
        if not f"{scope['path']}/".startswith(f"{self._root}/"):
            scope["path"] = self._root + scope["path"]
        started, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS]
            await send(message)

        try:
            await self._app(scope, receive, sending)
        finally:
            self._record(scope, status, time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """By the route's pattern. The URL itself holds the job's id, and whatever else a client put there."""
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.observe(method, route, status, seconds)
        if route not in _POLLED or method != "GET" or status >= 400:
            client = scope["client"][0] if scope.get("client") else None
            log.info(
                "request", method=method, route=route, status=status, seconds=round(seconds, 3), client=client
            )
