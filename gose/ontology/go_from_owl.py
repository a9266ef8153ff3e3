"""The Gene Ontology inside an OWL ontology, such as go.owl or GO-Plus."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, And, Axiom, Concept, Some, SubClassOf
from gose.ontology.document import Ontology
from gose.ontology.go import ASPECT_OF_NAMESPACE, GeneOntology, GoClass, ec_number, live_aliases
from gose.ontology.names import OBO, OBO_IN_OWL, short_id
from gose.ontology.reasoner import Reasoner

_NARROWER = "http://www.w3.org/2004/02/skos/core#narrowMatch"


def go_from_owl(ontology: Ontology, note: Callable[[str], None] | None = None) -> GeneOntology:
    """With `note`, which is told what was left out, the reasoner's subsumptions between GO classes are added.

    That is how axioms about other ontologies' classes, such as ChEBI's, reach a model.
    """

    def values(name: str, word: str) -> list[str]:
        return ontology.values(name, OBO_IN_OWL + word)

    live: dict[str, GoClass] = {}
    for name in ontology.classes:
        aspects = [
            ASPECT_OF_NAMESPACE[n] for n in values(name, "hasOBONamespace") if n in ASPECT_OF_NAMESPACE
        ]
        if aspects and not ontology.is_obsolete(name):
            slims = sorted(re.findall(r"goslim_\S+", " ".join(values(name, "inSubset"))))
            narrower = {f"EC:{short_id(iri).removeprefix('EC:')}" for iri in ontology.values(name, _NARROWER)}
            ec = ec_number(set(values(name, "hasDbXref")) - narrower)
            live[name] = GoClass(
                short_id(name), ontology.label(name), aspects[0], slims=tuple(slims), ec_number=ec
            )
    builder = _Builder(ontology, live)
    unused = sum(not builder.add(axiom) for axiom in ontology.axioms)
    if note:
        inferred = builder.add_inferred(Reasoner(ontology))
        note(
            f"{unused:,} of {len(ontology.axioms):,} axioms have no place in the model, such as those "
            f"on other ontologies' classes. The reasoner added {inferred:,} subsumptions within GO."
        )
    obsolete = [iri for iri in ontology.annotations if ontology.is_obsolete(iri)]
    successors = {
        old: short_id(iri) for iri in ontology.annotations for old in values(iri, "hasAlternativeId")
    }
    for iri in obsolete:
        if len(replacements := ontology.values(iri, f"{OBO}IAO_0100001")) == 1:
            successors[short_id(iri)] = short_id(replacements[0])
    classes = sorted((replace(c, is_a=c.is_a or c.genus) for c in live.values()), key=lambda c: c.id)
    release = re.search(r"\d{4}-\d\d-\d\d", ontology.version)
    return GeneOntology(
        classes,
        release[0] if release else ontology.version or "unknown",
        aliases=live_aliases(successors, {c.id for c in classes}),
        obsolete=map(short_id, obsolete),
    )


class _Builder:
    def __init__(self, ontology: Ontology, live: dict[str, GoClass]) -> None:
        self._live = live
        self._roles = {role: ontology.label(role).replace(" ", "_") for role in ontology.roles}
        self._roles |= {f"{OBO}BFO_0000050": "part_of"}  # Scores rise along it, however a file labels it.

    def _append(self, name: Concept, **more: tuple[Any, ...]) -> bool:
        c = self._live[str(name)]
        longer: dict[str, Any] = {k: tuple(dict.fromkeys(getattr(c, k) + v)) for k, v in more.items()}
        self._live[str(name)] = replace(c, **longer)
        return True

    def _split(self, concept: Concept) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...], bool]:
        """Its GO classes, its links to GO classes, and whether those are all of it."""
        operands = concept.operands if isinstance(concept, And) else (concept,)
        named = tuple(short_id(o) for o in operands if isinstance(o, str) and o in self._live)
        links = tuple(
            (self._roles[o.role], short_id(str(o.filler)))
            for o in operands
            if isinstance(o, Some) and o.filler in self._live and o.role in self._roles
        )
        return named, links, len(named) + len(links) == len(operands)

    def add(self, axiom: Axiom) -> bool:
        """Whether all of the axiom has a place."""
        match axiom:
            case SubClassOf(And((a, str(b))), sup) if sup == BOTTOM and a in self._live and b in self._live:
                return self._append(a, disjoint_from=(short_id(b),))
            case SubClassOf(name, sup) | ax.EquivalentTo(name, And() as sup) if name in self._live:
                named, links, whole = self._split(sup)
                if whole and isinstance(axiom, ax.EquivalentTo) and not self._live[str(name)].genus:
                    return self._append(name, genus=named, differentia=links)
                return (
                    self._append(name, is_a=named, relationships=links)
                    and whole
                    and isinstance(axiom, SubClassOf)
                )
        return False

    def add_inferred(self, reasoner: Reasoner) -> int:
        added = 0
        for name, c in list(self._live.items()):
            if BOTTOM not in (above := reasoner.subsumers(name)):
                strictly = {n for n in above & self._live.keys() if name not in reasoner.subsumers(n)}
                new = tuple(i for i in map(short_id, reasoner.most_specific(strictly)) if i not in c.is_a)
                added += len(set(new) - set(c.genus))
                self._append(name, is_a=new)
        return added
