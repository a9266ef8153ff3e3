import gzip
from collections import Counter

import pyhornedowl
import pyoxigraph
import pytest

from gose.errors import InputError, TooLarge
from gose.ontology import axioms as ax
from gose.ontology.functional import functional_syntax
from gose.ontology.go_reader import read_go
from gose.ontology.manchester import axiom_text, labelled, parse_axiom
from gose.ontology.normalize import normalize
from gose.ontology.readers import ontology_from_text, read_ontology
from gose.ontology.reasoner import Reasoner
from gose.ontology.unused import kind_of
from support import ROOT, SMALL_GO, stream

KITCHEN = ROOT / "tests" / "data" / "kitchen.ofn"
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xml:base="http://e/"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">{}</rdf:RDF>"""


@pytest.fixture(scope="module")
def kitchen():
    return read_ontology(KITCHEN)


def converted(text, source, target):
    """By horned-owl's writers."""
    if source == "ofn":
        text = f"Prefix(rdfs:=<http://www.w3.org/2000/01/rdf-schema#>){text}"
    written = pyhornedowl.open_ontology_from_string(text, source).save_to_string(target.replace("ttl", "rdf"))
    if target != "ttl":
        return written
    triples = pyoxigraph.parse(written, pyoxigraph.RdfFormat.RDF_XML)
    return pyoxigraph.serialize(triples, format=pyoxigraph.RdfFormat.TURTLE).decode()


def texts(ontology):
    opaque = [
        a
        for a in ontology.axioms
        if kind_of(a) == "data or self restriction" or isinstance(a, ax.Unsupported)
    ]
    return len(opaque), sorted(axiom_text(a, labelled(ontology)) for a in ontology.axioms if a not in opaque)


@pytest.mark.parametrize("syntax", ["rdf", "ttl", "owx"])
def test_each_syntax_gives_the_same_ontology(kitchen, syntax):
    text = converted(KITCHEN.read_text(), "ofn", syntax).replace("\n", "\r\n")
    found = read_ontology(stream(gzip.compress(b"\xef\xbb\xbf" + text.encode())))
    assert texts(found) == texts(kitchen) and len(found.axioms) == 22
    assert (found.classes, found.roles, found.individuals) == (
        kitchen.classes,
        kitchen.roles,
        kitchen.individuals,
    )


def test_what_is_beyond_el_is_counted_by_kind(kitchen):
    assert Counter(map(kind_of, normalize(kitchen.axioms).skipped)) == dict.fromkeys(
        ["or", "cardinality", "inverse or top role", "data or self restriction", "inverse or symmetric role",
         "FunctionalObjectProperty", "DataPropertyAssertion"], 1)  # fmt: skip


def test_obo_means_what_its_owl_form_does(small_go):
    as_owl = converted(
        "idspace: skos http://www.w3.org/2004/02/skos/core#\n" + SMALL_GO.read_text(), "obo", "rdf"
    )
    assert Reasoner(read_ontology(SMALL_GO)).taxonomy == Reasoner(ontology_from_text(as_owl)).taxonomy
    go = read_go(stream(as_owl))
    assert (go.classes, go.aliases) == (small_go.classes, small_go.aliases)


def test_axioms_on_other_ontologies_reach_go_as_subsumptions():
    oio, notes = "<http://www.geneontology.org/formats/oboInOwl#hasOBONamespace>", []
    text = f"""Prefix(:=<http://purl.obolibrary.org/obo/>) Ontology(<u:go> <u:releases/2020-01-02/go.owl>
        SubClassOf(:CHEBI_2 :CHEBI_1)
        EquivalentClasses(:GO_0000001 ObjectIntersectionOf(:GO_0000003 ObjectSomeValuesFrom(:RO_1 :CHEBI_1)))
        EquivalentClasses(:GO_0000002 ObjectIntersectionOf(:GO_0000003 ObjectSomeValuesFrom(:RO_1 :CHEBI_2)))
        {"".join(f'AnnotationAssertion({oio} :GO_000000{n} "biological_process")' for n in (1, 2, 3))})"""
    go = read_go(stream(text), notes.append)
    assert (go.classes[1].is_a, go.release) == (("GO:0000003", "GO:0000001"), "2020-01-02")
    assert "3 of 3 axioms have no place" in notes[0]


def test_normal_forms_read_back_with_the_same_taxonomy(kitchen):
    normal = ontology_from_text(
        "".join(functional_syntax(kitchen.with_axioms(normalize(kitchen.axioms).axioms())))
    )
    before, after = Reasoner(kitchen), Reasoner(normal)
    assert normal.label("http://e/Pot") == "cook's pot"
    for name in (*kitchen.classes, *kitchen.individuals):
        assert before.subsumers(name) & {*kitchen.classes} == after.subsumers(name) & {*kitchen.classes}


def test_imports_come_from_local_files_only(tmp_path):
    def write(name, body):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"Prefix(:=<http://e/>) Ontology(<http://e/{name}> {body})")

    write("a.ofn", "Import(<http://e.invalid/b>) Import(<urn:c>) SubClassOf(:A :B)")
    write("imports/b.owl", "Import(<http://e.invalid/a.ofn>) SubClassOf(:B :C)")
    with pytest.raises(InputError, match=r"The import urn:c is not in .* gose fetches none"):
        read_ontology(tmp_path / "a.ofn")
    assert len(read_ontology(tmp_path / "a.ofn", skip_missing_imports=True).axioms) == 2
    write("else where.ofn", "SubClassOf(:C :D)")
    (tmp_path / "catalog-v001.xml").write_text(
        '<catalog xmlns="urn:x"><uri name="urn:c" uri="else%20where.ofn"/></catalog>'
    )
    assert len(read_ontology(tmp_path / "a.ofn").axioms) == 3


def test_all_disjoint_classes_in_turtle():
    text = "PREFIX owl: <http://www.w3.org/2002/07/owl#> "
    text += "[a owl:AllDisjointClasses; owl:members (<u:a> <u:b> <u:c>)]."
    assert ontology_from_text(text).axioms == [ax.disjoint(f"u:{a}", f"u:{b}") for a, b in ("ab", "ac", "bc")]


def test_rdf_as_older_tools_wrote_it():
    body = """<owl:Class rdf:ID="1.0"><owl:intersectionOf rdf:parseType="Collection">
        <owl:Class rdf:about="&e;A"/><owl:Class rdf:about="&e;B"/></owl:intersectionOf>
        <rdfs:subClassOf><owl:Restriction/></rdfs:subClassOf></owl:Class>"""
    found = ontology_from_text("<!DOCTYPE rdf:RDF [<!ENTITY e 'http://e/'>]>" + RDF.format(body))
    assert found.axioms[0] == ax.EquivalentTo("http://e/#1.0", ax.And(("http://e/A", "http://e/B")))
    assert [*map(kind_of, found.axioms[1:])] == ["malformed RDF"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no class and no axiom"),
        (">p1\nMKT\n", "neither OWL nor valid OBO, at line 1"),
        ("Ontology(\nSubClassOf(<http://e/A>\n)\n)", "not valid functional syntax, at line 3"),
        ("<html><body>Not found</body></html>", "<html> starts neither"),
        (RDF.format("<owl:Class>"), "not valid XML: mismatched tag: line 2"),
    ],
)
def test_other_files_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_ontology(stream(text))


def test_entities_that_multiply_and_deep_nesting_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    with pytest.raises(TooLarge, match="entity"):
        ontology_from_text(f'<!DOCTYPE x [<!ENTITY e0 "x">{entities}]>' + RDF.format(""))
    with pytest.raises(TooLarge, match="nested"):
        ontology_from_text(f"SubClassOf(owl:Thing {'ObjectComplementOf(' * 50_000}owl:Thing{')' * 50_000})")


@pytest.mark.parametrize(
    "text",
    [
        "Pot SubClassOf Ware and (has some Lid)",
        "cook's pot subclassof: WARE that has_part SOME lid",
        "‘cook's pot’ SubClassOf <http://e/Ware> and 'has part' some :Lid",
    ],
)
def test_a_question_by_id_label_or_iri(kitchen, text):
    expected = ax.SubClassOf(
        "http://e/Pot", ax.And(("http://e/Ware", ax.Some("http://e/has", "http://e/Lid")))
    )
    assert parse_axiom(text, kitchen) == expected


def test_each_class_axiom_reads_back_from_its_text(kitchen):
    plain = [
        a
        for a in kitchen.axioms
        if isinstance(a, ax.SubClassOf | ax.EquivalentTo)
        and "Pan Sub" not in axiom_text(a, labelled(kitchen))
    ]
    assert [parse_axiom(axiom_text(a, labelled(kitchen)), kitchen) for a in plain] == plain and len(
        plain
    ) > 10


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Pot SubClassOf Wear", "no class or individual called 'Wear'. Did you mean 'Ware'"),
        ("Pot SubClassOf (Ware", "at its end"),
        ("Pot Ware", "no class or individual"),
        ("Pot Type Ware", "only an individual"),
    ],
)
def test_a_bad_question_is_explained(kitchen, text, message):
    with pytest.raises(InputError, match=message):
        parse_axiom(text, kitchen)
