"""Answer the polls that arrive together with one query."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from gose.jobs.errors import UnknownJob
from gose.jobs.schemas import Job
from gose.jobs.store import Store

_IDS_AT_ONCE = 500


class Lookups:
    """Nothing is cached: each answer comes from a query that began after its request."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted: dict[str, asyncio.Future[Job | Exception]] = {}
        self._task: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "lookups")

    async def status(self, job_id: str) -> Job:
        answer = self._wanted.setdefault(job_id.lower(), asyncio.Future())
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._answer())
        job = await asyncio.shield(answer)  # Other requests may share it.
        if isinstance(job, Exception):
            raise job
        return job

    async def _answer(self) -> None:
        while self._wanted:
            batch = {job_id: self._wanted.pop(job_id) for job_id in list(islice(self._wanted, _IDS_AT_ONCE))}
            fault: Exception | None = None
            try:
                found = await asyncio.wrap_future(self._thread.submit(self._store.statuses, batch))
            except Exception as error:
                found, fault = {}, error
            for job_id, answer in batch.items():
                answer.set_result(found.get(job_id) or fault or UnknownJob())
