import pytest
import torch

from gose.models.embeddings.balls import Balls, Subsumptions, gap, intersection_loss, overhang
from gose.models.embeddings.table import AxiomTable
from gose.ontology.normalize import normalize
from gose.ontology.shapes import SLOTS


def ball(x, y, radius):
    return Balls(torch.tensor([[x, y]], dtype=torch.float), torch.tensor([radius], dtype=torch.float))


def test_measures_worked_by_hand():
    small, large = ball(3, 4, 1), ball(0, 0, 7)
    assert (overhang(small, large), overhang(large, small), gap(small, ball(0, 0, 2))) == (-1, 11, 2)
    assert overhang(small.moved(torch.tensor([3.0, 4.0])), large) == 4
    assert intersection_loss(ball(0, 0, 2), ball(3, 0, 2), ball(1.5, 0, 1)) == 0
    assert intersection_loss(ball(0, 0, 1), ball(3, 0, 1), ball(0, 0, 1)) == pytest.approx(1 + 0 + 2)


def test_every_normal_form_of_the_ontology_gets_rows(small_go):
    table = AxiomTable(normalize(small_go.axioms()).axioms(), SLOTS, list(small_go.index))
    assert table.names.classes[len(small_go) :] == ["(regulates some GO:0016310)"]
    assert table.names.forms("disjoint", table.rows["disjoint"]) == [
        ("disjoint", ("GO:0003824", "GO:0005488"))
    ]
    assert [len(table.rows[shape]) for shape in ("subclass", "some_right", "some_left")] == [15, 3, 1]


def test_subsumption_follows_is_a_but_not_part_of(small_go):
    pairs = [("GO:0004396", "GO:0003824"), ("GO:0003824", "GO:0004396"), ("GO:0005829", "GO:0005737")]
    subs, sups = torch.tensor([[small_go.index[i] for i in pair] for pair in pairs]).T
    assert Subsumptions(small_go.taxonomy).entailed(subs, sups).tolist() == [True, False, False]
