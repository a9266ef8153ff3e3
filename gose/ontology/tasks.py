"""Splits for evaluation: what a method is trained on, and what it is then asked to rank."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from gose.errors import InputError
from gose.formats.streams import write_text
from gose.ontology.axioms import BOTTOM, Axiom, is_fresh, is_nominal, signature
from gose.ontology.document import Ontology
from gose.ontology.facts import INTERACTS, Edge, Facts, both_ways
from gose.ontology.functional import functional_syntax
from gose.ontology.normalize import normalize
from gose.ontology.projections import project
from gose.ontology.projections.onto2graph import entailed_edges
from gose.ontology.reasoner import Reasoner
from gose.ontology.shapes import Shaped, shaped

T = TypeVar("T")
TASKS = ("subsumption", "deduction", "membership", "interactions", "associations")
PAIR_TASKS = TASKS[3:]
ASSOCIATED = "urn:gose:role#associatedWith"
_RANKED = ("subclass", "intersection", "some_right", "some_left")


@dataclass(frozen=True)
class Task:
    training: Ontology
    validation: list[Shaped]
    test: list[Shaped]
    candidates: list[str]
    known: Callable[[Shaped], Collection[str]]  # The true answers to a case, which filtering removes.
    facts: Facts = field(default_factory=Facts)  # To train on, beside the ontology.
    dropped: int = 0  # Held-out axioms that cannot be ranked.
    pairs: Sequence[Edge] = ()  # True ones that are not held out, for a classifier.


def of_pairs(task: Task) -> Task:
    """With only the cases that a classifier of pairs can rank."""
    validation, test = (
        [case for case in part if case.shape == "subclass" or is_nominal(case.names[0])]
        for part in (task.validation, task.test)
    )
    return replace(task, validation=validation, test=test)


def ranked_slot(case: Shaped) -> int:
    """The last name, except that C is ranked in C ⊑ ∃r.D between classes (Jackermeier et al. 2024)."""
    return 0 if case.shape == "some_right" and not is_nominal(case.names[0]) else len(case.names) - 1


def trivial_answers(case: Shaped) -> Sequence[str]:
    """C for C ⊑ ?, C and D for C ⊓ D ⊑ ?, and a protein as its own partner."""
    if case.shape == "some_right":
        return case.names[:1] if ranked_slot(case) else ()
    return () if case.shape == "some_left" else case.names[:-1]


def check_task(name: str, given: bool) -> None:
    if name not in TASKS:
        raise InputError(f"{name!r} is not a task. Choose from {', '.join(TASKS)}.")
    if given and name not in ("subsumption", "membership"):
        raise InputError(f"The task {name} makes its own split, and takes no --valid or --test.")


def make_task(
    name: str,
    ontology: Ontology,
    facts: Facts | None = None,
    seed: int = 0,
    given: Sequence[Ontology | None] = (None, None),
    pairs: Sequence[Edge] = (),
) -> Task:
    check_task(name, any(given))
    facts = facts or Facts()
    if name == "associations":
        return associations(ontology, facts, pairs, seed)
    if name == "interactions":
        return interactions(ontology, facts, seed)
    if name == "deduction":
        return replace(deduction(ontology, seed), facts=facts)
    return replace((subsumption if name == "subsumption" else membership)(ontology, seed, given), facts=facts)


def write_task(task: Task, folder: Path) -> None:
    """As three ontologies in normal form, for other tools."""
    forms = normalize(task.facts.added_to(task.training).axioms).axioms()
    parts = {
        "train": forms,
        "valid": map(Shaped.axiom, task.validation),
        "test": map(Shaped.axiom, task.test),
    }
    if taken := [file for name in parts if (file := folder / f"{name}.ofn").exists()]:
        raise InputError(f"{taken[0]} exists. Choose another folder for the splits.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, axioms in parts.items():
        write_text(folder / f"{name}.ofn", functional_syntax(Ontology(axioms)))


def subsumption(ontology: Ontology, seed: int = 0, given: Sequence[Ontology | None] = (None, None)) -> Task:
    """A tenth of each normal form is for validation, and a tenth for the test. Or both are `given`."""
    return _held_out(ontology, seed, given, lambda case: not any(map(is_nominal, case.names)))


def membership(ontology: Ontology, seed: int = 0, given: Sequence[Ontology | None] = (None, None)) -> Task:
    """Likewise for C(a)."""

    def is_assertion(case: Shaped) -> bool:
        return case.shape == "subclass" and [*map(is_nominal, case.names)] == [True, False]

    return _held_out(ontology, seed, given, is_assertion)


def deduction(ontology: Ontology, seed: int = 0) -> Task:
    """Train on everything, and rank the subsumptions that are entailed but not stated. A tenth validate.

    A pair that any projection joins by an edge counts as stated.
    """
    reasoner, named = Reasoner(ontology), set(ontology.classes)
    graphs = (entailed_edges(reasoner), *(project(ontology, m).triples for m in ("dl2vec", "owl2vec-star")))
    stated = reasoner.forms.subclass | {(head, tail) for graph in graphs for head, _, tail in graph}
    cases = [
        Shaped("subclass", (a, b))
        for a in ontology.classes
        if BOTTOM not in (above := reasoner.subsumers(a))
        for b in sorted(above & named)
        if a != b and (a, b) not in stated and (b, a) not in stated
    ]
    validation, test = _parts(cases, seed, 0.1, 0.9)
    pairs = sorted(pair for pair in reasoner.forms.subclass if named.issuperset(pair))
    return Task(
        ontology, validation, test, ontology.classes, lambda c: reasoner.subsumers(c.names[0]), pairs=pairs
    )


def interactions(ontology: Ontology, facts: Facts, seed: int = 0) -> Task:
    """Pairs are split 64 / 16 / 20, so that both directions of an edge stay together."""
    if not facts.edges:
        raise InputError("This task needs --interactions.")
    proteins = {end for edge in facts.edges for end in edge}
    *held, kept = _parts(facts.edges, seed, 0.16, 0.2, 0.64)
    training = Facts({p: names for p, names in facts.classes.items() if p in proteins}, sorted(kept))
    seen = set(training.entities)
    validation, test = (
        [Shaped("some_right", (p, INTERACTS, q)) for p, q in both_ways(part) if seen >= {p, q}]
        for part in held
    )
    known = _answers(Shaped("some_right", (p, INTERACTS, q)) for p, q in both_ways(facts.edges))
    dropped = sum(map(len, held)) - (len(validation) + len(test)) // 2
    return Task(ontology, validation, test, sorted(seen), known, training, dropped, both_ways(training.edges))


def associations(ontology: Ontology, facts: Facts, pairs: Sequence[Edge], seed: int = 0) -> Task:
    """For the first of each pair, such as a disease, rank all the seconds. The split is 64 / 16 / 20.

    No method sees a pair, except a classifier. A gene keeps only the phenotypes of its training diseases.
    """
    if not pairs or not facts:
        raise InputError("This task needs --pairs, and --annotations or --interactions.")
    *held, kept = _parts(sorted(set(pairs)), seed, 0.16, 0.2, 0.64)
    derived = {gene for gene, _ in facts.through}
    edges = set(facts.edges).difference(*map(both_ways, held))
    training = Facts({p: names for p, names in facts.classes.items() if p not in derived}, sorted(edges))
    for gene, disease in facts.through.keys() & both_ways(kept):
        training.classes.setdefault(gene, set()).update(facts.through[gene, disease])
    seen = set(training.entities)

    def cases(part: Iterable[Edge]) -> list[Shaped]:
        return [Shaped("some_right", (a, ASSOCIATED, b)) for a, b in part if a != b and seen >= {a, b}]

    validation, test = map(cases, held)
    dropped = sum(map(len, held)) - len(validation) - len(test)
    candidates = sorted(seen.intersection(b for _, b in pairs))
    return Task(ontology, validation, test, candidates, _answers(cases(pairs)), training, dropped, kept)


def _held_out(
    ontology: Ontology, seed: int, given: Sequence[Ontology | None], wanted: Callable[[Shaped], bool]
) -> Task:
    def cases(axioms: Iterable[Axiom]) -> list[Shaped]:
        found = (case for case in map(shaped, axioms) if case and case.shape in _RANKED and wanted(case))
        return [case for case in found if not any(map(is_fresh, case.names))]

    forms = list(normalize(ontology.axioms).axioms())
    stated, training = cases(forms), ontology
    if any(given):
        held = [sorted(set(cases(normalize(o.axioms).axioms())) - set(stated)) if o else [] for o in given]
    else:
        splits = [_parts([c for c in stated if c.shape == shape], seed, 0.1, 0.1) for shape in _RANKED]
        held = [[case for split in splits for case in split[part]] for part in (0, 1)]
        removed = {case.axiom() for part in held for case in part}
        whole = removed.issubset(ontology.axioms) and not removed.intersection(
            normalize(a for a in ontology.axioms if a not in removed).axioms()
        )
        # The source's own axioms are kept where they can be, because FALCON uses more than EL.
        training = ontology.with_axioms(a for a in (ontology.axioms if whole else forms) if a not in removed)
    seen = {name for axiom in training.axioms for names in signature(axiom) for name in names}
    validation, test = ([c for c in part if seen.issuperset(c.names) and not _is_trivial(c)] for part in held)
    dropped = sum(map(len, held)) - len(validation) - len(test)
    candidates = [name for name in ontology.classes if name in seen]
    known, kept = _answers([*stated, *held[0], *held[1]]), sorted(set(stated).difference(*held))
    pairs = [(case.names[0], case.names[1]) for case in kept if case.shape == "subclass"]
    return Task(training, validation, test, candidates, known, dropped=dropped, pairs=pairs)


def _is_trivial(case: Shaped) -> bool:
    return case.names[ranked_slot(case)] in trivial_answers(case)


def _answers(cases: Iterable[Shaped]) -> Callable[[Shaped], Collection[str]]:
    def question(case: Shaped) -> tuple[str, ...]:
        slot = ranked_slot(case)
        rest = (*case.names[:slot], *case.names[slot + 1 :])
        return (case.shape, *(sorted(rest) if case.shape == "intersection" else rest))

    answers = defaultdict(set)
    for case in cases:
        answers[question(case)].add(case.names[ranked_slot(case)])
    return lambda case: answers[question(case)]


def _parts(items: Sequence[T], seed: int, *shares: float) -> list[list[T]]:
    shuffled = random.Random(seed).sample(items, len(items))
    ends = [round(sum(shares[:n]) * len(items)) for n in range(len(shares) + 1)]
    return [shuffled[start:end] for start, end in pairwise(ends)]
