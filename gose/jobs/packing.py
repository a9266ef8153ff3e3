"""A protein's scores and evidence in one value.

The start is for reading without the model: at the default thresholds, the number of forbidden terms, and the
size and the list of the reported terms, without zero-shot ones. The rest is deflated: a line of JSON,
each class's distance from the one before, and then each of the four columns of points.
"""

import json
import struct
import zlib

import numpy as np

from gose.formats.fasta import Record
from gose.model_info import ModelInfo
from gose.prediction import Homolog, Prediction, Scores
from gose.regions import Track

REPORTED = np.dtype([("class", "<u4"), ("points", "<u2")])
_COUNTS = struct.Struct("<II")


def pack(prediction: Prediction) -> bytes:
    kept, removed = prediction.scores, prediction.removed
    head = [len(kept), prediction.homologs, prediction.doubts, prediction.zero_shot]
    head.append(prediction.track and prediction.track.effects)
    steps = np.diff(np.concatenate([kept.classes, removed.classes]), prepend=0).astype("<i4")
    points = np.concatenate([kept.points, removed.points]).T.astype("<u2")
    content = b"".join([json.dumps(head).encode(), b"\n", steps.tobytes(), points.tobytes()])
    sure = prediction.without_zero_shot().scores.above(None, prediction.model)
    terms = np.rec.fromarrays([sure.classes, sure.points[:, 0]], dtype=REPORTED).tobytes()
    return _COUNTS.pack(prediction.forbidden(), len(terms)) + terms + zlib.compress(content)


def forbidden_count(packed: bytes) -> int:
    return int(_COUNTS.unpack_from(packed)[0])


def reported(packed: bytes) -> bytes:
    return packed[_COUNTS.size :][: _COUNTS.unpack_from(packed)[1]]


def unpack(packed: bytes, record: Record, model: ModelInfo) -> Prediction:
    line, _, arrays = zlib.decompress(packed[_COUNTS.size + len(reported(packed)) :]).partition(b"\n")
    kept, homologs, doubts, zero_shot, effects = json.loads(line)
    count = len(arrays) // 12
    classes = np.frombuffer(arrays, "<i4", count).cumsum(dtype=np.int32)
    points = np.frombuffer(arrays, "<u2", offset=4 * count).reshape(4, count).T
    return Prediction(
        record,
        model,
        Scores(classes[:kept], points[:kept]),
        Scores(classes[kept:], points[kept:]),
        tuple(
            Homolog(name, identity, cover, bits, tuple(of)) for name, identity, cover, bits, of in homologs
        ),
        tuple(doubts),
        zero_shot,
        track=Track(len(record.sequence), tuple(effects)) if effects else None,
    )
