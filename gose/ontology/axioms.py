"""Class expressions and axioms, whatever file they were read from.

An individual a is the class {a}. So C(a) is {a} ⊑ C, and r(a, b) is {a} ⊑ ∃r.{b}.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Literal

TOP = "owl:Thing"
BOTTOM = "owl:Nothing"
TOP_ROLE = "owl:topObjectProperty"
BOTTOM_ROLE = "owl:bottomObjectProperty"

_MOST_PAIRED = 64


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple[Concept, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Concept, ...]


@dataclass(frozen=True, slots=True)
class Not:
    operand: Concept


@dataclass(frozen=True, slots=True)
class Some:
    """∃role.filler"""

    role: str
    filler: Concept


@dataclass(frozen=True, slots=True)
class Only:
    """∀role.filler"""

    role: str
    filler: Concept


@dataclass(frozen=True, slots=True)
class Cardinality:
    role: str
    filler: Concept
    bound: Literal["min", "max", "exactly"]
    number: int


@dataclass(frozen=True, slots=True)
class Opaque:
    """An expression that no method looks into, such as one on data values. Equal texts mean the same."""

    text: str


Concept = str | And | Or | Not | Some | Only | Cardinality | Opaque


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


@dataclass(frozen=True, slots=True)
class Range:
    role: str
    concept: Concept


@dataclass(frozen=True, slots=True)
class Reflexive:
    role: str


@dataclass(frozen=True, slots=True)
class InverseRoles:
    """A symmetric role is its own inverse."""

    first: str
    second: str


@dataclass(frozen=True, slots=True)
class Unsupported:
    """An axiom that no method uses. It is kept to be counted."""

    kind: str
    text: str


Axiom = SubClassOf | EquivalentTo | SubRoleOf | Range | Reflexive | InverseRoles | Unsupported


def nominal(individual: str) -> str:
    return f"{{{individual}}}"


def anonymous(node: str, file: str) -> str:
    """An individual with no IRI. Two files can use the same id for different ones."""
    return nominal(f"_:{zlib.crc32(Path(file).name.encode(errors='replace')):08x}{node.removeprefix('_:')}")


def is_nominal(concept: Concept) -> bool:
    return isinstance(concept, str) and concept.startswith("{")


def inverse(role: str) -> str:
    """To every method this is just another role. That is sound, but not complete."""
    return f"inverse {role}"


def is_plain(role: str) -> bool:
    return role != TOP_ROLE and not role.startswith("inverse ")


def is_fresh(name: str) -> bool:
    """Whether normalisation made the name. It is then the text of an expression, which no IRI can be."""
    return name.startswith("(")


def domain(role: str, concept: Concept) -> SubClassOf:
    return SubClassOf(Some(role, TOP), concept)


def disjoint(left: Concept, right: Concept) -> SubClassOf:
    return SubClassOf(And((left, right)), BOTTOM)


def all_disjoint(concepts: Sequence[Concept]) -> Iterator[SubClassOf]:
    """Pairs would be too many for a long list, so it is halved, and the halves' unions are disjoint."""
    if len(concepts) <= _MOST_PAIRED:
        yield from (disjoint(*pair) for pair in combinations(concepts, 2))
        return
    first, second = tuple(concepts[: len(concepts) // 2]), tuple(concepts[len(concepts) // 2 :])
    yield from (disjoint(Or(first), Or(second)), *all_disjoint(first), *all_disjoint(second))


def all_equivalent(concepts: Sequence[Concept]) -> Iterator[EquivalentTo]:
    """A name goes on the left, if there is one."""
    first, *others = sorted(concepts, key=lambda concept: not isinstance(concept, str))
    return (EquivalentTo(first, other) for other in others)


def inclusions(axiom: Axiom) -> list[SubClassOf]:
    """What an axiom says about classes. Nothing, if it is about roles alone."""
    match axiom:
        case SubClassOf():
            return [axiom]
        case EquivalentTo(left, right):
            return [SubClassOf(left, right), SubClassOf(right, left)]
        case Range(role, concept):
            return [SubClassOf(TOP, Only(role, concept))]
    return []


def parts(concept: Concept) -> Iterator[Concept]:
    """An expression and all that it is made of."""
    yield concept
    match concept:
        case And(operands) | Or(operands):
            for operand in operands:
                yield from parts(operand)
        case Not(inner) | Some(_, inner) | Only(_, inner) | Cardinality(_, inner):
            yield from parts(inner)


def signature(axiom: Axiom) -> tuple[list[str], list[str]]:
    """The classes, individuals among them, and the roles that an axiom names."""
    match axiom:
        case SubRoleOf(chain, sup):
            return [], [*chain, sup]
        case Reflexive(role):
            return [], [role]
        case InverseRoles(first, second):
            return [], [first, second]
    found = [part for each in inclusions(axiom)[:1] for side in (each.sub, each.sup) for part in parts(side)]
    roles = [part.role for part in found if isinstance(part, Some | Only | Cardinality)]
    return [part for part in found if isinstance(part, str)], roles
