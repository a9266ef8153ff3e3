"""Lets any number of requests wait for their jobs, with no thread each, and one query for all."""

import asyncio
from contextlib import suppress
from itertools import count

import anyio.to_thread

from gose.jobs.database import UNAVAILABLE
from gose.jobs.schemas import Job
from gose.jobs.store import Store

_SECONDS_BETWEEN_LOOKS = 0.1
# A job that is far from its end is looked at less often, to leave the cores to its worker.
_FAR_SECONDS, _LOOKS_APART_IF_FAR = 10, 10
_IDS_AT_ONCE = 10_000


class Watcher:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[asyncio.Event, Job] = {}
        self.closing = False

    async def changed(self, job: Job, seconds: float) -> bool:
        """Wait until the job's status or counts change, or the service closes. False if time runs out."""
        event = asyncio.Event()
        self._waiting[event] = job
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(event.wait(), 0 if self.closing else seconds)
        finally:
            del self._waiting[event]
        return event.is_set()

    def close(self) -> None:
        self.closing = True
        for event in self._waiting:
            event.set()

    async def run(self) -> None:
        for look in count():
            await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            waiting = [
                (event, job)
                for event, job in self._waiting.items()
                if look % _LOOKS_APART_IF_FAR == 0 or (job.seconds_left or 0) < _FAR_SECONDS
            ]
            for start in range(0, len(waiting), _IDS_AT_ONCE):
                with suppress(*UNAVAILABLE):
                    await self._look(waiting[start : start + _IDS_AT_ONCE])

    async def _look(self, waiting: list[tuple[asyncio.Event, Job]]) -> None:
        progress = await anyio.to_thread.run_sync(self._store.progress, {job.id for _, job in waiting})
        for event, job in waiting:
            if progress.get(job.id) != (job.status, job.proteins.done, job.proteins.failed):
                event.set()
