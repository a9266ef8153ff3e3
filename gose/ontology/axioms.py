"""EL class expressions and axioms, whatever file they were read from."""

from __future__ import annotations

from dataclasses import dataclass

TOP = "owl:Thing"
BOTTOM = "owl:Nothing"


@dataclass(frozen=True, slots=True)
class And:
    """The intersection of its operands."""

    operands: tuple[Concept, ...]

    def __str__(self) -> str:
        return f"({' and '.join(map(str, self.operands))})"


@dataclass(frozen=True, slots=True)
class Some:
    """∃role.filler"""

    role: str
    filler: Concept

    def __str__(self) -> str:
        return f"({self.role} some {self.filler})"


Concept = str | And | Some


@dataclass(frozen=True, slots=True)
class SubClassOf:
    sub: Concept
    sup: Concept


@dataclass(frozen=True, slots=True)
class EquivalentTo:
    left: Concept
    right: Concept


@dataclass(frozen=True, slots=True)
class SubRoleOf:
    """r₁∘…∘rₖ ⊑ sup. Transitivity is r∘r ⊑ r."""

    chain: tuple[str, ...]
    sup: str


Axiom = SubClassOf | EquivalentTo | SubRoleOf


def disjoint(left: Concept, right: Concept) -> SubClassOf:
    return SubClassOf(And((left, right)), BOTTOM)
