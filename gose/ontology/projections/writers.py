"""A graph as tab-separated triples, N-Triples or GraphML."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

from gose.errors import InputError
from gose.formats.writers.tables import as_text
from gose.ontology.document import Ontology
from gose.ontology.manchester import labelled
from gose.ontology.names import iri_of, key_of
from gose.ontology.projections.graph import Graph, is_literal

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _text(node: str) -> str:
    return node[1:] if is_literal(node) else " ".join(key_of(node).split())


def tsv(graph: Graph, _: Ontology) -> Iterator[str]:
    return ("\t".join(as_text(_text(node)) for node in triple) + "\n" for triple in graph.triples)


def n_triples(graph: Graph, _: Ontology) -> Iterator[str]:
    """An expression gets an IRI that spells it."""
    from pyoxigraph import BlankNode, Literal, NamedNode

    def term(node: str) -> str:
        if is_literal(node):
            return str(Literal(node[1:]))
        try:
            return str(BlankNode(iri[2:]) if (iri := iri_of(node)).startswith("_:") else NamedNode(iri))
        except ValueError:
            return f"<urn:gose:expression#{quote(node, safe=':/')}>"

    return (" ".join([*map(term, triple), ".\n"]) for triple in graph.triples)


def graphml(graph: Graph, ontology: Ontology) -> Iterator[str]:
    spell = labelled(ontology)

    def label(node: str) -> str:
        text = node[1:] if is_literal(node) else spell(node) if " " in node else ontology.label(node)
        return f'<data key="label">{escape(_NOT_XML.sub("", text))}</data>'

    def name(node: str) -> str:
        return quoteattr(_NOT_XML.sub("", _text(node)))

    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield '<key id="label" for="node" attr.name="label" attr.type="string"/>\n'
    yield '<key id="relation" for="edge" attr.name="relation" attr.type="string"/>\n'
    yield '<graph edgedefault="directed">\n'
    nodes = {name(node): node for node in chain(*((head, tail) for head, _, tail in graph.triples))}
    yield from (f"<node id={key}>{label(node)}</node>\n" for key, node in nodes.items())
    for head, relation, tail in graph.triples:
        data = f'<data key="relation">{escape(_text(relation))}</data>'
        yield f"<edge source={name(head)} target={name(tail)}>{data}</edge>\n"
    yield "</graph>\n</graphml>\n"


FORMATS = {"tsv": tsv, "nt": n_triples, "graphml": graphml}


def writer_for(name: str | None, file: Path | None) -> Callable[[Graph, Ontology], Iterator[str]]:
    """By its name, or else by the file's."""
    if name is None:
        suffixes = [suffix.lower().lstrip(".") for suffix in file.suffixes[-2:]] if file else []
        return next((FORMATS[suffix] for suffix in suffixes if suffix in FORMATS), tsv)
    if name.lower() not in FORMATS:
        raise InputError(f"{name!r} is not a format for graphs. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
