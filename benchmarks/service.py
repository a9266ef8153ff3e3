"""A proteome through the service against `gose predict`, on the same cores, with the real model.

python -m benchmarks.service proteome.fasta [--every N] [--laptop] [--reference PACK]

A shared machine's speed can drift by a quarter within minutes, so the two take turns. One `gose predict` has
all the proteins, and is suspended while the service does the next 250 as a job, from upload to download.
One-protein jobs are timed during every other such job, and their work is not deducted.
"""

import argparse
import io
import random
import signal
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from subprocess import TimeoutExpired

import psutil
import psycopg

from benchmarks.stack import GOSE, Api, Postgres, Process, Redis, clean_up_on_sigterm
from gose import Client
from gose.formats.fasta import FastaFile

PROTEINS_A_TURN = 250


def start_service(stack: ExitStack, folder: Path, laptop: bool, pack: list[str]) -> tuple[Api, Process]:
    if laptop:
        api = stack.enter_context(Api(*pack, home=folder)).ready()
        return api, api
    postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
    settings = {"database_url": postgres.new_database(), "broker_url": redis.url}
    with Process(GOSE, "migrate", settings=settings) as migration:
        migration.process.wait()
    worker = stack.enter_context(Process(GOSE, "worker", *pack, settings=settings))
    worker.wait_for(lambda: "worker ready" in worker.log)
    return stack.enter_context(Api(**settings)).ready(), worker


def served(client: Client, fasta: str, output: Path) -> float:
    started = time.perf_counter()
    job = client.submit(io.BytesIO(fasta.encode()))
    client.download(client.wait(job.id).id, output)
    return time.perf_counter() - started


def resumed(predict: Process, seconds: float | None) -> float:
    started = time.perf_counter()
    predict.signal_all(signal.SIGCONT)
    with suppress(TimeoutExpired):
        predict.process.wait(seconds)
    predict.signal_all(signal.SIGSTOP)
    return time.perf_counter() - started


def report_storage(url: str) -> None:
    with psycopg.connect(url) as db:
        sizes = "pg_total_relation_size('proteins') / count(*), pg_total_relation_size('results') / count(*)"
        ((record, scores),) = db.execute(f"SELECT {sizes} FROM proteins")
    print(f"With indexes, a protein takes {record:,} bytes, and its scores {scores:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fasta")
    parser.add_argument("--every", type=int, default=1, help="take every Nth protein")
    parser.add_argument("--laptop", action="store_true", help="`gose serve` alone, not Postgres and Celery")
    parser.add_argument("--reference", help="a pack for both")
    arguments, draw = parser.parse_args(), random.Random(0)
    pack = ["--reference", arguments.reference] if arguments.reference else ["--no-reference"]
    clean_up_on_sigterm()
    with FastaFile(arguments.fasta) as file:
        records = [record for record in file if not record.skipped][:: arguments.every]
    texts = [f">{record.id}\n{record.sequence}\n" for record in records]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "in.fa").write_text("".join(texts))
        api, worker = start_service(stack, folder, arguments.laptop, pack)
        client, pool = stack.enter_context(Client(api.url)), stack.enter_context(ThreadPoolExecutor())
        predict = stack.enter_context(
            Process(GOSE, "predict", folder / "in.fa", *pack, "-o", folder / "local")
        )
        service, local, singles, rows = 0.0, resumed(predict, 10), [], []
        for turn, start in enumerate(range(0, len(texts), PROTEINS_A_TURN)):
            job = pool.submit(
                served, client, "".join(texts[start : start + PROTEINS_A_TURN]), folder / "part"
            )
            if turn % 2 and not wait([job], draw.uniform(2, 10)).done:
                # Backwards, it has a real length and cannot be reused.
                singles.append(served(client, draw.choice(records).sequence[::-1], folder / "one"))
            service += job.result()
            rows += (folder / "part").read_text().splitlines()[1:]
            local += resumed(predict, job.result())
        local += resumed(predict, None)
        if rows != (wanted := (folder / "local").read_text().splitlines()[1:]):
            sys.exit("\n".join(["The results differ:", *sorted(set(rows) ^ set(wanted))[:10]]))
        family = [parent := psutil.Process(worker.process.pid), *parent.children()]
        print(f"The worker ended at {sum(process.memory_info().rss for process in family) / 1e6:,.0f} MB.")
        if url := api.environment.get("GOSE_DATABASE_URL"):
            report_storage(url)
    residues = sum(len(record.sequence) for record in records)
    print(f"{len(records):,} proteins, the same rows from both. {residues / service:,.0f} residues a second.")
    print(f"Service {service:,.0f} s, gose predict {local:,.0f} s, ratio {service / local:.3f}.")
    if singles:
        median = statistics.median(singles)
        print(f"{len(singles)} one-protein jobs: median {median:.1f} s, longest {max(singles):.1f} s.")


if __name__ == "__main__":
    main()
