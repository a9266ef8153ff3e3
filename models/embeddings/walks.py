"""Random walks along a graph's outgoing edges."""

from collections.abc import Iterator, Sequence

import numpy as np

from gose.ontology.projections.graph import Triple

_TOKENS_AT_ONCE = 2**20


class Walker:
    def __init__(self, triples: Sequence[Triple]) -> None:
        tokens = sorted({name for triple in triples for name in triple})
        index = {name: i for i, name in enumerate(tokens)}
        edges = np.array([index[name] for triple in triples for name in triple], dtype=np.int64).reshape(
            -1, 3
        )
        self._tokens, self._edges = np.array(tokens, dtype=object), edges[edges[:, 0].argsort(kind="stable")]
        self._degrees = np.bincount(edges[:, 0], minlength=len(tokens))
        self._firsts = self._degrees.cumsum() - self._degrees

    def walks(self, number: int, length: int, random: np.random.Generator) -> Iterator[list[str]]:
        """Node, edge label, node, and so on. A walk ends early at a node that has no way out."""
        for _ in range(number):
            starts = random.permutation(np.flatnonzero(self._degrees))
            for block in np.array_split(starts, len(starts) * length // _TOKENS_AT_ONCE + 1):
                paths, sizes = np.zeros((len(block), 2 * length + 1), np.int64), np.ones(len(block), np.int64)
                paths[:, 0], going = block, np.arange(len(block))
                for step in range(0, 2 * length, 2):
                    going = going[self._degrees[paths[going, step]] > 0]
                    here = paths[going, step]
                    taken = self._edges[self._firsts[here] + random.integers(self._degrees[here])]
                    paths[going, step + 1 : step + 3] = taken[:, 1:]
                    sizes[going] += 2
                for path, size in zip(self._tokens[paths].tolist(), sizes.tolist(), strict=True):
                    yield path[:size]
