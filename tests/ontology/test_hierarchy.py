import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gose.ontology.hierarchy import Hierarchy

SIZE = 8
nodes = st.integers(0, SIZE - 1)
links = st.lists(st.tuples(nodes, nodes).filter(lambda pair: pair[0] > pair[1]), max_size=16)


def above(node, pairs):
    return {node}.union(*(above(parent, pairs) for child, parent in pairs if child == node))


@given(links, st.integers(0, 99))
def test_agrees_with_a_walk_up_the_graph(pairs, seed):
    hierarchy = Hierarchy(SIZE, pairs)
    closure = np.array([[other in above(node, pairs) for other in range(SIZE)] for node in range(SIZE)])
    scores = np.random.default_rng(seed).random((2, 3, SIZE))
    raised = hierarchy.propagate(scores)
    assert (hierarchy.ancestors.toarray() == closure).all()
    assert (raised == (scores[..., None] * closure).max(axis=-2)).all()
    assert (
        hierarchy.limit(scores, range(SIZE)) == np.where(closure, scores[..., None, :], 1).min(axis=-1)
    ).all()
    chosen = np.flatnonzero(scores[0, 0] > 0.7)
    assert hierarchy.closure(chosen).tolist() == np.flatnonzero(closure[chosen].any(axis=0)).tolist()
    assert set(hierarchy.parents_of(chosen)) == {parent for child, parent in pairs if child in chosen}
