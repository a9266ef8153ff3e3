"""Three ways to place classes as regions: EL Embeddings, ELBE and Box²EL.

Each gives a shape of axiom its published loss, the loss of its negation (Mashkova et al. 2024), and its
violation. A violation is (axioms, k), and an axiom holds in the geometry if all k are at most 0.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import relu

from gose.models.embeddings import balls, boxes
from gose.models.embeddings.balls import Balls
from gose.models.embeddings.boxes import Boxes, excess
from gose.models.embeddings.settings import Settings

_TOUCH = 2.0**-20  # Regions are closed, so two that only touch are not disjoint.
_LEAST_SIZE = 0.01  # DELE's ε: a class that is not empty should be at least so large.
_CLASS_SHAPES = ("subclass", "intersection", "some_right", "some_left", "empty", "disjoint", "empty_some")
ALL_SHAPES = (*_CLASS_SHAPES, "has_role", "domain", "range", "subrole", "role_chain", "reflexive")


class Rows(NamedTuple):
    """Some classes, or some roles. For a role of Box²EL, the head box and then the tail box are joined."""

    centres: Tensor  # For a translation, the vector.
    sizes: Tensor
    bumps: Tensor  # No columns, except for the classes of Box²EL.


def _either(first: Tensor, second: Tensor) -> Tensor:
    """Of two ways for an axiom to hold. Training is led to the second, because the first is a trap."""
    return torch.where((first <= 0).all(dim=1, keepdim=True), first, second)


def _length(vectors: Tensor) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(vectors, dim=-1)
    return lengths


class Geometry(ABC):
    published: ClassVar[tuple[str, ...]] = (*_CLASS_SHAPES, "has_role")
    strict: ClassVar[tuple[str, ...]]
    negated: ClassVar[tuple[str, ...]] = _CLASS_SHAPES
    point_individuals: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings, self.margin = settings, settings.margin

    @abstractmethod
    def widths(self) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
        """Of the three parts of a class's row, and of a role's."""

    @abstractmethod
    def loss(self, shape: str, *x: Rows) -> Tensor: ...

    @abstractmethod
    def negative_loss(self, shape: str, *x: Rows) -> Tensor: ...

    @abstractmethod
    def overhang(self, inner: Rows, outer: Rows) -> Tensor: ...

    @abstractmethod
    def overlap(self, a: Rows, b: Rows) -> Tensor: ...

    @abstractmethod
    def meet(self, a: Rows, b: Rows) -> Rows:
        """A region that holds the intersection."""

    @abstractmethod
    def on_grid(self, rows: Rows, unit: float) -> Rows: ...

    def penalty(self, classes: Rows) -> Tensor:
        """For each class."""
        return classes.centres.new_zeros(1)

    def preimage(self, role: Rows, filler: Rows) -> Rows:
        """∃r.A"""
        return filler._replace(centres=filler.centres - role.centres)

    def violation(self, shape: str, *x: Rows) -> Tensor:
        match shape, x:
            case "subclass", [a, b]:
                return self.overhang(a, b)
            case "disjoint", [a, b]:
                return self.overlap(a, b) + _TOUCH
            case "intersection", [a, b, e]:
                return _either(self.violation("disjoint", a, b), self.overhang(self.meet(a, b), e))
        return self.role_violation(shape, *x)

    def role_violation(self, shape: str, *x: Rows) -> Tensor:
        """x is linked to x + v, and to nothing else."""
        match shape, x:
            case "some_right", [a, r, b]:
                return self.overhang(a, self.preimage(r, b))
            case "some_left", [r, a, b]:
                return self.overhang(self.preimage(r, a), b)
            case "has_role", [a, _]:
                return torch.zeros_like(a.sizes)
        *chain, sup = (role.centres for role in x)
        return torch.stack([*chain, -sup]).sum(dim=0).abs()

    def anchors(self, shape: str, slot: int, x: list[Rows]) -> list[tuple[Tensor, Tensor]]:
        """Pairs of points whose distances rank the candidates in `x[slot]`: the query's, then theirs."""
        match shape, x:
            case "intersection", [a, b, _]:
                query = self.meet(a, b).centres
            case ("some_left", [r, b, _]) | ("some_right", [_, r, b]) if slot == 0 or shape == "some_left":
                query = self.preimage(r, b).centres
            case "some_right", [a, r, _]:
                query = a.centres + r.centres
            case _:
                query = x[0].centres
        return [(query, x[slot].centres)]


def _balls(rows: Rows) -> Balls:
    return Balls(rows.centres, rows.sizes[:, 0])


def _boxes(rows: Rows) -> Boxes:
    return Boxes(rows.centres, rows.sizes)


_TRANSLATED = (*_CLASS_SHAPES[:4], "disjoint", "has_role", "subrole", "role_chain", "reflexive")


class ElEmbeddings(Geometry):
    """Kulmanov et al. 2019."""

    strict = _TRANSLATED

    def widths(self) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
        return (self.settings.dimension, 1, 0), (self.settings.dimension, 0, 0)

    def loss(self, shape: str, *x: Rows) -> Tensor:
        match shape, x:
            case "intersection", [a, b, e]:
                return balls.intersection_loss(_balls(a), _balls(b), _balls(e), self.margin)
            case "some_left", [r, a, b]:
                return relu(-self.overlap(self.preimage(r, a), b)[:, 0] - self.margin)
            case "disjoint", [a, b]:
                return relu(self.overlap(a, b)[:, 0] - self.margin)
            case ("empty", [a]) | ("empty_some", [_, a]):
                return a.sizes[:, 0]
            case "has_role", [a, _]:
                return torch.zeros_like(a.sizes[:, 0])
        return relu(self.violation(shape, *x)[:, 0] - self.margin)

    def negative_loss(self, shape: str, *x: Rows) -> Tensor:
        match shape, x:
            case "intersection", [a, b, e]:
                outside = (relu(p.sizes[:, 0] - _length(p.centres - e.centres) + self.margin) for p in (a, b))
                return sum(outside, self.negative_loss("disjoint", a, b))
            case "disjoint", [a, b]:
                return relu(-self.overlap(a, b)[:, 0] - self.margin)
            case ("empty", [a]) | ("empty_some", [_, a]):
                return relu(_LEAST_SIZE - a.sizes[:, 0])
            case ("some_right", [b, r, a]) | ("some_left", [r, a, b]):
                x = (self.preimage(r, a), b)
        return relu(self.overlap(*x)[:, 0] + self.margin)

    def penalty(self, classes: Rows) -> Tensor:
        return (_length(classes.centres) - 1).abs()

    def overhang(self, inner: Rows, outer: Rows) -> Tensor:
        return balls.overhang(_balls(inner), _balls(outer))[:, None]

    def overlap(self, a: Rows, b: Rows) -> Tensor:
        return -balls.gap(_balls(a), _balls(b))[:, None]

    def meet(self, a: Rows, b: Rows) -> Rows:
        centres, radii = balls.meet(_balls(a), _balls(b))
        return Rows(centres, radii[:, None], a.bumps)

    def on_grid(self, rows: Rows, unit: float) -> Rows:
        return Rows(*((part / unit).round() * unit for part in rows))


class ElBox(Geometry):
    """ELBE (Peng et al. 2022)."""

    strict: ClassVar[tuple[str, ...]] = _TRANSLATED

    def widths(self) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
        return (self.settings.dimension, self.settings.dimension, 0), (self.settings.dimension, 0, 0)

    def loss(self, shape: str, *x: Rows) -> Tensor:
        match shape, x:
            case "intersection", [a, b, e]:
                both = self.meet(a, b)
                return self.loss("subclass", both._replace(sizes=both.sizes.abs()), e) + excess(
                    -2 * both.sizes
                )
            case "some_left", [r, a, b]:
                return excess(boxes.gap(_boxes(self.preimage(r, a)), _boxes(b)) - self.margin)
            case "disjoint", [a, b]:
                return excess(-boxes.gap(_boxes(a), _boxes(b)) - self.margin)
            case ("empty", [a]) | ("empty_some", [_, a]):
                return _length(a.sizes)
            case "has_role", [a, _]:
                return torch.zeros_like(a.sizes[:, 0])
        return excess(self.violation(shape, *x) - self.margin)

    def negative_loss(self, shape: str, *x: Rows) -> Tensor:
        match shape, x:
            case "intersection", [a, b, e]:
                both = self.meet(a, b)
                apart = ElBox.loss(self, "disjoint", both._replace(sizes=both.sizes.abs()), e)
                return apart + excess(-2 * both.sizes)
            case "disjoint", [a, b]:
                return relu(_LEAST_SIZE - _length(relu(self.meet(a, b).sizes)))
            case ("empty", [a]) | ("empty_some", [_, a]):
                return relu(_LEAST_SIZE - _length(a.sizes))
            case ("some_right", [b, r, a]) | ("some_left", [r, a, b]):
                x = (self.preimage(r, a), b)
        return ElBox.loss(self, "disjoint", *x)

    def overhang(self, inner: Rows, outer: Rows) -> Tensor:
        return boxes.overhang(_boxes(inner), _boxes(outer))

    def overlap(self, a: Rows, b: Rows) -> Tensor:
        return -boxes.gap(_boxes(a), _boxes(b)).amax(dim=1, keepdim=True)

    def meet(self, a: Rows, b: Rows) -> Rows:
        return Rows(*boxes.meet(_boxes(a), _boxes(b)), (a.bumps + b.bumps) / 2)

    def on_grid(self, rows: Rows, unit: float) -> Rows:
        if rows.sizes.shape[1]:
            return Rows(*boxes.on_grid(_boxes(rows), unit), rows.bumps)
        return rows._replace(centres=(rows.centres / unit).round() * unit)


def _ends(role: Rows) -> list[Rows]:
    """The head box and the tail box."""
    return [
        Rows(c, s, torch.zeros_like(c))
        for c, s in zip(role.centres.chunk(2, 1), role.sizes.chunk(2, 1), strict=True)
    ]


def _bumped(rows: Rows, by: Rows) -> Rows:
    return rows._replace(centres=rows.centres + by.bumps)


class Box2El(ElBox):
    """Box²EL (Jackermeier et al. 2024). With no bumps, a role links its whole head to its whole tail."""

    published = ALL_SHAPES[:-1]
    strict = tuple(shape for shape in published if shape != "empty")
    point_individuals = True

    def widths(self) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
        n = self.settings.dimension
        return (n, n, n), (2 * n, 2 * n, 0)

    def loss(self, shape: str, *x: Rows) -> Tensor:
        if shape in ("subclass", "intersection", "disjoint", "empty", "empty_some"):
            return ElBox.loss(ElBox(self.settings), shape, *x).square()
        each = [excess(self.overhang(*pair) - self.margin) for pair in self._containments(shape, *x)]
        return torch.stack(each).mean(dim=0).square()

    def negative_loss(self, shape: str, *x: Rows) -> Tensor:
        if shape not in ("some_right", "some_left"):
            return ElBox(self.settings).negative_loss(shape, *x).square()
        gaps = [excess(boxes.gap(*map(_boxes, pair)) + self.margin) for pair in self._containments(shape, *x)]
        return (self.settings.distance - torch.stack(gaps)).square().sum(dim=0)

    def penalty(self, classes: Rows) -> Tensor:
        return self.settings.bump_weight * _length(classes.bumps)

    def preimage(self, role: Rows, filler: Rows) -> Rows:
        head = _ends(role)[0]
        return head._replace(centres=head.centres - filler.bumps)

    def role_violation(self, shape: str, *x: Rows) -> Tensor:
        if shape == "empty_some":
            return self.violation("disjoint", _ends(x[0])[1], x[1])
        if shape == "some_right" and self.settings.strict:
            head, tail = _ends(x[1])
            return torch.hstack([self.overhang(x[0], head), boxes.gap(_boxes(x[2]), _boxes(tail))])
        inside = torch.hstack([self.overhang(*pair) for pair in self._containments(shape, *x)])
        if shape == "some_left" and self.settings.strict:
            return _either(self.role_violation("empty_some", *x[:2]), inside)
        return inside

    def _containments(self, shape: str, *x: Rows) -> list[tuple[Rows, Rows]]:
        match shape, x:
            case "some_right", [a, r, b]:
                return list(zip((_bumped(a, b), _bumped(b, a)), _ends(r), strict=True))
            case "some_left", [r, a, b]:
                return [(self.preimage(r, a), b)]
            case "has_role", [a, r]:
                return [(a, _ends(r)[0])]
            case "domain" | "range", [r, a]:
                return [(_ends(r)[shape == "range"], a)]
        return [(_ends(x[0])[0], _ends(x[-1])[0]), (_ends(x[-2])[1], _ends(x[-1])[1])]

    def anchors(self, shape: str, slot: int, x: list[Rows]) -> list[tuple[Tensor, Tensor]]:
        if shape != "some_right":
            return super().anchors(shape, slot, x)
        own, other = _ends(x[1]) if slot == 0 else _ends(x[1])[::-1]
        fixed, candidates = x[2 - slot], x[slot]
        return [
            (own.centres - fixed.bumps, candidates.centres),
            (other.centres - fixed.centres, candidates.bumps),
        ]


GEOMETRIES: dict[str, type[Geometry]] = {"el-embeddings": ElEmbeddings, "el-box": ElBox, "box2el": Box2El}
