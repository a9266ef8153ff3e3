"""A directed acyclic graph of classes, as arrays."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Positions = Sequence[int] | NDArray[np.integer]


class Hierarchy:
    """Classes 0 … size − 1 and their (child, parent) links. Raises `graphlib.CycleError` on a cycle."""

    def __init__(self, size: int, links: Iterable[tuple[int, int]]) -> None:
        self.size = size
        keys = np.unique(np.fromiter((child * size + parent for child, parent in links), np.int64))
        self.children, self.parents = np.divmod(keys, max(size, 1))
        self._starts = self.children.searchsorted(np.arange(size + 1))  # Of each class's links.
        self.depth = np.zeros(size, dtype=np.int64)  # The longest path to a root.
        below, depth = np.ones(size, dtype=bool), 0
        while (reached := np.bincount(self.children[below[self.parents]], minlength=size) > 0).any():
            if (reached == below).all():  # Each has a parent among the others.
                TopologicalSorter({c: self.parents_of([c]).tolist() for c in range(size)}).prepare()
            below, depth = reached, depth + 1
            self.depth[below] = depth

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
    def levels(self) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """The links, as children and parents, by the depth of the child. The deepest come first."""
        depths = self.depth[self.children]
        return [(self.children[depths == d], self.parents[depths == d]) for d in np.unique(depths)[::-1]]

    @cached_property
    def _rounds(self) -> list[tuple[NDArray[np.int64], NDArray[np.int64]]]:
        """Links, deepest children first, in rounds that name no parent twice."""
        rounds = []
        for children, parents in self.levels:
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

    def limit(self, scores: NDArray[Any], classes: Positions) -> NDArray[Any]:
        """Lower these classes to their lowest parent, from the top down. Classes are the last axis."""
        lowered, classes = scores.T.copy(), np.asarray(classes, dtype=np.int64)
        depths = self.depth[classes]
        for depth in np.unique(depths[depths > 0]):
            children = classes[depths == depth]
            counts = self._starts[children + 1] - self._starts[children]
            least = np.minimum.reduceat(lowered[self.parents_of(children)], counts.cumsum() - counts)
            lowered[children] = np.minimum(lowered[children], least)
        return lowered.T

    def parents_of(self, classes: Positions) -> NDArray[np.int64]:
        """The direct parents of the first class, then those of the second, and so on."""
        return _gather(self.parents, self._starts, classes)

    def closure(self, classes: Positions) -> NDArray[np.int64]:
        """These classes and all of their ancestors, each once, rising."""
        if not len(classes):  # A run with no homologs then never pays for `ancestors`.
            return np.empty(0, dtype=np.int64)
        return np.unique(_gather(self.ancestors.indices, self.ancestors.indptr, classes)).astype(np.int64)

    def within(self, classes: NDArray[np.int64]) -> "Hierarchy":
        """The hierarchy of a rising set of classes that is closed upwards, numbered from 0."""
        kept = np.isin(self.children, classes)
        ends = (classes.searchsorted(side[kept]).tolist() for side in (self.children, self.parents))
        return Hierarchy(len(classes), zip(*ends, strict=True))


def _gather(values: NDArray[np.int64], starts: NDArray[np.int64], rows: Positions) -> NDArray[np.int64]:
    """Some rows of a compressed sparse matrix, joined. SciPy's own indexing takes ten times as long."""
    rows = np.asarray(rows, dtype=np.int64)
    counts = starts[rows + 1] - starts[rows]
    cells: NDArray[np.int64] = np.repeat(starts[rows + 1] - counts.cumsum(), counts) + np.arange(counts.sum())
    return values[cells]
