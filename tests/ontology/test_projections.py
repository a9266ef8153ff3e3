import hashlib

import networkx
import pandas
import pyoxigraph
import pytest

from gose.errors import InputError
from gose.ontology.axioms import Unsupported, is_nominal
from gose.ontology.facts import Facts, entity
from gose.ontology.manchester import axiom_text
from gose.ontology.names import short_id
from gose.ontology.projections import PROJECTIONS, project, writers
from gose.ontology.readers import ontology_from_text, read_ontology
from support import REAL_DATA, ROOT, needs_real_data, owl

KITCHEN = read_ontology(ROOT / "tests" / "data" / "kitchen.ofn")
SOME, ONLY = "SubClassOf(:A ObjectSomeValuesFrom(:r :B))", "SubClassOf(:A ObjectAllValuesFrom(:r :B))"
NEGATED = "SubClassOf(ObjectComplementOf(:A) ObjectComplementOf(:B))"


def edges(axioms, method, **options):
    triples = project(owl(axioms), method, **options).triples
    return {" ".join(n.replace("http://e/", "") if " " in n else short_id(n) for n in t) for t in triples}


@pytest.mark.parametrize(
    ("method", "lost", "merged"),
    [
        ("taxonomy", 3, 0),
        ("dl2vec", 1, 2),
        ("owl2vec-star", 1, 2),
        ("onto2graph", 2, 0),
        ("rdf", 0, 0),
        ("cate", 0, 0),
    ],
)
def test_where_a_projection_is_not_total_or_not_injective(method, lost, merged):
    graph = project(owl(SOME + ONLY + NEGATED), method)
    assert (len(graph.lost), graph.merged) == (lost, merged)


def test_what_rdf_and_cate_lose_and_merge():
    assert all(isinstance(axiom, Unsupported) for axiom in project(KITCHEN, "rdf").lost)
    graph = project(owl("SubClassOf(:A :B) EquivalentClasses(:A :B) TransitiveObjectProperty(:r)"), "cate")
    assert (len(graph.lost), graph.merged) == (1, 2)


def test_the_rdf_graph_reads_back_as_the_same_ontology():
    back = ontology_from_text("".join(writers.n_triples(project(KITCHEN, "rdf"), KITCHEN)))
    kept = {
        text for axiom in KITCHEN.axioms if "Data" not in (text := axiom_text(axiom)) and "Func" not in text
    }
    assert len(kept) > 15 and kept <= set(map(axiom_text, back.axioms))


def test_taxonomy_takes_chosen_roles_and_reverse_edges():
    found = edges(
        SOME + "SubClassOf(:A :C) SubClassOf(:A ObjectSomeValuesFrom(:s :B))",
        "taxonomy",
        roles=["r"],
        reverse=True,
    )
    assert found == {"A r B", "A subClassOf C", "C superClassOf A"}


def test_dl2vec_labels_a_chain_and_splits_a_definition():
    nested = "ObjectSomeValuesFrom(:r ObjectAllValuesFrom(:s ObjectUnionOf(:C :D)))"
    found = edges(f"EquivalentClasses(:A ObjectIntersectionOf(:B {nested}))", "dl2vec")
    assert found == {"A subClassOf B", "A (r o s) C", "A (r o s) D"}


def test_onto2graph_has_entailed_edges_and_no_implied_one():
    axioms = (
        "EquivalentClasses(:Part ObjectSomeValuesFrom(:in :Body)) TransitiveObjectProperty(:in)"
        "SubClassOf(:Arm ObjectSomeValuesFrom(:in :Body)) SubClassOf(:Hand ObjectSomeValuesFrom(:in :Arm))"
        "SubClassOf(:Fist :Hand) SubClassOf(:Fist :Part) DisjointClasses(:Arm :Hand)"
    )
    reduced = {
        "Arm subClassOf Part",
        "Hand subClassOf Part",
        "Fist subClassOf Hand",
        "Part in Body",
        "Hand in Arm",
    }
    reduced |= {"Arm disjointWith Hand", "Hand disjointWith Arm"}
    assert edges(axioms, "onto2graph") == reduced
    implied = {"Fist subClassOf Part", "Fist in Arm", "Fist in Body", "Hand in Body", "Arm in Body"}
    implied |= {"Fist in Part", "Hand in Part"}
    assert edges(axioms, "onto2graph", unreduced=True) == reduced | implied
    with pytest.raises(InputError, match="inconsistent"):
        edges("SubClassOf(owl:Thing owl:Nothing)", "onto2graph")


def test_saturation_adds_to_the_lattice():
    axioms = SOME + "SubClassOf(:B :C) DisjointClasses(:A :C)"
    added = edges(axioms, "cate", saturate=True) - edges(axioms, "cate")
    assert {"(r some B) subClassOf (r some C)", "A subClassOf (not C)", "C subClassOf (not A)"} <= added


@pytest.mark.parametrize("method", PROJECTIONS)
def test_other_tools_read_each_format(method, tmp_path):
    facts = Facts({entity('"<&> p'): {"http://e/Pot"}}, [(entity("=1+1"), entity("q"))])
    graph = project(KITCHEN, method, facts, literals=method == "owl2vec-star")
    for name, write in writers.FORMATS.items():
        (tmp_path / name).write_text("".join(write(graph, KITCHEN)))
    # As PyKEEN's TriplesFactory.from_path does.
    table = pandas.read_csv(tmp_path / "tsv", sep="\t", header=None, dtype=str, keep_default_na=False)
    assert table.drop_duplicates().shape == (len(graph.triples), 3) and not table[0].str.startswith("=").any()
    assert len(set(pyoxigraph.parse(path=tmp_path / "nt", format=pyoxigraph.RdfFormat.N_TRIPLES))) == len(
        table
    )
    network = networkx.read_graphml(tmp_path / "graphml")
    assert network.number_of_edges() == len(table) and network.nodes["http://e/Pot"]["label"] == "cook's pot"


@needs_real_data
@pytest.mark.parametrize(
    ("method", "checksum"),
    [("taxonomy", "f60734fc942b92d1"), ("dl2vec", "c588d38d68a7dfd8"), ("owl2vec-star", "c9c6bb2317155f15")],
)
def test_pizza_gives_the_triples_of_mowl_but_for_the_documented_differences(method, checksum):
    """The checksums are of mOWL 2.1.0's sorted triples, with local names."""
    pizza = read_ontology(REAL_DATA / "ontologies" / "pizza" / "pizza.owl")
    if method == "dl2vec":
        pizza = pizza.with_axioms(
            a for a in pizza.axioms if "EquivalentTo" not in axiom_text(a) or " and " not in axiom_text(a)
        )
    triples = project(pizza, method).triples
    triples = [t for t in triples if not is_nominal(t[2]) and not (method == "dl2vec" and is_nominal(t[0]))]
    found = {tuple(map(short_id, triple)) for triple in triples}
    if method == "owl2vec-star":
        nested = {"SpicyPizzaEquivalent", "VegetarianPizzaEquivalent2"}
        found = {t for t in found if t[1] == "subClassOf" or nested.isdisjoint(t)} - {
            ("Food", "hasTopping", "Food")
        }
        found |= {("Spiciness", "subClassOf", name) for name in ("Hot", "Medium", "Mild")}
    text = "".join(sorted("\t".join(triple) + "\n" for triple in found))
    assert hashlib.sha256(text.encode()).hexdigest().startswith(checksum)
