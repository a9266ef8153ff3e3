"""Fuzzy memberships of many ALC expressions at once, computed a level of nesting at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import Concept

TNorm = Callable[[Tensor, Tensor], Tensor]
T_NORMS: dict[str, TNorm] = {
    "product": torch.mul,
    # With the product's gradient. Its own reaches one operand only, often the one that must not move.
    "minimum": lambda a, b: torch.minimum(a, b).detach() + (a * b - (a * b).detach()),
    "lukasiewicz": lambda a, b: (a + b - 1).relu(),
}


def in_alc(concept: Concept) -> bool:
    """With individuals, and with the cardinalities that are ∃ or ∀ by another name."""
    return not any(
        isinstance(part, ax.Opaque)
        or (
            isinstance(part, ax.Cardinality)
            and (part.bound, part.number) not in (("min", 1), ("max", 0), ("exactly", 0))
        )
        or (
            isinstance(part, ax.Some | ax.Only | ax.Cardinality)
            and (not ax.is_plain(part.role) or part.role == ax.BOTTOM_ROLE)
        )
        for part in ax.parts(concept)
    )


class Circuit:
    """Node 0 is Thing. A wire is 2 · node, plus 1 if it is negated. ⊔ and ∀ are built from ⊓, ∃ and ¬."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self._nodes: dict[tuple[str | int, ...], int] = {("name", ax.TOP): 0}
        self._depths = [0]
        self._outputs = torch.tensor([self._wire(concept) for concept in concepts], dtype=torch.long)
        named = {str(key[1]): node for key, node in self._nodes.items() if key[0] == "name" and node}
        self.classes, self._class_nodes = list(named), torch.tensor([*named.values()], dtype=torch.long)
        self.roles = sorted({str(key[1]) for key in self._nodes if key[0] == "some"})
        levels, number = defaultdict(list), {role: i for i, role in enumerate(self.roles)}
        for (kind, first, *rest), node in self._nodes.items():
            if kind != "name":
                levels[self._depths[node], kind].append((node, number.get(str(first), first), *rest))
        self._levels = [(kind, torch.tensor(levels[depth, kind]).T) for depth, kind in sorted(levels)]

    def _node(self, *key: str | int) -> int:
        if key not in self._nodes:
            self._nodes[key] = len(self._depths)
            self._depths.append(max((self._depths[w // 2] + 1 for w in key if isinstance(w, int)), default=0))
        return 2 * self._nodes[key]

    def _all(self, wires: list[int]) -> int:
        half = len(wires) // 2
        return self._node("and", self._all(wires[:half]), self._all(wires[half:])) if half else wires[0]

    def _wire(self, concept: Concept) -> int:
        match concept:
            case str(name):
                return 1 if name == ax.BOTTOM else self._node("name", name)
            case ax.Not(operand):
                return self._wire(operand) ^ 1
            case ax.And(operands):
                return self._all([self._wire(operand) for operand in operands])
            case ax.Or(operands):
                return self._all([self._wire(operand) ^ 1 for operand in operands]) ^ 1
            case ax.Only(role, filler):
                return self._node("some", role, self._wire(filler) ^ 1) ^ 1
            case ax.Some(role, filler) | ax.Cardinality(role, filler) if in_alc(concept):
                none = isinstance(concept, ax.Cardinality) and not concept.number
                return self._node("some", role, self._wire(filler)) ^ none
        raise InputError("FALCON covers ALC, which has no numbers but `min 1` and `max 0`.")

    def __call__(self, classes: Tensor, roles: Tensor, t_norm: TNorm) -> Tensor:
        """From (classes, elements) and (roles, elements, elements), to (expressions, elements)."""
        device = classes.device
        values = classes.new_ones(len(self._depths), classes.shape[1]).index_copy(
            0, self._class_nodes.to(device), classes
        )

        def read(wires: Tensor) -> Tensor:
            found = values.index_select(0, wires // 2)
            return torch.where(wires[:, None] % 2 == 1, 1 - found, found)

        for kind, level in self._levels:
            nodes, first, second = level.to(device)
            if kind == "and":
                new = t_norm(read(first), read(second))
            else:
                new = t_norm(roles.index_select(0, first), read(second)[:, None]).amax(dim=2)
            values = values.index_copy(0, nodes, new)
        return read(self._outputs.to(device))
