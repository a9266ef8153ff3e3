"""Questions that an EL reasoner can answer. Every yes is right, for any OWL ontology."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from gose.errors import TooLarge
from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Axiom, Concept, Some, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.manchester import concept_text
from gose.ontology.normalize import normalize
from gose.ontology.saturation import Context, Saturation

_MOST_CASES = 10_000


@dataclass(frozen=True)
class Taxonomy:
    """Of the satisfiable classes. Thing stands among the parents only for a class that has no other."""

    parents: dict[str, list[str]]  # The direct ones.
    equivalents: dict[str, list[str]]  # Only for a class that has some.
    unsatisfiable: list[str]


class Reasoner:
    """`skipped` has the axioms that are beyond EL++. With any, a subsumption may be missed."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology, self.forms = ontology, normalize(ontology.axioms)
        self.skipped = self.forms.skipped
        self._saturation = Saturation(self.forms)
        self._subsumers: dict[Concept, set[str]] = {}
        self.consistent = self._saturation.consistent

    def subsumers(self, concept: Concept) -> set[str]:
        """The names above it, fresh ones too. If Nothing is among them, the rest may be incomplete."""
        if concept not in self._subsumers:
            self._subsumers[concept] = self._context(concept).subsumers if self.consistent else {BOTTOM, TOP}
        return self._subsumers[concept]

    def fillers(self, concept: Concept, role: str) -> set[str]:
        """Each name B with concept ⊑ ∃role.B."""
        return set().union(*(target.subsumers for target in self._context(concept).successors.get(role, ())))

    def roles(self, concept: Concept) -> list[str]:
        """Each named role r with concept ⊑ ∃r.⊤."""
        return [role for role in self._context(concept).successors if not ax.is_fresh(role)]

    def instances(self, concept: Concept) -> list[str]:
        return [a for a in self.ontology.individuals if self.entails(ax.SubClassOf(a, concept))]

    def types(self, individual: str) -> list[str]:
        """Its most specific named classes."""
        return self.most_specific(self.subsumers(individual) & self._named)

    @cached_property
    def taxonomy(self) -> Taxonomy:
        parents, equivalents, unsatisfiable = {}, defaultdict(list), []
        for name in self.ontology.classes:
            if BOTTOM in (above := self.subsumers(name)):
                unsatisfiable.append(name)
                continue
            above = above & self._named
            same = {other for other in above if name in self.subsumers(other)}
            parents[name] = self.most_specific(above - same)
            if len(same) > 1:
                equivalents[name] = sorted(same - {name})
        return Taxonomy(parents, dict(equivalents), unsatisfiable)

    def most_specific(self, names: set[str]) -> list[str]:
        """Those with none of the others strictly below them."""
        kept: list[str] = []
        covered: dict[str, int] = {}
        for name in sorted(names, key=lambda name: -len(self.subsumers(name))):
            # Of two classes, one under the other, the lower has more subsumers unless they are equivalent.
            if covered.get(name, 0) <= len(above := self.subsumers(name)):
                kept.append(name)
                covered = dict.fromkeys(above, len(above)) | covered
        return sorted(kept)

    def entails(self, axiom: Axiom) -> bool:
        if not self.consistent:
            return True
        if isinstance(axiom, ax.SubRoleOf):
            return self._includes_role(axiom)
        if isinstance(axiom, ax.Range):
            return self._below(And((TOP, *self._saturation.ranges(axiom.role))), axiom.concept)
        found = ax.inclusions(axiom)
        return all(self._below(i.sub, i.sup) for i in found) if found else axiom in self.ontology.axioms

    def verdict(self, axiom: ax.SubClassOf | ax.EquivalentTo) -> bool | None:
        """As `entails`, but None where a no is not certain."""
        if self.entails(axiom):
            return True
        return False if self._complete and all(map(_decidable, ax.inclusions(axiom))) else None

    @cached_property
    def _complete(self) -> bool:
        forms, ranges = self.forms, self._saturation.ranges
        # The rules are complete for assertions, but not for other axioms that lead to an individual.
        asserted = all(is_nominal(a) for a, *_, b in (*forms.subclass, *forms.some_right) if is_nominal(b))
        implied = any(is_nominal(b) for *_, b in (*forms.intersection, *forms.some_left, *forms.range))
        # OWL 2 EL wants the range of a chain's result to follow from that of its last role.
        regular = all(ranges(s) <= self.subsumers(And((TOP, *ranges(r)))) for _, r, s in forms.role_chain)
        return not self.skipped and asserted and not implied and regular

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset([TOP, *self.ontology.classes])

    def _includes_role(self, axiom: ax.SubRoleOf) -> bool:
        end: Concept = (marker := "(a class that no axiom names)")
        for role in reversed(axiom.chain):
            end = Some(role, end)
        return self._below(end, Some(axiom.sup, marker))

    def _below(self, sub: Concept, sup: Concept) -> bool:
        match sup:
            case And(operands):
                return all(self._below(sub, operand) for operand in operands)
            case ax.Not(operand) if self._below(And((sub, operand)), BOTTOM):
                return True
        return all(self._holds(self._context(case), sup) for case in _cases(sub))

    def _holds(self, context: Context, concept: Concept) -> bool:
        if BOTTOM in context.subsumers or concept_text(concept) in context.subsumers:
            return True
        match concept:
            case And(operands):
                return all(self._holds(context, operand) for operand in operands)
            case ax.Or(operands):
                return any(self._holds(context, operand) for operand in operands)
            case Some(role, filler) | ax.Cardinality(role, filler, "min", 1):
                return any(self._holds(target, filler) for target in context.successors.get(role, ()))
        return False

    def _context(self, concept: Concept) -> Context:
        context = self._assume(concept)
        self._saturation.saturate()
        return context

    def _assume(self, concept: Concept) -> Context:
        if isinstance(concept, str):
            return self._saturation.context([concept])
        conjuncts = list(_conjuncts(concept))
        names = map(concept_text, conjuncts)
        if not (links := [conjunct for conjunct in conjuncts if isinstance(conjunct, Some)]):
            return self._saturation.context(names)
        context = self._saturation.new_context(names)
        for link in links:
            filler = And((link.filler, *self._saturation.ranges(link.role)))
            self._saturation.link(context, link.role, self._assume(filler))
        return context


def _decidable(question: ax.SubClassOf) -> bool:
    left, right = list(ax.parts(question.sub)), list(ax.parts(question.sup))
    return (
        all(isinstance(part, str | And | Some | ax.Or) for part in left)
        and all(isinstance(part, str | And | Some) for part in right)
        and all(map(ax.is_plain, ax.signature(question)[1]))
        and not any(map(is_nominal, left[1:]))
    )


def _cases(concept: Concept) -> list[Concept]:
    """Expressions without unions, whose union is this one."""
    match concept:
        case ax.Or(operands):
            return [case for operand in operands for case in _cases(operand)]
        case Some(role, filler):
            return [Some(role, case) for case in _cases(filler)]
        case And(operands):
            choices = [_cases(operand) for operand in operands]
            if math.prod(map(len, choices)) > _MOST_CASES:
                raise TooLarge(f"The unions in this expression make more than {_MOST_CASES:,} cases.")
            return [And(choice) for choice in product(*choices)]
    return [concept]


def _conjuncts(concept: Concept) -> Iterator[Concept]:
    if isinstance(concept, And):
        for operand in concept.operands:
            yield from _conjuncts(operand)
    else:
        yield concept
