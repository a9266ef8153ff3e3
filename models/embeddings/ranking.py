"""Rank the true answer of each held-out axiom among all candidates."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gose.errors import InputError
from gose.models.embeddings.model import Ranker
from gose.ontology.shapes import Shaped, given_classes
from gose.ontology.tasks import Task, ranked_slot, trivial_answers

_SCORES_AT_ONCE = 2**22


class Measures(NamedTuple):
    shape: str  # Or "all".
    ranks: str  # "raw" or "filtered".
    cases: int
    mean_rank: float
    median_rank: float
    mrr: float
    hits_1: float
    hits_10: float
    hits_100: float
    auc: float


def mean_ranks(scores: Tensor, targets: Tensor, removed: Tensor) -> Tensor:
    """(cases, 2): each target's rank, with ties at their mean, and how many candidates were left."""
    rivals = ~removed.scatter(1, targets[:, None], True)
    own = scores.gather(1, targets[:, None])
    better, at_least = (((scores > own) & rivals).sum(dim=1), ((scores >= own) & rivals).sum(dim=1))
    return torch.stack([1 + (better + at_least) / 2, 1 + rivals.sum(dim=1)], dim=1)


def measures(shape: str, kind: str, found: NDArray[np.floating]) -> Measures:
    ranks, sizes = found.T
    auc = np.mean(np.where(sizes > 1, (sizes - ranks) / np.maximum(sizes - 1, 1), 1))
    values = (
        ranks.mean(),
        np.median(ranks),
        (1 / ranks).mean(),
        *((ranks <= k).mean() for k in (1, 10, 100)),
        auc,
    )
    return Measures(shape, kind, len(ranks), *map(float, values))


def evaluate(
    models: Sequence[Ranker], task: Task, *, validation: bool = False, limit: int = 20_000
) -> list[Measures]:
    """By the models' mean score. Of more than `limit` cases, a seeded sample is ranked."""
    cases = held_out(task, validation)
    cases = sorted(random.Random(0).sample(cases, min(limit, len(cases))))
    by_shape = {
        shape: torch.cat([*_ranked(models, task, [case for case in cases if case.shape == shape])])
        .double()
        .numpy()
        for shape in sorted({case.shape for case in cases})
    }
    if len(by_shape) > 1:
        by_shape["all"] = np.concatenate(list(by_shape.values()))
    kinds = ("raw", "filtered")
    return [
        measures(shape, kind, found[:, i])
        for shape, found in by_shape.items()
        for i, kind in enumerate(kinds)
    ]


def held_out(task: Task, validation: bool) -> list[Shaped]:
    if not (cases := task.validation if validation else task.test):
        raise InputError(
            f"There are too few axioms of this kind for a {'validation' if validation else 'test'} set."
        )
    return cases


@torch.no_grad()
def _ranked(models: Sequence[Ranker], task: Task, cases: list[Shaped]) -> Iterator[Tensor]:
    column = {name: i for i, name in enumerate(task.candidates)}
    index = models[0].names.index["c"]
    candidates = torch.tensor([index.get(name, -1) for name in task.candidates])
    slot, step = ranked_slot(cases[0]), max(_SCORES_AT_ONCE // len(column), 1)
    for block in (cases[start : start + step] for start in range(0, len(cases), step)):
        # A projection can lose a name. As a candidate it then comes last, and as a question it ties all.
        asked = [row for row, case in enumerate(block) if all(n in index for n in given_classes(case, slot))]
        scores = torch.zeros(len(block), len(candidates))
        for model in models if asked else ():
            scores[asked] += model.scores([block[row] for row in asked], slot, candidates.clamp(min=0))
        scores.masked_fill_(candidates < 0, -torch.inf)
        targets = torch.tensor([column[case.names[slot]] for case in block])
        removed, found = np.zeros(scores.shape, dtype=bool), []
        for answers in (trivial_answers, task.known):
            for row, case in enumerate(block):
                removed[row, [column[name] for name in answers(case) if name in column]] = True
            found.append(mean_ranks(scores, targets, torch.from_numpy(removed)))
        yield torch.stack(found, dim=1)
