"""Normal forms are checked against the meaning of EL, on small random interpretations."""

from hypothesis import given, settings
from hypothesis import strategies as st

from gose.ontology.axioms import BOTTOM, TOP, And, EquivalentTo, Some, SubClassOf, SubRoleOf
from gose.ontology.manchester import concept_text
from gose.ontology.normalize import normalize

DOMAIN = frozenset(range(3))
NAMES, ROLES = "ABC", "rs"

concepts = st.recursive(
    st.sampled_from([*NAMES, TOP, BOTTOM]),
    lambda inner: (
        st.builds(Some, st.sampled_from(ROLES), inner)
        | st.builds(And, st.lists(inner, min_size=1, max_size=3).map(tuple))
    ),
    max_leaves=5,
)
elements = st.sampled_from(sorted(DOMAIN))
worlds = st.fixed_dictionaries(
    {name: st.frozensets(elements) for name in NAMES}
    | {r: st.frozensets(st.tuples(elements, elements)) for r in ROLES}
)


def members(concept, world):
    match concept:
        case And(operands):
            return DOMAIN.intersection(*(members(operand, world) for operand in operands))
        case Some(role, filler):
            return frozenset(a for a, b in world[role] if b in members(filler, world))
    return {TOP: DOMAIN, BOTTOM: frozenset(), **world}[concept]


def parts(concept):
    yield concept
    match concept:
        case And(operands):
            kept = tuple(operand for operand in operands if operand != TOP)
            yield from (And(kept[:n]) for n in range(2, len(kept)))
            for operand in operands:
                yield from parts(operand)
        case Some(_, filler):
            yield from parts(filler)


@settings(max_examples=400)
@given(concepts, concepts, st.booleans(), worlds)
def test_the_forms_hold_exactly_where_the_axiom_does(left, right, equivalent, world):
    forms = normalize([(EquivalentTo if equivalent else SubClassOf)(left, right)])
    world |= {
        concept_text(p): members(p, world)
        for p in (*parts(left), *parts(right))
        if concept_text(p) in forms.fresh_classes
    }
    inclusions = [
        *forms.subclass,
        *((And((a, b)), e) for a, b, e in forms.intersection),
        *((a, Some(r, b)) for a, r, b in forms.some_right),
        *((Some(r, a), b) for r, a, b in forms.some_left),
    ]
    sub, sup = members(left, world), members(right, world)
    assert all(members(a, world) <= members(b, world) for a, b in inclusions) == (
        sub == sup if equivalent else sub <= sup
    )


def test_a_long_role_chain_is_split_in_pairs():
    forms = normalize([SubRoleOf(("r", "s", "t"), "u"), SubRoleOf(("r",), "s")])
    assert forms.role_chain == {("r", "s", "(r o s)"), ("(r o s)", "t", "u")}
    assert forms.subrole == {("r", "s")}
