"""What the pages do that needs no browser."""

import re
from itertools import combinations
from xml.etree import ElementTree

from benchmarks.cheap import shipped_model
from gose.app.pages.graph import draw
from gose.jobs import tables
from gose.jobs.contexts import Query
from gose.jobs.intake import Caller
from gose.jobs.overview import read_overview
from rig import fasta
from support import prediction_of

HTML = {"Accept": "text/html"}


def posted(http, **fields):
    return http.post("/", data=fields, headers=HTML, follow_redirects=False)


def test_the_overview_counts_what_the_downloads_hold(rig):
    job = rig.store.find(rig.submit(fasta(40) + ">bad\n?\n"))
    rig.drain()
    job = rig.store.find(job.id)
    overview, go = read_overview(rig.database, job, model := rig.results.model(job)), model.ontology
    terms = [{t.go_id: t.score for t in p.terms(ancestors=True)} for p in rig.results.predictions(job)]
    for position, go_class in enumerate(go.classes):
        having = [row for row, found in enumerate(terms) if go_class.id in found]
        assert overview.having(position) == sorted(having, key=lambda row: -terms[row][go_class.id])
        assert overview.counts[position] == len(having)
    assert 0 < overview.covered("MF") < overview.covered() == sum(map(bool, terms))
    assert [go.classes[c].name for c in overview.named("Kinases")][:1] == ["kinase activity"]


def test_the_form_names_each_mistake_in_its_own_words(api):
    http, rig = api
    for fields, cause in (
        ({"fasta": " \n"}, "Paste sequences, or choose a file"),
        ({"fasta": "ACGT" * 20}, "tick “These are coding sequences”"),
        ({"fasta": fasta(1), "taxon": "unicorn"}, "not in the taxon data"),
    ):
        reply = posted(http, **fields)
        assert reply.status_code == 422 and cause in reply.text and fields["fasta"].strip()[4:] in reply.text
    assert "not both" in http.post("/", data={"fasta": fasta(1)}, files={"file": fasta(2)}).text
    assert rig.count(tables.jobs) == 0
    missing = http.get("/jobs/none", headers=HTML)
    assert missing.status_code == 404 and "default-src 'none'" in missing.headers["Content-Security-Policy"]


def test_keys_cover_the_form_and_regions_and_another_site_cannot_use_the_cookie(api):
    http, rig = api
    key = rig.keys.create("lab")
    assert "needs a key" in http.get("/").text and posted(http, fasta=fasta(1)).status_code == 401
    assert http.post("/key", data={"key": "gose_wrong"}).status_code == 401
    assert "Using the key “lab”" in http.post("/key", data={"key": key}).text
    job = posted(http, fasta=fasta(1)).headers["Location"]
    rig.drain()
    for path in ("/", f"{job}/delete", regions := f"{job}/proteins/0/regions/GO:0005829"):
        for site, status in (("same-site", 401), ("cross-site", 403)):
            assert http.post(path, headers={"Sec-Fetch-Site": site}).status_code == status
    http.post("/key")
    assert http.post(regions).status_code == 401 and http.get(job).status_code == 200


def test_regions_are_computed_once_with_the_proteins_taxon_and_deleted_with_the_job(rig, taxa):
    job = rig.submit(fasta(2), taxon=562)
    rig.drain()
    (entry,) = rig.results.some(job, [1])
    for _ in range(2):
        rig.locating.ask(rig.store.find(job), 1, entry.record, "GO:0005829", Caller("bob"))
    lease = rig.claim()
    assert lease.choices.locate and lease.unknown == [Query(entry.record.sequence, taxa.find(562))]
    assert rig.count(tables.jobs) == 2
    rig.store.delete(job)
    assert [rig.count(table) for table in (tables.jobs, tables.proteins, tables.chunks)] == [0, 0, 0]


def test_every_link_stays_under_the_sub_path(new_api):
    http, rig = new_api(root_path="/gose")
    job = http.post("/gose/", data={"fasta": fasta(30)}, follow_redirects=False).headers["Location"]
    rig.drain()
    for path in ("/gose/", "/gose/about", job, f"{job}?term=activity&page=99", f"{job}/proteins/1"):
        links = re.findall(r'(?:href|src|action)="(/[^"]*)"', http.get(path).raise_for_status().text)
        assert links and all(link.startswith("/gose/") for link in links)
    assert http.get("/gose/static/gose.css").status_code == 200


def test_no_two_boxes_of_a_graph_overlap_and_a_name_stays_text():
    model = shipped_model()
    scores = {model.ontology.classes[c].id: 0.9 for c in model.rows[2000::400]}
    picture = ElementTree.fromstring(draw(prediction_of(model, "<a>&", scores), "BP", None))
    places = [re.findall(r"[\d.]+", g.get("transform")) for g in picture.iterfind(".//{*}g[@transform]")]
    assert len(places) == 60 and picture.find("{*}title").text.endswith("<a>&")
    assert all(a[0] != b[0] or abs(float(a[1]) - float(b[1])) > 56 for a, b in combinations(places, 2))
