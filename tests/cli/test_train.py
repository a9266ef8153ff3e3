"""Train on three made-up families, which ESM2 tells apart by their composition."""

import json
import shutil

import numpy as np
import pytest

from gose import Predictor
from gose.errors import ModelError
from gose.models.encoder.store import read_features
from support import SMALL_ENCODER, SMALL_GO, gose, has_cached_features, kill_when, random_protein, write_fasta

FAMILIES = {
    "DEKRSQ": ["GO:0004396", "GO:0016310", "GO:0005829"],
    "LIVFWM": ["GO:0048027", "GO:0016020"],
    "PGHYCS": ["GO:0016740", "GO:0042325", "GO:1902911"],
}
SMALL = ["--members", 2, "--width", 32, "--dimension", 16, "--min-proteins", 5, "--batch-size", 8]
SMALL += [
    "--learning-rate",
    0.02,
    "--epochs",
    30,
    "--patience",
    30,
    "--encoder",
    SMALL_ENCODER,
    "--device",
    "cpu",
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    proteins = {
        f"P{f}{i:02}": (family, random_protein(40, i, family))
        for f, family in enumerate(FAMILIES)
        for i in range(30)
    }
    write_fasta(folder / "p.fasta", {f"sp|{name}|X": sequence for name, (_, sequence) in proteins.items()})
    rows = [f"{name}\t{go_id}\n" for name, (family, _) in proteins.items() for go_id in FAMILIES[family]]
    (folder / "known.tsv").write_text("".join(rows) + "absent\tGO:0005829\nP000\tGO:9000004\n")
    return folder


def training(data, output, *more):
    return ["train", "--annotations", data / "known.tsv", "--ontology", SMALL_GO, "-o", output, *SMALL, *more]


@pytest.fixture(scope="module")
def trained(data):
    return data / "bundle", gose(*training(data, data / "bundle", "--fasta", data / "p.fasta")).stderr


@pytest.fixture(scope="module")
def features(data):
    gose("embed", data / "p.fasta", "-o", data / "features", "--encoder", SMALL_ENCODER, "--device", "cpu")
    return data / "features"


def test_a_trained_bundle_predicts_new_members_of_each_family(trained):
    bundle, notes = trained
    predictions = Predictor(bundle).predict([random_protein(40, 99, family) for family in FAMILIES])
    for prediction, expected in zip(predictions, FAMILIES.values(), strict=True):
        assert set(expected) <= {term.go_id for term in prediction.terms(0.5)}
    assert predictions[1].score("GO:0003824") < 0.1
    assert "such as absent" in notes
    assert "such as GO:9000004" in notes
    assert {file.name for file in bundle.iterdir()} == {
        "card.json",
        "checks.json",
        "classes.json.gz",
        "weights.safetensors",
    }
    assert gose("check", "--model", bundle).stdout.startswith("OK: bundle-")


def test_the_axiom_losses_are_what_makes_a_member_a_model(trained, data, features, tmp_path):
    gose(*training(data, tmp_path, "--features", features, "--axiom-weight", 0, "--members", 1))
    with_axioms, without = (
        json.loads((f / "card.json").read_text())["members"][0]["geometry"] for f in (trained[0], tmp_path)
    )
    assert with_axioms["asserted"] == 1 > without["asserted"]
    assert with_axioms["swapped_for_any_class"] == 0


def test_stored_features_one_thread_and_a_kill_all_give_the_same_weights(trained, data, features, tmp_path):
    command = training(data, tmp_path, "--features", features, "--threads", 1)
    kill_when(lambda: any(tmp_path.glob("training.resume/*.pt")), *command)
    assert not (tmp_path / "card.json").exists()
    assert "resuming after epoch" in gose(*command).stderr
    assert (tmp_path / "weights.safetensors").read_bytes() == (
        trained[0] / "weights.safetensors"
    ).read_bytes()


def test_training_stops_early_when_validation_gets_worse(data, features, tmp_path):
    (wrong := tmp_path / "wrong.tsv").write_text("P000\tGO:0016020\nP100\tGO:0005829\n")
    notes = gose(
        *training(data, tmp_path, "--features", features, "--validation", wrong, "--patience", 2)
    ).stderr
    best = json.loads((tmp_path / "card.json").read_text())["members"][0]["best_epoch"]
    assert "Kept 2 proteins out of training" in notes
    assert notes.count("Member 1, epoch") == best + 2 < 30


def test_features_from_another_recipe_are_refused(data, features, tmp_path):
    shutil.copytree(features, bare := tmp_path / "bare", ignore=shutil.ignore_patterns("*.json"))
    for source in (["--features", features], ["--features", bare, "--fasta", data / "p.fasta"]):
        notes = gose(*training(data, tmp_path, *source, "--layer", 5, "--layer", 6), ok=False).stderr
        assert "are not layers [5, 6]" in notes


def test_a_model_is_never_trained_over(trained, data, features):
    assert (
        "already holds a model" in gose(*training(data, trained[0], "--features", features), ok=False).stderr
    )


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("weights.safetensors", lambda content: content[:-1], "does not match its card"),
        ("card.json", lambda content: content[:50], "damaged"),
        (
            "card.json",
            lambda content: content.replace(b'"format_version": 2', b'"format_version": 99'),
            "later gose",
        ),
    ],
)
def test_a_damaged_bundle_is_refused(trained, tmp_path, file, change, message):
    shutil.copytree(trained[0], copy := tmp_path / "copy")
    (copy / file).write_bytes(change((copy / file).read_bytes()))
    with pytest.raises(ModelError, match=message):
        Predictor(copy)


def test_a_killed_embedding_goes_on(small_encoder, tmp_path):
    proteins = {f"p{i}": random_protein(120, i) for i in range(100)}
    command = [
        "embed",
        write_fasta(tmp_path / "p.fa", proteins),
        "-o",
        tmp_path,
        "--encoder",
        SMALL_ENCODER,
        "--device",
        "cpu",
    ]
    kill_when(lambda: has_cached_features(tmp_path / "features.resume"), *command)
    assert not list(tmp_path.glob("*.npz"))
    assert "Resuming with" in gose(*command).stderr
    stored = read_features(tmp_path, proteins)
    assert list(stored) == list(proteins)
    assert np.array_equal(
        [stored["p0"], stored["p99"]], list(small_encoder.embed([proteins["p0"], proteins["p99"]]))
    )
