"""Time commands that take turns on the same cores. A shared machine's speed drifts within minutes."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from gose.formats.fasta import FastaFile
from gose.settings import WINDOW

GOSE = Path(sys.executable).with_name("gose")


def sample(fasta: str, count: int) -> list[str]:
    """Different proteins of one window. The peers cut longer ones short, and so would do less work."""
    with FastaFile(fasta) as records:
        usable = sorted({record.sequence for record in records if 0 < len(record.sequence) <= WINDOW})
    return random.Random(0).sample(usable, count)


def write_fasta(file: Path, sequences: Sequence[str]) -> Path:
    file.write_text("".join(f">p{i}\n{sequence}\n" for i, sequence in enumerate(sequences)))
    return file


class Run:
    """A command on some cores. `seconds` counts only its own turns."""

    def __init__(self, *command: object, cores: Collection[int]) -> None:
        self._command, self._cores = [*map(str, command)], cores
        self.seconds = self.cpu_seconds = self.megabytes = 0.0
        self._process: subprocess.Popen[bytes] | None = None
        self.ended = False

    def resume(self, stack: ExitStack) -> None:
        if self._process is None:
            self._log = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            self._process = subprocess.Popen(
                self._command,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                env=os.environ | dict.fromkeys(("OMP_NUM_THREADS", "ESM_NUM_THREADS"), str(len(self._cores))),
                preexec_fn=lambda: os.sched_setaffinity(0, self._cores),
            )
            stack.callback(self._process.kill)
        os.kill(self._process.pid, signal.SIGCONT)

    def suspend(self) -> None:
        os.kill(self._process.pid, signal.SIGSTOP)

    def count(self, seconds: float) -> None:
        self.seconds += seconds
        ended, status, usage = os.wait4(self._process.pid, os.WNOHANG)
        if ended:
            self.ended, self._process.returncode = True, status
            self.cpu_seconds, self.megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
            self._log.seek(0)
            self.log = self._log.read().decode()
            if status:
                sys.exit(f"{self._command} failed:\n{self.log}")


def take_turns(turns: Mapping[tuple[Run, ...], float]) -> None:
    """Each group runs side by side for its seconds, then the next group does, until all have ended."""
    with ExitStack() as stack:
        while not all(run.ended for group in turns for run in group):
            for group, seconds in turns.items():
                started = last = time.perf_counter()
                for run in (running := [run for run in group if not run.ended]):
                    run.resume(stack)
                while running and last < started + seconds:
                    time.sleep(0.01)
                    before, last = last, time.perf_counter()
                    for run in running:
                        run.count(last - before)
                    running = [run for run in running if not run.ended]
                for run in running:
                    run.suspend()


def alone(*command: object, cores: Collection[int]) -> Run:
    take_turns({(run := Run(*command, cores=cores),): float("inf")})
    return run
