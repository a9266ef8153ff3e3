"""EL Embeddings (Kulmanov et al. 2019): a class is a ball, and a role is a translation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import relu

from gose.ontology.axioms import BOTTOM
from gose.ontology.hierarchy import Hierarchy
from gose.ontology.normalize import NormalForms


class Balls(NamedTuple):
    centres: Tensor  # (n, d)
    radii: Tensor  # (n,)

    def moved(self, translations: Tensor) -> "Balls":
        return Balls(self.centres + translations, self.radii)


def distance(a: Balls, b: Balls) -> Tensor:
    lengths: Tensor = torch.linalg.vector_norm(a.centres - b.centres, dim=-1)
    return lengths


def overhang(inner: Balls, outer: Balls) -> Tensor:
    """‖c − d‖ + r_c − r_d: how far a ball sticks out of another. At most 0 when it lies inside."""
    return distance(inner, outer) + inner.radii - outer.radii


def gap(a: Balls, b: Balls) -> Tensor:
    """The room between two balls. Negative when they overlap."""
    return distance(a, b) - a.radii - b.radii


def intersection_loss(a: Balls, b: Balls, e: Balls) -> Tensor:
    """A ⊓ B ⊑ E, as published: A and B meet, and the centre of E lies in both."""
    return relu(gap(a, b)) + relu(distance(a, e) - a.radii) + relu(distance(b, e) - b.radii)


class BallAxioms:
    """Normal forms as rows of indices. Fresh classes are numbered after the named ones.

    Axioms that name ⊤, and those with ⊥ other than disjointness, have no ball and are left out.
    """

    def __init__(self, forms: NormalForms, named: Sequence[str]) -> None:
        self.classes = [*named, *sorted(forms.fresh_classes)]
        self.roles = sorted({r for _, r, _ in forms.some_right} | {r for r, _, _ in forms.some_left})
        ball = {name: i for i, name in enumerate(self.classes)}
        role = {name: i for i, name in enumerate(self.roles)}

        def rows(axioms: set[tuple[str, ...]], *columns: dict[str, int]) -> Tensor:
            indices = [[c.get(name, -1) for c, name in zip(columns, a, strict=True)] for a in sorted(axioms)]
            table = torch.tensor(indices, dtype=torch.long).reshape(-1, len(columns))
            return table[(table >= 0).all(dim=1)]

        self.subclass = rows({*forms.subclass}, ball, ball)
        self.intersection = rows({*forms.intersection}, ball, ball, ball)
        self.disjoint = rows({(a, b) for a, b, e in forms.intersection if e == BOTTOM}, ball, ball)
        self.some_right = rows({*forms.some_right}, ball, role, ball)
        self.some_left = rows({*forms.some_left}, role, ball, ball)


class Subsumptions:
    """Tells whether C ⊑ D follows from a taxonomy, for many pairs at once."""

    def __init__(self, taxonomy: Hierarchy) -> None:
        self._size = taxonomy.size
        subs, sups = taxonomy.ancestors.nonzero()
        self._keys = torch.from_numpy(np.sort(subs.astype(np.int64) * self._size + sups))

    def entailed(self, subs: Tensor, sups: Tensor) -> Tensor:
        keys = subs * self._size + sups
        return self._keys[torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)] == keys
