import csv
import io
import json

import pytest
from Bio.UniProt.GOA import gafiterator
from goatools.anno.gaf_reader import GafReader
from goatools.anno.idtogos_reader import IdToGosReader

import scripted
from gose.errors import InputError
from gose.formats.fasta import Record
from gose.formats.writers import FORMATS, Options
from gose.prediction import Prediction
from support import prediction_of

HEXOKINASE, CYTOSOL, COMPLEX, REGULATION = "GO:0004396", "GO:0005829", "GO:1902911", "GO:0042325"
CC_ROWS = [("a A kinase", "0.600"), ("b", "0.800")]
STAMP = f"{scripted.small_model().id}\t2000-01-01\tnone"


@pytest.fixture
def write(small_model):
    default = [
        prediction_of(small_model, "a A kinase", {HEXOKINASE: 0.9, CYTOSOL: 0.6, "GO:0016020": 0.05}),
        prediction_of(small_model, "b", {REGULATION: 0.35, CYTOSOL: 0.8}),
        prediction_of(small_model, "none", {}),
        Prediction(Record("bad", skipped="it has no sequence"), small_model),
    ]

    def write(name, predictions=default, **options):
        return "".join(FORMATS[name].write(iter(predictions), Options(small_model, **options)))

    return write


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("topgo", f"a\t{HEXOKINASE}, {CYTOSOL}\nb\t{CYTOSOL}, {REGULATION}\n"),
        ("goatools", f"a\t{HEXOKINASE};{CYTOSOL}\nb\t{CYTOSOL};{REGULATION}\n"),
        ("wego", f"a\t{HEXOKINASE}\t{CYTOSOL}\nb\t{CYTOSOL}\t{REGULATION}\nnone\nbad\n"),
        ("revigo", f"{CYTOSOL}\n{HEXOKINASE}\n{REGULATION}\n"),
        ("background", "a\nb\nnone\nbad\n"),
        ("deepgo2-cc", "".join(f"{row}\t{i}\t{s}\n" for row, s in CC_ROWS for i in ("GO:0005737", CYTOSOL))),
        ("deepgo2-bp", f"b\tGO:0065007\t0.350\nb\t{REGULATION}\t0.350\n"),
        (
            "ec",
            "protein\tec_number\tscore\tgo_id\tname\tsource\tmodel\tgo_release\treference\n"
            f"a\t2.7.1.1\t0.900\t{HEXOKINASE}\thexokinase activity\tmodel\t{STAMP}\n",
        ),
    ],
)
def test_exact_layouts(write, name, expected):
    assert write(name) == expected


def test_tsv_and_csv_hold_the_same_table(write):
    table = [line.split("\t") for line in write("tsv").splitlines()]
    assert table[0][:5] == ["protein", "go_id", "aspect", "score", "name"]
    assert table[1][:5] == ["a", HEXOKINASE, "MF", "0.900", "hexokinase activity"]
    evidence = {"source": "model", "min": "0.450", "mean": "0.900", "max": "1.000", "training_proteins": "20"}
    assert evidence.items() < dict(zip(*table[:2], strict=True)).items()
    assert table[1][-3:] == STAMP.split("\t")
    assert list(csv.reader(io.StringIO(write("csv")))) == table


@pytest.mark.parametrize("name", ["tsv", "csv", "ec", "report"])
@pytest.mark.parametrize("protein", ["=1+1", "+1", "-1", "@SUM(1)", '"=1"'])
def test_an_id_never_becomes_a_formula(write, small_model, name, protein):
    text = write(name, [prediction_of(small_model, protein, {HEXOKINASE: 0.9})])
    assert (
        list(csv.reader(io.StringIO(text), delimiter="," if name == "csv" else "\t"))[1][0] == f"'{protein}"
    )


def test_json_lines_and_the_report_account_for_every_record(write):
    records = [json.loads(line) for line in write("jsonl").splitlines()]
    assert records[0]["terms"][0] == {
        "go_id": HEXOKINASE,
        "aspect": "MF",
        "score": 0.9,
        "name": "hexokinase activity",
        **{"source": "model", "min": 0.45, "mean": 0.9, "max": 1, "training_proteins": 20},
        **{"homologs": [], "axiom": None},
    }
    assert [(len(r["terms"]), r["skipped"]) for r in records[2:]] == [(0, None), (0, "it has no sequence")]
    statuses = [line.split("\t")[1] for line in write("report").splitlines()[1:]]
    assert statuses == ["annotated", "annotated", "no term", "skipped"]


def test_cafa_has_ancestors_and_low_scores(write):
    lines = write("cafa").splitlines()
    assert lines[0] == "a\tGO:0003824\t0.900"
    assert "a\tGO:0016020\t0.050" in lines
    assert "GO:0016020" not in write("cafa", threshold=0.1)


def test_gene_set_formats_agree_and_hold_ancestors(write):
    sets = {cells[0]: cells[1:] for cells in (line.split("\t") for line in write("gmt").splitlines())}
    assert sets["GO:0005737"] == ["cytoplasm", "a", "b"]
    pairs = {f"{go_id}\t{gene}" for go_id, (_, *genes) in sets.items() for gene in genes}
    assert set(write("clusterprofiler").splitlines()) == pairs
    assert write("clusterprofiler-names").splitlines() == [f"{i}\t{name}" for i, (name, *_) in sets.items()]


def test_slim_counts_each_protein_once_and_leaves_none_out(write):
    rows = csv.DictReader(io.StringIO(write("slim")), delimiter="\t")
    counts = {(row["aspect"], row["name"]): (row["proteins"], row["fraction"]) for row in rows}
    assert counts["CC", "cytoplasm"] == ("2", "0.5000")
    assert counts["MF", "catalytic activity"] == counts["MF", "transferase activity"] == ("1", "0.2500")
    assert [counts["BP", name][0] for name in ("metabolic process", "no slim term", "no prediction")] == list(
        "013"
    )


def test_goatools_reads_ids_that_mix_numbers_and_names(write, small_model, tmp_path):
    predictions = [prediction_of(small_model, name, {HEXOKINASE: 0.9, CYTOSOL: 0.6}) for name in ("17", "a")]
    (path := tmp_path / "id2gos").write_text(write("goatools", predictions))
    assert IdToGosReader(str(path)).get_id2gos_nss() == {name: {HEXOKINASE, CYTOSOL} for name in ("17", "a")}


def test_gaf_is_read_by_goatools_and_biopython(write, small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "sp|P00001-2|DEMO_HUMAN Demo kinase OS=Homo sapiens OX=9606 GN=DMK PE=1"
    scores = {HEXOKINASE: 0.9, COMPLEX: 0.8, CYTOSOL: 0.7, REGULATION: 0.6}
    predictions = [
        prediction_of(small_model, header, scores),
        prediction_of(small_model, "g1 OX=7", {CYTOSOL: 1}),
    ]
    (path := tmp_path / "out.gaf").write_text(text := write("gaf", predictions))
    assert f"{small_model.id}, no reference pack, GO release 2000-01-01" in text
    assert {line.count("\t") for line in text.splitlines() if line[0] != "!"} == {16}

    reader = GafReader(str(path))
    assert reader.chk_associations()
    assert reader.get_id2gos_nss() == {"P00001": set(scores), "g1": {CYTOSOL}}
    rows = list(gafiterator(io.StringIO(text)))
    assert [row["Qualifier"] for row in rows[:4]] == [
        ["enables"],
        ["part_of"],
        ["located_in"],
        ["involved_in"],
    ]
    fields = ("DB", "DB_Object_Symbol", "DB_Object_Name", "Taxon_ID", "Gene_Product_Form_ID")
    assert [rows[0][f] for f in fields] == [
        "UniProtKB",
        "DMK",
        "Demo kinase",
        ["taxon:9606"],
        "UniProtKB:P00001-2",
    ]


def test_gaf_never_guesses_a_taxon(write):
    with pytest.raises(InputError, match="--taxon"):
        write("gaf")
