"""Axis-parallel boxes. Each measure has one value for each axis."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import relu


class Boxes(NamedTuple):
    centres: Tensor  # (n, d)
    halves: Tensor  # (n, d). Negative on an axis where an intersection is empty.

    def moved(self, translations: Tensor) -> "Boxes":
        return Boxes(self.centres + translations, self.halves)


def overhang(inner: Boxes, outer: Boxes) -> Tensor:
    """At most 0 on every axis when one lies inside the other."""
    return (inner.centres - outer.centres).abs() + inner.halves - outer.halves


def gap(a: Boxes, b: Boxes) -> Tensor:
    """Positive on some axis when they are disjoint."""
    return (a.centres - b.centres).abs() - a.halves - b.halves


def meet(a: Boxes, b: Boxes) -> Boxes:
    low = torch.maximum(a.centres - a.halves, b.centres - b.halves)
    high = torch.minimum(a.centres + a.halves, b.centres + b.halves)
    return Boxes((low + high) / 2, (high - low) / 2)


def excess(values: Tensor) -> Tensor:
    """‖[values]₊‖"""
    lengths: Tensor = torch.linalg.vector_norm(relu(values), dim=-1)
    return lengths


def on_grid(boxes: Boxes, unit: float) -> Boxes:
    """The corners are rounded, so that two which nearly coincide then do."""
    low, high = ((corner / unit).round() * unit for corner in (boxes[0] - boxes[1], boxes[0] + boxes[1]))
    return Boxes((low + high) / 2, (high - low) / 2)
