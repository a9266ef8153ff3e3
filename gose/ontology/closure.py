"""Tell whether a normal form is entailed, fast enough to test every negative sample (DELE)."""

from collections import defaultdict
from functools import cache

from gose.ontology.axioms import BOTTOM, And, Concept, Some
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import Shaped


class Closure:
    """It is not stored. Each left side is saturated when it is first asked about."""

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._subsumers, self._fillers = reasoner.subsumers, cache(reasoner.fillers)
        self._excluded = cache(self._disjoint_from)
        self._told: dict[str, set[str]] = defaultdict(set)
        for a, b, e in reasoner.forms.intersection:
            if e == BOTTOM:
                self._told[a].add(b)
                self._told[b].add(a)

    def _disjoint_from(self, name: str) -> set[str]:
        return {BOTTOM}.union(*(self._told.get(above, ()) for above in self._subsumers(name)))

    def __contains__(self, form: Shaped) -> bool:
        """Sound. Of disjointness, it finds only what is inherited from stated pairs."""
        left: Concept
        match form.shape, *form.names:
            case "some_right", a, r, b:
                return BOTTOM in self._subsumers(a) or b in self._fillers(a, r)
            case "disjoint", a, b:
                return BOTTOM in self._subsumers(a) or not self._excluded(a).isdisjoint(self._subsumers(b))
            case "intersection", a, b, _:
                left = And((a, b))
            case "some_left" | "empty_some", r, a, *_:
                left = Some(r, a)
            case _:
                left = form.names[0]
        above = self._subsumers(left)
        return BOTTOM in above or (not form.shape.startswith("empty") and form.names[-1] in above)
