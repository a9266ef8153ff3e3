"""The installed commands with the real model."""

import gzip
import json
import re
import subprocess

import psutil

from benchmarks.stack import Api, Process
from gose.formats.writers import FORMATS, Options
from support import EXAMPLES, GOSE, ROOT, gose, in_process


def test_submit_to_celery_workers_writes_what_predict_writes(
    postgres_url, redis, pack, stack, tmp_path, monkeypatch
):
    monkeypatch.setenv("GOSE_DATABASE_URL", postgres_url)
    assert "Run `gose migrate`" in gose("worker", ok=False).stderr
    gose("migrate")
    settings = {"database_url": postgres_url, "broker_url": redis.url, "threads": 1, "chunk_seconds": 0.1}
    workers = [
        stack.enter_context(Process(GOSE, "worker", "--reference", pack, settings=settings)) for _ in range(2)
    ]
    api = stack.enter_context(Api(**settings))
    (tmp_path / "in.fa").write_text(f"A title\n{EXAMPLES.read_text()}>bad\n?\n>myoglobin\nMKJW\n")
    (tmp_path / "in.edges").write_text("myoglobin\tGST26\nbad\tGST26\n")
    (tmp_path / "in.gff").write_bytes(b"c\t.\tCDS\t1\t9\t.\t+\t.\tID=myoglobin;Note=\xe9\n")

    def run(folder, *command):
        folder.mkdir()
        also = [f"--also={name}=out.{name}" for name in ("report", "gaf", "gff3", "deepgo2")]
        options = [
            "--aggregate=min",
            "--threshold=0.002",
            "--taxon=plants",
            "--zero-shot",
            "--gff=../in.gff",
            *also,
        ]
        done = gose(*command, "../in.fa", *options, cwd=folder)
        return done, {file.name: file.read_bytes() for file in folder.iterdir()}

    local, local_files = run(tmp_path / "local", "predict", "--reference", pack)
    for worker in workers:
        worker.wait_for(lambda worker=worker: "worker ready" in worker.log)
    served, served_files = run(tmp_path / "served", "submit", "--reference", "--server", api.ready().url)
    assert served.stdout == local.stdout and "oxygen binding" in served.stdout
    assert all(f"\t{source}\t" in served.stdout for source in ("homology", "model+homology", "zero-shot"))
    assert served_files == local_files and len(local_files) == 6
    assert set(local.stderr.splitlines()[:-5]) < set(served.stderr.splitlines())
    networked = (tmp_path / "in.fa", "--no-reference", "--interactions", tmp_path / "in.edges")
    local, served = in_process("predict", *networked), in_process("submit", *networked, "--server", api.url)
    assert served.stdout == local.stdout and "match no protein: 1, such as bad" in served.stderr
    assert "libtorch" not in str(psutil.Process(api.process.pid).memory_maps())
    assert [process.stop() for process in (api, *workers)] == [0, 0, 0]
    assert all("event" in json.loads(line) for line in api.log.splitlines())


def test_serve_alone_runs_the_manuals_examples_and_outlives_its_model(predictor, stack, tmp_path):
    api = stack.enter_context(Api(home=tmp_path / "new")).ready()
    server = psutil.Process(api.process.pid)
    assert {c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    max(server.children(), key=lambda child: child.memory_info().rss).kill()
    (tmp_path / "proteome.fasta.gz").write_bytes(gzip.compress(EXAMPLES.read_bytes()))
    manual = (ROOT / "docs" / "api.md").read_text().replace("http://127.0.0.1:8000", api.url)
    expected = "".join(FORMATS["tsv"].write(predictor.predict_fasta(EXAMPLES), Options(predictor.model)))
    for language, command in (("sh", ["bash", "-ec"]), ("python", [GOSE.with_name("python"), "-c"])):
        example = re.search(f"```{language}\n(.*?)```", manual, re.DOTALL)[1]
        subprocess.run([*command, example], cwd=tmp_path, check=True, timeout=120)
        assert (tmp_path / "terms.tsv").read_text() == expected
        (tmp_path / "terms.tsv").unlink()
    assert "Address already in use" in gose("serve", "--port", api.port, ok=False).stderr
    assert api.stop() == 0
