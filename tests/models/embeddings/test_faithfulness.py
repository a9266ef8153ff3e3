"""A checked model is a model: its regions or memberships are tested here without the checker."""

import numpy as np
import pytest
import torch

from gose.models.embeddings import region_training
from gose.models.embeddings.circuit import T_NORMS, Circuit
from gose.models.embeddings.embedding import embed
from gose.models.embeddings.geometries import GEOMETRIES
from gose.ontology.axioms import Not, Only, Or, Some
from support import owl

THREE_WAY = owl("""
    EquivalentClasses(:X ObjectIntersectionOf(:A :B)) EquivalentClasses(:Y ObjectIntersectionOf(:B :C))
    EquivalentClasses(:Z ObjectIntersectionOf(:A :C)) DisjointClasses(:X :Y :Z)
    ClassAssertion(:X :x) ClassAssertion(:Y :y) ClassAssertion(:Z :z)""")
STRICT = {"strict": True, "dimension": 2, "epochs": 500, "learning_rate": 0.03, "device": "cpu"}


@pytest.mark.parametrize("method", GEOMETRIES)
def test_the_family_reaches_a_checked_model(family, method):
    embedding = embed(family, method, **STRICT)
    (check,), (model,) = embedding.check(), embedding.models
    assert check.is_model

    def within(points, centre, size):
        offsets = np.abs(points - centre.numpy())
        return (
            np.hypot(*offsets.T) <= size.item() if len(size) == 1 else (offsets <= size.numpy()).all(axis=1)
        )

    points = np.random.default_rng(0).uniform(-3, 3, (200_000, 2))
    (centres, sizes, _), (roles, ends, _) = model.tables.values()
    region = {family.label(name): (centres[i], sizes[i]) for i, name in enumerate(model.names.classes)}
    of = {label: within(points, *each) for label, each in region.items()}
    assert of["Father"].any() and of["Mother"].any() and not (of["Male"] & of["Female"]).any()
    assert ((of["Male"] | of["Female"] | of["Parent"]) <= of["Person"]).all()
    assert (of["Father"] == of["Male"] & of["Parent"]).all() and (
        of["Mother"] == of["Female"] & of["Parent"]
    ).all()
    if method == "box2el":
        has_child = within(points, roles[0, :2], ends[0, :2])
        has_person = has_child & (within(points, roles[0, 2:], ends[0, 2:]) & of["Person"]).any()
        assert (of["Parent"] <= has_child).all()
    else:
        has_person = within(points + roles[0].numpy(), *region["Person"])
    assert (has_person <= of["Parent"]).all()

    sizes[model.names.index["c"][family.find("Father")]] += 1e-3
    assert not embedding.check()[0].is_model


@pytest.mark.parametrize("method", GEOMETRIES)
def test_three_way_disjointness_has_no_model_in_balls_or_boxes(method, monkeypatch):
    monkeypatch.setattr(region_training, "_ATTEMPTS", 1)
    (check,) = embed(THREE_WAY, method, **STRICT).check()
    assert check.failing and not check.is_model


@pytest.mark.parametrize("t_norm", T_NORMS)
def test_falcon_finds_a_model_of_three_way_disjointness(t_norm):
    embedding = embed(THREE_WAY, "falcon", strict=True, t_norm=t_norm, epochs=400, device="cpu")
    (model,) = embedding.models
    assert embedding.check()[0].is_model
    a, b, c, x, y, z = model.logits(model.tensors["classes"][:6, None], model.elements) > 0
    assert [each.tolist() for each in (x, y, z)] == [each.tolist() for each in (a & b, b & c, a & c)]
    assert (x.int() + y + z).max() == 1 and x[6] and y[7] and z[8]


def test_strict_training_covers_roles_individuals_and_empty_classes():
    ontology = owl("""
        SubClassOf(:A ObjectSomeValuesFrom(:r :B)) SubObjectPropertyOf(:r :s) TransitiveObjectProperty(:s)
        ObjectPropertyDomain(:s :D) ObjectPropertyRange(:r :R) ObjectPropertyAssertion(:r :a :b)
        SubClassOf(:Void :A) SubClassOf(:Void :B) DisjointClasses(:A :B)""")
    embedding = embed(ontology, "box2el", **STRICT)
    assert embedding.check()[0].is_model and embedding.models[0].empty == {"http://e/Void"}
    for entailed in ("a Type D", "b Type R", "A SubClassOf s some R", "Void SubClassOf Nothing"):
        assert embedding.entails(entailed).min == 1, entailed


def test_an_axiom_that_a_method_cannot_use_is_counted_and_never_holds():
    ontology = owl("SubClassOf(:A :B) SubClassOf(:A ObjectAllValuesFrom(:r :B)) FunctionalObjectProperty(:r)")
    for method, unused in (("el-box", 2), ("falcon", 1)):
        embedding = embed(ontology, method, strict=True, epochs=100)
        assert len(embedding.unused) == unused and set(embedding.unused) <= set(embedding.check()[0].failing)


def test_an_ensemble_scores_what_is_entailed_above_what_is_not(family):
    embedding = embed(family, "falcon", models=5, device="cpu")
    entailed = [
        f"{who} SubClassOf {what}"
        for who in ("Father", "Mother")
        for what in ("Person", "hasChild some Thing")
    ]
    yes = np.array([embedding.entails(text) for text in (*entailed, "Father DisjointWith Mother")])
    no = np.array(
        [*map(embedding.entails, ("Parent SubClassOf hasChild some Person", "Male SubClassOf Parent"))]
    )
    assert (yes[:, :2].min(axis=0) > no[:, :2].max(axis=0)).all()


@pytest.mark.parametrize(
    ("t_norm", "expected"),
    [("product", (0.92, 0.54, 0.76)), ("minimum", (0.8, 0.6, 0.7)), ("lukasiewicz", (1, 0.5, 0.9))],
)
def test_memberships_worked_by_hand(t_norm, expected):
    circuit = Circuit([Or(("A", "B")), Some("r", "B"), Only("r", Not("A"))])
    classes, links = torch.tensor([[0.8, 0.0], [0.6, 0.9]]), torch.tensor([[[0.3, 0.6], [0.0, 0.0]]])
    assert circuit(classes, links, T_NORMS[t_norm])[:, 0].tolist() == pytest.approx(expected)
