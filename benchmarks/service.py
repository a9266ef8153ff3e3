"""A proteome through the service against `gose predict`, on the same cores, with the real model.

python -m benchmarks.service proteome.fasta [--laptop]

The service is Postgres, Redis and one Celery worker, or with --laptop `gose serve` alone.
Its time is that of `gose submit`. One-protein jobs are timed meanwhile, and their work is not deducted.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import httpx2 as httpx
import psutil
import psycopg

from benchmarks.stack import GOSE, Api, Postgres, Process, Redis, clean_up_on_sigterm
from gose.formats.fasta import FastaFile

SECONDS_BETWEEN_SINGLES = 30


def start_service(stack: ExitStack, folder: Path, laptop: bool) -> tuple[Api, Process]:
    if laptop:
        api = stack.enter_context(Api(home=folder)).ready()
        return api, api
    postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
    settings = {"database_url": postgres.new_database(), "broker_url": redis.url}
    with Process(GOSE, "migrate", settings=settings) as migration:
        migration.process.wait()
    worker = stack.enter_context(Process(GOSE, "worker", settings=settings))
    worker.wait_for(lambda: "worker ready" in worker.log)
    return stack.enter_context(Api(**settings)).ready(), worker


def one_protein(api: Api, sequence: str) -> float:
    started = time.perf_counter()
    with httpx.Client(base_url=api.url, timeout=400) as http:
        url = http.post("/api/v1/jobs", content=sequence).raise_for_status().headers["Location"]
        http.get(url, params={"wait": 300})
        http.get(f"{url}/results").raise_for_status()
    return time.perf_counter() - started


def report_storage(url: str) -> None:
    with psycopg.connect(url) as db:
        sizes = "pg_total_relation_size('proteins') / count(*), pg_total_relation_size('results') / count(*)"
        ((record, scores),) = db.execute(f"SELECT {sizes} FROM proteins")
    print(f"With indexes, a protein takes {record:,} bytes, and its scores {scores:,}.")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    clean_up_on_sigterm()
    fasta, draw = sys.argv[1], random.Random(0)
    with FastaFile(fasta) as records:
        # Backwards, they have real lengths and cannot be reused.
        singles = [record.sequence[::-1] for record in records if not record.skipped]
    with tempfile.TemporaryDirectory() as name:
        served, local = Path(name, "served.tsv"), Path(name, "local.tsv")
        with ExitStack() as stack:
            api, worker = start_service(stack, Path(name), "--laptop" in sys.argv)
            started, waits = time.perf_counter(), []
            submit = subprocess.Popen([GOSE, "submit", fasta, "--server", api.url, "-o", served])
            while True:
                try:
                    submit.wait(SECONDS_BETWEEN_SINGLES + draw.random() * 5)
                    break
                except subprocess.TimeoutExpired:
                    waits.append(one_protein(api, draw.choice(singles)))
            service = time.perf_counter() - started
            family = [parent := psutil.Process(worker.process.pid), *parent.children()]
            memory = sum(process.memory_info().rss for process in family)
            if url := api.environment.get("GOSE_DATABASE_URL"):
                report_storage(url)
        started = time.perf_counter()
        subprocess.run([GOSE, "predict", fasta, "-o", local], check=True)
        predict = time.perf_counter() - started
        if served.read_bytes() != local.read_bytes():
            sys.exit("The two files differ.")
    print(
        f"Service {service:,.0f} s, gose predict {predict:,.0f} s, ratio {service / predict:.3f}. Same bytes."
    )
    print(f"{records.residues / service:,.0f} residues a second. The worker ended at {memory / 1e6:,.0f} MB.")
    if waits:
        median = statistics.median(waits)
        print(f"{len(waits)} one-protein jobs: median {median:.1f} s, longest {max(waits):.1f} s.")


if __name__ == "__main__":
    main()
