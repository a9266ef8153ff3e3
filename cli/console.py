"""Notes and progress. They go to standard error, so that results can be piped."""

import threading
import time
from datetime import timedelta
from typing import Self

import rich.progress
from rich.console import Console

_console = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)
_SECONDS_BETWEEN_LINES = 30


def note(text: str) -> None:
    _console.print(text)


def count(number: int, noun: str) -> str:
    """
    >>> count(4402, "protein")
    '4,402 proteins'
    """
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Progress:
    """A bar on a terminal, and a line now and then in a log. Work that was reused does not count as speed."""

    def __init__(self, label: str, total: float, *, bar: bool = True) -> None:
        self._label, self._total = label, max(total, 1)
        self._done = self._computed = 0.0
        self._started = self._last_line = time.monotonic()
        self._lock = threading.Lock()
        self._bar = rich.progress.Progress(
            rich.progress.BarColumn(),
            rich.progress.TextColumn("{task.description}", markup=False),
            console=_console,
            transient=True,
            redirect_stdout=False,
            disable=not (bar and _console.is_terminal),
        )
        self._task = self._bar.add_task(label, total=self._total)

    def advance(self, amount: float, computed: bool) -> None:
        with self._lock:
            now = time.monotonic()
            self._done += amount
            self._computed += amount * computed
            left = None
            if self._computed:
                left = max(self._total - self._done, 0) * (now - self._started) / self._computed
            else:
                self._started = now
            self.show(self._done, left)

    def show(self, done: float, seconds_left: float | None) -> None:
        text = f"{self._label}: {done / self._total:.0%}"
        if seconds_left is not None:
            text += f", {duration(seconds_left)} left"
        self._bar.update(self._task, completed=done, description=text)
        if self._bar.disable and time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            note(text)

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()
