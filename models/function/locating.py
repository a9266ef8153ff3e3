"""Find the regions that raise a class's score, by leaving each out of the protein's mean features."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from gose.formats.fasta import NO_CONTEXT, Record
from gose.model_info import ModelInfo
from gose.models.function.ensemble import Ensemble
from gose.models.function.proteins import Batch
from gose.regions import Track, stretch_edges

_NEIGHBOURS = 16  # On each side, one stretch in this many is left out too. One alone would be mostly noise.


def locate(
    record: Record, sums: NDArray[np.float32], go_id: str, model: ModelInfo, ensemble: Ensemble
) -> Track:
    """`sums` has the features summed over each stretch. So ESM2 runs only once."""
    position = model.position(model.trained_id(go_id))
    sizes, stretches = np.diff(stretch_edges(len(record.sequence))), np.arange(len(sums))
    kept = np.abs(stretches[:, None] - stretches) > len(sums) // _NEIGHBOURS
    kept[~kept.any(axis=1)] = True
    kept = np.vstack([np.ones(len(sums), dtype=bool), kept])
    features = kept @ sums.astype(np.float64) / (kept @ sizes)[:, None]
    scores = ensemble.means(Batch([replace(record, context=NO_CONTEXT)] * len(features), features))[
        :, ensemble.classes.searchsorted(position)
    ]
    whole, *without = logit(scores.clip(1e-12, 1 - 1e-12))
    return Track(len(record.sequence), tuple((whole - np.array(without)).round(3).tolist()))
