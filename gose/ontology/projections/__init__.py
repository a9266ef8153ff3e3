"""Turn an ontology into a graph."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from gose.errors import InputError
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts
from gose.ontology.projections import patterns
from gose.ontology.projections.graph import REVERSES, Graph, Options, Source
from gose.ontology.projections.lattice import cate
from gose.ontology.projections.onto2graph import onto2graph
from gose.ontology.projections.syntax_tree import rdf


class _Projection(NamedTuple):
    sources: Callable[[Ontology, Options], Iterator[Source]]
    options: tuple[str, ...]


PROJECTIONS = {
    "taxonomy": _Projection(patterns.taxonomy, ("reverse", "roles")),
    "dl2vec": _Projection(patterns.dl2vec, ("reverse",)),
    "onto2graph": _Projection(onto2graph, ("reverse", "unreduced")),
    "owl2vec-star": _Projection(patterns.owl2vec_star, ("reverse", "literals")),
    "rdf": _Projection(rdf, ("reverse",)),
    "cate": _Projection(cate, ("saturate",)),
}


def checked_projection(method: str, **options: object) -> str:
    """Its usual name. Raises `InputError` if an option that is set does not apply to it."""
    name = method.lower().replace("_", "-").replace("*", "-star")
    if name not in PROJECTIONS:
        raise InputError(f"{method!r} is not a projection. Choose from {', '.join(PROJECTIONS)}.")
    if foreign := [key for key, value in options.items() if value and key not in PROJECTIONS[name].options]:
        raise InputError(f"The projection {name} has no option {foreign[0]}.")
    return name


def project(
    ontology: Ontology, method: str = "owl2vec-star", facts: Facts | None = None, **options: Any
) -> Graph:
    """Annotations and interactions become plain edges, except in CatE, whose edges are all inclusions."""
    name, chosen, facts = checked_projection(method, **options), Options(**options), facts or Facts()
    chosen = chosen._replace(roles=tuple(ontology.find(role, role=True) for role in chosen.roles))
    if name == "cate":
        ontology, facts = facts.added_to(ontology), Facts()
    sources = chain(PROJECTIONS[name].sources(ontology, chosen), [(None, facts.triples())])
    graph = Graph.of(sources, ontology.axioms)
    if chosen.reverse:
        graph.triples.extend([(t, REVERSES[r], h) for h, r, t in graph.triples if r in REVERSES])
    return graph
