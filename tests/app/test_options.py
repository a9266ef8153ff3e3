"""The options that change scores: taxon, terms and the pack."""

from gose.jobs import tables
from rig import JOBS, fasta

TEXT = "".join(
    f">p{i} {header}\nMKTAYIAKQRQISFVKSHFSRQ\n"
    for i, header in enumerate(["OX=562", "OX=9606", "OX=77", "", "OX=562"])
)


def test_each_protein_goes_to_a_worker_with_its_own_taxon_and_is_reused_only_for_that(rig, taxa):
    job = rig.submit(TEXT)
    lease = rig.claim()
    assert [query.taxon for query in lease.unknown] == [
        taxa.find(562),
        taxa.find(9606),
        taxa.stated("77")[0],
        None,
    ]
    rig.finish(lease)
    assert [note.protein for note in rig.store.status(job).warnings] == ["p2"]
    assert [p.record.taxon for p in rig.results.predictions(rig.store.find(job))] == [
        q.taxon for q in lease.queries.values()
    ]
    for taxon, unknown in (("Homo sapiens", 0), ("plants", 1)):
        rig.submit(TEXT, taxon=taxon)
        lease = rig.claim()
        assert len(lease.unknown) == unknown
        rig.finish(lease)
    before = rig.count(tables.taxa)
    rig.store.delete(job)
    assert rig.count(tables.taxa) == before - 3


def test_what_cannot_be_done_is_refused_at_once(api):
    http, rig = api
    rig.claim()
    for options, cause in (
        ({"taxon": "unicorn"}, "not in the taxon data"),
        ({"terms": "GO:0005829,GO:1234567"}, "'GO:1234567' is not a live class"),
        ({"reference": True}, "none is loaded"),
    ):
        for response in (
            http.post(JOBS, content=TEXT, params=options),
            http.post(JOBS, json={"fasta": TEXT, **options}),
        ):
            assert response.status_code == 422 and cause in response.json()["detail"]
    assert rig.count(tables.jobs) == 0


def test_terms_that_are_asked_for_are_all_that_is_reported(api):
    http, rig = api
    job = http.post(f"{JOBS}?terms=go:0005737&terms=GO:9000001&taxon=562", content=fasta(9)).json()
    assert job["taxon"] == {"id": 562, "name": "Escherichia coli"}
    rig.drain()
    download = http.get(f"{JOBS}/{job['id']}/results")
    assert {line.split("\t")[1] for line in download.text.splitlines()[1:]} == {"GO:0005737", "GO:0016301"}
    assert download.headers["Gose-Reference"] == "none"
    page = http.get(f"{JOBS}/{job['id']}/proteins").json()
    assert sum(len(protein["terms"]) for protein in page["proteins"]) == download.text.count("\n") - 1


def test_a_network_comes_as_json_or_as_an_upload(api):
    http, rig = api
    text, edges = fasta(3), "protein1 protein2 combined_score\np0 p1 500\np1 nobody 900\np0 p2 300\n"
    for body in (
        {"json": {"fasta": text, "interactions": edges, "min_score": 400, "domains": None}},
        {"files": {"file": text, "interactions": edges}, "data": {"min_score": "0.4"}},
    ):
        job = http.post(JOBS, **body).json()
        assert job["given"] == ["interactions"] and "no protein: 1, such as nobody" in job["input_notes"][1]
        assert [query.context.partners for query in rig.claim().unknown] == [("1",), ("0",), ()]
    for more, cause in (
        ({"interactions": "a b"}, "none of the proteins"),
        ({"interactions": [["p0", "p1"]]}, "in one string"),
        ({"domains": "p0 IPR000001"}, "does not read domains"),
    ):
        answer = http.post(JOBS, json={"fasta": text, **more})
        assert answer.status_code == 422 and cause in answer.json()["detail"]
