"""Learn from known pairs which others are likely, given only the two vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import relu, softplus

from gose.errors import InputError
from gose.models.embeddings.model import minimise, unit_rows
from gose.models.embeddings.vectors import Vectors
from gose.ontology.facts import Edge
from gose.ontology.shapes import Shaped

_WIDTH, _OUTPUT, _BATCH, _RATE = 256, 64, 256, 0.003
_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 10, 100, 3000


class PairClassifier:
    """A small network for each side, as in DL2Vec. The logit is the product of their outputs.

    It tells a known pair from one with a random second member, when the two are equally common.
    """

    def __init__(self, vectors: Vectors, known: Sequence[Edge], seed: int = 0) -> None:
        self.names, index, generator = (
            vectors.names,
            vectors.names.index["c"],
            torch.Generator().manual_seed(seed),
        )
        pairs = torch.tensor([(index[a], index[b]) for a, b in known if a in index and b in index])
        if not len(pairs):
            raise InputError("No known pair has vectors for both of its ids.")
        used = vectors.units[pairs.unique()]
        inputs, answers = (
            (vectors.units - used.mean(dim=0)) / used.std(dim=0, correction=0).clamp(min=1e-6),
            pairs[:, 1].unique(),
        )
        shapes = ((_WIDTH, inputs.shape[1]), (1, _WIDTH), (_OUTPUT, _WIDTH))
        sides = [[unit_rows(*shape, generator) / 2 for shape in shapes] for _ in range(2)]

        def outputs(side: int, rows: Tensor | slice) -> Tensor:
            first, bias, second = sides[side]
            return relu(inputs[rows] @ first.T + bias) @ second.T

        def add_gradients(_: float) -> None:
            first, second = pairs[torch.randint(len(pairs), (_BATCH,), generator=generator)].T
            others = answers[torch.randint(len(answers), (_BATCH,), generator=generator)]
            asked = outputs(0, first)
            true, false = (asked * outputs(1, second)).sum(dim=1), asked @ outputs(1, others).T
            (softplus(-true).mean() + softplus(false).mean()).backward()

        steps = min(max(_EPOCHS * len(pairs) // _BATCH, _FEWEST_STEPS), _MOST_STEPS)
        minimise(add_gradients, dict.fromkeys([*sides[0], *sides[1]], _RATE), steps, lambda _: None)
        self._first, self._second = (outputs(side, slice(None)) for side in (0, 1))

    def scores(self, cases: Sequence[Shaped], slot: int, candidates: Tensor) -> Tensor:
        return (
            self._first[[self.names.index["c"][case.names[0]] for case in cases]] @ self._second[candidates].T
        )

    def pair_scores(self, first: Tensor, second: Tensor) -> Tensor:
        return (self._first[first] * self._second[second]).sum(dim=1)
