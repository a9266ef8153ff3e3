"""Rewrite EL axioms into normal forms (Baader, Brandt and Lutz 2005)."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from gose.ontology.axioms import BOTTOM, TOP, And, Axiom, Concept, EquivalentTo, Some, SubClassOf, SubRoleOf


@dataclass
class NormalForms:
    """Axioms over names alone, with the same consequences as their source over the source's names.

    The forms are named by shape, because the papers number them differently.
    """

    subclass: set[tuple[str, str]] = field(default_factory=set)  # A ⊑ B
    intersection: set[tuple[str, str, str]] = field(default_factory=set)  # A ⊓ B ⊑ E
    some_right: set[tuple[str, str, str]] = field(default_factory=set)  # A ⊑ ∃r.B
    some_left: set[tuple[str, str, str]] = field(default_factory=set)  # ∃r.A ⊑ B
    subrole: set[tuple[str, str]] = field(default_factory=set)  # r ⊑ s
    role_chain: set[tuple[str, str, str]] = field(default_factory=set)  # r₁∘r₂ ⊑ s
    fresh_classes: set[str] = field(default_factory=set)


def normalize(axioms: Iterable[Axiom]) -> NormalForms:
    """Normalise axioms.

    A fresh name is the text of the expression that it stands for. It holds spaces, so it cannot
    clash with an id, and equal expressions share one name.

    >>> sorted(normalize([SubClassOf("A", And(("B", Some("r", "C"))))]).some_right)
    [('A', 'r', 'C')]
    """
    forms = NormalForms()
    for axiom in axioms:
        match axiom:
            case SubClassOf(sub, sup):
                _include(forms, sub, sup)
            case EquivalentTo(left, right):
                _include(forms, left, right)
                _include(forms, right, left)
            case SubRoleOf(chain, sup):
                _include_roles(forms, chain, sup)
    return forms


def _include(forms: NormalForms, sub: Concept, sup: Concept) -> None:
    if sub in (BOTTOM, sup) or sup == TOP:
        return
    match sub, sup:
        case _, And(operands):
            for operand in operands:
                _include(forms, sub, operand)
        case _, Some(role, filler):
            forms.some_right.add((_name_above(forms, sub), role, _name_below(forms, filler)))
        case And((only,)), _:
            _include(forms, only, sup)
        case And((*rest, last)), str(name):
            first = rest[0] if len(rest) == 1 else And(tuple(rest))
            forms.intersection.add((_name_above(forms, first), _name_above(forms, last), name))
        case Some(role, filler), str(name):
            forms.some_left.add((role, _name_above(forms, filler), name))
        case str(left), str(right):
            forms.subclass.add((left, right))


def _name_above(forms: NormalForms, concept: Concept) -> str:
    """A name X with concept ⊑ X."""
    if not isinstance(concept, str):
        forms.fresh_classes.add(str(concept))
        _include(forms, concept, str(concept))
    return str(concept)


def _name_below(forms: NormalForms, concept: Concept) -> str:
    """A name X with X ⊑ concept."""
    if not isinstance(concept, str):
        forms.fresh_classes.add(str(concept))
        _include(forms, str(concept), concept)
    return str(concept)


def _include_roles(forms: NormalForms, chain: tuple[str, ...], sup: str) -> None:
    if len(chain) == 1:
        forms.subrole.add((chain[0], sup))
    elif len(chain) == 2:
        forms.role_chain.add((chain[0], chain[1], sup))
    else:
        fresh = f"({' o '.join(chain[:-1])})"
        _include_roles(forms, chain[:-1], fresh)
        forms.role_chain.add((fresh, chain[-1], sup))
