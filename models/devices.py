"""Where tensors live, and how work is spread over cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import loky
import torch

from gose.errors import InputError

CPU = torch.device("cpu")


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA if there is one, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name.lower() == "auto":
        return torch.device(next(kind for kind, count in present.items() if count))
    kind, _, number = name.lower().partition(":")
    if kind not in present or not (number or "0").isdecimal():
        raise InputError(f"{name!r} is not a device. Choose auto, cpu, cuda, cuda:N or mps.")
    if int(number or 0) >= present[kind]:
        raise InputError(f"PyTorch {torch.__version__} finds no device {name} here. Use --device cpu.")
    return torch.device(name.lower())


def usable_cores() -> int:
    """PyTorch knows of OMP_NUM_THREADS and of hyperthreads, but not of a container's CPU quota."""
    return min(torch.get_num_threads(), int(loky.cpu_count()))


@contextmanager
def one_core() -> Iterator[None]:
    """For torch's work beside a busy pool. Split over threads, it would wait for the slowest of them."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def one_task_per_core(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool whose tasks each run torch on one core.

    That is faster than splitting each product over the cores, and the order of every sum,
    and so every bit of the result, is the same for any number of threads.
    """
    before = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=_use_one_core)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        # torch starts each new thread at the number that any thread set last.
        torch.set_num_threads(before)


def _use_one_core() -> None:
    torch.get_num_threads()  # Runs torch's once-per-thread set-up, which would undo the next line.
    torch.set_num_threads(1)
