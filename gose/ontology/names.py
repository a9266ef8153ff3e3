"""IRIs, and the short ids that people use for them."""

import re
from urllib.parse import unquote

from gose.ontology.axioms import BOTTOM, BOTTOM_ROLE, TOP, TOP_ROLE, is_nominal

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
ENTITY = "urn:gose:entity#"  # For an id from a table, such as a protein's.
LABEL, DEPRECATED = f"{RDFS}label", f"{OWL}deprecated"

_IRIS = {name: name.replace("owl:", OWL) for name in (TOP, BOTTOM, TOP_ROLE, BOTTOM_ROLE)}
_NAMES = {iri: name for name, iri in _IRIS.items()}
_OBO_ID = re.compile(rf"{re.escape(OBO)}([A-Za-z][A-Za-z0-9]*)_([^/#]+)")


def name_of(iri: str) -> str:
    """A name is its IRI, except for the four that OWL itself defines."""
    return _NAMES.get(iri, iri)


def iri_of(name: str) -> str:
    return name[1:-1] if is_nominal(name) else _IRIS.get(name, name)


def key_of(name: str) -> str:
    """What outputs call it: its IRI, or the id that a table gave."""
    iri = iri_of(name)
    return unquote(iri.removeprefix(ENTITY)) if iri.startswith(ENTITY) else iri


def short_id(name: str) -> str:
    """
    >>> short_id("http://purl.obolibrary.org/obo/GO_0005737"), short_id("{http://example.org/family#ann}")
    ('GO:0005737', 'ann')
    """
    if (iri := iri_of(name)).startswith(ENTITY):
        return key_of(name)
    if found := _OBO_ID.fullmatch(iri):
        return f"{found[1]}:{found[2]}"
    return re.split("[#/]", iri.rstrip("#/"))[-1]
