"""A small folder in the layout of deepgo2's data.tar.gz."""

import os
import shutil

import numpy as np
import pandas
import pytest
import torch
from scipy.special import expit

from gose import Predictor
from gose.errors import InputError
from gose.models.function.deepgo2 import Release
from support import SMALL_ENCODER, SMALL_GO, in_process, random_protein

WIDTH = 12
TERMS = {
    "mf": ["GO:0048027", "GO:9000004", "GO:0004396", "GO:9000001", "GO:0005488"],  # One obsolete, one alt_id.
    "bp": ["GO:0042325", "GO:0016310"],
    "cc": ["GO:0016020", "GO:1902911", "GO:0005829"],
}
NORMAL_FORMS = """GO_0004396 SubClassOf GO_0016301
CHEBI_1 SubClassOf CHEBI_22
GO_0016310 and GO_0065007 SubClassOf GO_0042325
RO_0002211 some CHEBI_3 SubClassOf GO_0042325
GO_0005829 SubClassOf BFO_0000050 some GO_0005737
"""
ZERO_CLASSES = {"mf": 7, "bp": 6, "cc": 7}


@pytest.fixture
def release(tmp_path):
    (folder := tmp_path / "data").mkdir()
    shutil.copy(SMALL_GO, folder)
    (folder / "go-plus.norm").write_text(NORMAL_FORMS)
    generator = torch.Generator().manual_seed(0)
    for branch, terms in TERMS.items():
        (folder / branch).mkdir()
        text = pandas.Index(["gos"], dtype=object)  # As pandas 1.5 stored it.
        pandas.DataFrame(terms, columns=text, dtype=object).to_pickle(folder / branch / "terms.pkl")
        rows = len(terms) + ZERO_CLASSES[branch]
        shapes = {"net.0.linear.weight": (WIDTH, 320), "net.1.fn.linear.weight": (WIDTH, WIDTH)}
        shapes |= {
            "go_embed.weight": (rows, WIDTH),
            "go_rad.weight": (rows, 1),
            "rel_embed.weight": (3, WIDTH),
        }
        vectors = ("linear.bias", "layer_norm.weight", "layer_norm.bias")
        shapes |= {f"{block}.{part}": (WIDTH,) for block in ("net.0", "net.1.fn") for part in vectors}
        shapes |= {f"go_norm.{part}": (WIDTH,) for part in ("weight", "bias", "running_mean", "running_var")}
        for number in range(7):
            state = {key: torch.randn(shape, generator=generator) / 2 for key, shape in shapes.items()}
            state["go_norm.num_batches_tracked"] = torch.tensor(9)
            torch.save(state, folder / branch / f"deepgozero_esm_plus_{number}.th")
            (folder / branch / f"valid_deepgozero_esm_plus_{number}.pf").write_text(
                f"Valid Loss - 0.0{9 - number}\n"
            )
    return folder


def published_scores(file, features):
    w = {key: tensor.double().numpy() for key, tensor in torch.load(file).items()}

    def block(x, name):
        x = np.maximum(w[f"{name}.linear.weight"] @ x + w[f"{name}.linear.bias"], 0)
        return (x - x.mean()) / np.sqrt(x.var() + 1e-5) * w[f"{name}.layer_norm.weight"] + w[
            f"{name}.layer_norm.bias"
        ]

    hidden = block(features, "net.0")
    hidden += block(hidden, "net.1.fn")
    return expit(
        (w["go_embed.weight"] + w["rel_embed.weight"][-1]) @ hidden + np.abs(w["go_rad.weight"][:, 0])
    )


def test_imported_scores_are_those_of_the_six_best_checkpoints(release, small_encoder, tmp_path):
    done = in_process(
        "model", "import", release, "-o", tmp_path, "--encoder", SMALL_ENCODER, "--device", "cpu"
    )
    assert "Left out 1" in done.stderr
    (features,) = small_encoder.embed([sequence := random_protein(60, 0)])
    (prediction,) = Predictor(tmp_path, device="cpu").predict([sequence])
    for branch, terms in TERMS.items():
        files = [release / branch / f"deepgozero_esm_plus_{number}.th" for number in range(1, 7)]
        members = dict(
            zip(terms, np.array([published_scores(f, features[320:]) for f in files]).T, strict=False)
        )
        if branch == "mf":
            del members["GO:9000004"]
            for parent, child in (("GO:0005488", "GO:0048027"), ("GO:9000001", "GO:0004396")):
                members[parent] = np.maximum(members[parent], members[child])
        for term, scores in members.items():
            assert prediction.evidence(term)[:3] == pytest.approx(
                (scores.min(), scores.mean(), scores.max()), abs=6e-4
            )


def test_no_pickle_is_run_and_every_shape_is_checked(release, small_encoder, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    def refused(message):
        with pytest.raises(InputError, match=message):
            Release(release, print).save(tmp_path, encoder, "x")

    encoder = small_encoder
    refused("takes 320 features")
    encoder = type(encoder)(SMALL_ENCODER, layers=[-1], device="cpu")
    pandas.to_pickle({"gos": TERMS["cc"][1:], "trap": Trap()}, release / "cc" / "terms.pkl")
    refused(r"go_embed.weight has the shape \(10, 12\)")
    torch.save({"net.0.linear.weight": Trap()}, release / "mf" / "deepgozero_esm_plus_6.th")
    refused("not the plain weights")
    assert not (tmp_path / "ran").exists()
