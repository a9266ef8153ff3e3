"""A protein's scores and evidence in one value.

Four bytes count the forbidden terms at the default thresholds. The rest is deflated: a line of JSON,
each class's distance from the one before, and then each of the four columns of points.
"""

import json
import zlib

import numpy as np

from gose.formats.fasta import Record
from gose.model_info import ModelInfo
from gose.prediction import Homolog, Prediction, Scores


def pack(prediction: Prediction) -> bytes:
    kept, removed = prediction.scores, prediction.removed
    head = [len(kept), prediction.homologs, prediction.doubts, prediction.zero_shot]
    steps = np.diff(np.concatenate([kept.classes, removed.classes]), prepend=0).astype("<i4")
    points = np.concatenate([kept.points, removed.points]).T.astype("<u2")
    content = b"".join([json.dumps(head).encode(), b"\n", steps.tobytes(), points.tobytes()])
    return prediction.forbidden().to_bytes(4, "little") + zlib.compress(content)


def forbidden_count(packed: bytes) -> int:
    return int.from_bytes(packed[:4], "little")


def unpack(packed: bytes, record: Record, model: ModelInfo) -> Prediction:
    line, _, arrays = zlib.decompress(packed[4:]).partition(b"\n")
    kept, homologs, doubts, zero_shot = json.loads(line)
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
    )
