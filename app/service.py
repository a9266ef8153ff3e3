"""What the routes share."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

import anyio.to_thread
from fastapi import Depends, Request

from gose.app.lookups import Lookups
from gose.app.watcher import Watcher
from gose.jobs.database import Database
from gose.jobs.fleet import Fleet
from gose.jobs.intake import Intake
from gose.jobs.keys import Keys
from gose.jobs.locating import Locating
from gose.jobs.results import Results
from gose.jobs.settings import Settings
from gose.jobs.store import Store
from gose.taxa.data import TaxonData

T = TypeVar("T")
_HEAVY_AT_ONCE = 2


class Service:
    def __init__(self, database: Database, settings: Settings, taxa: TaxonData) -> None:
        self.database, self.settings = database, settings
        self.intake = Intake(database, settings, taxa)
        self.locating = Locating(database, self.intake)
        self.store = Store(database)
        self.fleet = Fleet(database)
        self.keys = Keys(database)
        self.results = Results(database, self.store, self.fleet)
        self.lookups = Lookups(self.store)
        self.watcher = Watcher(self.store)
        self._heavy = anyio.CapacityLimiter(_HEAVY_AT_ONCE)
        self.on_job: list[Callable[[], None]] = []
        self.on_close: list[Callable[[], None]] = [self.watcher.close]

    def wake_workers(self) -> None:
        for wake in self.on_job:
            wake()

    def close(self) -> None:
        for close in self.on_close:
            close()

    async def in_thread(self, work: Callable[..., T], *arguments: object, heavy: bool = False) -> T:
        """Heavy work takes turns. That bounds its memory, and leaves threads for polls and small jobs."""
        return await anyio.to_thread.run_sync(
            partial(work, *arguments), limiter=self._heavy if heavy else None
        )


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]
