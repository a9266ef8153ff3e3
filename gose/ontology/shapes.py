"""A normal form as its shape and its names, which is how the geometric methods take it."""

from collections.abc import Collection
from typing import NamedTuple

from gose.ontology import axioms as ax
from gose.ontology.axioms import BOTTOM, TOP, And, Axiom, Some, SubClassOf, SubRoleOf

# Each shape's slots: c for a class, and r for a role.
SLOTS = {
    "subclass": "cc",  # A ⊑ B
    "intersection": "ccc",  # A ⊓ B ⊑ E
    "some_right": "crc",  # A ⊑ ∃r.B
    "some_left": "rcc",  # ∃r.A ⊑ B
    "empty": "c",  # A ⊑ ⊥
    "disjoint": "cc",  # A ⊓ B ⊑ ⊥
    "empty_some": "rc",  # ∃r.A ⊑ ⊥
    "has_role": "cr",  # A ⊑ ∃r.⊤
    "domain": "rc",  # ∃r.⊤ ⊑ A
    "range": "rc",
    "subrole": "rr",
    "role_chain": "rrr",
    "reflexive": "r",
}
_TO_NOTHING = {"subclass": "empty", "intersection": "disjoint", "some_left": "empty_some"}


class Shaped(NamedTuple):
    shape: str
    names: tuple[str, ...]

    @property
    def classes(self) -> list[str]:
        return [name for name, slot in zip(self.names, SLOTS[self.shape], strict=True) if slot == "c"]

    def axiom(self) -> Axiom:
        match self.shape, *self.names:
            case "subclass", a, b:
                return SubClassOf(a, b)
            case "intersection", a, b, e:
                return SubClassOf(And((a, b)), e)
            case "some_right", a, r, b:
                return SubClassOf(a, Some(r, b))
            case "some_left", r, a, b:
                return SubClassOf(Some(r, a), b)
        raise ValueError(self.shape)


def given_classes(case: Shaped, slot: int) -> list[str]:
    """Its classes, but for the one in the slot that is asked for."""
    return [name for i, name in enumerate(case.names) if i != slot and SLOTS[case.shape][i] == "c"]


def shaped(axiom: Axiom) -> Shaped | None:
    """None for what is not a normal form, or says something of Thing that no bounded region can."""
    match axiom:
        case SubClassOf(str(a), str(b)):
            shape, names = "subclass", [a, b]
        case SubClassOf(And((str(a), str(b))), str(e)):
            shape, names = "intersection", [a, b, e]
        case SubClassOf(str(a), Some(r, str(b))):
            shape, names = ("has_role", [a, r]) if b == TOP else ("some_right", [a, r, b])
            shape, names = ("empty", [a]) if b == BOTTOM else (shape, names)
        case SubClassOf(Some(r, str(a)), str(b)):
            shape, names = ("domain", [r, b]) if a == TOP else ("some_left", [r, a, b])
        case ax.Range(r, str(a)):
            shape, names = "range", [r, a]
        case SubRoleOf(chain, sup) if len(chain) <= 2:
            shape, names = "subrole" if len(chain) == 1 else "role_chain", [*chain, sup]
        case ax.Reflexive(r):
            shape, names = "reflexive", [r]
        case _:
            return None
    if names[-1] == BOTTOM and shape in _TO_NOTHING:
        shape, names = _TO_NOTHING[shape], names[:-1]
    return None if {TOP, BOTTOM, ax.BOTTOM_ROLE}.intersection(names) else Shaped(shape, tuple(names))


def without(axiom: Axiom, empty: Collection[str]) -> Axiom | None:
    """What a normal form says once some classes are taken to be empty. None if it is then plainly true."""
    if not isinstance(axiom, SubClassOf):
        return axiom
    if any(part == BOTTOM or part in empty for part in ax.parts(axiom.sub)):
        return None
    return SubClassOf(axiom.sub, BOTTOM) if any(part in empty for part in ax.parts(axiom.sup)) else axiom
