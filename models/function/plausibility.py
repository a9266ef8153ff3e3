"""Tell proteins from strings of residues. The members have seen only proteins, and trust any input."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

_RESIDUES = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
# Their percentages in Swiss-Prot.
_BACKGROUND = np.array(
    [8.3, 1.4, 5.5, 6.7, 3.9, 7.1, 2.3, 5.9, 5.8, 9.7, 2.4, 4.1, 4.7, 3.9, 5.5, 6.6, 5.4, 6.9, 1.1, 2.9]
)
_FEWEST_PROTEINS, _PROTEINS_PER_DECOY, _MOST_DECOYS = 400, 4, 2000
_SHORTEST, _LONGEST = 20, 500
_SHUFFLED_SHARE = 0.4
_DECOY_SHARE = 0.3  # Of the loss. More would also lower the scores of real, disordered proteins.
_RIDGE = 1e-4


def decoys(proteins: int, known: Iterable[str], seed: int) -> list[str]:
    """For so many proteins: repeats, random sequences of any composition, and `known` ones shuffled."""
    count = min(proteins // _PROTEINS_PER_DECOY, _MOST_DECOYS) * (proteins >= _FEWEST_PROTEINS)
    usable = sorted({sequence for sequence in known if _SHORTEST <= len(sequence) <= _LONGEST})
    shuffled = min(int(count * _SHUFFLED_SHARE), len(usable))
    random, sequences = np.random.default_rng(seed), []
    for number in range(count - shuffled):
        length = round(_SHORTEST * (_LONGEST / _SHORTEST) ** random.random())
        evenness = 10 ** (random.uniform(-0.3, 1.3) if number % 4 == 0 else random.uniform(1.3, 2.7))
        shares = random.dirichlet(evenness * _BACKGROUND / _BACKGROUND.sum())
        unit = random.choice(_RESIDUES, random.integers(1, 9) if number % 8 == 1 else length, p=shares)
        sequences.append("M" * int(random.integers(2)) + "".join(np.resize(unit, length)))
    drawn = random.choice(len(usable), shuffled, replace=False)
    return sequences + ["".join(random.permutation(list(usable[number]))) for number in drawn]


class Plausibility(nn.Module):
    """Logistic regression on the whitened features."""

    direction: Tensor
    bias: Tensor

    def __init__(self, features: int) -> None:
        """Until it is fitted or loaded, it takes everything for a protein."""
        super().__init__()
        self.register_buffer("direction", torch.zeros(features))
        self.register_buffer("bias", torch.full((1,), 50.0))

    def fit(self, proteins: Tensor, decoys: Tensor) -> None:
        direction, bias = (torch.zeros_like(t, requires_grad=True) for t in (self.direction, self.bias))
        optimiser = torch.optim.LBFGS([direction, bias], max_iter=100, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            real, fake = proteins @ direction + bias, decoys @ direction + bias
            value = (
                binary_cross_entropy_with_logits(real, torch.ones_like(real))
                + _DECOY_SHARE * binary_cross_entropy_with_logits(fake, torch.zeros_like(fake))
                + _RIDGE * direction.square().sum()
            )
            value.backward()
            return value

        optimiser.step(loss)
        self.direction, self.bias = direction.detach(), bias.detach()

    def forward(self, whitened: Tensor) -> Tensor:
        """The chance that each is a protein."""
        return (whitened @ self.direction + self.bias).sigmoid()
