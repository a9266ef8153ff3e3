import pytest

from gose.errors import InputError
from support import prediction_of

HEXOKINASE, KINASE, TRANSFERASE, CATALYTIC = "GO:0004396", "GO:0016301", "GO:0016740", "GO:0003824"


@pytest.fixture
def prediction(small_model):
    return prediction_of(
        small_model, "p", {HEXOKINASE: 0.4, KINASE: 0.7, "GO:0016310": 0.3, "GO:0005829": 0.9}
    )


def test_default_terms_are_the_most_specific_at_each_aspects_threshold_best_first(prediction):
    assert prediction.terms() == [
        ("GO:0005829", "CC", 0.9, "cytosol", "model"),
        (KINASE, "MF", 0.7, "kinase activity", "model"),
        ("GO:0016310", "BP", 0.3, "phosphorylation", "model"),
    ]


def test_a_threshold_is_inclusive_and_covers_all_aspects(prediction):
    assert [term.go_id for term in prediction.terms(0.4)] == ["GO:0005829", HEXOKINASE]


def test_parents_come_first_among_equal_scores(prediction):
    found = [term.go_id for term in prediction.terms(ancestors=True) if term.aspect == "MF"]
    assert found == [CATALYTIC, TRANSFERASE, KINASE]


def test_score_of_one_class(prediction):
    assert (prediction.score(TRANSFERASE), prediction.score("GO:0016020")) == (0.7, 0)
    with pytest.raises(InputError, match="not a live class"):
        prediction.score("GO:0000000")


@pytest.mark.parametrize("threshold", [50, -0.1, float("nan")])
def test_a_threshold_outside_the_scale_is_refused(prediction, threshold):
    with pytest.raises(InputError, match="between 0 and 1"):
        prediction.terms(threshold)
