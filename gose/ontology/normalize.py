"""Rewrite axioms into the normal forms of EL++ (Baader, Brandt and Lutz 2005)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Axiom, Concept, Some, SubClassOf, SubRoleOf
from gose.ontology.manchester import concept_text


@dataclass
class NormalForms:
    """Axioms over names alone. Over the source's names they entail nothing that the source does not,
    and all that it does, unless some of it is `skipped`.

    The forms are named by shape, because the papers number them differently.
    """

    subclass: set[tuple[str, str]] = field(default_factory=set)  # A ⊑ B
    intersection: set[tuple[str, str, str]] = field(default_factory=set)  # A ⊓ B ⊑ E
    some_right: set[tuple[str, str, str]] = field(default_factory=set)  # A ⊑ ∃r.B
    some_left: set[tuple[str, str, str]] = field(default_factory=set)  # ∃r.A ⊑ B
    subrole: set[tuple[str, str]] = field(default_factory=set)  # r ⊑ s
    role_chain: set[tuple[str, str, str]] = field(default_factory=set)  # r₁∘r₂ ⊑ s
    range: set[tuple[str, str]] = field(default_factory=set)  # ⊤ ⊑ ∀r.A
    reflexive: set[str] = field(default_factory=set)
    fresh_classes: set[str] = field(default_factory=set)
    skipped: list[Axiom] = field(default_factory=list)  # Beyond EL++. Any part that is within it was kept.

    def axioms(self) -> Iterator[Axiom]:
        yield from (SubClassOf(a, b) for a, b in sorted(self.subclass))
        yield from (SubClassOf(And((a, b)), e) for a, b, e in sorted(self.intersection))
        yield from (SubClassOf(a, Some(r, b)) for a, r, b in sorted(self.some_right))
        yield from (SubClassOf(Some(r, a), b) for r, a, b in sorted(self.some_left))
        yield from (SubRoleOf(roles[:-1], roles[-1]) for roles in sorted([*self.subrole, *self.role_chain]))
        yield from (ax.Range(r, a) for r, a in sorted(self.range))
        yield from map(ax.Reflexive, sorted(self.reflexive))


def normalize(axioms: Iterable[Axiom]) -> NormalForms:
    """A fresh name is the text of the expression that it stands for, so equal expressions share one.

    >>> sorted(normalize([SubClassOf("A", And(("B", Some("r", "C"))))]).some_right)
    [('A', 'r', 'C')]
    """
    rewriter = _Rewriter()
    for axiom in axioms:
        rewriter.add(axiom)
    return rewriter.forms


class _Rewriter:
    def __init__(self) -> None:
        self.forms, self._exact = NormalForms(), True

    def add(self, axiom: Axiom) -> None:
        self._exact = True
        match axiom:
            case SubRoleOf(_, ax.TOP_ROLE):
                pass
            case SubRoleOf(chain, sup):
                self._include_roles(tuple(map(self._role, chain)), self._role(sup))
            case ax.Reflexive(role):
                self.forms.reflexive.add(self._role(role))
            case ax.InverseRoles() | ax.Unsupported():
                self._exact = False
        for inclusion in ax.inclusions(axiom):
            self._include(inclusion.sub, inclusion.sup)
        if not self._exact:
            self.forms.skipped.append(axiom)

    def _include(self, sub: Concept, sup: Concept) -> None:
        if sub in (BOTTOM, sup) or sup == TOP:
            return
        forms = self.forms
        match sub, sup:
            case str(left), str(right):
                forms.subclass.add((left, right))
            case _, And(operands):
                for operand in operands:
                    self._include(sub, operand)
            case ax.Or(operands), _:
                for operand in operands:
                    self._include(operand, sup)
            case _, ax.Or((only,)):
                self._include(sub, only)
            case _, ax.Not(operand):
                self._include(And((sub, operand)), BOTTOM)
            case (_, Some(role, filler)) | (_, ax.Cardinality(role, filler, "min", 1)):
                forms.some_right.add((self._name_above(sub), self._role(role), self._name_below(filler)))
            case ax.TOP, ax.Only(role, filler):
                forms.range.add((self._role(role), self._name_below(filler)))
            case And(operands), str(name):
                *rest, last = [operand for operand in operands if operand != TOP] or [TOP]
                if rest:
                    first = rest[0] if len(rest) == 1 else And(tuple(rest))
                    forms.intersection.add((self._name_above(first), self._name_above(last), name))
                else:
                    self._include(last, name)
            case (Some(role, filler), str(name)) | (ax.Cardinality(role, filler, "min", 1), str(name)):
                forms.some_left.add((self._role(role), self._name_above(filler), name))
            case _, str():
                self._include(self._opaque(sub), sup)
            case _:
                self._include(sub, self._opaque(sup))
                if isinstance(sup, ax.Cardinality) and sup.bound != "max" and sup.number:
                    self._include(sub, Some(sup.role, sup.filler))

    def _opaque(self, concept: Concept) -> str:
        """What is beyond EL becomes a class of which nothing else is known."""
        self._exact = False
        return self._fresh(concept)

    def _fresh(self, concept: Concept) -> str:
        self.forms.fresh_classes.add(name := concept_text(concept))
        return name

    def _name_above(self, concept: Concept) -> str:
        """A name X with concept ⊑ X."""
        if isinstance(concept, str):
            return concept
        self._include(concept, name := self._fresh(concept))
        return name

    def _name_below(self, concept: Concept) -> str:
        """A name X with X ⊑ concept."""
        if isinstance(concept, str):
            return concept
        self._include(name := self._fresh(concept), concept)
        return name

    def _role(self, role: str) -> str:
        self._exact &= ax.is_plain(role)
        return role

    def _include_roles(self, chain: tuple[str, ...], sup: str) -> None:
        if len(chain) == 1:
            self.forms.subrole.add((chain[0], sup))
        elif len(chain) == 2:
            self.forms.role_chain.add((chain[0], chain[1], sup))
        else:
            self._include_roles(chain[:-1], fresh := f"({' o '.join(chain[:-1])})")
            self.forms.role_chain.add((fresh, chain[-1], sup))
