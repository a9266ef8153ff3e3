import doctest

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from gose.errors import InputError, ModelError
from gose.models.embeddings.embedding import Embedding, embed
from gose.models.embeddings.ranking import evaluate, mean_ranks, measures
from gose.models.embeddings.sampling import Corrupter
from gose.models.embeddings.settings import DEFAULTS
from gose.models.embeddings.table import AxiomTable
from gose.ontology import tasks
from gose.ontology.axioms import BOTTOM, And, Some, SubClassOf
from gose.ontology.closure import Closure
from gose.ontology.facts import Facts, entity, undirected
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import SLOTS
from support import ROOT, owl

LOGICAL = ("el-embeddings", "el-box", "box2el", "falcon")
TREE = owl("".join(f"SubClassOf(:c{i} :c{(i - 1) // 3})" for i in range(1, 121)))


@pytest.mark.parametrize("method", DEFAULTS)
def test_a_seed_repeats_and_a_saved_embedding_loads(family, method, tmp_path):
    facts = Facts({entity("Ann B"): {family.find("Mother")}}, [(entity("Ann B"), entity("Bo"))])
    first, again, other = (
        embed(family, method, facts, epochs=3, models=2, seed=s, device="cpu") for s in (1, 1, 2)
    )
    first.save(tmp_path)
    loaded = Embedding.load(tmp_path, family)
    assert [*loaded.word2vec(1)] == [*again.word2vec(1)] != [*other.word2vec(1)]
    assert not np.array_equal(loaded.vector("Ann B"), loaded.vector("Ann B", model=1))
    assert loaded.facts == facts
    with pytest.raises(InputError, match="another ontology"):
        Embedding.load(tmp_path, family.with_axioms(family.axioms[1:]))
    with pytest.raises(InputError, match="already holds"):
        other.save(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"")
    with pytest.raises(ModelError, match="damaged"):
        Embedding.load(tmp_path, family)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
@pytest.mark.parametrize("method", [*LOGICAL, "transe", "cate"])
def test_a_gpu_trains_what_the_cpu_does(family, method):
    vectors = [embed(family, method, epochs=3, device=device).vector("Mother") for device in ("cpu", "cuda")]
    np.testing.assert_allclose(*vectors, atol=0.05)


@pytest.mark.parametrize("dele", [False, True])
@pytest.mark.parametrize("method", LOGICAL)
def test_each_method_deduces_the_ancestors_in_a_tree(method, dele):
    task = tasks.deduction(TREE)
    trained = embed(TREE, method, dele=dele, epochs=150, dimension=16, learning_rate=0.02)
    assert evaluate(trained.models, task)[1].auc > 0.75


@pytest.mark.parametrize("method", ["cate", "order", "transe", "dl2vec", "owl2vec-star"])
def test_a_graph_or_a_corpus_keeps_a_tree(method):
    trained = embed(
        TREE, method, epochs=300 if "projection" in DEFAULTS[method] or method == "cate" else 10, dimension=16
    )
    assert evaluate(trained.models, tasks.deduction(TREE))[1].auc > 0.75


@pytest.mark.parametrize(
    "method", [name for name in DEFAULTS if name not in ("cate", "order", "smudge-p-vec")]
)
def test_each_method_predicts_interactions_within_groups(method):
    pairs = [(entity(f"p{i}"), entity(f"p{j}")) for i in range(40) for j in range(i) if i % 4 == j % 4]
    classes = {entity(f"p{i}"): {f"http://e/c{40 + 20 * i}"} for i in range(4)} if "smudge" in method else {}
    task = tasks.interactions(
        TREE if classes else owl("SubClassOf(:A :B)"), Facts(classes, undirected(pairs))
    )
    epochs = 20 if "window" in DEFAULTS[method] else 10 if method == "conve" else 200
    rate = 0.02 if method in LOGICAL else None
    trained = embed(task.training, method, task.facts, epochs=epochs, dimension=16, learning_rate=rate)
    assert evaluate(trained.models, task)[1].auc > 0.9


def test_dele_draws_no_negative_that_is_entailed(family):
    ontology = family.with_axioms(
        [*family.axioms, SubClassOf(family.find("Mother"), Some(family.roles[0], family.find("Male")))]
    )
    reasoner, generator = Reasoner(ontology), torch.Generator().manual_seed(0)
    table = AxiomTable(reasoner.forms.axioms(), [*list(SLOTS)[:4], "disjoint"], ontology.classes)

    def entailed(closure):
        corrupt, found = Corrupter(table.names, closure), []
        for shape, rows in table.rows.items():
            for form in table.names.forms(shape, corrupt(shape, rows.repeat(30, 1), generator)):
                found.append(
                    reasoner.entails(
                        SubClassOf(And(form.names), BOTTOM) if shape == "disjoint" else form.axiom()
                    )
                )
        return found

    assert any(entailed(None))
    assert len(filtered := entailed(Closure(reasoner))) > 200 and not any(filtered)


def test_ties_get_their_mean_rank_and_the_target_is_never_filtered():
    scores = torch.tensor([[0.0, 0, 0, 0, 0], [5, 4, 4, 3, 9]])
    removed = torch.tensor([[False] * 5, [False, True, False, False, True]])
    found = mean_ranks(scores, torch.tensor([0, 1]), removed)
    assert found.tolist() == [[3, 5], [2.5, 4]]
    result = measures("", "", found.numpy())
    aucs = roc_auc_score([1, 0, 0, 0, 0], [0] * 5), roc_auc_score([0, 1, 0, 0], [5, 4, 4, 3])
    assert (result.mean_rank, result.hits_1, result.hits_10, result.auc) == (2.75, 0, 1, np.mean(aucs))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "transformer"}, "not a method"),
        ({"t_norm": "product"}, "el-embeddings has no setting t-norm"),
        ({"method": "resnik"}, "makes no vectors"),
        ({"method": "smudge"}, "Give --annotations"),
        ({"method": "transe", "projection": "rdf", "saturate": True}, "rdf has no option saturate"),
        ({"dimension": 0}, "--dimension"),
        ({"learning_rate": 1e38, "epochs": 9}, "diverged"),
    ],
)
def test_mistakes_are_explained(family, settings, message):
    with pytest.raises(InputError, match=message):
        embed(family, **settings)


def test_the_manual_runs_as_printed(monkeypatch):
    monkeypatch.chdir(ROOT)
    outcome = doctest.testfile("docs/ontology.md", module_relative=False)
    assert outcome.attempted and not outcome.failed
