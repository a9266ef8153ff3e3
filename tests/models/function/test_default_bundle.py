"""What the bundle that ships promises, checked on its files."""

import doctest
import re

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import sparse
from scipy.special import expit

from gose.formats.annotations import read_annotations
from gose.models.encoder.store import read_features
from gose.models.evaluation import GroundTruth, label_matrix
from gose.models.function.bundle import DEFAULT_BUNDLE, load_bundle
from support import EXAMPLES, REAL_DATA, ROOT, needs_real_data, random_protein


@pytest.fixture(scope="module")
def bundle():
    return load_bundle(DEFAULT_BUNDLE)


@pytest.fixture(scope="module")
def tensors():
    stored = load_file(DEFAULT_BUNDLE / "weights.safetensors")
    return {name: values.astype(float) * stored.get(f"{name}.scale", 1) for name, values in stored.items()}


@pytest.fixture(scope="module")
def features(predictor):
    return np.stack(list(predictor.encoder.embed(random_protein(80, seed) for seed in range(4))))


def test_size_and_members(bundle):
    assert sum(file.stat().st_size for file in DEFAULT_BUNDLE.iterdir()) <= 40_000_000
    assert len(bundle.ensemble.members) == len(bundle.info.card.members) >= 4


def test_each_member_is_a_model_of_go(bundle, tensors):
    go = bundle.info.ontology
    subs, sups = np.array([(i, go.index[parent]) for i, c in enumerate(go.classes) for parent in c.is_a]).T
    swapped = np.random.default_rng(1).integers(len(go), size=len(subs))
    false = ~go.taxonomy.ancestors[subs, swapped]
    for number, facts in enumerate(bundle.info.card.members):
        centres, radii = (
            tensors[f"members.{number}.centres"],
            np.abs(tensors[f"members.{number}.signed_radii"]),
        )
        asserted, not_entailed = (
            np.mean(np.linalg.norm(centres[c] - centres[d], axis=1) + radii[c] - radii[d] <= 0.1)
            for c, d in ((subs, sups), (subs[false], swapped[false]))
        )
        assert asserted >= 0.9
        assert not_entailed <= 0.03
        assert facts.geometry.asserted == pytest.approx(asserted, abs=1e-4)


def test_scores_are_the_published_formula_on_those_same_balls(bundle, tensors, features):
    def member_scores(number):
        def weight(name):
            return tensors[f"members.{number}.{name}"]

        def block(x, name):
            x = np.maximum(x @ weight(f"{name}.weight").T + weight(f"{name}.bias"), 0)
            x = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
            return x * weight(f"{name}_norm.weight") + weight(f"{name}_norm.bias")

        inputs = (
            (features - tensors["whitening.mean"]) / tensors["whitening.spread"] @ tensors["whitening.matrix"]
        )
        hidden = block(inputs, "first")
        hidden += block(hidden, "second")
        f = np.c_[(hidden @ weight("last.weight").T + weight("last.bias")) / 3, np.ones(len(features))]
        scores = expit(f @ (weight("centres") + weight("has_function")).T + np.abs(weight("signed_radii")))
        return [
            bundle.info.ontology.hierarchy.ancestors.multiply(row[:, None]).max(axis=0).toarray()
            for row in scores
        ]

    members = np.array([member_scores(number) for number in range(len(bundle.ensemble.members))])
    hierarchy = bundle.info.ontology.hierarchy
    for aggregate in ("mean", "min", "max"):
        scores = bundle.ensemble.scores(features, aggregate)
        np.testing.assert_allclose(scores, getattr(members, aggregate)(axis=0), atol=1e-9)
        assert (scores[:, hierarchy.children] <= scores[:, hierarchy.parents]).all()


def test_textbook_functions_of_the_example_proteins(predictor):
    known = {
        "myoglobin": "GO:0019825",
        "TEM-1": "GO:0016787",
        "GST26": "GO:0004364",
    }
    found = {p.id: {t.go_id for t in p.terms(ancestors=True)} for p in predictor.predict_fasta(EXAMPLES)}
    assert all(go_id in found[name] for name, go_id in known.items())
    assert known["GST26"] not in found["myoglobin"]


def test_scores_do_not_depend_on_neighbours(predictor):
    protein, others = random_protein(90, 0), [random_protein(20 + seed, seed) for seed in range(40)]
    (alone,), among = (
        predictor.predict([protein]),
        predictor.predict([*others[:35], "", protein, *others[35:]]),
    )
    assert among[35].record.skipped
    assert among[36].terms(0, ancestors=True) == alone.terms(0, ancestors=True)


def test_the_python_page_runs_as_printed():
    outcome = doctest.testfile(
        str(ROOT / "docs" / "python.md"), module_relative=False, optionflags=doctest.ELLIPSIS
    )
    assert outcome.attempted and not outcome.failed


def test_the_model_card_page_is_about_these_weights(bundle):
    page = (ROOT / "docs" / "model-card.md").read_text()
    assert set(re.findall(rf"{bundle.info.card.name}-[0-9a-f]{{8}}", page)) == {bundle.info.id}


@needs_real_data
@pytest.mark.parametrize("split", ["valid_remote", "valid_typical"])
def test_the_cards_validation_figures_can_be_reproduced(bundle, real_go, split):
    terms = read_annotations(REAL_DATA / "benchmark" / f"{split}.tsv.gz").terms
    stored = read_features(REAL_DATA / "embeddings", terms)
    scores = np.zeros((len(terms), len(real_go)))
    columns = [real_go.index[go_id] for go_id in bundle.info.ontology.index]
    scores[:, columns] = bundle.ensemble.scores(np.stack([stored[name] for name in terms])).round(3)
    curves = GroundTruth(label_matrix(list(terms), terms, real_go), real_go).curves(sparse.csr_array(scores))
    stated = {aspect: figures["fmax"] for aspect, figures in bundle.info.card.accuracy[split].items()}
    assert {aspect: curve.f.max() for aspect, curve in curves.items()} == pytest.approx(stated, abs=1e-4)
