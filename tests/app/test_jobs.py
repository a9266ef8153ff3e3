import gzip
import json
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from gose.jobs import tables
from rig import JOBS, fasta

TEXT = fasta(3).replace("p1", "p1 a+b=c&d 50%")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()


def test_every_way_to_submit_gives_the_same_job(api):
    http, rig = api
    packed, options = gzip.compress(TEXT.encode()), {"name": "run 1", "aggregate": "MIN"}
    as_json = json.dumps({"fasta": TEXT, **options})
    zipped = {"Content-Encoding": "gzip"}
    for way in (
        {"json": {"fasta": TEXT, **options}},
        {"json": {"fasta": TEXT, "name": "run 1", "genetic_code": None}, "params": options},
        {"content": as_json, "headers": FORM},
        {
            "content": gzip.compress(as_json.encode()),
            "headers": {"Content-Type": "application/json", **zipped},
        },
        {"files": {"file": ("a.fa", TEXT)}, "data": options},
        {"files": {"fasta": ("a.fa.gz", packed)}, "params": options},
        {"files": {"file": ("a.fa", TEXT), "fasta": (None, "")}, "data": options},
        {"files": {"file": ("", b""), "fasta": (None, TEXT)}, "data": {**options, "genetic_code": ""}},
        {"data": {"fasta": TEXT, **options}},
        {"content": TEXT, "params": options},
        {"content": TEXT, "params": options, "headers": FORM},
        {"content": packed, "params": options, "headers": FORM},
        {"content": packed, "params": options, "headers": zipped},
        {"content": iter([TEXT[:9].encode(), TEXT[9:].encode()]), "params": options},
        {"content": "\ufeff" + TEXT.replace("\n", "\r"), "params": options},
    ):
        response = http.post(JOBS, **way)
        assert response.status_code == 202, (way, response.text)
        job = response.json()
        assert (job["status"], job["name"], job["aggregate"], job["queue_position"]) == (
            "queued",
            "run 1",
            "min",
            1,
        )
        assert response.headers["Location"] == f"{JOBS}/{job['id']}" and uuid.UUID(job["id"]).version == 4
        rig.drain()
        rig.assert_whole(job["id"], TEXT)
        assert http.get(f"{JOBS}/{job['id']}/proteins").json()["proteins"][1]["description"] == "a+b=c&d 50%"


def test_a_pasted_proteome_is_not_cut_at_a_megabyte(api):
    text = fasta(1, length=1500) * 1000
    for way in ({"data": {"fasta": text}}, {"files": {"fasta": (None, text)}}):
        assert api[0].post(JOBS, **way).json()["residues"] == 1_500_000


def test_the_status_accounts_for_every_record(api):
    http, _ = api
    text = "My proteins\n" + fasta(2) + ">dna\n" + "ATGGCC" * 10 + "\n" + ">short\nMKW\n" * 150
    job = http.post(JOBS, content=text).json()
    counts = {"total": 153, "done": 0, "skipped": 1, "failed": 0, "pending": 152, "reused": 0, "warned": 150}
    assert (job["proteins"], job["ignored_lines"], len(job["warnings"])) == (counts, ["My proteins"], 100)
    dna, short = job["warnings"][:2]
    assert (dna["protein"], short["protein"]) == ("dna", "short")
    assert "DNA" in dna["skipped"] and "under 20 residues" in short["warnings"][0]
    noted = http.get(f"{JOBS}/{job['id']}/proteins", params={"noted": True, "limit": 1000}).json()
    assert len(noted["proteins"]) == 151
    translated = http.post(JOBS, json={"fasta": text, "translate": True}).json()
    assert (translated["genetic_code"], translated["proteins"]["skipped"]) == (1, 0)


def test_bad_requests_are_refused_with_their_cause(api):
    http, rig = api
    for way, status, cause in (
        ({"content": ">x\nMK?W\n"}, 422, "x: '?' on line 2"),
        ({"content": ""}, 422, "empty"),
        ({"content": ">x\n" + "ACGT" * 20}, 422, "DNA"),
        ({"content": ">x\n" + "MKW" * 34_000}, 422, "100,000 residues"),
        ({"content": gzip.compress(TEXT.encode())[:-9]}, 422, "cut-off"),
        ({"content": TEXT.encode("utf-16")}, 422, "UTF-16"),
        ({"content": TEXT, "params": {"aggregate": "median"}}, 422, "aggregate"),
        ({"content": TEXT, "params": {"genetic_code": 7}}, 422, "genetic code 7"),
        ({"content": TEXT, "params": {"agregate": "min"}}, 422, "agregate is not an option"),
        ({"content": TEXT, "headers": {"Content-Encoding": "gzip"}}, 400, "not gzip"),
        ({"content": TEXT, "headers": {"Content-Encoding": "br"}}, 415, "gzip"),
        ({"content": TEXT, "headers": {"Content-Type": "application/json"}}, 400, "JSON"),
        ({"content": TEXT, "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
        ({"json": [TEXT]}, 400, "object"),
        ({"json": {"fasta": [0] * 100_000}}, 400, "too many values"),
        ({"json": {"sequence": TEXT}}, 422, "`fasta`"),
        ({"json": {"fasta": TEXT, "threshold": 0.5}}, 422, "chosen when reading"),
        ({"json": {"fasta": TEXT, "aggregate": "min"}, "params": {"aggregate": "max"}}, 422, "once"),
        ({"files": [("file", TEXT), ("file", TEXT)]}, 422, "twice"),
        ({"files": {"file": TEXT}, "data": {"fasta": TEXT}}, 422, "more than one"),
    ):
        assert cause in problem(http.post(JOBS, **way), status)["detail"], way
    assert problem(http.post(JOBS, content=">x\nMK?W\n"), 422)["record"] == "x"
    assert rig.count(tables.jobs) == 0
    problem(http.get(JOBS), 405)
    assert problem(http.get(f"{JOBS}/{uuid.uuid4()}"), 404)["code"] == "unknown_job"


def test_an_upload_that_lacks_its_end_is_refused(api):
    http, _ = api
    request = http.build_request("POST", JOBS, files={"file": TEXT})
    cut = request.read()[:-60]
    problem(http.post(JOBS, content=cut, headers={"Content-Type": request.headers["Content-Type"]}), 400)


def test_limits_hold_for_every_kind_of_body(new_api):
    http, rig = new_api(max_proteins=3, max_bytes=5000, max_residues=60)
    assert http.post(JOBS, content=TEXT).status_code == 202
    assert "limit of 60 residues" in http.post(JOBS, content=fasta(1, length=61)).json()["detail"]
    for text, limit in (
        (fasta(4), "3 proteins"),
        (fasta(4).replace(">", " >"), "3 proteins"),
        (TEXT + "\n" * 5000, "5,000 bytes"),
        (TEXT + "\n" * 10**6, "5,000 bytes"),
    ):
        packed = gzip.compress(text.encode())
        for way in (
            {"content": text},
            {"content": iter([text.encode()])},
            {"content": packed},
            {"content": packed, "headers": {"Content-Encoding": "gzip"}},
            {"files": {"file": packed}},
            {"json": {"fasta": text}},
        ):
            assert limit in problem(http.post(JOBS, **way), 413)["detail"]
    assert rig.count(tables.jobs) == 1


def test_a_full_queue_is_429_but_a_retry_still_finds_its_job(new_api):
    http, _ = new_api(max_queued_jobs=1)
    key = {"Idempotency-Key": "k"}
    first = http.post(JOBS, content=TEXT, headers=key)
    refused = http.post(JOBS, content=TEXT)
    assert problem(refused, 429)["code"] == "queue_full" and int(refused.headers["Retry-After"]) > 0
    assert http.post(JOBS, json={"fasta": TEXT}, headers=key).headers["Location"] == first.headers["Location"]
    assert problem(http.post(JOBS, content=fasta(1), headers=key), 422)["code"] == "idempotency_key_reused"


def test_polling_by_etag_and_by_waiting(api):
    http, rig = api
    url = http.post(JOBS, content=TEXT).headers["Location"]
    first = http.get(url)
    seen = {"If-None-Match": first.headers["ETag"]}
    started = time.monotonic()
    same = http.get(url, params={"wait": 0.3}, headers=seen)
    assert (same.status_code, same.content, same.headers["Retry-After"]) == (304, b"", "1")
    assert time.monotonic() - started >= 0.3
    with ThreadPoolExecutor() as pool:
        until_changed = pool.submit(http.get, url, params={"wait": 60}, headers=seen)
        until_ended = pool.submit(http.get, url, params={"wait": 60})
        lease = rig.claim()
        assert until_changed.result(30).json()["status"] == "running" and not until_ended.done()
        rig.finish(lease)
        assert until_ended.result(30).json()["status"] == "done"
    assert "Retry-After" not in until_ended.result().headers


@pytest.mark.parametrize("method", ["cancel", "delete"])
def test_ending_a_job_wakes_those_who_wait_for_it(api, method):
    http, _ = api
    url = http.post(JOBS, content=TEXT).headers["Location"]
    end = (lambda: http.post(f"{url}/cancel")) if method == "cancel" else (lambda: http.delete(url))
    threading.Timer(0.2, end).start()
    answer = http.get(url, params={"wait": 300}).json()
    assert answer["status"] == ("cancelled" if method == "cancel" else 404)
    assert end().status_code == (200 if method == "cancel" else 404)
