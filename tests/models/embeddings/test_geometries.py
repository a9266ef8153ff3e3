"""The published losses, worked by hand."""

import pytest
import torch

from gose.models.embeddings import balls
from gose.models.embeddings.geometries import GEOMETRIES, Rows
from gose.models.embeddings.settings import Settings
from gose.ontology.shapes import SLOTS


def rows(centre, size=(), bump=()):
    return Rows(*(torch.tensor([part], dtype=torch.float) for part in (centre, size, bump)))


def geometry(method, **settings):
    return GEOMETRIES[method](Settings.of(method, **{"dimension": 2, "margin": 0} | settings))


def test_balls():
    g, c, d, v = geometry("el-embeddings", margin=-0.5), rows((0, 0), (1,)), rows((3, 4), (2,)), rows((3, 0))
    assert g.loss("subclass", c, d) == 5 + 1 - 2 + 0.5
    assert g.loss("some_right", c, v, d) == 4 + 1 - 2 + 0.5
    assert g.loss("some_left", v, d, c) == 4 - 1 - 2 + 0.5
    assert g.loss("disjoint", c, rows((0, 2), (2,))) == 1 + 2 - 2 + 0.5
    assert (g.loss("empty", d), g.loss("empty_some", v, d), g.loss("has_role", c, v)) == (2, 2, 0)
    assert g.negative_loss("some_right", c, rows((3, 3)), d) == 1 + 2 - 1 - 0.5


def test_the_published_intersection_loss_can_be_zero_for_a_false_axiom():
    g, unit, small = geometry("el-embeddings"), rows((0, 0), (1,)), rows((0, 0), (0.1,))
    assert g.loss("intersection", unit, unit, small) == 0
    assert g.violation("intersection", unit, unit, small).item() == pytest.approx(0.9)


def test_the_ball_around_an_intersection_holds_all_of_it():
    torch.manual_seed(0)
    a, b = (balls.Balls(torch.randn(200, 3) / 2, torch.rand(200) + 0.3) for _ in range(2))
    points = torch.randn(5000, 3)
    in_a, in_b, in_meet = (
        torch.cdist(points, x.centres) <= x.radii + slack
        for x, slack in ((a, 0), (b, 0), (balls.meet(a, b), 1e-5))
    )
    assert (in_a & in_b).any() and (in_a & in_b <= in_meet).all()
    assert (
        balls.meet(*(balls.Balls(torch.tensor([[x, 0.0]]), torch.tensor([5.0])) for x in (0.0, 6.0))).radii
        == 4
    )


def test_boxes():
    g, c, d = geometry("el-box"), rows((0, 0), (2, 2)), rows((3, 4), (2, 2))
    assert g.loss("subclass", c, d) == 5
    assert g.loss("some_right", c, rows((3, 0)), d) == 4
    assert g.loss("disjoint", c, d) == 1  # They overlap by 1 on the first axis alone.
    assert g.loss("intersection", c, rows((2, 2), (2, 2)), rows((1, 1), (1, 0.5))) == 0.5
    assert g.violation("disjoint", c, rows((0, 5), (2, 2))) < 0 < g.violation("disjoint", c, d)


def test_box2el():
    g = geometry("box2el", distance=3)
    c, d = rows((0, 0), (1, 1), (0, 1)), rows((5, 5), (1, 1), (4, 0))
    role = rows((0, 0, 5, 4), (1, 1, 1, 1))
    assert g.loss("some_right", c, role, d) == ((4 + 2) / 2) ** 2
    assert g.loss("some_left", role, d, c) == 4**2
    assert g.negative_loss("some_right", c, role, d) == (3 - 2) ** 2 + (3 - 0) ** 2
    assert (g.loss("domain", role, c), g.loss("range", role, d), g.loss("role_chain", role, role, role)) == (
        0,
        1,
        0,
    )


@pytest.mark.parametrize("method", GEOMETRIES)
def test_every_loss_has_one_value_for_each_axiom(method):
    g = geometry(method)
    made = {
        slot: Rows(*(torch.rand(7, w) for w in widths)) for slot, widths in zip("cr", g.widths(), strict=True)
    }
    for losses, shapes in ((g.loss, g.published), (g.negative_loss, g.negated)):
        assert {losses(shape, *map(made.get, SLOTS[shape])).shape for shape in shapes} == {(7,)}
