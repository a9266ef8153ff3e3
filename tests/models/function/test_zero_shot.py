"""Zero-shot classes and `gose model update`, on the bundle that ships."""

from dataclasses import replace

import numpy as np
import pytest

from gose import Predictor
from gose.errors import InputError
from gose.formats.writers import FORMATS, Options
from gose.models.function.bundle import DEFAULT_BUNDLE, load_bundle
from gose.models.function.update import update_bundle
from gose.ontology.definitions import read_definition
from gose.ontology.go import GeneOntology, GoClass
from gose.prediction import Choices
from support import EXAMPLES, RARE, SMALL_GO, example, gose

OXYGEN, HEME, TRANSPORT, GST = "GO:0019825", "GO:0020037", "GO:0015671", "GO:0004364"


@pytest.fixture(scope="module")
def score(predictor):
    """Myoglobin's prediction, for any choices."""
    (plain,) = predictor.predict([example("myoglobin")])
    features = list(predictor.encoder.embed([plain.record.sequence]))
    return lambda **choices: next(
        predictor.predict_features(iter([plain.record]), iter(features), Choices(**choices))
    )


def test_zero_shot_terms_are_marked_stay_under_their_parents_and_change_no_other(score):
    plain, wide = score(), score(zero_shot=True)
    for threshold, ancestors in ((0.001, True), (None, False)):
        terms = wide.terms(threshold, ancestors=ancestors)
        assert [t for t in terms if t.source != "zero-shot"] == plain.terms(threshold, ancestors=ancestors)
    guesses = [term for term in wide.terms(0.001, ancestors=True) if term.source == "zero-shot"]
    assert len(guesses) > 100 and "'" in wide.evidence(guesses[0].go_id).axiom
    scores, hierarchy = np.zeros(len(wide.model.ontology)), wide.model.ontology.hierarchy
    scores[wide.scores.classes] = wide.scores.points[:, 0]
    assert (scores[hierarchy.children] <= scores[hierarchy.parents]).all()


def test_a_class_that_is_asked_for_gets_the_same_score_and_is_never_guessed_to_be_zero(score):
    wide = score(zero_shot=True)
    some = [term.go_id for term in wide.terms(0.001, ancestors=True) if term.source == "zero-shot"][::50]
    asked = score(terms=(*some, RARE))
    assert [asked.score(go_id) for go_id in some] == [wide.score(go_id) for go_id in some]
    assert {term.go_id for term in asked.terms(0, among=[*some, RARE])} == {*some, RARE}
    with pytest.raises(InputError, match="not a trained class"):
        score().score(RARE)


def test_a_format_marks_a_zero_shot_term_or_shows_its_score_or_leaves_it_out(score, taxa):
    wide = score(zero_shot=True)
    wide = replace(wide, record=taxa.assign(wide.record, taxa.find(1)))
    guess = next(term for term in wide.terms(0.01) if term.source == "zero-shot" and term.aspect == "BP")
    for name in FORMATS.keys() - {"gff3"}:
        text = "".join(FORMATS[name].write([wide], Options(wide.model, 0.01)))
        lines = [line for line in text.splitlines() if guess.go_id in line]
        assert bool(lines) == (name in ("tsv", "csv", "jsonl", "gaf", "cafa")) or name == "deepgo2-bp", name
        assert not (lines and FORMATS[name].marks) or any("zero-shot" in line for line in lines)


def test_a_new_release_adds_replaces_and_drops_classes(predictor, score, tmp_path):
    old, plain = predictor.model.ontology, score()
    oxygen = old.classes[old.index[OXYGEN]]
    changed = {OXYGEN: replace(oxygen, id="GO:9000010", is_a=("GO:9000011",))}
    added = [
        GoClass("GO:9000011", "between", "MF", oxygen.is_a),
        GoClass("GO:9000012", "new", "MF", ("GO:9000010", HEME)),
    ]
    classes = [changed.get(c.id, c) for c in old.classes if c.id not in (GST, RARE)] + added
    release = GeneOntology(classes[::-1], "2099-01-01", aliases={OXYGEN: "GO:9000010", RARE: HEME})
    changes = update_bundle(load_bundle(DEFAULT_BUNDLE), tmp_path, release, [], predictor.encoder)
    assert (changes.replaced, changes.dropped) == ({OXYGEN: "GO:9000010", RARE: HEME}, [GST])
    updated = Predictor(tmp_path, zero_shot=True, device="cpu")
    assert updated.check() < 1e-4 and updated.model.id != predictor.model.id
    (moved,) = updated.predict([example("myoglobin")])
    assert moved.score("GO:9000010") == moved.score("GO:9000011") == plain.score(OXYGEN)
    assert [moved.score(i) for i in (HEME, TRANSPORT)] == [plain.score(i) for i in (HEME, TRANSPORT)]
    assert 0.01 < moved.score("GO:9000012") <= moved.score(HEME)
    assert [t.source for t in moved.terms(0, among=["GO:9000012"])] == ["zero-shot"]


def test_your_own_class_ranks_the_protein_that_fits_it_first(tmp_path):
    definition = f"LAB:1 heme in transport = {HEME} and (part_of some {TRANSPORT})"
    gose("model", "update", "--define", definition, "-o", tmp_path)
    rows = [
        line.split("\t")
        for line in gose("predict", EXAMPLES, "--model", tmp_path, "--term", "LAB:1").stdout.splitlines()[1:]
    ]
    assert [row[1:3] + row[4:6] for row in rows] == [["LAB:1", "MF", "heme in transport", "zero-shot"]] * 4
    assert float(rows[0][3]) > 10 * max(float(row[3]) for row in rows[1:]) and rows[0][0] == "myoglobin"
    assert (
        rows[0][11]
        == f"EquivalentTo: 'heme binding' ({HEME}) and part_of some 'oxygen transport' ({TRANSPORT})"
    )
    slim = gose(
        "model", "update", "--model", tmp_path, "--ontology", SMALL_GO, "-o", tmp_path / "new", ok=False
    )
    assert "not a slim" in slim.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GO:0016301 and part_of some GO:0005737", "not a definition"),
        ("GO:1234567 = GO:0016301", "is GO's"),
        ("LAB:1 = part_of some GO:0005737", "needs a genus"),
        ("LAB:1 = GO:0016301 and GO:0005737", "in one aspect"),
        ("LAB:1 = GO:0016301 and likes some GO:0005737", "part_of, regulates"),
        ("LAB:1 = GO:0016301 and part_of some GO:9000004", "not the id of a live class"),
    ],
)
def test_a_bad_definition_is_explained(small_model, text, message):
    with pytest.raises(InputError, match=message):
        read_definition(text, small_model.ontology)
