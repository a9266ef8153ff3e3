"""EL Embeddings (Kulmanov et al. 2019): a class is a ball, and a role is a translation."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import relu

from gose.ontology.hierarchy import Hierarchy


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


def intersection_loss(a: Balls, b: Balls, e: Balls, margin: float = 0) -> Tensor:
    """A ⊓ B ⊑ E, as published: A and B meet, and the centre of E lies in both."""
    return (
        relu(gap(a, b) - margin)
        + relu(distance(a, e) - a.radii - margin)
        + relu(distance(b, e) - b.radii - margin)
    )


def meet(a: Balls, b: Balls) -> Balls:
    """The smallest ball around the intersection of two that overlap."""
    apart = distance(a, b).clamp(min=1e-12)
    # Where the plane of their common rim crosses the line from a's centre to b's.
    share = (0.5 + (a.radii**2 - b.radii**2) / (2 * apart**2)).clamp(0, 1)
    rim = (a.radii**2 - (share * apart) ** 2).clamp(min=1e-12).sqrt()
    radii = torch.where(share == 0, a.radii, torch.where(share == 1, b.radii, rim))
    return Balls(a.centres.lerp(b.centres, share[:, None]), radii)


class Subsumptions:
    """Tells whether C ⊑ D follows from a taxonomy, for many pairs at once."""

    def __init__(self, taxonomy: Hierarchy) -> None:
        self._size = taxonomy.size
        subs, sups = taxonomy.ancestors.nonzero()
        self._keys = torch.from_numpy(np.sort(subs.astype(np.int64) * self._size + sups))

    def entailed(self, subs: Tensor, sups: Tensor) -> Tensor:
        keys = subs * self._size + sups
        return self._keys[torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)] == keys
