import re
import socket

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from gose.app.server import listen
from gose.jobs import tables
from rig import JOBS, fasta

TEXT = fasta(2)


def test_once_a_key_exists_every_way_to_submit_needs_one(api):
    http, rig = api
    assert http.post(JOBS, content=TEXT).status_code == 202
    key = rig.keys.create("lab")
    posts = [
        path for path, methods in http.app.openapi()["paths"].items() if "post" in methods and "{" not in path
    ]
    assert len(posts) == 2
    for path in (*posts, "/deepgo/api/create/"):
        for headers in ({}, {"X-API-Key": key[:-1]}, {"Authorization": "Bearer other"}):
            response = http.post(path, json={"fasta": TEXT}, headers=headers)
            assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    for way in (
        {"headers": {"X-API-Key": key}},
        {"headers": {"Authorization": f"Bearer {key}"}},
        {"auth": (key, "")},
    ):
        assert http.post(JOBS, content=TEXT, **way).status_code == 202
    (use,) = rig.keys.usage()
    assert (use.jobs, use.proteins, use.residues) == (3, 6, 300) and key.encode() not in use.digest
    rig.keys.revoke("lab")
    assert {http.post(JOBS, content=TEXT, headers=h).status_code for h in ({}, {"X-API-Key": key})} == {401}
    assert rig.count(tables.jobs) == 4


def test_the_setting_overrides_whether_keys_exist(new_api):
    assert new_api(require_keys=True)[0].post(JOBS, content=TEXT).status_code == 401
    http, rig = new_api(require_keys=False)
    rig.keys.create("lab")
    assert http.post(JOBS, content=TEXT).status_code == 202


def test_a_shared_link_lets_others_read_a_keyed_job_but_not_end_it(api):
    http, rig = api
    mine, other = ({"X-API-Key": rig.keys.create(name)} for name in ("mine", "other"))
    url = http.post(JOBS, content=TEXT, headers=mine).headers["Location"]
    assert http.get(url).status_code == 200
    assert [http.post(f"{url}/cancel", headers=h).status_code for h in ({}, other, mine)] == [401, 403, 200]
    assert [http.delete(url, headers=h).status_code for h in ({}, other, mine)] == [401, 403, 204]


def test_without_a_key_only_this_machines_own_user_gets_reuse(api):
    http, rig = api

    def reused(address="127.0.0.1", **headers):
        client = TestClient(http.app, "http://localhost", client=(address, 1))
        job = client.post(JOBS, content=TEXT, headers=headers).json()["id"]
        rig.drain()
        return rig.store.status(job).proteins.reused

    assert [reused(), reused()] == [0, 2]
    assert [reused("192.0.2.1"), reused("192.0.2.1")] == [0, 0]
    assert [reused(Host="gose.example"), reused(Forwarded="for=192.0.2.1")] == [0, 0]


def test_another_site_cannot_make_a_browser_submit(api):
    assert api[0].post(JOBS, content=TEXT, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


@pytest.mark.parametrize("prefix", ["", "/tools/gose"])
def test_under_a_sub_path_whether_or_not_the_proxy_strips_it(new_api, prefix):
    http, _ = new_api(root_path="tools/gose/")
    assert http.post(prefix + JOBS, content=TEXT).headers["Location"].startswith(f"/tools/gose{JOBS}/")
    assert http.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": "/tools/gose"}]
    assert http.get(f"{prefix}/deepgo/api/get/x").json().keys() == {"detail"}
    docs = http.get(f"{prefix}/docs").text
    links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", docs)
    assert len(links) == 4 and "http" not in docs
    assert all(http.get(prefix + link.removeprefix("/tools/gose")).is_success for link in links)
    assert all(link.startswith("/tools/gose/") for link in links)


def test_connections_do_not_hold_back_small_answers():
    with listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_model_and_the_metrics(api):
    http, rig = api
    assert http.get("/api/v1/model").status_code == 503
    job = http.post(JOBS, content=fasta(5)).json()["id"]
    rig.finish(rig.claim(100))
    http.get(f"{JOBS}/{job}"), http.get(f"/{job}")
    model = http.get("/api/v1/model").json()
    assert (model["id"], model["limits"]["max_proteins"]) == ("small-84d89877", 200_000)
    text = http.get("/metrics").text
    samples = {
        (s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples
    }
    assert (samples["gose_jobs", "running"], samples["gose_pending_proteins",]) == (1, 3)
    assert samples["gose_http_requests_total", "GET", JOBS + "/{job_id}", "200"] == 1
    assert job not in text
