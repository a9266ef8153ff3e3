"""Serve the application with uvicorn."""

import socket
from types import FrameType

import uvicorn

from gose.app.main import create_app
from gose.app.service import Service
from gose.errors import InputError

_SECONDS_TO_FINISH = 20  # For requests under way at a shutdown.


def listen(host: str, port: int) -> socket.socket:
    """Take the port before the model loads, so that a clash shows at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    # Connections inherit it. Without it, each answer on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(service: Service, listener: socket.socket) -> None:
    """Answer until SIGTERM or Ctrl-C."""

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # Unlike uvicorn's own, this does not raise the signal again, so the exit status is 0.
            self.force_exit, self.should_exit = self.should_exit, True

        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            service.close()  # Or the shutdown would wait for every long poll.
            await super().shutdown(sockets)

    proxies = service.settings.trusted_proxies
    config = uvicorn.Config(
        create_app(service),
        # By default uvicorn believes any forwarded address that comes from this machine.
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    Server(config).run([listener])
