"""Projections that match the shapes of stated axioms: Taxonomy, DL2Vec and OWL2Vec*."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, And, Axiom, Concept, Or, Some, SubClassOf, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.names import LABEL
from gose.ontology.projections.graph import EQUIVALENT, SUBCLASS, TYPE, Options, Source, Triple, literal

_Restriction = Some | ax.Only | ax.Cardinality


def is_a(sub: str, sup: str) -> Triple:
    return (sub, TYPE if is_nominal(sub) else SUBCLASS, sup)


def taxonomy(ontology: Ontology, options: Options) -> Iterator[Source]:
    for axiom in ontology.axioms:
        match axiom:
            case SubClassOf(str(a), str(b)) if not (is_nominal(a) or is_nominal(b)):
                yield axiom, [(a, SUBCLASS, b)]
            case SubClassOf(str(a), Some(role, str(b))) if role in options.roles:
                yield axiom, [(a, role, b)]


def dl2vec(ontology: Ontology, _: Options) -> Iterator[Source]:
    """Chen, Althagafi and Hoehndorf 2021."""
    for axiom in ontology.axioms:
        match axiom:
            case ax.EquivalentTo(str(a), str(b)):
                yield axiom, [(a, EQUIVALENT, b)]
            case SubClassOf(str(a), sup) | ax.EquivalentTo(str(a), sup):
                for conjunct in _operands(sup, And):
                    if isinstance(conjunct, str) and not is_nominal(conjunct):
                        yield axiom, [is_a(a, conjunct)]
                    yield axiom, ((a, _chain(roles), b) for roles, b in _paths(conjunct, ()) if roles)


def _paths(concept: Concept, roles: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each name in an expression, with the roles that lead to it."""
    if isinstance(concept, str):
        yield roles, concept
    elif isinstance(concept, _Restriction):
        yield from _paths(concept.filler, (*roles, concept.role))
    elif isinstance(concept, And | Or):
        for operand in concept.operands:
            yield from _paths(operand, roles)


def _chain(roles: tuple[str, ...]) -> str:
    return f"({' o '.join(roles)})" if roles[1:] else roles[0]


def owl2vec_star(ontology: Ontology, options: Options) -> Iterator[Source]:
    """Chen et al. 2021."""
    roles = _Roles(ontology.axioms)
    for axiom in ontology.axioms:
        match axiom:
            case SubClassOf(str(a), Some(role, str(b))) if is_nominal(a) and is_nominal(b):
                yield axiom, [(a, role, b)]
            case SubClassOf(str(a), sup) | ax.EquivalentTo(str(a), sup):
                for operand in _operands(sup, And):
                    if isinstance(operand, str) and not is_nominal(operand):
                        yield axiom, [is_a(a, operand)]
                for operand in _operands(sup, And, Or):
                    yield from roles.restricted(axiom, a, operand)
            case SubClassOf(Some(_, ax.TOP), _):  # A domain, which needs a range.
                pass
            case SubClassOf(sub, str(a)) if a != BOTTOM:
                yield from roles.restricted(axiom, a, sub)
        if isinstance(axiom, ax.EquivalentTo):
            yield axiom, _from_the_right(axiom)
    yield from roles.between_domains_and_ranges()
    if options.literals:
        for name in (*ontology.classes, *ontology.individuals):
            yield None, ((name, LABEL, literal(label)) for label in ontology.values(name, LABEL))


def _from_the_right(axiom: ax.EquivalentTo) -> Iterator[Triple]:
    """A ≡ B, and A ≡ B ⊔ C, put B under A."""
    if isinstance(axiom.left, str) and not is_nominal(axiom.left):
        yield from (is_a(b, axiom.left) for b in _operands(axiom.right, Or) if isinstance(b, str))


class _Roles:
    """What OWL2Vec* takes from the axioms on roles."""

    def __init__(self, axioms: list[Axiom]) -> None:
        self._below: dict[str, list[tuple[Axiom, str]]] = defaultdict(list)
        self._inverses: dict[str, list[tuple[Axiom, str]]] = defaultdict(list)
        self._domains: dict[str, list[tuple[Axiom, str]]] = defaultdict(list)
        self._ranges: dict[str, list[tuple[Axiom, str]]] = defaultdict(list)
        for axiom in axioms:
            match axiom:
                case ax.SubRoleOf((role,), sup):
                    self._below[sup].append((axiom, role))
                case ax.InverseRoles(first, second):
                    self._inverses[first].append((axiom, second))
                    self._inverses[second].append((axiom, first))
                case SubClassOf(Some(role, ax.TOP), concept):
                    self._domains[role] += [(axiom, name) for name in _classes(concept)]
                case ax.Range(role, concept):
                    self._ranges[role] += [(axiom, name) for name in _classes(concept)]

    def restricted(self, axiom: Axiom, a: str, concept: Concept) -> Iterator[Source]:
        if isinstance(concept, _Restriction):
            for b in _classes(concept.filler):
                yield from self._linked(axiom, a, concept.role, b)

    def between_domains_and_ranges(self) -> Iterator[Source]:
        for role, domains in self._domains.items():
            for (domain, a), (range_axiom, b) in product(domains, self._ranges[role]):
                yield range_axiom, None
                yield from self._linked(domain, a, role, b)

    def _linked(self, axiom: Axiom, a: str, role: str, b: str) -> Iterator[Source]:
        yield axiom, [(a, role, b)]
        for helper, other in self._below.get(role, ()):
            yield helper, None
            yield axiom, [(a, other, b)]
        for helper, other in self._inverses.get(role, ()):
            yield helper, None
            yield axiom, [(b, other, a)]


def _classes(concept: Concept) -> list[str]:
    return [b for b in _operands(concept, And, Or) if isinstance(b, str) and b != BOTTOM]


def _operands(concept: Concept, *kinds: type[And | Or]) -> Iterator[Concept]:
    """The expression itself, unless it is of one of these kinds."""
    if isinstance(concept, kinds):
        for operand in concept.operands:
            yield from _operands(operand, *kinds)
    else:
        yield concept
