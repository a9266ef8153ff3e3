"""The model's own process. If it hangs or crashes, the worker lives on to say so, and starts another."""

import atexit
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection

import structlog

from gose.errors import GoseError
from gose.formats.fasta import printable
from gose.jobs.contexts import Query
from gose.logs import start_logging, without_sequences
from gose.prediction import Choices
from gose.worker.scoring import Fault, Loaded, Scored, Scorer, Task

Load = Callable[[], Scorer]
"""Called in the child, so it must be something that pickle can name."""

_TRIAL = Task([Query("MKTAYIAKQRQISFVKSHFSRQ")], Choices(), residues=22)
_REASON_WIDTH = 300

log = structlog.get_logger()


class ModelProcess:
    """Its first answer is `Loaded` or a `Fault`. Then it answers each task with `Scored` or a `Fault`."""

    def __init__(self, load: Load, log_format: str) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA and threads do not survive a fork.
        self._pipe, theirs = context.Pipe()
        self._child = context.Process(target=_serve, args=(theirs, load, log_format), name="gose-model")
        self._child.start()
        theirs.close()
        atexit.register(self.kill)
        # Writing to a frozen child blocks too, so a thread does both halves of an exchange.
        self._thread = ThreadPoolExecutor(1)
        self._first = self._thread.submit(self._exchange, None)

    def loading(self) -> Future[Loaded | Scored | Fault]:
        return self._first

    def run(self, task: Task) -> Future[Loaded | Scored | Fault]:
        return self._thread.submit(self._exchange, task)

    def _exchange(self, task: Task | None) -> Loaded | Scored | Fault:
        try:
            if task:
                self._pipe.send(task)
            answer: Loaded | Scored | Fault = self._pipe.recv()
        except (EOFError, OSError):
            self._child.join()
            return Fault(f"the model's process {_death(self._child.exitcode or 0)}", fatal=True)
        return answer

    @property
    def alive(self) -> bool:
        return self._child.is_alive()

    def kill(self) -> None:
        atexit.unregister(self.kill)
        self._child.kill()
        self._thread.shutdown()
        self._child.join()
        self._pipe.close()


def _death(exit_code: int) -> str:
    if exit_code == -9:
        return "was killed, most likely for lack of memory"
    return f"crashed ({signal.strsignal(-exit_code)})" if exit_code < 0 else f"exited with status {exit_code}"


def _serve(pipe: Connection, load: Load, log_format: str) -> None:
    # A terminal and systemd signal the whole group. The worker hands its chunk back, then kills this process.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    start_logging(log_format)
    try:
        scorer = load()
    except Exception as error:
        pipe.send(Fault(str(error) if isinstance(error, GoseError) else _reason(error), fatal=True))
        return
    with suppress(EOFError, ConnectionError):
        pipe.send(scorer.loaded)
        while True:
            pipe.send(_attempt(scorer, pipe.recv()))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt(scorer: Scorer, task: Task) -> Scored | Fault:
    try:
        return scorer.run(task)
    except Exception as error:
        log.exception("scoring failed")
        reason, out_of_memory = _reason(error), isinstance(error, MemoryError)
    # A broken device would go on to fail every record that it is given.
    try:
        scorer.run(_TRIAL)
    except Exception:
        return Fault(reason, out_of_memory, fatal=True)
    return Fault(reason, out_of_memory)


def _reason(error: Exception) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    text = printable(without_sequences(str(error)))[:_REASON_WIDTH]
    return f"{kind}: {text}".rstrip(":. ")
