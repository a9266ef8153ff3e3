"""Onto2Graph (Rodríguez-García and Hoehndorf 2018): edges for what is entailed, not for what is stated."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP
from gose.ontology.document import Ontology
from gose.ontology.projections.graph import DISJOINT, EQUIVALENT, Options, Source, Triple
from gose.ontology.projections.patterns import is_a
from gose.ontology.reasoner import Reasoner


def onto2graph(ontology: Ontology, options: Options) -> Iterator[Source]:
    """An axiom is lost if the reasoner skips any of it."""
    reasoner = Reasoner(ontology)
    if not reasoner.consistent:
        raise InputError("The ontology is inconsistent, so it entails every edge.")
    yield None, entailed_edges(reasoner, options.unreduced)
    skipped = set(reasoner.skipped)
    yield from ((axiom, None) for axiom in ontology.axioms if axiom not in skipped)


def entailed_edges(reasoner: Reasoner, unreduced: bool = False) -> Iterator[Triple]:
    ontology, taxonomy = reasoner.ontology, reasoner.taxonomy
    classes, names = set(taxonomy.parents), {*taxonomy.parents, *ontology.individuals}
    transitive = {r for r, s, t in reasoner.forms.role_chain if r == s == t}

    @cache
    def fillers(name: str, role: str) -> set[str]:
        return reasoner.fillers(name, role) & names

    def implied(name: str, role: str, among: list[str]) -> set[str]:
        """Through a parent, or through a nearer filler of a transitive role."""
        nearer = among if role in transitive else ()
        further = (fillers(b, role) for b in nearer if b not in fillers(b, role))
        return set().union(*(fillers(parent, role) for parent in parents[name]), *further)

    parents = taxonomy.parents | {name: reasoner.types(name) for name in ontology.individuals}
    for name, direct in parents.items():
        same = taxonomy.equivalents.get(name, ())
        above = (reasoner.subsumers(name) & classes).difference([name], same) if unreduced else direct
        yield from (is_a(name, other) for other in above if other != TOP)
        yield from ((name, EQUIVALENT, other) for other in same)
        for role in filter(ax.is_plain, reasoner.roles(name)):
            if unreduced:
                yield from ((name, role, b) for b in fillers(name, role))
            else:
                specific = reasoner.most_specific(fillers(name, role))
                yield from ((name, role, b) for b in set(specific) - implied(name, role, specific))
    yield from ((name, EQUIVALENT, BOTTOM) for name in taxonomy.unsatisfiable)
    for a, b in _disjoint_pairs(reasoner, classes):
        yield from ((a, DISJOINT, b), (b, DISJOINT, a))


def _disjoint_pairs(reasoner: Reasoner, classes: set[str]) -> Iterator[tuple[str, str]]:
    """The most general classes under the two sides of each stated disjointness. The rest inherit it."""
    stated = [(a, b) for a, b, e in reasoner.forms.intersection if e == BOTTOM]
    fresh = set(chain(*stated)) - classes
    under: dict[str, list[str]] = defaultdict(list, {name: [name] for name in set(chain(*stated)) & classes})
    for name in classes if fresh else ():
        inherited = (reasoner.subsumers(parent) for parent in reasoner.taxonomy.parents[name])
        for side in (reasoner.subsumers(name) & fresh).difference(*inherited):
            under[side].append(name)
    return ((a, b) for left, right in stated for a in under[left] for b in under[right])
