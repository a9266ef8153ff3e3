"""Place the classes that have no ball, by their axioms (after DeepGOZero, Kulmanov and Hoehndorf 2022)."""

from collections import Counter
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gose.model_info import ModelInfo
from gose.models.metrics import Floats

_SPECIFICITY = 0.25  # An anchor weighs its number of training proteins to the minus this power.
_ODDS = 0.25  # A class is less likely than its anchors, which are more general.


class Placement:
    """In each member, a class's ball is a weighted mean of its anchors' balls.

    The anchors are its nearest trained superclasses, and the fillers of its existential axioms,
    or their nearest trained superclasses. A logit is linear in the ball, so it is the same mean of theirs.
    """

    def __init__(self, model: ModelInfo) -> None:
        ontology = model.ontology
        row_of = {ontology.classes[position].id: row for row, position in enumerate(model.rows.tolist())}

        @cache
        def nearest(name: str) -> frozenset[int]:
            if name in row_of:
                return frozenset([row_of[name]])
            go_class = ontology.classes[ontology.index[name]]
            return frozenset().union(*map(nearest, go_class.is_a))

        anchors = []
        for go_class in ontology.classes:
            fillers = [filler for _, filler in (*go_class.relationships, *go_class.differentia)]
            anchors.append(frozenset().union(*map(nearest, [go_class.id, *go_class.genus, *fillers])))
        rows = np.array([row for found in anchors for row in sorted(found)], dtype=np.int64)
        sizes = np.array([len(found) for found in anchors])
        weights = model.training_proteins[model.rows][rows].clip(min=1) ** -_SPECIFICITY
        matrix = sparse.csr_array((weights, rows, np.r_[0, sizes.cumsum()]), (len(ontology), len(model.rows)))
        self._means = sparse.diags_array(1 / matrix.sum(axis=1).clip(min=1e-12)) @ matrix
        self.placed: NDArray[np.bool_] = (sizes > 0) & ~model.trained
        axioms = [
            (found, c.is_a, c.relationships, c.differentia)
            for found, c in zip(anchors, ontology.classes, strict=True)
        ]
        alike = Counter(axioms)
        self._rivals = np.array([alike[key] - 1 for key in axioms])

    def logits(self, trained: Floats, classes: NDArray[np.int64]) -> Floats:
        """(members, trained classes) → (members, classes)."""
        return np.asarray(self._means[classes] @ trained.T).T

    def discount(self, scores: Floats, classes: NDArray[np.int64]) -> Floats:
        """Classes with the same axioms cannot be told apart, so n of them share a score of at most 1."""
        odds = _ODDS * scores
        return np.asarray(odds / (1 - scores + odds * (1 + self._rivals[classes])))
