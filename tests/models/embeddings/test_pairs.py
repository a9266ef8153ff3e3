import numpy as np
import pytest
from gensim.models import KeyedVectors
from goatools.obo_parser import GODag
from goatools.semantic import TermCounts, lin_sim, resnik_sim

from gose.errors import InputError
from gose.models.embeddings import corpora
from gose.models.embeddings.classifier import PairClassifier
from gose.models.embeddings.contenders import contenders
from gose.models.embeddings.embedding import embed
from gose.models.embeddings.pairs import known_pairs, neighbours, score_pairs
from gose.models.embeddings.ranking import evaluate
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.similarity import Similarity
from gose.models.embeddings.walks import Walker
from gose.ontology import tasks
from gose.ontology.facts import HAS_FUNCTION, Facts, entity
from gose.ontology.names import short_id
from gose.ontology.readers import read_ontology
from support import owl

TREE = owl("".join(f"SubClassOf(:c{i} :c{(i - 1) // 3})" for i in range(1, 40)))


def sentences(method, ontology, facts, **settings):
    corpus = corpora.CORPORA[method](ontology, facts, Settings.of(method, **settings))
    return {" ".join(map(short_id, sentence)) for sentence in corpus.sentences(np.random.default_rng(0))}


@pytest.mark.parametrize(("method", "similar"), [("resnik", resnik_sim), ("lin", lin_sim)])
def test_similarity_agrees_with_goatools(method, similar, tmp_path):
    ids, random = ["GO:0003674", *(f"GO:{i:07}" for i in range(1, 20))], np.random.default_rng(0)
    terms = (
        f"[Term]\nid: {name}\nname: t{i}\nnamespace: molecular_function\n"
        + f"is_a: {ids[(i - 1) // 2]}\n" * (i > 0)
        for i, name in enumerate(ids)
    )
    (file := tmp_path / "tree.obo").write_text("format-version: 1.2\n\n" + "\n".join(terms))
    sets = {f"p{i}": set(random.choice(ids[3:], 1 + i % 3).tolist()) for i in range(12)}
    counts, ontology = TermCounts(dag := GODag(str(file), prt=None), sets), read_ontology(file)
    facts = Facts({entity(p): set(map(ontology.find, names)) for p, names in sets.items()})
    pairs, expected = [(p, q) for p in sets for q in sets], []
    for p, q in pairs:
        table = np.array([[similar(a, b, dag, counts) or 0 for b in sets[q]] for a in sets[p]])
        expected.append((table.max(axis=0).mean() + table.max(axis=1).mean()) / 2)
    found = score_pairs(Similarity(ontology, facts, method), ontology, [tuple(map(entity, p)) for p in pairs])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_walks_follow_edges_evenly_and_stop_at_a_dead_end():
    walker = Walker([("a", "r", "b"), ("a", "s", "c"), ("b", "r", "a")])
    walks = ["".join(walk) for walk in walker.walks(400, 2, np.random.default_rng(0))]
    assert set(walks) == {"arbra", "asc", "brarb", "brasc"} and 170 < walks.count("asc") < 230


def test_the_sentences_of_each_method():
    ontology = owl(
        "SubClassOf(:A :B) SubClassOf(:B :C) SubClassOf(:A ObjectSomeValuesFrom(:r :C)) ClassAssertion(:A :a)"
        'AnnotationAssertion(rdfs:label :A "Big cat")'
    )
    p, q, far = map(entity, ("p", "q", "far"))
    facts = Facts({p: {"http://e/B"}}, [(p, q), (far, q)])
    logical = sentences("onto2vec", ontology, facts)
    assert {
        "A SubClassOf r some C",
        "A SubClassOf C",
        "a Type C",
        "p hasFunction C",
        "q interacts p",
    } <= logical
    assert sentences("opa2vec", ontology, facts) - logical == {"A label big cat"}
    assert {"a type C", f"p {short_id(HAS_FUNCTION)} C"} <= sentences(
        "walking-rdf-and-owl", ontology, facts, length=1, walks=50
    )
    assert {"big cat sub class of b", "A sub class of b"} <= sentences(
        "owl2vec-star", ontology, Facts(), length=1, mix=True, walks=50
    )
    assert sentences("smudge-p-vec", ontology, facts) == {"p B C"}
    assert sentences("smudge-e-vec", ontology, facts) == {"p B C", "q B C", "far B C"}


def test_pretrained_words_draw_classes_together_and_gensim_reads_the_export(tmp_path):
    ontology = owl(
        "".join(f'AnnotationAssertion(rdfs:label :{c} "{c}") SubClassOf(:{c} :top)' for c in "abcd")
    )
    (words := tmp_path / "words.txt").write_text("4 2\na 9 0\nc 9 0\nb 0 9\nd 0 9\n")
    trained = embed(ontology, "owl2vec-star", pretrained=str(words), dimension=2, epochs=1, walks=1)
    assert [neighbours(trained.cosines, ontology, name, 1)[0][0][-1] for name in "abcd"] == [*"cdab"]
    (exported := tmp_path / "vectors.txt").write_text("".join(trained.word2vec()))
    assert KeyedVectors.load_word2vec_format(str(exported)).most_similar("http://e/a")[0][0] == "http://e/c"
    with pytest.raises(InputError, match="--dimension 2"):
        embed(ontology, "opa2vec", pretrained=str(words))


def test_a_classifier_learns_pairs_of_unlike_things():
    classes = {
        entity(f"{kind}{i}"): {f"http://e/c{first + i % 4 * 3}"}
        for kind, first in (("d", 13), ("g", 25))
        for i in range(40)
    }
    pairs = [(entity(f"d{i}"), entity(f"g{j}")) for i in range(40) for j in range(40) if i % 4 == 3 - j % 4]
    task = tasks.associations(TREE, Facts(classes), pairs)
    trained = embed(TREE, "smudge", task.facts, dimension=16)
    classifier = PairClassifier(trained.cosines, known_pairs(task.pairs, trained.cosines.names, TREE))
    assert evaluate(trained.rankers(task), task)[1].auc < 0.8 < 0.95 < evaluate([classifier], task)[1].auc


def test_a_name_that_the_projection_lost_has_no_vector_and_ranks_last():
    ontology = owl("SubClassOf(:A :B) SubClassOf(:B :C) SubClassOf(ObjectUnionOf(:C :D) :E)")
    trained = embed(ontology, "transe", projection="taxonomy", epochs=1)
    with pytest.raises(InputError, match="learned nothing about 'E'"):
        trained.vector("E")
    task = tasks.deduction(ontology)
    assert sorted(a[-1] + b[-1] for _, (a, b) in task.test) == ["AC", "AE", "BE"]
    assert evaluate(trained.models, task)[0].median_rank == 3.5


def test_shared_settings_go_to_the_methods_that_have_them():
    found = dict(contenders(["All", "walks:projection=RDF,window=2"], {"window": 7}, "interactions"))
    assert (found["onto2vec"].window, found["walks:projection=RDF,window=2"].window, found["lin"]) == (
        7,
        2,
        None,
    )
    with pytest.raises(InputError, match="None of these methods has the setting window"):
        contenders(["transe"], {"window": 7}, "deduction")
    with pytest.raises(InputError, match="and so the answers"):
        contenders(["Onto2Vec"], {}, "deduction")
