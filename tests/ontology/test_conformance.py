"""The readers and the reasoner against the answers of ELK and HermiT."""

import re
from pathlib import Path

import pytest

from gose.ontology.axioms import BOTTOM, TOP, EquivalentTo, SubClassOf, is_nominal
from gose.ontology.readers import ontology_from_text, read_ontology
from gose.ontology.reasoner import Reasoner
from support import REAL_DATA, needs_real_data

pytestmark = needs_real_data
ONTOLOGIES = REAL_DATA / "ontologies"
ELK = ONTOLOGIES / "elk-conformance"
BEYOND_EL = ("Union", "Complement", "HasSelf", "DataHasValue", "topObjectProperty", "bottomObjectProperty")


def cases(pattern):
    return pytest.mark.parametrize("file", sorted(ELK.glob(pattern)) or [Path()], ids=lambda file: file.stem)


def closure(ontology, names):
    """Of the stated links between names. It does not use the reasoner."""
    above = {name: {name, TOP} for name in (*names, *ontology.classes, *ontology.individuals, TOP, BOTTOM)}
    for axiom in ontology.axioms:
        match axiom:
            case SubClassOf(str(a), str(b)):
                above[a].add(b)
            case EquivalentTo(str(a), str(b)):
                above[a].add(b), above[b].add(a)
    while grown := {n: more for n, s in above.items() if (more := s.union(*map(above.get, s))) != s}:
        above |= grown
    return pairs({name: above[name] for name in names}, names)


def pairs(above, names):
    wanted = {*(name for name in names if not is_nominal(name)), BOTTOM}
    return {(a, b) for a in names for b in (wanted if BOTTOM in above[a] else above[a] & wanted)}


def found_and_expected(source, answer, individuals=False):
    reasoner = Reasoner(ontology := read_ontology(source))
    names = [TOP, *ontology.classes, *ontology.individuals * individuals]
    return (
        reasoner,
        pairs({n: reasoner.subsumers(n) for n in names}, names),
        closure(read_ontology(answer), names),
    )


@cases("classification/*.owl")
def test_classification(file):
    reasoner, found, expected = found_and_expected(file, file.with_suffix(".taxonomy"))
    assert found <= expected
    assert found == expected or reasoner.skipped
    if not any(word in file.read_text() for word in BEYOND_EL):
        assert found == expected
    if reasoner.consistent and found == expected:
        stated = read_ontology(file.with_suffix(".taxonomy")).axioms
        direct = {(a.sub, a.sup) for a in stated if isinstance(a, SubClassOf)}
        taxonomy = reasoner.taxonomy
        ours = {(a, b) for a, parents in taxonomy.parents.items() for b in parents}

        def groups(links):
            group = {n: frozenset([n, *taxonomy.equivalents.get(n, ())]) for link in links for n in link}
            return {(group[a], group[b]) for a, b in links if TOP not in group[b]}

        assert groups(ours) == groups(direct)


@cases("realization/*.owl")
def test_realisation(file):
    _, found, expected = found_and_expected(file, file.with_suffix(".instancetaxonomy"), individuals=True)
    assert found == expected


@cases("query/entailment/*entailed")
def test_entailment(file):
    reasoner = Reasoner(read_ontology(file.with_suffix(".owl")))
    if file.suffix == ".entailed":
        assert all(map(reasoner.entails, read_ontology(file).axioms)) or reasoner.skipped
    else:
        # One of the file's axioms can be several of ours, and then not all of those may follow.
        head, _, body = file.read_text().partition("Ontology(")
        for text in re.findall(r"(?ms)^\w+\(.*?(?=^\w|^\))", body):
            assert not all(map(reasoner.entails, ontology_from_text(f"{head}Ontology({text})").axioms))


@cases("query/class/*.classquery")
def test_class_queries(file):
    reasoner = Reasoner(read_ontology(file.with_suffix(".owl")))
    assert all(map(reasoner.entails, read_ontology(file).axioms)) or reasoner.skipped


@pytest.mark.parametrize(
    ("source", "answer", "least"),
    [("galen-small/galen.owl", "galen.taxonomy.txt", 0.98), ("pizza/pizza.owl", "pizzaInferred.owl", 0.9)],
)
def test_no_subsumption_falls_outside_hermits(source, answer, least):
    reasoner, found, expected = found_and_expected(
        ONTOLOGIES / source, (ONTOLOGIES / source).with_name(answer)
    )
    print(len(found), len(expected), len(reasoner.skipped))
    assert found <= expected and len(found) > least * len(expected)


def test_pizza_is_the_same_in_two_syntaxes():
    stated, inferred = (
        read_ontology(ONTOLOGIES / "pizza" / name) for name in ("pizza.owl", "pizzaInferred.owl")
    )
    assert stated.classes == inferred.classes and len(stated.classes) == 99
    unsatisfiable = {*map(stated.label, Reasoner(stated).taxonomy.unsatisfiable)}
    assert unsatisfiable == {"CheesyVegetableTopping", "IceCream"}
