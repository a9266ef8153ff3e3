"""Functional syntax, OWL/XML and Manchester syntax, through py-horned-owl."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any, Literal

import pyhornedowl

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom, Concept, Some, SubClassOf, SubRoleOf
from gose.ontology.document import Annotation, Draft
from gose.ontology.names import OWL, RDF, RDFS, XSD, name_of

_SYNTAXES = {"ofn": "functional syntax", "owx": "OWL/XML", "omn": "Manchester syntax"}
_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
_BOUNDS: dict[str, Literal["min", "max", "exactly"]] = {
    "ObjectMinCardinality": "min",
    "ObjectMaxCardinality": "max",
    "ObjectExactCardinality": "exactly",
}
_DEEPEST = 200
_SAYS_NOTHING = re.compile("Declare|Annotation|DocIRI|Import")


def add_owl(draft: Draft, text: str, syntax: Any, name: str, follow: Callable[[str], None]) -> None:
    if _depth(text, syntax) > _DEEPEST:  # The parser would overflow its stack, and take the process down.
        raise RecursionError
    try:
        ontology = pyhornedowl.open_ontology_from_string(_whole(text) if syntax == "ofn" else text, syntax)
    except ValueError as error:
        raise InputError(f"{name} is not valid {_SYNTAXES[syntax]}{_reason(str(error))}.") from None
    imports = []
    for annotated in ontology.get_components():
        c: Any = annotated.component
        match kind := type(c).__name__:
            case "AnnotationAssertion":
                value = c.ann.av
                literal, language = getattr(value, "literal", value), getattr(value, "lang", "")
                draft.annotations[str(c.subject)].append(
                    Annotation(str(c.ann.ap.first), str(literal), language)
                )
            case "DeclareClass":
                draft.classes.add(name_of(str(c.first.first)))
            case "DeclareNamedIndividual":
                draft.classes.add(_individual(c.first, name))
            case "DeclareObjectProperty":
                draft.roles.add(_role(c.first))
            case "DeclareDataProperty":
                draft.data_properties.add(str(c.first.first))
            case "OntologyID":
                draft.version = draft.version or str(c.viri or "")
            case "Import":
                imports.append(str(c.first))
            case _ if not _SAYS_NOTHING.search(kind):
                draft.axioms += _axioms(kind, c, name)
    for iri in sorted(imports):
        follow(iri)


def _depth(text: str, syntax: str) -> int:
    opening, closing = (r"<[^/!?][^>]*(?<!/)>", "</") if syntax == "owx" else (r"\(", r"\)")
    quoted = r"(?!)" if syntax == "owx" else r'"(?:[^"\\]|\\.)*+"|<[^>\s]*>|#.*'
    found = re.finditer(f"{quoted}|({opening})|({closing})", text)
    return max(accumulate((0, 1, -1)[match.lastindex or 0] for match in found), default=0)


def _whole(text: str) -> str:
    """Benchmarks come as bare axioms, and OWL's own prefixes need no declaration. No line moves."""
    wrapped = re.search(r"(?m)(?:^|\))\s*Ontology\s*\(", text)
    head = text[: wrapped.end()] if wrapped else ""
    lacking = {p: iri for p, iri in _PREFIXES.items() if not re.search(rf"Prefix\s*\(\s*{p}:", head)}
    declared = "".join(f"Prefix({prefix}:=<{iri}>)" for prefix, iri in lacking.items())
    if not wrapped:
        return f"{declared}Ontology({text}\n)"
    # The OWL API writes any text as the ontology's own IRI. It is of no use here.
    return declared + head + re.sub(r"^(\s*)<[^>]*>", r"\1<urn:ontology>", text[len(head) :], count=1)


def _reason(message: str) -> str:
    if line := re.search(r"line_col: \w+\(\((\d+),", message):
        return f", at line {line[1]}"
    said = re.search(r'"([^"]*)"', message)
    return f": {said[1][:100]}" if said else ""


def _axioms(kind: str, c: Any, file: str) -> Iterator[Axiom]:
    def concepts(expressions: list[Any]) -> list[Concept]:
        return [_concept(expression, file) for expression in expressions]

    match kind:
        case "SubClassOf":
            yield SubClassOf(*concepts([c.sub, c.sup]))
        case "EquivalentClasses":
            yield from ax.all_equivalent(concepts(c.first))
        case "DisjointClasses":
            yield from ax.all_disjoint(concepts(c.first))
        case "DisjointUnion":
            yield ax.EquivalentTo(_concept(c.first, file), ax.Or(tuple(concepts(c.second))))
            yield from ax.all_disjoint(concepts(c.second))
        case "SubObjectPropertyOf":
            yield SubRoleOf(tuple(map(_role, c.sub if isinstance(c.sub, list) else [c.sub])), _role(c.sup))
        case "EquivalentObjectProperties":
            first, *others = map(_role, c.first)
            yield from (SubRoleOf((r,), s) for other in others for r, s in ((first, other), (other, first)))
        case "TransitiveObjectProperty":
            yield SubRoleOf((_role(c.first),) * 2, _role(c.first))
        case "ReflexiveObjectProperty":
            yield ax.Reflexive(_role(c.first))
        case "InverseObjectProperties" | "SymmetricObjectProperty":
            yield ax.InverseRoles(_role(c.first), _role(getattr(c, "second", c.first)))
        case "ObjectPropertyDomain":
            yield ax.domain(_role(c.ope), _concept(c.ce, file))
        case "ObjectPropertyRange":
            yield ax.Range(_role(c.ope), _concept(c.ce, file))
        case "ClassAssertion":
            yield SubClassOf(_individual(c.i, file), _concept(c.ce, file))
        case "ObjectPropertyAssertion" | "NegativeObjectPropertyAssertion":
            link = Some(_role(c.ope), _individual(c.target, file))
            yield SubClassOf(_individual(c.source, file), ax.Not(link) if kind.startswith("Neg") else link)
        case "SameIndividual":
            yield from ax.all_equivalent([_individual(each, file) for each in c.first])
        case "DifferentIndividuals":
            yield from ax.all_disjoint([_individual(each, file) for each in c.first])
        case _:
            yield ax.Unsupported(kind, str(c))


def _concept(e: Any, file: str) -> Concept:
    match kind := type(e).__name__:
        case "Class":
            return name_of(str(e.first))
        case "ObjectIntersectionOf" | "ObjectUnionOf":
            return (ax.Or if kind == "ObjectUnionOf" else ax.And)(tuple(_concept(o, file) for o in e.first))
        case "ObjectComplementOf":
            return ax.Not(_concept(e.first, file))
        case "ObjectOneOf":
            members = tuple(_individual(each, file) for each in e.first)
            return members[0] if len(members) == 1 else ax.Or(members)
        case "ObjectSomeValuesFrom" | "ObjectAllValuesFrom":
            return (Some if kind == "ObjectSomeValuesFrom" else ax.Only)(_role(e.ope), _concept(e.bce, file))
        case "ObjectHasValue":
            return Some(_role(e.ope), _individual(e.i, file))
        case _ if kind in _BOUNDS:
            return ax.Cardinality(_role(e.ope), _concept(e.bce, file), _BOUNDS[kind], e.n)
    return ax.Opaque(str(e))


def _role(e: Any) -> str:
    return (
        ax.inverse(_role(e.first)) if type(e).__name__ == "InverseObjectProperty" else name_of(str(e.first))
    )


def _individual(e: Any, file: str) -> str:
    return (
        ax.anonymous(e.first, file) if type(e).__name__ == "AnonymousIndividual" else ax.nominal(str(e.first))
    )
