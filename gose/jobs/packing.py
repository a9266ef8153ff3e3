"""A protein's scores in one value: four bytes for each class, with its position above ten bits of score."""

import numpy as np

from gose.formats.fasta import Record
from gose.prediction import ModelInfo, Prediction

_SCORE_BITS = 10


def pack(prediction: Prediction) -> bytes:
    return (prediction.classes << _SCORE_BITS | prediction.thousandths).astype("<i4").tobytes()


def unpack(scores: bytes, record: Record, model: ModelInfo) -> Prediction:
    packed = np.frombuffer(scores, dtype="<i4")
    return Prediction(record, model, packed >> _SCORE_BITS, (packed % 2**_SCORE_BITS).astype(np.uint16))
