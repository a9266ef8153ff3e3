"""Write normal forms as an OWL ontology in functional syntax."""

import hashlib
from collections.abc import Iterator

from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom, Concept, is_fresh, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.manchester import labelled
from gose.ontology.names import OWL, RDFS, iri_of


def functional_syntax(ontology: Ontology) -> Iterator[str]:
    """A fresh name gets an IRI of its own, and its expression as its label."""
    named = [ax.signature(axiom) for axiom in ontology.axioms]
    classes = {*ontology.classes, *ontology.individuals}.union(*(names for names, _ in named))
    roles, spell = set(ontology.roles).union(*(names for _, names in named)), labelled(ontology)
    yield f"Prefix(owl:=<{OWL}>)\nPrefix(rdfs:=<{RDFS}>)\nOntology(\n"
    for kind, names in (("Class", classes), ("ObjectProperty", roles)):
        for name in sorted(n for n in names if not n.startswith(("owl:", "{_:", "inverse "))):
            yield f"Declaration({'NamedIndividual' if is_nominal(name) else kind}({_name(name)}))\n"
            for label in [spell(name)] if is_fresh(name) else ontology.values(name, f"{RDFS}label")[:1]:
                escaped = label.replace("\\", "\\\\").replace('"', '\\"')
                yield f'AnnotationAssertion(rdfs:label {_name(name)} "{escaped}")\n'
    yield from (f"{_axiom(axiom)}\n" for axiom in ontology.axioms)
    yield ")\n"


def _name(name: str) -> str:
    if name.startswith("inverse "):
        return f"ObjectInverseOf({_name(name.removeprefix('inverse '))})"
    if is_fresh(name):
        return f"<urn:gose:fresh#{hashlib.sha256(name.encode()).hexdigest()[:16]}>"
    return name[1:-1] if name.startswith("{_:") else name if name.startswith("owl:") else f"<{iri_of(name)}>"


def _concept(concept: Concept) -> str:
    match concept:
        case ax.And(operands):
            return f"ObjectIntersectionOf({' '.join(map(_concept, operands))})"
        case ax.Some(role, filler):
            return f"ObjectSomeValuesFrom({_name(role)} {_concept(filler)})"
    assert isinstance(concept, str)
    return f"ObjectOneOf({_name(concept)})" if is_nominal(concept) else _name(concept)


def _axiom(axiom: Axiom) -> str:
    match axiom:
        case ax.SubClassOf(str(a), ax.Some(role, str(b))) if is_nominal(a) and is_nominal(b):
            return f"ObjectPropertyAssertion({_name(role)} {_name(a)} {_name(b)})"
        case ax.SubClassOf(str(a), sup) if is_nominal(a):
            return f"ClassAssertion({_concept(sup)} {_name(a)})"
        case ax.SubClassOf(sub, sup):
            return f"SubClassOf({_concept(sub)} {_concept(sup)})"
        case ax.SubRoleOf(chain, sup):
            names = " ".join(map(_name, chain))
            return (
                f"SubObjectPropertyOf({f'ObjectPropertyChain({names})' if chain[1:] else names} {_name(sup)})"
            )
        case ax.Range(role, concept):
            return f"ObjectPropertyRange({_name(role)} {_concept(concept)})"
    assert isinstance(axiom, ax.Reflexive)
    return f"ReflexiveObjectProperty({_name(axiom.role)})"
