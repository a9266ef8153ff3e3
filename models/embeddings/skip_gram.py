"""Train skip-gram on a method's sentences, with gensim."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gose.errors import InputError
from gose.models.embeddings.corpora import CORPORA, Sentence
from gose.models.embeddings.model import OnStep
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.table import Names
from gose.models.embeddings.vectors import Vectors
from gose.ontology.document import Ontology
from gose.ontology.facts import Facts

_TOKENS, _FEWEST_EPOCHS, _MOST_EPOCHS = 10**7, 2, 50
_REPORT_EVERY = 10_000


class SkipGramTrainer:
    """On one thread, because gensim's threads race, and a seed would then not repeat."""

    def __init__(self, ontology: Ontology, facts: Facts, settings: Settings, _: torch.device) -> None:
        self._settings, self._pretrained = settings, _read_pretrained(settings)
        self._corpus = CORPORA[settings.method](ontology, facts, settings)
        self.unused = self._corpus.unused
        self._counts = Counter(chain.from_iterable(self._corpus.sentences(np.random.default_rng(0))))
        named = dict.fromkeys((*ontology.classes, *ontology.individuals, *facts.entities))
        self._names = Names([name for name in named if name in self._counts], [])
        if not self._names.classes:
            raise InputError(f"{settings.method} makes no sentence of this ontology.")

    def train(self, seed: int, on_step: OnStep) -> Vectors:
        from gensim.models import Word2Vec

        settings, total, random = self._settings, self._counts.total(), np.random.default_rng(seed)
        epochs = settings.epochs or min(max(round(_TOKENS / total), _FEWEST_EPOCHS), _MOST_EPOCHS)

        def sentences() -> Iterator[Sentence]:
            every = chain.from_iterable(self._corpus.sentences(random) for _ in range(epochs))
            tokens = 0
            for sentence in every:
                if (tokens := tokens + len(sentence)) >= _REPORT_EVERY:
                    on_step(tokens / total / epochs)
                    tokens = 0
                yield sentence

        model = Word2Vec(
            vector_size=settings.dimension,
            window=settings.window,
            negative=max(settings.negatives, 1),
            alpha=settings.learning_rate,
            sg=1,
            min_count=1,
            # Frequent tokens are thinned out. In a small ontology, all would count as frequent.
            sample=max(1e-4, 3 / len(self._counts)),
            workers=1,
            seed=seed,
        )
        model.build_vocab_from_freq(self._counts)
        for word in filter(
            self._counts.__contains__, self._pretrained.index_to_key if self._pretrained else ()
        ):
            model.wv[word] = self._pretrained[word]
        model.train(_Once(sentences()), total_words=total * epochs, epochs=1)
        return Vectors(settings, self._names, {"vectors": self._vectors(model)})

    def _vectors(self, model: Any) -> torch.Tensor:
        """A token's input and output vectors are added, so that tokens which occur together are alike too."""
        model.wv.vectors += model.syn1neg
        vectors = model.wv[self._names.classes]
        for row, name in enumerate(self._names.classes):
            if words := [word for word in self._corpus.words(name) if word in self._counts]:
                vectors[row] = (vectors[row] + model.wv[words].mean(axis=0)) / 2
        if not np.isfinite(vectors).all():
            raise InputError("Training diverged. Try a lower --learning-rate.")
        return torch.from_numpy(vectors - vectors.mean(axis=0))  # Or all would point one way.


class _Once:
    """gensim refuses a generator, since it could not repeat one. Here all the epochs are one pass."""

    def __init__(self, sentences: Iterator[Sentence]) -> None:
        self._sentences = sentences

    def __iter__(self) -> Iterator[Sentence]:
        return self._sentences


def _read_pretrained(settings: Settings) -> Any:
    from gensim.models import KeyedVectors

    if not settings.pretrained:
        return None
    file = Path(settings.pretrained).resolve(strict=True)  # gensim would fetch a URL.
    try:
        vectors = KeyedVectors.load_word2vec_format(str(file), binary=".bin" in file.suffixes)
    except (ValueError, EOFError):
        raise InputError(f"{file} is not in word2vec's text format, or in its binary one as .bin.") from None
    if vectors.vector_size != settings.dimension:
        raise InputError(f"The vectors in {file} need --dimension {vectors.vector_size}.")
    return vectors
