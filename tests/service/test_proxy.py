"""Behind a real nginx, set up as the deployment page says."""

import re
import shutil
from contextlib import suppress

import httpx2 as httpx
import pytest

from benchmarks.stack import Api, Process, free_port
from gose import Client
from gose.client import ServiceError
from gose.jobs import tables
from rig import JOBS, fasta
from support import ROOT, require, stream

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


def start_nginx(stack, folder, upstream):
    require(NGINX, "nginx")
    location = re.search("```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(), re.DOTALL)[1]
    temporary = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    server = (
        f"listen 127.0.0.1:{(port := free_port())}; {location.replace('http://127.0.0.1:8000', upstream)}"
    )
    http = f"http {{ access_log off; {temporary} server {{ {server} }} }}"
    (folder / "nginx.conf").write_text(f"daemon off; master_process off; pid pid; events {{}} {http}")
    nginx = stack.enter_context(Process(NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"))

    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/gose/healthz").is_success

    nginx.wait_for(answers)
    return f"http://127.0.0.1:{port}/gose"


def test_under_a_sub_path_with_true_addresses_and_no_half_files(new_rig, sqlite_url, stack, tmp_path):
    rig = new_rig(sqlite_url)
    trusting, plain = (
        stack.enter_context(Api("--no-worker", database_url=sqlite_url, **settings))
        for settings in ({"root_path": "/gose", "trusted_proxies": "127.0.0.1"}, {})
    )
    public = start_nginx(stack, tmp_path, trusting.ready().url)
    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.5")) as visitor:
        for url in (public, trusting.url):
            reply = visitor.post(url + JOBS, content=fasta(1), headers={"X-Forwarded-For": "192.0.2.1"})
            assert reply.headers["Location"].startswith("/gose/api/")
    httpx.post(plain.ready().url + JOBS, content=fasta(1), headers={"X-Forwarded-For": "192.0.2.1"})
    assert [job.client.split()[1] for job in rig.store.newest(3)] == ["127.0.0.1", "127.0.0.5", "127.0.0.5"]

    client = Client(public, patience=0.5)
    job = client.submit(stream(fasta(2000, length=20))).id
    rig.drain()
    client.download(job, file := tmp_path / "out.jsonl", format="jsonl")
    assert len((whole := file.read_text()).splitlines()) == 2000
    with rig.database.write() as db:
        db.execute(tables.results.delete().filter_by(position=1999))
    with pytest.raises(httpx.RemoteProtocolError):
        httpx.get(f"{public}{JOBS}/{job}/results?format=jsonl", headers={"Accept-Encoding": "identity"})
    with pytest.raises(ServiceError):
        client.download(job, file, format="jsonl")
    assert file.read_text() == whole
    with pytest.raises(ServiceError, match=r"404.*Check the address"):
        Client(public.removesuffix("/gose")).status(job)
