"""Embeddings of a graph's nodes and relations: TransE, the order embedding and ConvE."""

from collections.abc import Sequence

import torch
from torch import Tensor

from gose.models.embeddings.conve import ConvE
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.models.embeddings.vectors import Vectors
from gose.ontology.projections.graph import SUBCLASS
from gose.ontology.projections.patterns import is_a
from gose.ontology.shapes import Shaped

GRAPH_METHODS = ("transe", "order", "cate", "conve")


def order_costs(lower: Tensor, upper: Tensor) -> Tensor:
    """‖[q − p]₊‖ for each p in `lower` and q in `upper`, without a value for each coordinate of each pair."""
    rows, which = lower.unique(dim=0, return_inverse=True)
    spare = torch.empty_like(upper)
    costs = [torch.linalg.vector_norm(torch.sub(upper, p, out=spare).relu_(), dim=1) for p in rows]
    return torch.stack(costs)[which]


class GraphModel(Vectors):
    """An axiom is scored as the triple that it would be. One that the graph has no label for, by cosine."""

    def __init__(self, settings: Settings, names: Names, tensors: dict[str, Tensor]) -> None:
        super().__init__(settings, names, tensors)
        self._method = settings.method
        self._network = ConvE.restored(settings.dimension, tensors) if settings.method == "conve" else None

    def _relation(self, case: Shaped) -> int | None:
        roles = self.names.index["r"]
        if case.shape == "subclass":
            return roles.get(is_a(*case.names)[1], roles.get(SUBCLASS))
        return roles.get(case.names[1]) if case.shape == "some_right" else None

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        relations = [*map(self._relation, cases)]
        rows = [row for row, relation in enumerate(relations) if relation is not None]
        scores = super().scores(cases, slot, candidates)
        if rows:
            given = torch.tensor([self.names.index["c"][cases[row].names[0 if slot else -1]] for row in rows])
            labels = torch.tensor([relations[row] for row in rows])
            scores[rows] = self._triple_scores(given, labels, candidates, tails=slot > 0)
        return scores

    def _triple_scores(self, given: Tensor, relations: Tensor, candidates: Tensor, tails: bool) -> Tensor:
        nodes, roles = self.tensors["vectors"], self.tensors["relations"]
        if self._network:
            asked = self._network(nodes[given], roles[relations + (not tails) * len(self.names.roles)])
            return torch.addmm(self.tensors["biases"][candidates], asked, nodes[candidates].T)
        sign = 1 if tails else -1
        moved, others = sign * nodes[given] + roles[relations], sign * nodes[candidates]
        return -(torch.cdist(moved, others) if self._method == "transe" else order_costs(moved, others))
