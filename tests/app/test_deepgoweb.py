"""The expected shapes and messages are those of DeepGOWeb 2.0.0."""

import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import httpx2 as httpx
import pytest

from benchmarks.stack import until
from gose.jobs import tables
from rig import fasta

CREATE = "/deepgo/api/create"
ONE, TWO = "MKTAYIAKQRQISFVKSHFSRQ", "MVLSEGEWQLVLHVWAKVEADV"


@pytest.fixture
def http(api):
    http, rig = api
    rig.on_job.append(lambda: threading.Thread(target=rig.drain).start())
    return http


def test_the_reply_has_deepgowebs_shape(http):
    header = "sp|P00001|DEMO_HUMAN  Demo\tprotein " + "x" * 600
    data = f">{header}\n{ONE[:10]}\n{ONE[10:]}*\n>{header}\n{TWO}\n"
    response = http.post(CREATE, json={"version": "1.0.13", "data_format": "fasta", "data": data, "more": 1})
    assert response.status_code == 201
    reply = response.json()
    first, second = reply.pop("predictions")
    assert reply == {
        "uuid": reply["uuid"],
        "version": "small-84d89877",
        "data_format": "fasta",
        "threshold": 0.3,
    }
    assert list(first) == ["protein_info", "sequence", "functions"]
    assert [(p["protein_info"], p["sequence"]) for p in (first, second)] == [
        (header, f"{ONE}*"),
        (header, TWO),
    ]
    names = [group["name"] for group in first["functions"]]
    assert names == ["Cellular Component", "Molecular Function", "Biological Process"]
    page = http.get(f"/api/v1/jobs/{reply['uuid']}/proteins?threshold=0.3&ancestors=true").json()
    for entry, protein in zip((first, second), page["proteins"], strict=True):
        for group, aspect in zip(entry["functions"], ("CC", "MF", "BP"), strict=True):
            terms = [t for t in protein["terms"] if t["aspect"] == aspect]
            assert group["functions"] == [[t["go_id"], t["name"], t["score"]] for t in terms]
        assert protein["terms"]
    assert http.get(f"/deepgo/api/get/{reply['uuid']}").json() == response.json()


def test_what_real_clients_send(http):
    def sent(path=CREATE, **way):
        response = http.post(path, **way)
        assert response.status_code == 201, response.text
        return [(p["protein_info"], p["sequence"]) for p in response.json()["predictions"]]

    lines = {"data_format": "enter", "data": f" {ONE}\r\n\r\n{TWO}\n", "threshold": "0.3"}
    expected = [(None, ONE), (None, TWO)]
    assert sent(data=lines) == sent(f"{CREATE}/", json=lines | {"version": "latest"}) == expected
    assert sent(files={name: (None, value) for name, value in lines.items()}) == expected
    assert sent(json={"data_format": "fasta", "data": ONE, "version": "small-84d89877"}) == [("", ONE)]
    cut_anywhere = f"{ONE}\n>b\n{TWO.lower()}\n>c"
    assert sent(data={"data_format": "fasta", "data": cut_anywhere}) == [
        ("", ONE),
        ("b", TWO.lower()),
        ("c", ""),
    ]
    assert sent(data={"data_format": "enter", "data": f">a\n{ONE}\n{TWO}"}) == [("a", ONE + TWO)]
    assert len(sent(json={"data_format": "fasta", "data": fasta(150)})) == 150


def test_a_bad_record_among_good_ones_keeps_its_place_and_says_why(http):
    reply = http.post(CREATE, json={"data_format": "enter", "data": f"MK?W\n{ONE}"}).json()
    assert ["error" in entry for entry in reply["predictions"]] == [True, False]
    assert "'?' on line 1" in reply["predictions"][0]["error"]


def test_errors_have_deepgowebs_shape(http):
    good = {"version": "latest", "data_format": "enter", "data": ONE}
    for change, body in (
        ({"version": "nope"}, {"version": ["Version does not exist"]}),
        ({"data_format": None}, {"non_field_errors": ["data_format field is required!"]}),
        ({"data": None, "data_format": None}, {"data": ["This field is required."]}),
        ({"data": " \n"}, {"data": ["This field may not be blank."]}),
        ({"data_format": "FASTA"}, {"data_format": ['"FASTA" is not a valid choice.']}),
        ({"threshold": 2}, {"threshold": ["Ensure this value is less than or equal to 1.0."]}),
        ({"threshold": -1}, {"threshold": ["Ensure this value is greater than or equal to 0.0."]}),
        ({"threshold": "high"}, {"threshold": ["A valid number is required."]}),
    ):
        response = http.post(CREATE, json={k: v for k, v in (good | change).items() if v is not None})
        assert (response.status_code, response.json()) == (400, body)
    letters = http.post(CREATE, json=good | {"data": "MK?W"})
    assert letters.json()["non_field_errors"][0] == "Sequence contains invalid amino acids!"
    for response, status, start in (
        (
            http.post(CREATE, content="{", headers={"Content-Type": "application/json"}),
            400,
            "JSON parse error - ",
        ),
        (
            http.post(CREATE, content=ONE, headers={"Content-Type": "text/plain"}),
            415,
            "Unsupported media type",
        ),
        (http.get(CREATE), 405, "Method"),
        (http.get(f"/deepgo/api/get/{uuid.uuid4()}"), 404, "No PredictionGroup matches the given query."),
    ):
        assert response.status_code == status and list(response.json()) == ["detail"]
        assert response.json()["detail"].startswith(start)


def test_a_failed_job_is_an_error_with_no_predictions(api):
    http, rig = api
    with ThreadPoolExecutor() as pool:
        call = pool.submit(http.post, CREATE, json={"data_format": "enter", "data": ONE})
        for _ in range(3):
            rig.queue.fail(until(rig.claim), "it broke")
    assert call.result().status_code == 500
    assert call.result().json() == {"detail": "sequence_1 could not be scored: it broke."}


def test_more_calls_can_wait_than_there_are_threads(api):
    http, rig = api

    async def crowd():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(http.app), base_url="http://x") as client:
            body = {"data_format": "enter", "data": ONE}
            return await asyncio.gather(*(client.post(CREATE, json=body) for _ in range(100)))

    replies = http.portal.start_task_soon(crowd)
    until(lambda: rig.count(tables.jobs) == 100)
    assert http.get("/readyz").is_success and not replies.done()
    rig.drain()
    assert {reply.status_code for reply in replies.result(60)} == {201}
