"""`gose admin` and `gose submit`, called in this process to save starting one for each."""

import pytest

from benchmarks.stack import Api, free_port
from gose import Client
from gose.client import ServiceError
from rig import fasta
from support import in_process


def run(*arguments, **options):
    return in_process(*arguments, **options).stdout


def table(*arguments):
    header, *rows = (line.split("\t") for line in run("admin", *arguments).splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_administrator_lists_cancels_and_purges(rig, monkeypatch):
    monkeypatch.setenv("GOSE_DATABASE_URL", rig.url)
    done = rig.submit(fasta(2), name="=cmd()\x1b[2J")
    rig.drain()
    queued, stopped = rig.submit(fasta(3)), rig.submit(fasta(4))
    run("admin", "cancel", stopped)
    listed = [(job["id"], job["status"], job["name"]) for job in table("jobs")]
    assert listed == [(stopped, "cancelled", ""), (queued, "queued", ""), (done, "done", "'=cmd() [2J")]
    assert [job["id"] for job in table("jobs", "--status=done")] == [done]
    run("admin", "purge"), run("admin", "purge", "--older-than=1", "--yes")
    run("admin", "purge", "--older-than=0", input="n\n")
    assert len(table("jobs")) == 3
    run("admin", "purge", "--older-than=0", "--yes")
    assert [job["id"] for job in table("jobs")] == [queued]
    run("admin", "purge", queued)
    assert table("jobs") == table("workers") == []


def test_submit_with_a_key_then_fetch_later(new_rig, sqlite_url, stack, tmp_path, monkeypatch):
    rig = new_rig(sqlite_url)
    monkeypatch.setenv("GOSE_DATABASE_URL", sqlite_url)
    monkeypatch.setenv(
        "GOSE_SERVER", stack.enter_context(Api("--no-worker", database_url=sqlite_url)).ready().url
    )
    key, output = run("admin", "keys", "create", "lab").strip(), tmp_path / "out.txt"
    (file := tmp_path / "in.fa").write_text(fasta(3))
    with pytest.raises(ServiceError, match="needs an API key"):
        run("submit", file)
    partly, cancelled = (run("submit", file, "--key", key, "--detach").strip() for _ in range(2))
    rig.store.cancel(cancelled)
    with pytest.raises(ServiceError, match="was cancelled"):
        run("submit", "--job", cancelled, "-o", output)
    assert not output.exists()
    for _ in range(3):
        rig.queue.fail(rig.claim(50), "it broke")
    rig.drain()
    with pytest.raises(ServiceError, match="lack 1 protein"):
        run("submit", "--job", partly, "--format=background", "-o", output)
    assert output.read_text() == "p0\np1\np2\n"
    run("admin", "purge", partly), run("admin", "keys", "revoke", "lab")
    (use,) = table("usage")
    assert (use["name"], use["jobs"], use["proteins"], bool(use["revoked"])) == ("lab", "2", "6", True)


def test_a_server_that_is_not_there_is_named_without_its_password():
    with pytest.raises(ServiceError, match=r"Cannot reach http://127\.0\.0\.1:"):
        Client(f"user:secret@127.0.0.1:{free_port()}", patience=0).status("x")
