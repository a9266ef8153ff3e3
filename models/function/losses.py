"""What a member minimises: wrong annotations, and broken axioms."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding, relu

from gose.models.embeddings.balls import Balls, Subsumptions, gap, intersection_loss, overhang
from gose.models.embeddings.table import AxiomTable
from gose.models.function.member import Member, class_logits
from gose.ontology.go import GeneOntology
from gose.ontology.normalize import normalize

_SHAPES = ("subclass", "some_right", "some_left", "intersection", "disjoint")
_SUBCLASS_SAMPLE = 1024
_OTHER_SAMPLE = 256
_OTHER_WEIGHT = 0.25
_NEGATIVE_MARGIN = 1.0


def annotation_gradients(
    member: Member, proteins: Tensor, labels: list[sparse.csr_array], f1_weight: float, penalties: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Each aspect's logits, and the gradient of the loss at them. `labels` has a block for each aspect.

    A protein's loss in an aspect is balance · Σ cross-entropy − f1_weight · 2Σpy / (Σp + Σy).
    `penalties` is (proteins, classes): a further weight on −log(1 − p), for classes that cannot be true.
    Its gradient is written out, because autograd would make a dozen passes over every class.
    """
    counts = [block.shape[1] for block in labels]
    blocks = [*counts, len(member.centres) - sum(counts)]  # Fresh classes come last, and score nothing.
    for block, centres, radii, penalty in zip(
        labels,
        member.centres.split(blocks),
        member.radii.split(blocks),
        penalties.split(counts, dim=1),
        strict=False,
    ):
        # No annotation in an aspect means that nobody looked, not that there is no function.
        studied = np.flatnonzero(np.diff(block.indptr))
        if not len(studied):
            continue
        logits = class_logits(proteins[studied], centres, radii, member.has_function)
        rows, columns = (torch.from_numpy(i).to(logits.device, torch.long) for i in block[studied].nonzero())
        # Without this, BP and its many classes would drown the other aspects.
        balance = (sum(counts) / (3 * block.shape[1])) ** 0.5 / len(proteins)
        scores = logits.detach().sigmoid()
        hits = scores[rows, columns]
        sizes = scores.sum(dim=1) + rows.bincount(minlength=len(studied))
        reward = 2 * f1_weight / len(proteins) / sizes  # For each unit of score on a true class.
        cost = (reward * torch.zeros_like(sizes).index_add_(0, rows, hits) / sizes)[:, None]  # On any class.
        gradient = torch.addcmul(balance + cost, scores, cost, value=-1)
        gradient.add_(penalty[studied], alpha=1 / len(proteins)).mul_(scores)
        gradient[rows, columns] -= balance + reward[rows] * hits * (1 - hits)
        yield logits, gradient


class AxiomLoss:
    """The EL Embeddings losses of an ontology, on a fresh sample of its normal forms at each call."""

    def __init__(self, ontology: GeneOntology) -> None:
        named = [go_class.id for go_class in ontology.classes]
        table = AxiomTable(normalize(ontology.axioms()).axioms(), _SHAPES, named)
        self.names, self._rows = table.names, table.rows
        self._named = len(named)
        self._is_a = table.rows["subclass"][(table.rows["subclass"] < len(named)).all(dim=1)]
        self._subsumptions = Subsumptions(ontology.taxonomy)

    def __call__(self, member: Member, random: np.random.Generator) -> Tensor:
        def sample(rows: Tensor, count: int = _OTHER_SAMPLE) -> Tensor:
            return rows[random.choice(len(rows), min(count, len(rows)), replace=False)].T

        sub, sup = sample(self._rows["subclass"], _SUBCLASS_SAMPLE)
        outsider, stranger = self._not_entailed(sample(self._is_a, _SUBCLASS_SAMPLE), random)
        holder, role_right, filler_right = sample(self._rows["some_right"])
        role_left, filler_left, container = sample(self._rows["some_left"])
        columns = [sub, sup, outsider, stranger, holder, filler_right, filler_left, container]
        columns += [*sample(self._rows["intersection"]), *sample(self._rows["disjoint"])]
        # One lookup for all, because each lookup's gradient is as large as the whole table.
        wanted, sizes = torch.cat(columns).to(member.centres.device), [len(column) for column in columns]
        centres, radii = embedding(wanted, member.centres), embedding(wanted, member.radii[:, None])[:, 0]
        ball = map(Balls, centres.split(sizes), radii.split(sizes))

        def role(indices: Tensor) -> Tensor:
            return embedding(indices.to(member.roles.device), member.roles)

        subclass = relu(overhang(next(ball), next(ball)))
        # Without negatives, large radii satisfy every axiom, and the geometry says nothing.
        not_subclass = relu(_NEGATIVE_MARGIN - overhang(next(ball), next(ball)))
        some_right = relu(overhang(next(ball), next(ball).moved(role(role_right))))
        some_left = relu(overhang(next(ball).moved(role(role_left)), next(ball)))
        intersection = intersection_loss(next(ball), next(ball), next(ball))
        disjoint = relu(-gap(next(ball), next(ball)))
        others = torch.cat([some_right, some_left, intersection, disjoint])
        return _mean(subclass) + _mean(not_subclass) + _OTHER_WEIGHT * _mean(others)

    def _not_entailed(self, is_a: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """Swap each superclass: half for any class, half for another axiom's, which tends to be large."""
        subs, sups = is_a
        swapped = sups[random.permutation(len(sups))]
        swapped[::2] = torch.from_numpy(random.integers(self._named, size=len(swapped[::2])))
        false = ~self._subsumptions.entailed(subs, swapped)
        return subs[false], swapped[false]


def _mean(losses: Tensor) -> Tensor:
    return losses.sum() / max(len(losses), 1)
