"""A directed acyclic graph of classes, as arrays."""

from collections.abc import Iterable
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


class Hierarchy:
    """Classes 0 … size − 1 and their (child, parent) links. Raises `graphlib.CycleError` on a cycle."""

    def __init__(self, size: int, links: Iterable[tuple[int, int]]) -> None:
        self.size = size
        pairs = sorted(set(links))
        self.children, self.parents = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        above: dict[int, list[int]] = {}
        for child, parent in pairs:
            above.setdefault(child, []).append(parent)
        depth = [0] * size
        for child in TopologicalSorter(above).static_order():
            depth[child] = 1 + max((depth[parent] for parent in above.get(child, ())), default=-1)
        self.depth = np.array(depth, dtype=np.int64)  # The longest path to a root.

    @cached_property
    def ancestors(self) -> sparse.csr_array:
        """Row c marks c and all of its ancestors."""
        links = (np.ones(len(self.children), dtype=bool), (self.children, self.parents))
        closure = sparse.csr_array(links, shape=(self.size, self.size))
        closure += sparse.eye_array(self.size, dtype=bool, format="csr")
        while (longer := closure @ closure).nnz > closure.nnz:
            closure = longer
        return closure

    @cached_property
    def _rounds(self) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Links, deepest children first, in rounds that name no parent twice."""
        rounds = []
        levels = self.depth[self.children]
        for level in np.unique(levels)[::-1]:
            children, parents = self.children[levels == level], self.parents[levels == level]
            while len(children):
                _, first = np.unique(parents, return_index=True)
                rounds.append((children[first], parents[first]))
                children, parents = np.delete(children, first), np.delete(parents, first)
        return rounds

    def propagate(self, scores: NDArray[Any]) -> NDArray[Any]:
        """Raise each class to the maximum of its descendants. Classes are the last axis."""
        raised = scores.T.copy()
        for children, parents in self._rounds:
            raised[parents] = np.maximum(raised[parents], raised[children])
        return raised.T

    def most_specific(self, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Of a set of classes that is closed upwards, those with no child in it."""
        leaves = chosen.copy()
        leaves[self.parents[chosen[self.children]]] = False
        return leaves
