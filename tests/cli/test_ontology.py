from xml.etree import ElementTree

from gose.ontology.readers import read_ontology
from support import FAMILY, ROOT, gose

KITCHEN = ROOT / "tests" / "data" / "kitchen.ofn"


def table(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_classify(tmp_path):
    pairs = {
        tuple(iri.removeprefix("https://example.org/kin#") for iri in row)
        for row in table(gose("ontology", "classify", FAMILY))
    }
    expected = (
        "Father Male, Father Parent, Mother Female, Mother Parent, Male Person, Female Person, Parent Person"
    )
    assert pairs == {tuple(pair.split()) for pair in expected.split(",")}
    done = gose("ontology", "classify", KITCHEN, "--instances", "--labels", "--skipped", tmp_path / "skipped")
    assert table(done) == [["http://e/mine", "http://e/Pot", "mine", "cook's pot"]]
    assert "7 axioms" in done.stderr and len((tmp_path / "skipped").read_text().splitlines()) == 7
    done = gose("ontology", "classify", "-", input="SubClassOf(owl:Thing owl:Nothing)", ok=False)
    assert "inconsistent" in done.stderr
    assert "already an input" in gose("ontology", "normalize", FAMILY, "-o", FAMILY, ok=False).stderr


def test_classify_a_query():
    done = gose("ontology", "classify", FAMILY, "--query", "hasChild some Thing and not Male", "--labels")
    assert [label for _, label in table(done)] == ["Mother"]


def test_project(tmp_path):
    done = gose("ontology", "project", KITCHEN, "--method", "DL2Vec", "-o", tmp_path / "graph.nt")
    assert "Axioms lost:" in done.stderr and (tmp_path / "graph.nt").read_text().startswith("<http://e/")
    assert "no option" in gose("ontology", "project", FAMILY, "--saturate", ok=False).stderr


def test_embed_entities_then_find_neighbours_and_rank_pairs(tmp_path):
    (classes := tmp_path / "classes.csv").write_text("=a,Father\nb,Father\nc,Mother\nd,Mother\n")
    (pairs := tmp_path / "pairs.tsv").write_text("=a\tc\nc\tnobody\n=a\tb\n")
    gose("ontology", "embed", FAMILY, "--method", "smudge", "--annotations", classes, "-o", tmp_path)
    nearest = table(gose("ontology", "neighbours", FAMILY, "b", "c", "--embedding", tmp_path, "--top", 1))
    assert [row[:2] for row in nearest[1:]] == [["b", "'=a"], ["c", "d"]]
    done = gose("ontology", "rank", FAMILY, pairs, "--method", "lin", "--annotations", classes)
    assert table(done)[1:] == [["'=a", "b", "1.0000"], ["'=a", "c", "0.0000"], ["c", "nobody", ""]]


def test_normalize(tmp_path):
    gose("ontology", "normalize", FAMILY, "-o", tmp_path / "normal.ofn")
    assert len(read_ontology(tmp_path / "normal.ofn").axioms) == 12


def test_embed_then_ask_and_plot(tmp_path):
    strict = ("--method", "el-box", "--strict", "--dimension", 2, "--epochs", 500, "--learning-rate", 0.03)
    assert "It is a checked model" in gose("ontology", "embed", FAMILY, "-o", tmp_path, *strict).stderr
    assert (tmp_path / "vectors.txt").read_text().startswith("6 2\nhttps://example.org/kin#Father ")
    questions = ("father DisjointWith mother", "Person SubClassOf Male", "Male SubClassOf hasChild only Male")
    header, yes, no, beyond = table(gose("ontology", "entails", FAMILY, *questions, "--embedding", tmp_path))
    assert (header, yes[1:]) == (["axiom", "reasoner", "min", "mean", "max"], ["entailed", *["1.000"] * 3])
    assert no[1] == "not entailed" and float(no[4]) < 1 and beyond[1:] == ["unknown", "", "", ""]
    gose("ontology", "plot", FAMILY, "--embedding", tmp_path, "-o", tmp_path / "family.svg")
    assert ElementTree.parse(tmp_path / "family.svg") and "Father" in (tmp_path / "family.svg").read_text()


def test_evaluate_compares_methods_and_writes_the_splits(tmp_path):
    (file := tmp_path / "tree.ofn").write_text(
        "\n".join(f"SubClassOf(<urn:{i}> <urn:{i // 2}>)" for i in range(1, 64))
    )
    methods = ("--method", "el-embeddings", "--method", "transe:projection=rdf", "--epochs", 100)
    _, *rows = table(
        gose("ontology", "evaluate", file, "--task", "deduction", *methods, "--splits", tmp_path)
    )
    assert [(row[0], row[2]) for row in rows] == [(m, k) for m in methods[1:4:2] for k in ("raw", "filtered")]
    assert float(rows[1][4]) < float(rows[0][4]) < 32
    assert len(read_ontology(tmp_path / "test.ofn").axioms) == int(rows[0][3])
