"""The RDF projection: the W3C's mapping of OWL 2 to RDF graphs, which is each axiom's syntax tree."""

from collections.abc import Iterator, Sequence
from itertools import count

from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom, Concept, Some, SubClassOf, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.manchester import concept_text
from gose.ontology.names import OWL, RDF, RDFS
from gose.ontology.projections.graph import (
    DISJOINT,
    EQUIVALENT,
    SUBCLASS,
    TYPE,
    Options,
    Source,
    Triple,
    literal,
)

_BOUNDS = {
    "min": "minQualifiedCardinality",
    "max": "maxQualifiedCardinality",
    "exactly": "qualifiedCardinality",
}


def rdf(ontology: Ontology, _: Options) -> Iterator[Source]:
    kinds = {
        "Class": ontology.classes,
        "NamedIndividual": ontology.individuals,
        "ObjectProperty": ontology.roles,
    }
    yield None, ((name, TYPE, OWL + kind) for kind, names in kinds.items() for name in names)
    tree = _Tree()
    for axiom in ontology.axioms:
        yield axiom, tree.statement(axiom)
    yield None, tree.branches


class _Tree:
    def __init__(self) -> None:
        self.branches: list[Triple] = []
        self._numbers = count()

    def statement(self, axiom: Axiom) -> list[Triple]:
        node, role = self._concept, self._role
        match axiom:
            case SubClassOf(str(a), Some(r, str(b))) if is_nominal(a) and is_nominal(b) and ax.is_plain(r):
                return [(a, r, b)]
            case SubClassOf(str(a), sup) if is_nominal(a):
                return [(a, TYPE, node(sup))]
            case SubClassOf(ax.And((str(a), str(b))), ax.BOTTOM) if is_nominal(a) and is_nominal(b):
                return [(a, f"{OWL}differentFrom", b)]
            case SubClassOf(ax.And((left, right)), ax.BOTTOM):
                return [(node(left), DISJOINT, node(right))]
            case SubClassOf(Some(r, ax.TOP), sup):
                return [(role(r), f"{RDFS}domain", node(sup))]
            case SubClassOf(sub, sup):
                return [(node(sub), SUBCLASS, node(sup))]
            case ax.EquivalentTo(str(a), str(b)) if is_nominal(a) and is_nominal(b):
                return [(a, f"{OWL}sameAs", b)]
            case ax.EquivalentTo(left, right):
                return [(node(left), EQUIVALENT, node(right))]
            case ax.SubRoleOf((r,), sup):
                return [(role(r), f"{RDFS}subPropertyOf", role(sup))]
            case ax.SubRoleOf(chain, sup) if chain == (sup, sup):
                return [(role(sup), TYPE, f"{OWL}TransitiveProperty")]
            case ax.SubRoleOf(chain, sup):
                return [(role(sup), f"{OWL}propertyChainAxiom", self._list([*map(role, chain)]))]
            case ax.Range(r, concept):
                return [(role(r), f"{RDFS}range", node(concept))]
            case ax.Reflexive(r):
                return [(role(r), TYPE, f"{OWL}ReflexiveProperty")]
            case ax.InverseRoles(r, s) if r == s:
                return [(role(r), TYPE, f"{OWL}SymmetricProperty")]
            case ax.InverseRoles(r, s):
                return [(role(r), f"{OWL}inverseOf", role(s))]
        return []

    def _concept(self, concept: Concept) -> str:
        match concept:
            case str(name) if not is_nominal(name):
                return name
            case str(name):
                return self._owl("Class", oneOf=self._list([name]))
            case ax.Or(operands) if all(map(is_nominal, operands)):
                return self._owl("Class", oneOf=self._list([*map(str, operands)]))
            case ax.And(operands) | ax.Or(operands):
                word = "unionOf" if isinstance(concept, ax.Or) else "intersectionOf"
                return self._owl("Class", **{word: self._list([*map(self._concept, operands)])})
            case ax.Not(operand):
                return self._owl("Class", complementOf=self._concept(operand))
            case Some(r, str(b)) if is_nominal(b):
                return self._owl("Restriction", onProperty=self._role(r), hasValue=b)
            case Some(r, filler) | ax.Only(r, filler):
                word = "someValuesFrom" if isinstance(concept, Some) else "allValuesFrom"
                return self._owl("Restriction", onProperty=self._role(r), **{word: self._concept(filler)})
            case ax.Cardinality(r, filler, bound, number):
                rest = {"onClass": self._concept(filler), _BOUNDS[bound]: literal(str(number))}
                return self._owl("Restriction", onProperty=self._role(r), **rest)
        return concept_text(concept)

    def _role(self, role: str) -> str:
        named = role.removeprefix("inverse ")
        return role if named == role else self._blank({f"{OWL}inverseOf": named})

    def _list(self, items: Sequence[str]) -> str:
        rest = f"{RDF}nil"
        for item in reversed(items):
            rest = self._blank({f"{RDF}first": item, f"{RDF}rest": rest})
        return rest

    def _owl(self, kind: str, **edges: str) -> str:
        return self._blank({TYPE: OWL + kind} | {OWL + word: tail for word, tail in edges.items()})

    def _blank(self, edges: dict[str, str]) -> str:
        node = f"_:b{next(self._numbers)}"
        self.branches += [(node, relation, tail) for relation, tail in edges.items()]
        return node
