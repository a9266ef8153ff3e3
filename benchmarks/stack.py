"""Throwaway servers on loopback, for the benchmarks and the tests: Postgres, Redis, the API and workers."""

import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self, TypeVar

import httpx2 as httpx
import psycopg
import redis

T = TypeVar("T")
ROOT = Path(__file__).parents[1]
GOSE = Path(sys.executable).with_name("gose")


def clean_up_on_sigterm() -> None:
    """The servers are in sessions of their own, and would outlive a benchmark that is stopped."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))


def postgres_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return Path(found).resolve().parent if found else None


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition: Callable[[], T], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not hold within {seconds} seconds.")
        time.sleep(0.03)
    return value


class Process:
    """A command in its own process group, with its output in a file."""

    def __init__(self, *command: object, settings: Mapping[str, object] | None = None) -> None:
        self._command = [str(word) for word in command]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("GOSE_", "CELERY_"))}
        settings = {"taxon_data": os.environ.get("GOSE_TAXON_DATA", ""), **(settings or {})}
        given = {f"GOSE_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment = inherited | given | {"PYTHONPATH": str(ROOT)}
        self._log = tempfile.NamedTemporaryFile("ab")  # noqa: SIM115
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(
            self._command, env=self.environment, stdout=self._log, stderr=self._log, start_new_session=True
        )

    @property
    def log(self) -> str:
        return Path(self._log.name).read_text()

    def wait_for(self, condition: Callable[[], object]) -> None:
        until(lambda: condition() or self.process.poll() is not None, 300)
        if self.process.poll() is not None:
            raise RuntimeError(f"{self._command} ended:\n{self.log}")

    def signal_all(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def stop(self) -> int:
        self.signal_all(signal.SIGTERM)
        return self.process.wait(60)

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._log.close()


class Api(Process):
    def __init__(self, *options: object, **settings: object) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(GOSE, "serve", "--port", self.port, *options, settings=settings)

    def ready(self) -> Self:
        def answers() -> bool:
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/readyz").is_success
            return False

        self.wait_for(answers)
        return self


class Redis(Process):
    def __init__(self) -> None:
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.Redis.from_url(self.url)
        super().__init__("redis-server", "--port", port, "--bind", "127.0.0.1", "--save", "")

    def start(self) -> None:
        started = self.log.count("Ready to accept")
        super().start()
        self.wait_for(lambda: self.log.count("Ready to accept") > started)


class Postgres:
    def __init__(self) -> None:
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp())
        self._user = pwd.getpwnam("nobody").pw_uid if os.geteuid() == 0 else None  # It refuses to be root.
        if self._user:
            shutil.chown(self.folder, self._user)
        self._numbers = itertools.count()
        self._run("initdb", "--username=gose", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()

    def _run(self, program: str, *arguments: object) -> None:
        command = [f"{postgres_programs()}/{program}", "-D", self.folder, *map(str, arguments)]
        subprocess.run(command, user=self._user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "start", "-o", options, "-l", self.folder / "log")

    def crash(self) -> None:
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self) -> str:
        name, server = f"gose{next(self._numbers)}", f"postgresql://gose@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self.folder)
