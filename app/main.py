"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import structlog
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.gzip import GZipMiddleware

from gose import __version__
from gose.app import about, deepgoweb, jobs, results
from gose.app.metrics import Metrics
from gose.app.middleware import Frame
from gose.app.pages import home, job, protein
from gose.app.pages.rendering import STATIC
from gose.app.problems import Problem, handle_errors
from gose.app.service import Service

_SECONDS_BETWEEN_PURGES = 60
_DESCRIPTION = """Gene Ontology functions for protein sequences.
Submit a job, wait for it, and download its results.

A score is the share of such terms that experiments have confirmed. It is not itself experimental evidence."""

log = structlog.get_logger()


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(service.watcher.run()), asyncio.create_task(_purge(service))]
        yield
        for task in tasks:
            task.cancel()

    app = FastAPIOffline(
        title="gose",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,  # It loads a logo from another host.
        static_url="/docs/static",
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,  # A redirect would have to trust the Host header.
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.metrics = service, Metrics(service)
    for module in (jobs, results, deepgoweb, about, home, job, protein):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    handle_errors(app)
    app.add_middleware(GZipMiddleware, minimum_size=2000, compresslevel=3)
    app.add_middleware(Frame, root_path=service.settings.root_path, metrics=app.state.metrics)
    app.openapi()["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    return app


async def _purge(service: Service) -> None:
    while True:
        try:
            if purged := await service.in_thread(service.store.purge):
                log.info("expired jobs deleted", jobs=purged)
        except Exception:
            log.exception("expired jobs were not deleted")
        await asyncio.sleep(_SECONDS_BETWEEN_PURGES)
