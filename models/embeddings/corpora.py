"""The sentences that each method makes of an ontology, for skip-gram."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from gose.errors import InputError
from gose.models.embeddings.settings import Settings
from gose.models.embeddings.walks import Walker
from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom
from gose.ontology.document import Ontology
from gose.ontology.facts import HAS_FUNCTION, Facts
from gose.ontology.manchester import axiom_text
from gose.ontology.names import iri_of
from gose.ontology.projections import project
from gose.ontology.projections.graph import TYPE, Graph, Triple
from gose.ontology.reasoner import Reasoner

Sentence = list[str]
_FURTHEST_LENDER = 6  # Steps through the network, in E-Vec.
_PROSE = re.compile(r"(?i)label|synonym|comment|definition|description|IAO_0000115")


@dataclass(frozen=True)
class Corpus:
    sentences: Callable[[np.random.Generator], Iterable[Sentence]]  # Those of one epoch.
    unused: list[Axiom]
    words: Callable[[str], Sentence] = lambda _: []  # Those whose vectors join a name's own.


def words_of(text: str) -> Sentence:
    """
    >>> words_of("hasTopping of non-vegetarian DNA_pizza")
    ['has', 'topping', 'of', 'non', 'vegetarian', 'dna', 'pizza']
    """
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).lower())


def _shuffled(sentences: list[Sentence], random: np.random.Generator) -> Iterator[Sentence]:
    return map(sentences.__getitem__, random.permutation(len(sentences)).tolist())


def _walking(graph: Graph, settings: Settings, more: Iterable[Triple] = ()) -> Corpus:
    walker = Walker(list(dict.fromkeys([*graph.triples, *more])))
    return Corpus(lambda random: walker.walks(settings.walks, settings.length, random), graph.lost)


def walks(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    graph = project(
        ontology, settings.projection, facts, reverse=settings.reverse, saturate=settings.saturate
    )
    return _walking(graph, settings)


def dl2vec(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    """Its graph has no direction."""
    graph = project(ontology, "dl2vec", facts)
    return _walking(graph, settings, (triple[::-1] for triple in graph.triples))


def walking_rdf_and_owl(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    """Alshahrani et al. 2017. The walks follow stated edges, and types that the reasoner infers."""
    above = _superclasses(ontology)
    types = ((a, TYPE, name) for a in ontology.individuals for name in above(a))
    functions = ((p, HAS_FUNCTION, c) for p, classes in _inherited(facts, above) for c in classes)
    return _walking(project(ontology, "rdf", facts), settings, chain(types, functions))


def owl2vec_star(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    """Chen et al. 2021: walks and axioms as IRIs, the same in words, and perhaps in words but for one IRI."""
    graph = project(ontology, "owl2vec-star", facts, reverse=True)
    walker, known = Walker(graph.triples), {*ontology.classes, *ontology.individuals, *ontology.roles}
    stated = _axiom_sentences(ontology)
    prose = [[name, *words] for name, _, words in _prose(ontology)]

    @cache
    def words(token: str) -> Sentence:
        """An id from a table has no words."""
        return words_of(ontology.label(token)) if token in known or not ax.is_nominal(token) else []

    def sentences(random: np.random.Generator) -> Iterator[Sentence]:
        yield from _shuffled(prose, random)
        for sentence in chain(
            _shuffled(stated, random), walker.walks(settings.walks, settings.length, random)
        ):
            yield sentence
            worded = [words(token) or [token] for token in sentence]
            yield [*chain(*worded)]
            if settings.mix:
                kept = int(random.integers(len(sentence)))
                yield [*chain(*worded[:kept], [sentence[kept]], *worded[kept + 1 :])]

    return Corpus(sentences, _unsupported(ontology), words)


def onto2vec(ontology: Ontology, facts: Facts, _: Settings, more: Iterable[Sentence] = ()) -> Corpus:
    """Smaili, Gao and Hoehndorf 2018: each stated or inferred axiom is a sentence."""
    above, stated = _superclasses(ontology), _axiom_sentences(ontology)
    sentences = [*stated, *more, *map(list, Facts(edges=facts.edges).triples())]
    sentences += ([p, HAS_FUNCTION, c] for p, classes in _inherited(facts, above) for c in classes)
    plain = {(s[0], s[2]) for s in stated if len(s) == 3}
    for a in (*ontology.classes, *ontology.individuals):
        verb = "Type" if ax.is_nominal(a) else "SubClassOf"
        sentences += ([a, verb, b] for b in above(a) if a != b and (a, b) not in plain)
    return Corpus(lambda random: _shuffled(sentences, random), _unsupported(ontology))


def opa2vec(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    """The same authors, 2019: labels, synonyms and definitions are sentences too."""
    return onto2vec(
        ontology, facts, settings, ([name, kind, *words] for name, kind, words in _prose(ontology))
    )


def p_vec(ontology: Ontology, facts: Facts, _: Settings) -> Corpus:
    """SmuDGE (Alshahrani and Hoehndorf 2018): an entity, one of its classes, and all that are above it."""
    above = _superclasses(ontology, facts)
    sentences = [[p, *above(c)] for p in sorted(facts.classes) for c in sorted(facts.classes[p])]
    return Corpus(lambda random: _shuffled(sentences, random), [])


def e_vec(ontology: Ontology, facts: Facts, settings: Settings) -> Corpus:
    """Likewise with random classes. An entity that has partners borrows theirs."""
    above, classes = _superclasses(ontology, facts), {p: sorted(names) for p, names in facts.classes.items()}
    entities, partners = facts.entities, defaultdict(list)
    for p, _, q in Facts(edges=facts.edges).triples():
        partners[p].append(q)

    def sentences(random: np.random.Generator) -> Iterator[Sentence]:
        for _ in range(settings.walks):
            draws = random.integers(2**31, size=(len(entities), _FURTHEST_LENDER + 1)).tolist()
            for i, (pick, *steps) in zip(random.permutation(len(entities)).tolist(), draws, strict=True):
                lender = entities[i]
                for step in steps if lender in partners else ():
                    if (lender := partners[lender][step % len(partners[lender])]) in classes:
                        break
                if lender in classes:
                    yield [entities[i], *above(classes[lender][pick % len(classes[lender])])]

    return Corpus(sentences, [])


def _superclasses(ontology: Ontology, needed: Facts | None = None) -> Callable[[str], list[str]]:
    """The named classes above a name, the most specific first. A class counts as above itself."""
    if needed is not None and not needed.classes:
        raise InputError("SmuDGE embeds annotated entities. Give --annotations.")
    reasoner, named = Reasoner(ontology), set(ontology.classes)

    @cache
    def above(name: str) -> list[str]:
        found = (reasoner.subsumers(name) | {name}) & named
        return sorted(found, key=lambda other: (-len(reasoner.subsumers(other)), other))

    return above


def _inherited(facts: Facts, above: Callable[[str], list[str]]) -> Iterator[tuple[str, list[str]]]:
    return ((p, sorted(set(chain(*map(above, facts.classes[p]))))) for p in sorted(facts.classes))


def _axiom_sentences(ontology: Ontology) -> list[Sentence]:
    """In Manchester syntax, without the brackets."""
    names: list[str] = []

    def spell(name: str) -> str:
        names.append(name)
        return f"#{len(names) - 1}"

    texts = (axiom_text(axiom, spell) for axiom in ontology.axioms if not isinstance(axiom, ax.Unsupported))
    return [
        [
            names[int(number)] if number else word
            for number, word in re.findall(r"(?<![^\s(])#(\d+)|([^\s()]+)", text)
        ]
        for text in texts
    ]


def _unsupported(ontology: Ontology) -> list[Axiom]:
    return [axiom for axiom in ontology.axioms if isinstance(axiom, ax.Unsupported)]


def _prose(ontology: Ontology) -> Iterator[tuple[str, str, Sentence]]:
    for name in (*ontology.classes, *ontology.individuals, *ontology.roles):
        found = [a for a in ontology.annotations.get(iri_of(name), ()) if _PROSE.search(a.property)]
        yield from ((name, kind, words_of(text)) for kind, text, _ in sorted(found))


CORPORA: dict[str, Callable[[Ontology, Facts, Settings], Corpus]] = {
    "walks": walks,
    "dl2vec": dl2vec,
    "owl2vec-star": owl2vec_star,
    "onto2vec": onto2vec,
    "opa2vec": opa2vec,
    "walking-rdf-and-owl": walking_rdf_and_owl,
    "smudge-p-vec": p_vec,
    "smudge-e-vec": e_vec,
}
