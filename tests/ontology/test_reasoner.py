"""The reasoner against two references that share nothing with it, on small random ontologies."""

from functools import cache
from itertools import chain, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gose.errors import TooLarge
from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Some, SubClassOf, SubRoleOf
from gose.ontology.document import Ontology
from gose.ontology.projections.lattice import Lattice
from gose.ontology.reasoner import Reasoner

NAMES, ROLES, PEOPLE = "ABC", "rs", ("{a}", "{b}")
roles, people = st.sampled_from(ROLES), st.sampled_from(PEOPLE)


def expressions(leaves, *more):
    return st.recursive(
        st.sampled_from(leaves),
        lambda inner: st.one_of(
            st.builds(Some, roles, inner), st.builds(And, st.tuples(inner, inner)), *(m(inner) for m in more)
        ),
        max_leaves=3,
    )


def axioms(concepts):
    return st.one_of(
        *[st.builds(SubClassOf, concepts, concepts)] * 3,
        st.builds(SubClassOf, st.sampled_from(NAMES), concepts),
        st.builds(ax.EquivalentTo, st.sampled_from(NAMES), concepts),
        st.builds(SubClassOf, people, concepts | st.builds(Some, roles, people)),
        st.builds(SubRoleOf, st.lists(roles, min_size=1, max_size=3).map(tuple), roles),
        st.builds(ax.Range, roles, concepts),
        st.builds(ax.Reflexive, roles),
    )


el = expressions([*NAMES * 3, TOP, BOTTOM])
owl = expressions(
    [*NAMES * 3, TOP, BOTTOM, *PEOPLE],
    lambda inner: st.builds(ax.Or, st.tuples(inner, inner)),
    lambda inner: st.builds(ax.Not, inner),
    lambda inner: st.builds(ax.Only, roles, inner),
    lambda inner: st.builds(
        ax.Cardinality, roles, inner, st.sampled_from(["min", "max", "exactly"]), st.integers(0, 2)
    ),
)


def members(concept, world):
    """Classes are (…, elements) and roles are (…, elements, elements), so many worlds go at once."""
    match concept:
        case And(operands) | ax.Or(operands):
            join = np.logical_and if isinstance(concept, And) else np.logical_or
            return join.reduce([members(operand, world) for operand in operands])
        case ax.Not(operand):
            return ~members(operand, world)
        case Some(role, filler):
            return (world[role] & members(filler, world)[..., None, :]).any(axis=-1)
        case ax.Only(role, filler):
            return ~members(Some(role, ax.Not(filler)), world)
        case ax.Cardinality(role, filler, bound, number):
            count = (world[role] & members(filler, world)[..., None, :]).sum(axis=-1)
            return {"min": count >= number, "max": count <= number, "exactly": count == number}[bound]
    return world[concept] if concept not in (TOP, BOTTOM) else np.full_like(world["A"], concept == TOP)


def composed(steps, world):
    return world[steps[0]] @ composed(steps[1:], world) if steps[1:] else world[steps[0]]


def holds(axiom, world):
    match axiom:
        case SubRoleOf(steps, sup):
            return (composed(steps, world) <= world[sup]).all(axis=(-1, -2))
        case ax.Reflexive(role):
            return world[role].diagonal(axis1=-1, axis2=-2).all(axis=-1)
    each = [(members(i.sub, world) <= members(i.sup, world)).all(axis=-1) for i in ax.inclusions(axiom)]
    return np.all(each, axis=0)


@cache
def all_worlds():
    """Every interpretation with two elements, up to which of them is a."""
    bits = np.array(list(product([False, True], repeat=15)))
    world = {name: bits[:, 2 * i : 2 * i + 2] for i, name in enumerate(NAMES)}
    world |= {role: bits[:, 6 + 4 * i : 10 + 4 * i].reshape(-1, 2, 2) for i, role in enumerate(ROLES)}
    return world | {"{a}": np.tile([True, False], (len(bits), 1)), "{b}": np.c_[bits[:, 14], ~bits[:, 14]]}


@settings(max_examples=150)
@given(st.lists(axioms(owl), max_size=4), owl, owl)
def test_what_is_entailed_holds_in_every_small_model_of_any_owl(theory, sub, sup):
    reasoner, world = Reasoner(Ontology(theory)), all_worlds()
    is_model = np.all([np.ones(2**15, dtype=bool), *(holds(axiom, world) for axiom in theory)], axis=0)
    names = [*NAMES, *PEOPLE, TOP, BOTTOM]
    questions = [SubClassOf(*pair) for pair in (*product(names, names), (sub, sup))]
    over_old_names = [
        a for a in reasoner.forms.axioms() if not any(map(ax.is_fresh, chain(*ax.signature(a))))
    ]
    for axiom in (*filter(reasoner.entails, questions), *over_old_names):
        assert holds(axiom, world)[is_model].all(), axiom


@settings(max_examples=20)
@given(st.lists(axioms(owl), min_size=1, max_size=3))
def test_each_edge_of_the_saturated_lattice_holds_in_every_small_model(theory):
    is_model = np.all([holds(axiom, all_worlds()) for axiom in theory], axis=0)
    world, lattice = (
        {name: sets[is_model][::16] for name, sets in all_worlds().items()},
        Lattice(Ontology(theory)),
    )
    lattice.saturate()
    for sub, sup in lattice.arrows:
        if not any(isinstance(p, ax.Opaque) or p in (*ROLES,) for side in (sub, sup) for p in ax.parts(side)):
            assert holds(SubClassOf(sub, sup), world).all(), (sub, sup)


def chase(theory, start, size=150):
    """The least model with a member of `start`, as element 2, or None if there is none.

    Every violated axiom is repaired until none is left. There is one witness for each role and filler.
    """
    world = {name: np.zeros(size, dtype=bool) for name in (*NAMES, *PEOPLE)}
    world |= {role: np.zeros((size, size), dtype=bool) for role in ROLES}
    world["{a}"][0] = world["{b}"][1] = True
    elements = {"{a}": 0, "{b}": 1, "start": 2, "any": 3}

    def make(element, concept):
        match concept:
            case And(operands):
                return all([make(element, operand) for operand in operands])  # noqa: C419
            case Some(role, filler):
                witness = elements.setdefault(filler if filler in PEOPLE else concept, len(elements))
                world[role][element, witness] = True
                return make(witness, filler)
        if concept in NAMES:
            world[concept][element] = True
        return concept != BOTTOM

    possible, before = make(2, start), None
    while possible and before != (before := (len(elements), sum(a.sum() for a in world.values()))):
        n = len(elements)
        used = {name: array[:n, :n] if name in ROLES else array[:n] for name, array in world.items()}
        for axiom in theory:
            match axiom:
                case SubRoleOf(steps, sup):
                    used[sup] |= composed(steps, used)
                case ax.Reflexive(role):
                    np.fill_diagonal(used[role], True)
                case ax.Range(role, concept):
                    possible &= all([make(e, concept) for e in np.flatnonzero(used[role].any(axis=0))])  # noqa: C419
                case _:
                    for i in ax.inclusions(axiom):
                        possible &= all([make(e, i.sup) for e in np.flatnonzero(members(i.sub, used))])  # noqa: C419
    return world if possible else None


@settings(max_examples=400)
@given(st.lists(axioms(el), max_size=7), el, el)
def test_a_verdict_in_el_is_that_of_the_least_model(theory, sub, sup):
    reasoner = Reasoner(Ontology(theory))
    assert reasoner.consistent == (chase(theory, TOP) is not None)
    for left in (*NAMES, sub, "{a}"):
        world = chase(theory, TOP if left == "{a}" else left)
        for right in (*NAMES, BOTTOM, sup):
            expected = world is None or members(right, world)[0 if left == "{a}" else 2]
            verdict = reasoner.verdict(SubClassOf(left, right))
            chains_and_ranges = {SubRoleOf, ax.Range} <= set(map(type, theory))
            assert verdict == expected or (verdict is None and chains_and_ranges), (left, right)


def test_the_taxonomy_has_direct_parents_equivalents_and_unsatisfiable_classes():
    theory = [SubClassOf(*pair) for pair in ("AB", "BC", "AC", "CD", "DC", "EA", "EF")]
    reasoner = Reasoner(Ontology([*theory, ax.disjoint("B", "F"), SubClassOf("{a}", And(("A", "D")))]))
    assert reasoner.taxonomy.parents == {"A": ["B"], "B": ["C", "D"], "C": [TOP], "D": [TOP], "F": [TOP]}
    assert (reasoner.taxonomy.equivalents, reasoner.taxonomy.unsatisfiable) == (
        {"C": ["D"], "D": ["C"]},
        ["E"],
    )
    assert (reasoner.types("{a}"), reasoner.instances("C"), reasoner.instances("F")) == (["A"], ["{a}"], [])


def test_a_no_is_uncertain_once_an_axiom_is_skipped():
    union = SubClassOf("A", And(("D", ax.Or(("B", "C")))))
    reasoner = Reasoner(Ontology([union, SubClassOf("B", "E"), SubClassOf("C", "E")]))
    assert reasoner.skipped == [union]
    assert [reasoner.verdict(SubClassOf("A", name)) for name in "DE"] == [True, None]


def test_role_axioms_are_entailed_too():
    reasoner = Reasoner(Ontology([SubRoleOf(("r",), "s"), SubRoleOf(("s", "s"), "s"), ax.Range("s", "A")]))
    assert reasoner.entails(SubRoleOf(("r", "s", "r"), "s")) and reasoner.entails(ax.Range("r", "A"))
    assert not reasoner.entails(SubRoleOf(("s",), "r"))


def test_many_different_individuals_need_far_fewer_axioms_than_pairs():
    everyone = [f"{{p{number}}}" for number in range(1000)]
    theory = list(ax.all_disjoint(everyone))
    assert len(theory) < 35_000 and Reasoner(Ontology(theory)).consistent
    assert not Reasoner(Ontology([*theory, ax.EquivalentTo(everyone[3], everyone[900])])).consistent


def test_a_question_of_too_many_cases_is_refused():
    with pytest.raises(TooLarge):
        Reasoner(Ontology([])).entails(SubClassOf(And((ax.Or(("A", "B")),) * 30), "A"))
