import numpy as np
import torch
from scipy import sparse
from torch.nn.functional import binary_cross_entropy_with_logits

from gose.models.function.losses import annotation_gradients
from gose.models.function.member import Member


def test_the_written_out_gradient_is_autograds():
    random = np.random.default_rng(0)
    member = Member(features=4, width=8, dimension=5, classes=11, roles=1)
    member.initialise(torch.full((11,), 0.3), torch.Generator().manual_seed(0))
    labels = [random.random((12, classes)) < 0.25 for classes in (2, 6, 2)]
    proteins = member.project(torch.from_numpy(random.normal(size=(12, 4))).float())

    blocks = [sparse.csr_array(block) for block in labels]
    penalties = torch.from_numpy(random.random((12, 10)) < 0.3) * 5.0
    for (logits, gradient), block, penalty in zip(
        annotation_gradients(member, proteins, blocks, 7, penalties),
        labels,
        penalties.split([2, 6, 2], dim=1),
        strict=True,
    ):
        truth, scores = torch.from_numpy(block[block.any(axis=1)]).float(), logits.sigmoid()
        cross_entropy = binary_cross_entropy_with_logits(logits, truth, reduction="sum")
        soft_f1 = (2 * (scores * truth).sum(dim=1) / (scores + truth).sum(dim=1)).sum()
        forbidden = -(penalty[block.any(axis=1)] * (1 - scores).log()).sum()
        loss = ((10 / (3 * block.shape[1])) ** 0.5 * cross_entropy - 7 * soft_f1 + forbidden) / 12
        torch.testing.assert_close(gradient, torch.autograd.grad(loss, logits)[0])
