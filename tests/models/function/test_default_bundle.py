"""What the bundle that ships promises, checked on its files."""

import doctest
import re

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import expit

from benchmarks.splits import Split
from gose import Predictor
from gose.formats.fasta import Record
from gose.models.function.bundle import DEFAULT_BUNDLE, load_bundle
from gose.models.function.ensemble import AGGREGATES, aggregates
from gose.models.function.proteins import Batch
from gose.models.function.scorer import UNNATURAL
from gose.prediction import Choices
from support import EXAMPLES, REAL_DATA, ROOT, example, needs_real_data, random_protein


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
    assert bundle.ensemble.size == len(bundle.info.card.members) >= 4


def test_each_member_is_a_model_of_go(bundle, tensors):
    go = bundle.info.ontology.subset(bundle.info.rows)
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
    hierarchy = bundle.info.ontology.subset(bundle.info.rows).hierarchy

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
        hidden = block(np.c_[inputs, np.zeros((len(inputs), len(bundle.info.card.clades)))], "first")
        hidden += block(hidden, "second")
        f = np.c_[(hidden @ weight("last.weight").T + weight("last.bias")) / 3, np.ones(len(features))]
        scores = expit(f @ (weight("centres") + weight("has_function")).T + np.abs(weight("signed_radii")))
        return [hierarchy.ancestors.multiply(row[:, None]).max(axis=0).toarray() for row in scores]

    members = np.array([member_scores(number) for number in range(bundle.ensemble.size)])
    logits = bundle.ensemble.raised(bundle.ensemble.logits(Batch([Record("")] * len(features), features)))
    for aggregate, scores in zip(AGGREGATES, aggregates(logits.permute(1, 2, 0)).numpy(), strict=True):
        scores = scores[:, bundle.ensemble.classes.searchsorted(bundle.info.rows)]
        np.testing.assert_allclose(scores, getattr(members, aggregate)(axis=0), atol=1e-6)
        assert (scores[:, hierarchy.children] <= scores[:, hierarchy.parents] + 1e-15).all()


def test_textbook_functions_of_the_example_proteins(predictor):
    known = {
        "myoglobin": "GO:0019825",
        "TEM-1": "GO:0016787",
        "GST26": "GO:0004364",
    }
    found = {p.id: {t.go_id for t in p.terms(ancestors=True)} for p in predictor.predict_fasta(EXAMPLES)}
    assert all(go_id in found[name] for name, go_id in known.items())
    assert known["GST26"] not in found["myoglobin"]


def test_shuffled_repetitive_and_tiny_sequences_get_no_confident_specific_term(predictor):
    shuffled = [
        "".join(np.random.default_rng(0).permutation(list(example(n)))) for n in ("myoglobin", "GST26")
    ]
    plain = ["M" + "Q" * 60, "GS" * 40, random_protein(80, 0, "KE")]
    *long, short, real = predictor.predict(
        [*shuffled, *plain, example("myoglobin")[:15], example("myoglobin")]
    )
    specific = [
        any(prediction.evidence(term.go_id).training_proteins < 5000 for term in prediction.terms(0.5))
        for prediction in (*long, short, real)
    ]
    assert specific == [False] * 6 + [True]
    assert all(p.evidence(t.go_id).training_proteins > 10_000 for p in (*long[2:], short) for t in p.terms())
    assert all(UNNATURAL in prediction.warnings for prediction in long[2:]) and not real.warnings


def test_the_members_spread_is_what_each_aggregate_scores(predictor):
    (mean,) = predictor.predict([example("GST26")])
    features = list(predictor.encoder.embed([mean.record.sequence]))
    for aggregate in AGGREGATES:
        (other,) = predictor.predict_features(iter([mean.record]), iter(features), Choices(aggregate))
        for term in mean.terms():
            evidence = mean.evidence(term.go_id)
            assert evidence.min < evidence.max and evidence.training_proteins >= 20
            assert other.score(term.go_id) == getattr(evidence, aggregate)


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
def test_the_cards_validation_figures_can_be_reproduced_and_are_calibrated(bundle, split):
    proteins = Split(REAL_DATA, split, bundle.info)
    scores = proteins.scores(bundle)
    stated = {aspect: figures["fmax"] for aspect, figures in bundle.info.card.accuracy[split].items()}
    assert {a: curve.f.max() for a, curve in proteins.truth.curves(scores).items()} == pytest.approx(
        stated, abs=2e-4
    )
    assert all(found.error < 0.05 for found in proteins.reliability(scores).values())


@needs_real_data
@pytest.mark.parametrize("taxon", [83333, 559292])
def test_no_term_remains_that_gos_own_tables_forbid(real_go, taxon):
    def table(name):
        return [line.split("\t") for line in (REAL_DATA / "go" / "taxon" / name).read_text().splitlines()[1:]]

    parent_of, lineage = {row[0]: row[1] for row in table("lineages.tsv")}, [str(taxon)]
    while lineage[-1] != "1":
        lineage.append(parent_of[lineage[-1]])
    own = {f"NCBITaxon:{node}" for node in lineage}
    own |= {f"NCBITaxon:Union_{row[0][-7:]}" for row in table("taxon_unions.tsv") if row[2] in lineage}
    own |= {name.replace(":Union_", "_Union:") for name in own}
    broken = [row[0] for row in table("only_in_taxon.tsv") if row[2] not in own]
    broken += [row[0] for row in table("never_in_taxon.tsv") if row[2] in own]
    columns = [position for position in map(real_go.find, broken) if position is not None]
    forbidden = {real_go.classes[row].id for row in real_go.hierarchy.ancestors[:, columns].nonzero()[0]}
    predictor = Predictor(taxon=taxon, taxon_data=REAL_DATA / "go" / "taxon", zero_shot=True, device="cpu")
    (prediction,) = predictor.predict([example("myoglobin")])
    assert prediction.forbidden(0) > 10
    assert not forbidden & {term.go_id for term in prediction.terms(0, ancestors=True)}
