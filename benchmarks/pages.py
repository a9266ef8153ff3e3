"""How long the pages of a 20,000-protein job take, on Postgres and on SQLite. Its scores are made up.

python -m benchmarks.pages proteome.fasta

The peer is the other way to the same answers: reading every protein's scores, as a download does.
"""

import statistics
import sys

from benchmarks.cheap import CheapScorer
from benchmarks.jobs import JOBS, fresh_api, many_proteins, timed
from benchmarks.stack import Postgres, clean_up_on_sigterm
from gose.jobs.database import Database
from gose.jobs.fleet import Fleet
from gose.jobs.queue import Queue
from gose.jobs.settings import Settings
from gose.migrations import upgrade
from gose.worker.scoring import Task

PROTEINS = 20_000
PAGES = {
    "summary": "",
    "search by GO id": "?term=GO:0003824",
    "search by name": "?term=kinases",
    "search by protein": "?protein=777",
    "one protein": "/proteins/7",
}


def measure(url: str, fasta: str, scorer: CheapScorer) -> None:
    upgrade(database := Database(Settings(database_url=url)))
    Fleet(database).add_model(scorer.loaded.model)
    with fresh_api({"database_url": url}) as (_, http):
        job, queue = http.post(JOBS, content=fasta).raise_for_status().json()["id"], Queue(database, 60)
        while lease := queue.claim("benchmark", scorer.loaded.model.key, 10**6):
            queue.finish(lease, scorer.run(Task(lease.unknown, lease.choices, 0)).scores)

        def seconds(path: str) -> float:
            return timed(lambda: http.get(path).raise_for_status())

        first = seconds(f"/jobs/{job}")
        print(f"{url.partition(':')[0]}: the first page, which loads the model's classes, {first:.2f} s")
        peer = seconds(f"{JOBS}/{job}/results?format=background")
        for name, path in PAGES.items():
            times = [seconds(f"/jobs/{job}{path}") for _ in range(7)]
            middle = statistics.median(times)
            print(f"  {name}: {middle:.2f} s, longest {max(times):.2f} s, {middle / peer:.2f} x the peer")


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    clean_up_on_sigterm()
    fasta, scorer = many_proteins(sys.argv[1:], PROTEINS), CheapScorer()
    with Postgres() as postgres:
        for url in (postgres.new_database(), f"sqlite:///{postgres.folder}/jobs.db"):
            measure(url, fasta, scorer)


if __name__ == "__main__":
    main()
