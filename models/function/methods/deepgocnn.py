"""DeepGOCNN (Kulmanov and Hoehndorf 2020): the best match of each of many motifs along the sequence."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, max_pool2d, relu

from gose.models.function.lessons import NETWORK_DEFAULTS, CrossEntropy
from gose.models.function.method import Method, Reader, Shape, Stored
from gose.models.function.networks import Branches, Linear
from gose.models.function.proteins import Batch
from gose.models.function.readers import Inputs

_RESIDUES, _CHANNELS, _LENGTH, _WIDTH_STEP = b"ARNDCQEGHILKMFPSTWYV", 22, 1000, 8
_CHANNEL_OF = np.array([_RESIDUES.find(letter) % _CHANNELS + (letter in _RESIDUES) for letter in range(256)])


class _Sequences(Reader):
    """The channel of each of the first 1,000 residues. 0 is padding, and 21 is any rare letter."""

    reads, width = ("sequence",), _CHANNELS

    def __init__(self, stored: Stored) -> None:
        self._device = stored.device

    def __call__(self, batch: Batch, dtype: torch.dtype) -> Inputs:
        channels = np.zeros((batch.size, _LENGTH), dtype=np.int32)
        for row, record in zip(channels, batch.records, strict=True):
            row[: len(record.sequence)] = _CHANNEL_OF[
                np.frombuffer(record.sequence[:_LENGTH].encode(), np.uint8)
            ]
        return Inputs(torch.from_numpy(channels).to(self._device), batch)


class Motifs(Linear):
    """A convolution of one-hot input, and its maximum over the positions.

    Each window's value is a sum of rows of the weight, which is ten times less work than a product.
    Only the best window has a gradient, so only that one is computed again for it.
    """

    def __init__(self, width: int, filters: int) -> None:
        super().__init__(width * _CHANNELS, filters)

    def best(self, channels: Tensor) -> Tensor:
        width, filters = len(self.weight) // _CHANNELS, torch.arange(len(self.bias), device=channels.device)
        offsets = torch.arange(0, len(self.weight), _CHANNELS, dtype=channels.dtype, device=channels.device)
        windows, table, chosen = channels.unfold(1, width, 1), self.weight.detach().float(), []
        for own, length in zip(windows, channels.count_nonzero(dim=1).tolist(), strict=True):
            rows = (
                own[: length + 1] + offsets
            )  # All the later windows are padding alone, like the last of these.
            values = embedding_bag(rows, table, mode="sum").T[None, :, :, None]
            chosen.append(rows[max_pool2d(values, (len(rows), 1), return_indices=True)[1].flatten()])
        cells = torch.stack(chosen) * len(filters) + filters[:, None]
        return self.weight.flatten().index_select(0, cells.flatten()).view(cells.shape).sum(dim=2) + self.bias


class _Member(Branches):
    """The aspects share the convolutions, which are most of the work."""

    def __init__(self, shape: Shape) -> None:
        kernels, filters = shape.settings.kernels, shape.settings.filters
        super().__init__(shape, lambda _: Linear(kernels * filters, shape.settings.width))
        self.motifs = nn.ModuleList(Motifs(_WIDTH_STEP * (k + 1), filters) for k in range(kernels))
        self.layer_norm = nn.LayerNorm(kernels * filters)

    def encode(self, inputs: Inputs) -> dict[str, Tensor]:
        assert isinstance(inputs.values, Tensor)
        found = torch.hstack(
            [motifs.best(inputs.values) for motifs in self.motifs if isinstance(motifs, Motifs)]
        )
        return {
            aspect: relu(trunk(inputs.drop(self.layer_norm(found)))) for aspect, trunk in self.trunks.items()
        }


METHOD = Method(_Sequences, _Member, CrossEntropy, NETWORK_DEFAULTS | {"kernels": 3, "filters": 128})
