"""A graph made from an ontology, and what the projection lost on the way."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gose.ontology.axioms import Axiom
from gose.ontology.names import OWL, RDF, RDFS

SUBCLASS, TYPE = f"{RDFS}subClassOf", f"{RDF}type"
EQUIVALENT, DISJOINT = f"{OWL}equivalentClass", f"{OWL}disjointWith"
REVERSES = {SUBCLASS: "urn:gose:role#superClassOf", TYPE: "urn:gose:role#hasInstance"}

Triple = tuple[str, str, str]
Source = tuple[Axiom | None, Iterable[Triple] | None]
"""An axiom, and triples that stand for it.

With no axiom, the triples stand for no single one. With no triples, the axiom has helped to make others'.
"""


class Options(NamedTuple):
    reverse: bool = False  # Add an edge from a class to each subclass and instance.
    roles: tuple[str, ...] = ()  # Add A ⊑ ∃r.B for these roles.
    literals: bool = False  # Add labels as nodes.
    unreduced: bool = False  # Keep the edges that follow from others.
    saturate: bool = False


def literal(text: str) -> str:
    """A node for a text. No other name starts with a quotation mark."""
    return '"' + " ".join(text.split())


def is_literal(node: str) -> bool:
    return node.startswith('"')


@dataclass(frozen=True, repr=False)
class Graph:
    triples: list[Triple]  # Each once, in a fixed order.
    lost: list[Axiom]  # Those that gave no triple. With any, the projection is not total.
    shared: dict[Triple, list[Axiom]]  # Triples that several axioms gave. With any, it is not injective.

    @classmethod
    def of(cls, sources: Iterable[Source], axioms: Iterable[Axiom]) -> "Graph":
        first: dict[Triple, Axiom | None] = {}
        shared: dict[Triple, list[Axiom]] = defaultdict(list)
        used = set()
        for axiom, triples in sources:
            if triples is None:
                used.add(id(axiom))
            for triple in triples or ():
                used.add(id(axiom))
                if (earlier := first.get(triple)) is None:
                    first[triple] = axiom
                elif axiom and axiom is not earlier and axiom not in shared[triple][-1:]:
                    shared[triple] += [axiom] if shared[triple] else [earlier, axiom]
        return cls(sorted(first), [axiom for axiom in axioms if id(axiom) not in used], dict(shared))

    @property
    def merged(self) -> int:
        """How many axioms fell on the same triple as another."""
        return len({axiom for axioms in self.shared.values() for axiom in axioms})
