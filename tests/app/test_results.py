import pytest

from gose.formats.fasta import FastaFile
from gose.formats.genes import read_gene_map
from gose.formats.gff3 import Gff3
from gose.formats.writers import FORMATS, Options
from gose.jobs.packing import unpack
from gose.prediction import Prediction
from gose.taxa.data import TaxonData
from rig import JOBS, fasta, scorer
from support import stream

TEXT = fasta(5).replace("p0", "=p0 OX=9606") + ">bad OX=1\n?\n>p1\nMKJW\n"
GFF = "c\t.\tgene\t1\t9\t.\t+\t.\tID=g\n" + "".join(
    f"c\t.\tmRNA\t1\t9\t.\t+\t.\tID=p{i};Parent=g\n" for i in (2, 3)
)


def written(name, genes=None, **options):
    """By the writers alone, with no database between."""
    model = scorer().model
    with FastaFile.from_text(TEXT) as records:
        predictions = [
            Prediction(r, model) if r.skipped else unpack(scorer().scores(r.sequence), r, model)
            for r in map(TaxonData().assign, records)
        ]
    gene_map = genes and read_gene_map(stream(genes), records.ids)
    return "".join(FORMATS[name].write(predictions, Options(model, **options), gene_map))


@pytest.fixture
def done(api):
    http, rig = api
    url = http.post(JOBS, content=TEXT, params={"name": 'my "run"\r\nX: y'}).headers["Location"]
    rig.drain()
    return http, f"{url}/results"


def test_every_format_is_what_its_writer_gives(done):
    http, url = done
    for name in set(FORMATS) - {"gff3", "gaf"}:
        for options in ({}, {"threshold": 0.001, "ancestors": True}, {"threshold": 0.8}):
            response = http.get(url, params={"format": name.upper(), **options})
            assert response.text == written(name, **options), (name, options)
    assert http.get(f"{url}?format=&threshold=").text == written("tsv")
    assert written("tsv").count("\n") > 5 and "'=p0\t" in written("tsv")
    assert http.get(url).headers["Content-Disposition"] == 'attachment; filename="my_run_X_y.tsv"'


def test_your_own_gff3_and_genes_are_posted(done):
    http, url = done
    annotated = http.post(url, params={"format": "gff3"}, files={"gff": GFF, "genes": GFF}).text
    assert annotated == written("gff3", GFF, gff=Gff3(stream(GFF))) and "ID=g;Ontology_term=GO:" in annotated
    assert http.post(url, files={"genes": "p2\tg\np3\tg\n"}).text == written("tsv", GFF)
    unrelated = http.post(url, params={"format": "gff3"}, files={"gff": GFF.replace("=p", "=q")})
    assert "The gff file has no feature for any" in unrelated.json()["detail"]


def test_a_download_that_would_fail_is_refused_before_it_starts(done):
    http, url = done
    for query, cause in (
        ("format=gaf", "p1 has no id after OX="),
        ("format=gff3", "POST"),
        ("format=deepgo2", "deepgo2-mf"),
        ("format=xls", "not a format"),
        ("format=slim&slim=none", "no slim"),
        ("threshold=50", "threshold"),
        ("threshold=nan", "threshold"),
        ("treshold=0.5", "treshold is not an option"),
    ):
        response = http.get(f"{url}?{query}")
        assert response.status_code == 422 and cause in response.json()["detail"], query


def test_pages_can_be_read_while_the_job_runs_but_a_download_cannot(api):
    http, rig = api
    url = http.post(JOBS, content=TEXT).headers["Location"]
    rig.finish(rig.claim(100))
    refused = http.get(f"{url}/results")
    assert refused.status_code == 409 and "2 of its 7 proteins" in refused.json()["detail"]
    proteins, offset = [], 0
    while offset is not None:
        page = http.get(f"{url}/proteins", params={"offset": offset, "limit": 3, "threshold": 0.1}).json()
        proteins, offset = proteins + page["proteins"], page["next_offset"]
    assert [p["status"] for p in proteins] == ["done"] * 2 + ["pending"] * 3 + ["skipped", "pending"]
    assert [p["terms"] is None for p in proteins] == [False] * 2 + [True] * 5
    rows = [
        line.split("\t") for line in written("tsv", threshold=0.1).splitlines() if line.startswith("p1\t")
    ]
    assert (
        [(t["go_id"], t["score"]) for t in proteins[1]["terms"]] == [(r[1], float(r[3])) for r in rows] != []
    )


def test_a_protein_that_failed_is_marked_in_the_download(api):
    http, rig = api
    url = http.post(JOBS, content=fasta(2)).headers["Location"]
    for _ in range(3):
        rig.queue.fail(rig.claim(50), "it broke")
    rig.drain()
    report = http.get(f"{url}/results", params={"format": "report"})
    assert report.headers["Gose-Failed-Proteins"] == "1"
    assert "p0\tskipped\t50\t0\tit could not be scored: it broke" in report.text
