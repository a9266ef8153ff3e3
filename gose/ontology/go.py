"""The Gene Ontology: its classes, what is known of each, and the hierarchy that annotations follow."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from graphlib import CycleError
from itertools import takewhile
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gose.errors import InputError
from gose.ontology.axioms import And, Axiom, EquivalentTo, Some, SubClassOf, disjoint
from gose.ontology.hierarchy import Hierarchy

Aspect = Literal["MF", "BP", "CC"]
ASPECTS: tuple[Aspect, ...] = ("MF", "BP", "CC")
ASPECT_OF_NAMESPACE: dict[str, Aspect] = {
    "molecular_function": "MF",
    "biological_process": "BP",
    "cellular_component": "CC",
}
ROOTS = frozenset({"GO:0003674", "GO:0008150", "GO:0005575"})


@dataclass(frozen=True, slots=True)
class GoClass:
    id: str
    name: str
    aspect: Aspect
    is_a: tuple[str, ...] = ()
    relationships: tuple[tuple[str, str], ...] = ()  # (role, filler)
    # A logical definition: the class equals the intersection of both lists.
    genus: tuple[str, ...] = ()
    differentia: tuple[tuple[str, str], ...] = ()
    disjoint_from: tuple[str, ...] = ()
    slims: tuple[str, ...] = ()
    ec_number: str | None = None

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.is_a, *(filler for role, filler in self.relationships if role == "part_of"))

    def axioms(self) -> Iterator[Axiom]:
        yield from (SubClassOf(self.id, parent) for parent in self.is_a)
        yield from (SubClassOf(self.id, Some(*link)) for link in self.relationships)
        yield from (disjoint(self.id, other) for other in self.disjoint_from)
        if self.genus or self.differentia:
            yield EquivalentTo(self.id, And((*self.genus, *(Some(*link) for link in self.differentia))))

    def within(self, kept: set[str]) -> "GoClass":
        """This class without the axioms that name a class outside `kept`."""
        # Part of a definition would say more than the whole, so it stays or goes as one.
        defined = kept.issuperset([*self.genus, *(filler for _, filler in self.differentia)])
        return replace(
            self,
            is_a=tuple(parent for parent in self.is_a if parent in kept),
            relationships=tuple(link for link in self.relationships if link[1] in kept),
            genus=self.genus if defined else (),
            differentia=self.differentia if defined else (),
            disjoint_from=tuple(other for other in self.disjoint_from if other in kept),
        )


def ec_number(xrefs: Iterable[str]) -> str | None:
    """The EC number that all of these enzymes share."""
    numbers = [xref.removeprefix("EC:").split(".") for xref in xrefs if xref.startswith("EC:")]
    shared = takewhile(lambda level: len(set(level)) == 1 and level[0] != "-", zip(*numbers, strict=False))
    levels = [level[0] for level in shared]
    return ".".join(levels + ["-"] * (4 - len(levels))) if levels else None


def live_aliases(successors: Mapping[str, str], live: Collection[str]) -> dict[str, str]:
    """Follow each old id to its last successor, and keep those that end in a live class."""
    aliases = {}
    for old in (name for name in successors if name not in live):
        name, seen = old, set()
        while name in successors and name not in seen:
            seen.add(name)
            name = successors[name]
        if name in live:
            aliases[old] = name
    return aliases


class GeneOntology:
    """Live GO classes in a fixed order, which is the column order of every score vector.

    `aliases` maps alternative and replaced ids to live ones. `obsolete` holds all obsolete ids.
    """

    def __init__(
        self,
        classes: Sequence[GoClass],
        release: str,
        *,
        aliases: Mapping[str, str] | None = None,
        obsolete: Iterable[str] = (),
    ) -> None:
        self.classes = tuple(classes)
        self.release = release
        self.aliases = dict(aliases or {})
        self.obsolete = frozenset(obsolete)
        self.index = {go_class.id: i for i, go_class in enumerate(self.classes)}
        self.aspects: NDArray[np.int64] = np.array([ASPECTS.index(c.aspect) for c in classes], dtype=np.int64)
        self.is_root: NDArray[np.bool_] = np.array([c.id in ROOTS for c in classes], dtype=bool)

    def __len__(self) -> int:
        return len(self.classes)

    def find(self, go_id: str) -> int | None:
        """The position of the live class that an id stands for."""
        return self.index.get(self.aliases.get(go_id, go_id))

    def axioms(self) -> Iterator[Axiom]:
        for go_class in self.classes:
            yield from go_class.axioms()

    def subset(self, positions: Iterable[int]) -> "GeneOntology":
        """Some classes, with the axioms that name no others."""
        chosen = [self.classes[position] for position in positions]
        kept = {go_class.id for go_class in chosen}
        return GeneOntology(
            [go_class.within(kept) for go_class in chosen],
            self.release,
            aliases={old: new for old, new in self.aliases.items() if new in kept},
        )

    def without_roots(self) -> "GeneOntology":
        return self.subset(np.flatnonzero(~self.is_root))

    def describe(self, position: int) -> str:
        """A class's axioms in Manchester syntax, with names: its definition, and what else it is under."""
        c = self.classes[position]

        def joined(parents: Iterable[str], links: Iterable[tuple[str, str]]) -> str:
            parts = [*(("", name) for name in parents), *((f"{role} some ", name) for role, name in links)]
            return " and ".join(f"{start}'{self.classes[self.index[n]].name}' ({n})" for start, n in parts)

        others = (
            [p for p in c.is_a if p not in c.genus],
            [r for r in c.relationships if r not in c.differentia],
        )
        frames = {"EquivalentTo": joined(c.genus, c.differentia), "SubClassOf": joined(*others)}
        return "; ".join(f"{keyword}: {text}" for keyword, text in frames.items() if text)

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """`is_a` and `part_of` within an aspect: the links along which annotations and scores rise."""
        return self._linked((c, c.parents) for c in self.classes)

    def below(self, go_ids: Iterable[str]) -> NDArray[np.bool_]:
        """Marks these classes, and all that lead to them by `is_a` and `part_of`, in any aspect."""
        marked = np.zeros(len(self), dtype=bool)
        marked[[position for position in map(self.find, go_ids) if position is not None]] = True
        children, parents = self._all_links
        while not marked[reached := children[marked[parents]]].all():
            marked[reached] = True
        return marked

    @cached_property
    def _all_links(self) -> NDArray[np.int64]:
        links = [(i, self.index[p]) for i, c in enumerate(self.classes) for p in c.parents if p in self.index]
        return np.array(links, dtype=np.int64).reshape(-1, 2).T

    @cached_property
    def taxonomy(self) -> Hierarchy:
        """Stated subsumptions: `is_a`, and the genus of each definition."""
        return self._linked((c, (*c.is_a, *c.genus)) for c in self.classes)

    def _linked(self, parents_of: Iterable[tuple[GoClass, tuple[str, ...]]]) -> Hierarchy:
        links = (
            (self.index[child.id], self.index[parent])
            for child, parents in parents_of
            for parent in parents
            if parent in self.index and self.classes[self.index[parent]].aspect == child.aspect
        )
        try:
            return Hierarchy(len(self), links)
        except CycleError as error:
            cycle = " → ".join(self.classes[position].id for position in error.args[1])
            raise InputError(f"The ontology has a cycle: {cycle}. Use go-basic.obo or go.obo.") from None
