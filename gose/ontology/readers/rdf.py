"""RDF/XML and Turtle: pyoxigraph's triples, read as the W3C's mapping to OWL 2 says.

py-horned-owl can read RDF too, but drops without a word what it does not know, such as AllDisjointClasses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import count
from typing import Literal

import pyoxigraph as ox

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import TOP, Axiom, Concept, Some, SubClassOf, SubRoleOf
from gose.ontology.document import Annotation, Draft
from gose.ontology.names import OWL, RDF, RDFS, XSD, name_of, short_id

Node = str | ox.Literal  # An IRI, a blank node as _:n, or a value.

_BASE = "file:///ontology"
_BUILT_IN = (OWL, RDF, RDFS)
_BOUNDS: dict[str, Literal["min", "max", "exactly"]] = {
    **dict.fromkeys(("minCardinality", "minQualifiedCardinality"), "min"),
    **dict.fromkeys(("maxCardinality", "maxQualifiedCardinality"), "max"),
    **dict.fromkeys(("cardinality", "qualifiedCardinality"), "exactly"),
}
_CONSTRUCTORS = ("intersectionOf", "unionOf", "oneOf", "complementOf", "onProperty")
_STRUCTURE = {
    *_CONSTRUCTORS, *_BOUNDS, "first", "rest", "someValuesFrom", "allValuesFrom", "hasValue", "hasSelf",
    "onClass", "onDataRange", "onDatatype", "withRestrictions", "datatypeComplementOf", "members",
    "distinctMembers", "sourceIndividual", "assertionProperty", "targetIndividual", "targetValue",
}  # fmt: skip
_NOTES = {"label", "comment", "seeAlso", "isDefinedBy", "deprecated", "versionInfo", "priorVersion"}
_NOTES |= {"backwardCompatibleWith", "incompatibleWith", "annotatedSource", "annotatedProperty"}
_NOTES |= {"annotatedTarget", "imports", "versionIRI"}
_ROLE_TYPES = {"ObjectProperty", "TransitiveProperty", "SymmetricProperty", "InverseFunctionalProperty"}
_SAYS_NOTHING = {
    "Class",
    "Restriction",
    "ObjectProperty",
    "DatatypeProperty",
    "AnnotationProperty",
    "Property",
}
_SAYS_NOTHING |= {"Ontology", "Axiom", "Annotation", "List", "Datatype", "NamedIndividual", "DataRange"}


def add_rdf(draft: Draft, text: str, syntax: str, name: str, follow: Callable[[str], None]) -> None:
    graph = _Graph(draft, name)
    try:
        kind = ox.RdfFormat.RDF_XML if syntax == "rdf" else ox.RdfFormat.TURTLE
        for triple in ox.parse(text, kind, base_iri=_BASE, lenient=True):
            graph.add(triple)
    except (SyntaxError, ValueError) as error:
        raise InputError(
            f"{name} is not valid {'RDF/XML' if syntax == 'rdf' else 'Turtle'}: {error}."
        ) from None
    for iri in graph.imports:  # First, because they may declare what this file's properties are.
        follow(iri)
    draft.axioms += graph.axioms()


def _word(iri: Node) -> str:
    """The local name of a term of RDF, RDFS or OWL, and nothing for any other."""
    return iri.rpartition("#")[2] if isinstance(iri, str) and iri.startswith(_BUILT_IN) else ""


class _Malformed(Exception):
    pass


class _Graph:
    def __init__(self, draft: Draft, file: str) -> None:
        self._draft, self._file = draft, file
        self._structure: dict[Node, dict[str, Node]] = defaultdict(dict)
        self._statements: list[tuple[str, str, Node]] = []
        self._described: set[str] = set()  # Ontologies, axioms and annotation properties.
        self._blanks: dict[str, int] = defaultdict(count().__next__)  # The parser's own ids are random.
        self.imports: list[str] = []

    def _node(self, term: object) -> Node:
        if isinstance(term, ox.BlankNode):
            return f"_:{self._blanks[term.value]}"
        return term if isinstance(term, ox.Literal) else name_of(getattr(term, "value", ""))

    def add(self, triple: ox.Quad) -> None:
        s, p, o, draft = (
            str(self._node(triple.subject)),
            triple.predicate.value,
            self._node(triple.object),
            self._draft,
        )
        word = _word(p)
        if word in _STRUCTURE or (word == "inverseOf" and s.startswith("_:")) or p.startswith(XSD):
            self._structure[s][word or p] = o
        elif word == "imports":
            self.imports.append(str(o).removeprefix("file:///") if str(o).count("/") == 3 else str(o))
        elif word == "versionIRI":
            draft.version = draft.version or str(o)
        elif not word.startswith("annotated"):
            self._statements.append((s, p, o))
        if word == "type":
            match _word(o):
                case "Class" if not s.startswith("_:"):
                    draft.classes.add(s)
                case "NamedIndividual":
                    draft.classes.add(ax.nominal(s))
                case "DatatypeProperty" | "Datatype" | "DataRange":
                    draft.data_properties.add(s if not s.startswith("_:") else f"{self._file} {s}")
                case "Ontology" | "Axiom" | "Annotation" | "AnnotationProperty":
                    self._described.add(s)
                case kind if kind in _ROLE_TYPES and not s.startswith("_:"):
                    draft.roles.add(s)

    def axioms(self) -> Iterator[Axiom]:
        # OWL 1 defines a named class by a constructor of its own.
        defined = [
            s
            for s, parts in self._structure.items()
            if not str(s).startswith("_:") and parts.keys() & _CONSTRUCTORS
        ]
        for s, p, o in [*self._statements, *((str(s), "", s) for s in defined)]:
            try:
                yield from list(self._axioms(s, p, o)) if p else [ax.EquivalentTo(s, self._built(s))]
            except (_Malformed, KeyError, ValueError):
                yield ax.Unsupported("malformed RDF", f"{s} {p} {self._text(o)}")

    def _axioms(self, s: str, p: str, o: Node) -> Iterator[Axiom]:
        draft, word = self._draft, _word(p)
        if p in draft.roles and isinstance(o, str):
            yield SubClassOf(self._individual(s), Some(p, self._individual(o)))
        elif p in draft.data_properties:
            yield ax.Unsupported("DataPropertyAssertion", f"{s} {p} {o}")
        elif not word or word in _NOTES:
            yield from self._annotate(s, p, o)
        elif word == "type":
            yield from self._typed(s, o)
        elif s in self._described:
            return
        elif self._is_data(s) or self._is_data(o):
            yield ax.Unsupported("data property or datatype", f"{s} {word} {self._text(o)}")
        else:
            yield from self._logical(s, word, o)

    def _annotate(self, s: str, p: str, o: Node) -> Iterator[Axiom]:
        draft = self._draft
        known = (
            _word(p) or p in self._described or s in self._described or s in draft.classes or s in draft.roles
        )
        if isinstance(o, str) and not known and not s.startswith("_:"):
            yield ax.Unsupported("undeclared property", f"{s} {p} {o}")
        elif not s.startswith("_:"):
            value = Annotation(p, o) if isinstance(o, str) else Annotation(p, o.value, o.language or "")
            draft.annotations[s].append(value)

    def _typed(self, s: str, o: Node) -> Iterator[Axiom]:
        parts = self._structure.get(s, {})
        match word := _word(o):
            case "":
                yield SubClassOf(self._individual(s), self._concept(o))
            case "TransitiveProperty":
                yield SubRoleOf((self._role(s),) * 2, self._role(s))
            case "ReflexiveProperty":
                yield ax.Reflexive(self._role(s))
            case "SymmetricProperty":
                yield ax.InverseRoles(self._role(s), self._role(s))
            case "AllDisjointClasses":
                yield from ax.all_disjoint([*map(self._concept, self._items(parts["members"]))])
            case "AllDifferent":
                members = self._items(parts["members" if "members" in parts else "distinctMembers"])
                yield from ax.all_disjoint([*map(self._individual, members)])
            case "NegativePropertyAssertion" if "targetIndividual" in parts:
                link = Some(
                    self._role(parts["assertionProperty"]), self._individual(parts["targetIndividual"])
                )
                yield SubClassOf(self._individual(parts["sourceIndividual"]), ax.Not(link))
            case _ if word not in _SAYS_NOTHING:
                yield ax.Unsupported(word, f"{word}({self._text(s)})")

    def _logical(self, s: str, word: str, o: Node) -> Iterator[Axiom]:
        concept, role = self._concept, self._role
        match word:
            case "subClassOf":
                yield SubClassOf(concept(s), concept(o))
            case "equivalentClass":
                yield from ax.all_equivalent([concept(s), concept(o)])
            case "disjointWith":
                yield ax.disjoint(concept(s), concept(o))
            case "disjointUnionOf":
                yield ax.EquivalentTo(concept(s), ax.Or(members := (*map(concept, self._items(o)),)))
                yield from ax.all_disjoint(members)
            case "subPropertyOf":
                yield SubRoleOf((role(s),), role(o))
            case "equivalentProperty":
                yield from (SubRoleOf((role(s),), role(o)), SubRoleOf((role(o),), role(s)))
            case "propertyChainAxiom":
                yield SubRoleOf(tuple(map(role, self._items(o))), role(s))
            case "inverseOf":
                yield ax.InverseRoles(role(s), role(o))
            case "domain":
                yield ax.domain(role(s), concept(o))
            case "range":
                yield ax.Range(role(s), concept(o))
            case "sameAs":
                yield ax.EquivalentTo(self._individual(s), self._individual(o))
            case "differentFrom":
                yield ax.disjoint(self._individual(s), self._individual(o))
            case _:
                yield ax.Unsupported(word, f"{s} {word} {self._text(o)}")

    def _concept(self, node: Node) -> Concept:
        if not isinstance(node, str):
            raise _Malformed
        return self._built(node) if node.startswith("_:") else node

    def _built(self, node: str) -> Concept:
        parts = self._structure.get(node, {})
        for word, joined in (("intersectionOf", ax.And), ("unionOf", ax.Or), ("oneOf", ax.Or)):
            if word in parts:
                operands = tuple(
                    map(self._individual if word == "oneOf" else self._concept, self._items(parts[word]))
                )
                return operands[0] if len(operands) == 1 else joined(operands)
        if "complementOf" in parts:
            return ax.Not(self._concept(parts["complementOf"]))
        bound = next((word for word in _BOUNDS if word in parts), None)
        others = [value for word, value in parts.items() if word != bound]
        if "hasSelf" in parts or any(map(self._is_data, others)):
            return ax.Opaque(self._text(node))
        role = self._role(parts["onProperty"])
        if bound:
            filler, number = self._concept(parts.get("onClass", TOP)), getattr(parts[bound], "value", "")
            return ax.Cardinality(role, filler, _BOUNDS[bound], int(number))
        if "hasValue" in parts:
            return Some(role, self._individual(parts["hasValue"]))
        if "allValuesFrom" in parts:
            return ax.Only(role, self._concept(parts["allValuesFrom"]))
        return Some(role, self._concept(parts["someValuesFrom"]))

    def _is_data(self, node: Node) -> bool:
        if not isinstance(node, str) or node.startswith(XSD) or _word(node) in ("Literal", "PlainLiteral"):
            return True
        return not self._draft.data_properties.isdisjoint((node, f"{self._file} {node}"))

    def _role(self, node: Node) -> str:
        if str(node).startswith("_:"):
            return ax.inverse(self._role(self._structure[node]["inverseOf"]))
        return str(self._concept(node))

    def _individual(self, node: Node) -> str:
        if not isinstance(node, str):
            raise _Malformed
        if node.startswith("_:"):
            return ax.anonymous(node, self._file)
        return ax.nominal(node)

    def _items(self, node: Node) -> list[Node]:
        items: list[Node] = []
        while node != f"{RDF}nil" or not items:
            items.append(self._structure[node]["first"])
            node = self._structure[node]["rest"]
            if len(items) > len(self._structure):
                raise _Malformed
        return items

    def _text(self, node: Node) -> str:
        if node not in self._structure or not str(node).startswith("_:"):
            return str(node)
        if "first" in self._structure[node]:
            return f"[{' '.join(map(self._text, self._items(node)))}]"
        return " ".join(
            f"{short_id(word)} {self._text(o)}" for word, o in sorted(self._structure[node].items())
        )
