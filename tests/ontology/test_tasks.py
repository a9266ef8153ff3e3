import pytest

from gose.errors import InputError
from gose.ontology import tasks
from gose.ontology.facts import INTERACTS, Facts, entity, read_classes, read_pairs, undirected
from gose.ontology.normalize import normalize
from gose.ontology.projections import PROJECTIONS, project
from gose.ontology.readers import read_ontology
from gose.ontology.shapes import Shaped
from support import SMALL_GO, gaf_row, owl, stream

CHAIN = "".join(
    f"SubClassOf(:c{i} :c{i // 2}) SubClassOf(:c{i} ObjectSomeValuesFrom(:r :c{i % 7}))" for i in range(1, 60)
)


def test_no_held_out_axiom_stays_in_training_even_inside_a_definition():
    ontology = owl(
        CHAIN
        + "".join(f"EquivalentClasses(:c{i} ObjectIntersectionOf(:c{i // 2} :d{i}))" for i in range(1, 60))
    )
    task = tasks.subsumption(ontology)
    held, kept = (
        [case.axiom() for case in (*task.validation, *task.test)],
        set(normalize(task.training.axioms).axioms()),
    )
    assert {case.shape for case in task.test} == {"subclass", "intersection", "some_right"}
    assert kept.isdisjoint(held) and len(set(held)) == len(held)
    assert len(kept) + len(held) + task.dropped == len([*normalize(ontology.axioms).axioms()])
    assert task.test == tasks.subsumption(ontology).test != tasks.subsumption(ontology, seed=1).test


def test_deduction_asks_for_what_is_entailed_and_not_stated():
    task = tasks.deduction(owl("SubClassOf(:A :B) SubClassOf(:B :C) SubClassOf(:C :D)"))
    assert sorted(a[-1] + b[-1] for _, (a, b) in (*task.validation, *task.test)) == ["AC", "AD", "BD"]


def test_no_pair_to_deduce_is_an_edge_of_any_projection():
    ontology = owl(
        CHAIN + "EquivalentClasses(:x ObjectIntersectionOf(:c1 ObjectSomeValuesFrom(:r :c3)))"
        "EquivalentClasses(:y ObjectUnionOf(:c8 :c9)) SubClassOf(:c40 ObjectSomeValuesFrom(:s :c5))"
    )
    task = tasks.deduction(ontology)
    asked = {frozenset(case.names) for case in (*task.validation, *task.test)}
    assert len(asked) > 100
    for method in PROJECTIONS:
        assert asked.isdisjoint(frozenset(triple[::2]) for triple in project(ontology, method).triples)


def test_a_gene_keeps_no_phenotype_of_a_disease_that_is_held_out():
    ontology, pairs = owl("".join(f"SubClassOf(:p{i} :P)" for i in range(30))), []
    genes, diseases = "gene_symbol\thpo_id\tdisease_id\n", ""
    for i in range(30):
        genes, diseases = f"{genes}g{i % 5}\tp{i}\td{i}\n", f"{diseases}d{i}\tp{i}\n"
        pairs.append((entity(f"d{i}"), entity(f"g{i % 5}")))
    facts = read_classes(stream(genes), ontology)[0]
    facts.add(read_classes(stream(diseases), ontology)[0])
    task = tasks.associations(ontology, facts, pairs)
    known = task.facts.classes
    assert len(task.test) == 6 and all(known[d].isdisjoint(known[g]) for _, (d, _, g) in task.test)
    assert len(task.pairs) == 19 and all(known[d] <= known[g] for d, g in task.pairs)


def test_given_parts_lose_what_cannot_be_ranked():
    train = owl("ClassAssertion(:A :a) ClassAssertion(:B :b)")
    test = owl("ClassAssertion(:B :a) ClassAssertion(owl:Thing :a) ClassAssertion(:A :new) SubClassOf(:A :B)")
    task = tasks.membership(train, given=(None, test))
    assert (task.test, task.dropped) == ([Shaped("subclass", ("{http://e/a}", "http://e/B"))], 1)
    assert task.known(task.test[0]) == {"http://e/A", "http://e/B"}


def test_no_test_interaction_is_trained_on_in_either_direction():
    pairs = [(entity(f"p{i}"), entity(f"p{j}")) for i in range(20) for j in range(20)]
    task = tasks.interactions(owl("SubClassOf(:A :B)"), Facts(edges=undirected(pairs)))
    trained = normalize(task.facts.added_to(task.training).axioms).some_right
    assert [len(trained), len(task.validation), len(task.test)] == [2 * 122, 2 * 30, 2 * 38]
    assert trained.isdisjoint(case.names for case in (*task.validation, *task.test))
    assert {role for _, role, _ in trained} == {INTERACTS}


@pytest.mark.parametrize(
    "text",
    ["a\tb\nb\tc\nc\ta\n", "My network\r\n\r\nProtein1,Protein2\r\na,b\r\nb,c\r\nc,a", "a b 9\nb c 8\nc a 7"],
)
def test_an_edge_list_as_people_save_it(text):
    assert read_pairs(stream(text)) == [(entity(a), entity(b)) for a, b in ("ab", "bc", "ca")]


def test_a_row_with_one_id_is_refused():
    with pytest.raises(InputError, match="line 3: a row needs two ids"):
        read_pairs(stream("a\tb\nb\tc\nc\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Title\nprotein\tterm\np\tgo:0003824\nq\tGO:9999999\n",
        gaf_row("p", "GO:0003824") + gaf_row("q", "GO:0005488", "IDA", "NOT|enables"),
        "#note\ndatabase_id\tdisease_name\tqualifier\thpo_id\np\tA b\t\tGO:0003824\nq\tC\tNOT\tGO:0005488\n",
        "ncbi_gene_id\tgene_symbol\thpo_id\tfrequency\n1\tp\tGO:0003824\t-\n2\tq\tGO:0005488\tHP:0040285\n",
    ],
)
def test_annotations_in_each_format(text):
    facts, dropped = read_classes(stream(text), read_ontology(SMALL_GO))
    assert (
        facts.classes == {entity("p"): {"http://purl.obolibrary.org/obo/GO_0003824"}} and dropped.total() == 1
    )
