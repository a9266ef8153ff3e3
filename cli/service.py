"""`gose serve`, `gose worker` and `gose migrate`"""

import os
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gose.cli import options as shared
from gose.cli.console import note

if TYPE_CHECKING:
    from gose.jobs.database import Database
    from gose.jobs.settings import Settings
    from gose.worker.scoring import Scorer

_Device = Annotated[
    str, Option(envvar="GOSE_DEVICE", help="auto, cpu, cuda, cuda:N or mps.", rich_help_panel=shared.MACHINE)
]
_Threads = Annotated[
    int | None,
    Option(
        envvar="GOSE_THREADS",
        min=1,
        max=1024,
        help="CPU cores for this worker. Default: all.",
        rich_help_panel=shared.MACHINE,
    ),
]


def serve(
    host: Annotated[
        str, Option(help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    worker: Annotated[
        bool | None,
        Option("--worker/--no-worker", help="Run a worker too. Default: unless GOSE_BROKER_URL is set."),
    ] = None,
    taxon_data: shared.TaxonFolder = None,
    model: shared.Model = None,
    reference: shared.Reference = None,
    no_reference: shared.NoReference = False,
    encoder: shared.EncoderFolder = None,
    device: _Device = "auto",
    threads: _Threads = None,
) -> None:
    """Serve the web pages and the REST API. By default it keeps jobs in SQLite, and predicts here."""
    import structlog

    from gose.app import server
    from gose.app.service import Service
    from gose.jobs.broker import Doorbell
    from gose.jobs.settings import read_settings
    from gose.logs import start_logging
    from gose.taxa.data import TaxonData
    from gose.worker.loop import Worker

    settings, pack = read_settings(), shared.chosen_pack(reference, no_reference)
    start_logging(settings.log_format)
    with ExitStack() as stack:
        listener = stack.enter_context(server.listen(host, port))
        database = stack.enter_context(closing(open_database(settings)))
        service = Service(database, settings, TaxonData(taxon_data, structlog.get_logger().info))
        if settings.broker_url:
            service.on_job.append(Doorbell(settings.broker_url).ring)
        if worker or (worker is None and not settings.broker_url):
            own = stack.enter_context(
                Worker(database, settings, partial(_load, model, pack, encoder, device, threads))
            )
            service.on_job.append(own.wake)
            service.on_close.append(own.stop)
        address = f"[{host}]" if ":" in host else host
        url = f"http://{address}:{listener.getsockname()[1]}{settings.root_path}"
        structlog.get_logger().info("serving", url=url, docs=f"{url}/docs", database=database.name)
        server.serve(service, listener)


def worker(
    model: shared.Model = None,
    reference: shared.Reference = None,
    no_reference: shared.NoReference = False,
    encoder: shared.EncoderFolder = None,
    device: _Device = "auto",
    threads: _Threads = None,
) -> None:
    """Predict for the jobs in GOSE_DATABASE_URL. Run one for each GPU, or for each share of the cores."""
    from gose.jobs.settings import read_settings
    from gose.logs import start_logging
    from gose.worker.main import run_worker

    settings, pack = read_settings(), shared.chosen_pack(reference, no_reference)
    start_logging(settings.log_format)
    with closing(open_database(settings)) as database:
        run_worker(database, settings, partial(_load, model, pack, encoder, device, threads))


def migrate() -> None:
    """Set up the job database, or bring it up to this release."""
    from gose.jobs.database import Database
    from gose.jobs.settings import read_settings
    from gose.migrations import upgrade

    with closing(Database(read_settings())) as database:
        before = database.revision()
        upgrade(database)
        change = "was already" if database.revision() == before else "is now"
        note(f"The database {database.name} {change} at revision {database.revision():04}.")


def open_database(settings: "Settings") -> "Database":
    """SQLite migrates itself. Postgres is shared by several processes, so its operator chooses when."""
    from gose.jobs.database import Database
    from gose.jobs.tables import REVISION

    database = Database(settings)
    if database.file and database.revision() < REVISION:
        from gose.migrations import upgrade

        upgrade(database)
    database.check()
    return database


def _load(
    model: Path | None, reference: Path | bool | None, encoder: str | None, device: str, threads: int | None
) -> "Scorer":
    if threads:
        os.environ["OMP_NUM_THREADS"] = str(threads)  # OpenMP sizes itself when torch is imported.
    from gose.worker.model import ModelScorer

    return ModelScorer(model, reference, encoder, device, threads)
