"""The service without its model, on Postgres and Redis: taking a job, moving it, sending it, and polls.

python -m benchmarks.jobs proteome.fasta [more.fasta ...]

The proteins are repeated up to 100,000, each with its own ending, so that no result is reused.
It needs Postgres, Redis and wrk on this machine, and 12 GB of disk.
"""

import io
import itertools
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2 as httpx
import psycopg
import sqlalchemy as sa
from Bio import SeqIO

from benchmarks.stack import Api, Postgres, Process, Redis, clean_up_on_sigterm
from gose.formats.fasta import FastaFile
from gose.jobs import tables
from gose.jobs.database import Database
from gose.jobs.settings import Settings
from gose.migrations import upgrade

PROTEINS, WORKERS, STORED = 100_000, 8, 1_000_000
JOBS = "/api/v1/jobs"


def many_proteins(files: list[str], number: int) -> str:
    real = []
    for file in files:
        with FastaFile(file) as records:
            real += [record for record in records if not record.skipped]
    endings = map("".join, itertools.product("ADEFHIKLMPQRSVWY", repeat=5))
    return "".join(
        f">{i}_{r.id} {r.description}\n" + re.sub("(.{1,60})", "\\1\n", r.sequence + ending)
        for i, r, ending in zip(range(number), itertools.cycle(real), endings, strict=False)
    )


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak(api: Api) -> str:
    status = Path(f"/proc/{api.process.pid}/status").read_text()
    return f"peak {int(re.findall(r'VmHWM:.*?([0-9]+)', status)[0]) * 1024 / 1e6:.0f} MB"


@contextmanager
def fresh_api(settings: dict[str, str]) -> Iterator[tuple[Api, httpx.Client]]:
    with Api("--no-worker", **settings) as api, httpx.Client(base_url=api.ready().url, timeout=600) as http:
        yield api, http


def intake(label: str, settings: dict[str, str], fasta: str) -> None:
    peer = timed(lambda: sum(1 for _ in SeqIO.parse(io.StringIO(fasta), "fasta")))
    ways = {
        "raw body": {"content": fasta},
        "upload": {"files": {"file": fasta}},
        "JSON": {"json": {"fasta": fasta}},
    }
    for way, body in ways.items():
        with fresh_api(settings) as (api, http):
            reply = http.post(JOBS, **body, headers={"Idempotency-Key": way}).raise_for_status()
            seconds = reply.elapsed.total_seconds()
            print(f"{label}, {way}: {seconds:.1f} s, {seconds / peer:.1f} x Biopython's parse, {peak(api)}")
            http.delete(reply.headers["Location"]).raise_for_status()


def move(settings: dict[str, str], fasta: str) -> str:
    with ExitStack() as stack:
        _, http = stack.enter_context(fresh_api(settings))
        for _ in range(WORKERS):
            worker = stack.enter_context(Process(sys.executable, "-m", "benchmarks.cheap", settings=settings))
            worker.wait_for(lambda worker=worker: "worker ready" in worker.log)
        if http.get("/readyz").json()["workers"] != WORKERS:
            sys.exit(worker.log)
        url = http.post(JOBS, content=fasta).raise_for_status().headers["Location"]
        started = time.perf_counter()
        job = http.get(url, params={"wait": 300}).json()
        seconds = time.perf_counter() - started
    counts = job["proteins"]
    if counts["done"] != counts["total"] or counts["reused"]:
        sys.exit(f"The job is not as it should be: {counts}")
    with psycopg.connect(settings["database_url"]) as db:
        rows = db.execute("SELECT * FROM results").fetchall()
        db.execute("CREATE TABLE peer (LIKE results INCLUDING ALL)")
        peer = timed(lambda: db.cursor().executemany("INSERT INTO peer VALUES (%s, %s, %s, %s, %s)", rows))
        db.rollback()
    print(
        f"{len(rows):,} proteins, {WORKERS} workers: {len(rows) / seconds:,.0f} a second, "
        f"{seconds / peer:.1f} x the time of bare inserts"
    )
    return url


def download(settings: dict[str, str], url: str) -> None:
    for name in ("tsv", "gmt"):
        with fresh_api(settings) as (api, http):
            with http.stream("GET", f"{url}/results", params={"format": name}) as reply:
                size = sum(map(len, reply.raise_for_status().iter_bytes()))
            seconds = reply.elapsed.total_seconds()
            print(f"Download as {name}: {size / 1e6:,.0f} MB in {seconds:.0f} s, {peak(api)}")


def fill(database: Database) -> None:
    """Copy the one large job until the database holds a million proteins."""
    with database.write() as db:
        job = db.execute(tables.jobs.select().filter_by(total=PROTEINS)).one()._asdict()
        number = job.pop("number")
        for copy in range(STORED // PROTEINS - 1):
            new = db.scalar(
                tables.jobs.insert().values(job | {"id": str(copy)}).returning(tables.jobs.c.number)
            )
            for table in (tables.proteins, tables.results):
                rows = sa.select(sa.literal(new), *list(table.c)[1:]).where(table.c.job == number)
                db.execute(table.insert().from_select(table.c.keys(), rows))
    with database.write() as db:
        db.exec_driver_sql("CHECKPOINT")


def requests_a_second(url: str, paths: list[str]) -> float:
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(f"paths = {{{', '.join(map(repr, paths))}}}; i = 0\n")
        script.write("request = function() i = i % #paths + 1; return wrk.format(nil, paths[i]) end\n")
        script.flush()
        report = subprocess.check_output(["wrk", "-t1", "-c16", "-d3s", "-s", script.name, url], text=True)
    if "Non-2xx" in report:
        sys.exit(report)
    return float(re.findall(r"Requests/sec:\s*(\S+)", report)[0])


def polls(stores: dict[str, dict[str, str]], fasta: str) -> None:
    """Of 100 unfinished jobs with warnings, the most costly kind, from 16 connections. Stores take turns."""
    with ExitStack() as stack:
        targets = {}
        for label, settings in stores.items():
            api, http = stack.enter_context(fresh_api(settings))
            replies = (http.post(JOBS, content=fasta + ">short\nMKW\n") for _ in range(100))
            targets[label] = api.url, [reply.headers["Location"] for reply in replies]
        targets["/healthz, which reads nothing"] = api.url, ["/healthz"]
        rounds = [[requests_a_second(*target) for target in targets.values()] for _ in range(5)]
    for label, rates in zip(targets, zip(*rounds, strict=True), strict=True):
        spread = f"{min(rates):,.0f} to {max(rates):,.0f}"
        print(f"Polls, {label}: {statistics.median(rates):,.0f} a second ({spread})")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    clean_up_on_sigterm()
    fasta = many_proteins(sys.argv[1:], PROTEINS)
    print(f"{PROTEINS:,} proteins, {len(fasta) / 1e6:.0f} MB")
    with Postgres() as postgres, Redis() as redis:
        small, large, scratch = (
            {"database_url": postgres.new_database(), "broker_url": redis.url} for _ in range(3)
        )
        for settings in (small, scratch, large):
            upgrade(database := Database(Settings(**settings)))
        intake("Postgres", scratch, fasta)
        intake("SQLite", {"home": postgres.folder / "sqlite"}, fasta)
        download(large, move(large, fasta))
        fill(database)
        polls(
            {"1,000 proteins stored": small, f"{STORED:,} more stored": large},
            many_proteins(sys.argv[1:], 9),
        )


if __name__ == "__main__":
    main()
