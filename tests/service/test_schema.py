"""schemathesis makes requests from the OpenAPI schema, and holds each answer against it."""

import subprocess

from benchmarks.stack import Api
from rig import fasta
from support import GOSE

CONFIGURATION = """
[parameters]
"path.uuid" = "{job}"
"query.wait" = 0

[[operations]]
include-path-regex = "/(proteins|results)$"
parameters = {{ "path.job_id" = "{job}" }}
"""


def test_the_api_keeps_to_its_schema(new_rig, postgres_url, new_worker, stack, tmp_path):
    rig = new_rig(postgres_url)
    job = rig.submit(fasta(3) + ">bad\n?\n")
    rig.drain()
    api = stack.enter_context(Api("--no-worker", database_url=postgres_url))
    new_worker(database_url=postgres_url, poll_seconds=0.05)
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(job=job))
    # A schema cannot say which strings are FASTA, so a request that fits it may rightly be refused.
    options = ["--checks=all", "--exclude-checks=positive_data_acceptance", "--seed=1", "--max-examples=25"]
    command = [GOSE.with_name("schemathesis"), "run", f"{api.ready().url}/openapi.json", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout
    assert len(rig.store.newest(5)) > 1 and "Traceback" not in api.log
