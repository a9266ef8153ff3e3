"""Use what was learned: the nearest neighbours of a name, and scores for candidate pairs."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Literal, Protocol

import torch
from torch import Tensor

from gose.errors import InputError
from gose.models.embeddings.table import Names
from gose.ontology.axioms import is_fresh, is_nominal
from gose.ontology.document import Ontology
from gose.ontology.facts import Edge, both_ways
from gose.ontology.names import key_of

Among = Literal["same", "classes", "entities", "all"]
_AT_ONCE = 2**15
_MIXED = 0.1  # So many ids stand in both columns only if the columns are of one kind.


class PairScorer(Protocol):
    names: Names

    def pair_scores(self, first: Tensor, second: Tensor) -> Tensor:
        """For the pairs of these rows of `names`. The higher, the likelier."""


def neighbours(
    scorer: PairScorer, ontology: Ontology, query: str, top: int = 10, among: Among = "same"
) -> list[tuple[str, float]]:
    """The best first. By default a class gets classes, and an entity gets entities."""
    row, names = scorer.names.row(query, ontology), scorer.names.classes
    kinds = {"same": [is_nominal(names[row])], "classes": [False], "entities": [True], "all": [False, True]}
    rows = [
        i
        for i, name in enumerate(names)
        if i != row and not is_fresh(name) and is_nominal(name) in kinds[among]
    ]
    scores = _scores(scorer, [(row, other) for other in rows])
    return [(names[rows[i]], scores[i]) for i in sorted(range(len(rows)), key=lambda i: -scores[i])[:top]]


def _resolved(pairs: Sequence[Edge], names: Names, ontology: Ontology) -> list[Edge]:
    """A table's ids are read as entities. Those that name a class or an individual become that."""

    @cache
    def name(entity: str) -> str:
        with suppress(InputError):
            return entity if entity in names.index["c"] else ontology.find(key_of(entity), suggest=False)
        return entity

    return [(name(first), name(second)) for first, second in pairs]


def known_pairs(pairs: Sequence[Edge], names: Names, ontology: Ontology) -> list[Edge]:
    """For a classifier. Between entities of one kind, such as proteins, a pair counts in both directions."""
    found = _resolved(pairs, names, ontology)
    firsts, seconds = (set(column) for column in zip(*found, strict=True))
    mixed = sum(map(is_nominal, firsts & seconds)) > _MIXED * min(len(firsts), len(seconds))
    return both_ways(found) if mixed else found


def score_pairs(scorer: PairScorer, ontology: Ontology, pairs: Sequence[Edge]) -> list[float | None]:
    """None for a pair with an id that the method does not know."""
    index = scorer.names.index["c"]
    rows = {
        i: (index[first], index[second])
        for i, (first, second) in enumerate(_resolved(pairs, scorer.names, ontology))
        if first in index and second in index
    }
    known = sorted(rows, key=rows.__getitem__)
    scores = dict(zip(known, _scores(scorer, [rows[i] for i in known]), strict=True))
    return [scores.get(i) for i in range(len(pairs))]


def _scores(scorer: PairScorer, rows: list[tuple[int, int]]) -> list[float]:
    blocks = torch.tensor(rows).split(_AT_ONCE) if rows else ()
    return [score for block in blocks for score in scorer.pair_scores(*block.T).tolist()]
