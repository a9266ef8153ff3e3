import pytest

from gose.errors import InputError
from gose.formats.cafa import read_scores, read_weights
from support import stream


@pytest.mark.parametrize(
    "text",
    [
        "p1\tGO:0000001\t0.25\n",
        "AUTHOR Team\nMODEL 1\nKEYWORDS machine learning, neural network.\np1 GO:0000001 0.25\nEND\n",
        "protein;term;score\r\np1;go:0000001;0,25\r\n",
        "protein\tgo_id\taspect\tscore\tname\np1\tGO:0000001\tMF\t0.250\tone\n",
    ],
)
def test_layouts_of_predictions(text):
    assert list(read_scores(stream(text))) == [("p1", "GO:0000001", 0.25)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no predictions"),
        ("p1\tGO:000001\t0.5\np2\tGO:0000001\t0.5\n", "line 1"),
        ("p1\tGO:0000001\n", "score from 0 to 1"),
        ("p1\tGO:0000001\t25\n", "score from 0 to 1"),
        ("p1\tGO:0000001\tnan\n", "score from 0 to 1"),
        ("p1,GO:0000001,0,25\n", "score from 0 to 1"),
        ("p1\tGO:0000001\t1\np2\tGO:00", "line 2"),
        ("MODEL 1\np1\tGO:0000001\t1\nMODEL 2\n", "second MODEL"),
    ],
)
def test_bad_predictions_name_their_cause(text, message):
    with pytest.raises(InputError, match=message):
        list(read_scores(stream(text)))


def test_weights():
    text = "term\tia\nGO:0000001\t1.5\nGO:0000002\tinf\nGO:0000003\t-0.0\n"
    assert read_weights(stream(text)) == {"GO:0000001": 1.5, "GO:0000002": 0, "GO:0000003": 0}
    with pytest.raises(InputError, match="line 5"):
        read_weights(stream(text + "GO:0000004\tmuch\n"))
