"""Measure whether a member is a model of GO: stated subsumptions hold, and others do not."""

import numpy as np
import torch

from gose.card import Geometry
from gose.models.embeddings.balls import Balls, Subsumptions, overhang
from gose.models.function.member import Member
from gose.models.function.networks import BallBranches
from gose.ontology.go import GeneOntology

TOLERANCE = 0.1
_SWAPS_PER_AXIOM = 5


@torch.no_grad()
def measure_geometry(member: torch.nn.Module, ontology: GeneOntology) -> Geometry:
    if not isinstance(member, Member | BallBranches):
        return Geometry()
    pairs = [(i, ontology.index[parent]) for i, c in enumerate(ontology.classes) for parent in c.is_a]
    subs, sups = torch.tensor(pairs, dtype=torch.long).reshape(-1, 2).T
    subsumptions = Subsumptions(ontology.taxonomy)
    random = np.random.default_rng(0)

    def share_holding(inner: torch.Tensor, outer: torch.Tensor) -> float | None:
        balls = (Balls(member.centres[classes], member.radii[classes]) for classes in (inner, outer))
        return round((overhang(*balls) <= TOLERANCE).float().mean().item(), 4) if len(inner) else None

    def share_holding_with(candidates: torch.Tensor) -> float | None:
        inner = subs.repeat(_SWAPS_PER_AXIOM)
        outer = torch.from_numpy(random.choice(candidates.numpy(), len(inner)))
        false = ~subsumptions.entailed(inner, outer)
        return share_holding(inner[false], outer[false])

    return Geometry(
        asserted=share_holding(subs, sups),
        swapped_for_any_class=share_holding_with(torch.arange(len(ontology))),
        swapped_for_a_superclass=share_holding_with(sups),
    )
