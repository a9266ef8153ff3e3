"""The completion rules of EL++ (Baader et al. 2005), applied on demand as in ELK (Kazakov et al. 2014)."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain

from gose.ontology.axioms import BOTTOM, BOTTOM_ROLE, TOP, is_nominal
from gose.ontology.normalize import NormalForms


class Context:
    """A typical member of some classes: all the classes that it is in, and its links by role."""

    __slots__ = ("demands", "predecessors", "subsumers", "successors")

    def __init__(self) -> None:
        self.subsumers: set[str] = set()
        self.successors: dict[str, set[Context]] = {}
        self.predecessors: dict[str, set[Context]] = {}
        self.demands: dict[str, set[str]] = {}  # Role → the classes of whatever is linked to it by that.


class Saturation:
    """A context is complete after `saturate`, and later ones never change it."""

    def __init__(self, forms: NormalForms) -> None:
        self._told: dict[str, list[str]] = defaultdict(list)
        self._with: dict[str, dict[str, list[str]]] = defaultdict(dict)
        self._some_right: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._some_left: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._first_in: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._second_in: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for a, b in forms.subclass:
            self._told[a].append(b)
        for a, b, e in forms.intersection:
            self._with[a].setdefault(b, []).append(e)
            self._with[b].setdefault(a, []).append(e)
        for a, r, b in forms.some_right:
            self._some_right[a].append((r, b))
        for r, a, b in forms.some_left:
            self._some_left[a].append((r, b))
        for first, second, sup in forms.role_chain:
            self._first_in[first].append((second, sup))
            self._second_in[second].append((first, sup))
        self._forms, self.super_roles, self.ranges = forms, cache(self._super_roles), cache(self._ranges)
        self._everywhere = frozenset([TOP, *chain(*map(self.ranges, forms.reflexive))])
        self._contexts: dict[frozenset[str], Context] = {}
        self._classes: dict[Context, set[str]] = {}  # To add.
        self._links: list[tuple[Context, str, Context]] = []  # To add.
        self._with_nominals: set[Context] = set()
        names = chain(*forms.subclass, *forms.intersection, *forms.some_right, *forms.some_left, *forms.range)
        self.nominals = frozenset(filter(is_nominal, names))
        self._real = {self.context([name]) for name in (TOP, *self.nominals)}  # Those that cannot be empty.
        self._settle_individuals()
        self.consistent = not any(BOTTOM in context.subsumers for context in self._real)

    def _super_roles(self, role: str) -> frozenset[str]:
        found = {role}
        while more := {s for r, s in self._forms.subrole if r in found} - found:
            found |= more
        return frozenset(found)

    def _ranges(self, role: str) -> frozenset[str]:
        ranges = (*self._forms.range, (BOTTOM_ROLE, BOTTOM))
        return frozenset(name for r, name in ranges if r in self.super_roles(role))

    def context(self, classes: Iterable[str]) -> Context:
        """The one that all uses of this intersection share."""
        key = frozenset(classes)
        if key not in self._contexts:
            self._contexts[key] = self.new_context(key)
        return self._contexts[key]

    def new_context(self, classes: Iterable[str]) -> Context:
        self._classes[context := Context()] = {*classes, *self._everywhere}
        self._links += [(context, role, context) for role in self._forms.reflexive]
        return context

    def link(self, source: Context, role: str, target: Context) -> None:
        self._links.append((source, role, target))

    def saturate(self) -> None:
        while self._classes or self._links:
            while self._classes:
                self._add_classes(*self._classes.popitem())
            while self._links:
                self._add_link(*self._links.pop())
            if not self._classes:
                while self._with_nominals:
                    self._identify(self._with_nominals.pop())

    def _settle_individuals(self) -> None:
        """What is known of something that exists and is the individual a, is known of a."""
        while self._classes or self._links:
            self.saturate()
            found = list(self._real)
            for context in found:
                found += (new := set().union(*context.successors.values()) - self._real)
                self._real |= new
                for name in context.subsumers & self.nominals:
                    self._queue(self.context([name]), context.subsumers)
            for context in self._contexts.values():
                self._identify(context)

    def _identify(self, context: Context) -> None:
        for name in context.subsumers & self.nominals:
            self._queue(context, self.context([name]).subsumers)

    def _queue(self, context: Context, classes: set[str]) -> None:
        if new := classes - context.subsumers:
            self._classes.setdefault(context, set()).update(new)

    def _add_classes(self, context: Context, classes: set[str]) -> None:
        subsumers, todo = context.subsumers, list(classes)
        while todo:
            if (name := todo.pop()) in subsumers:
                continue
            subsumers.add(name)
            todo += self._told.get(name, ())
            if partners := self._with.get(name):
                for partner in partners.keys() & subsumers:
                    todo += partners[partner]
            for role, filler in self._some_right.get(name, ()):
                self._links.append((context, role, self.context([filler, *self.ranges(role)])))
            for role, demanded in self._some_left.get(name, ()):
                context.demands.setdefault(role, set()).add(demanded)
                for source in context.predecessors.get(role, ()):
                    self._queue(source, {demanded})
            if name == BOTTOM:
                for source in chain(*context.predecessors.values()):
                    self._queue(source, {BOTTOM})
            elif name in self.nominals:
                self._with_nominals.add(context)

    def _add_link(self, source: Context, stated: str, target: Context) -> None:
        if BOTTOM in target.subsumers:
            self._queue(source, {BOTTOM})
        for role in self.super_roles(stated):
            targets = source.successors.setdefault(role, set())
            if target in targets:
                continue
            targets.add(target)
            target.predecessors.setdefault(role, set()).add(source)
            if role in target.demands:
                self._queue(source, target.demands[role])
            for second, sup in self._first_in.get(role, ()):
                if second in target.successors:
                    further = target.successors[second].difference(source.successors.get(sup, ()))
                    self._links += [(source, sup, end) for end in further]
            for first, sup in self._second_in.get(role, ()):
                if first in source.predecessors:
                    earlier = source.predecessors[first].difference(target.predecessors.get(sup, ()))
                    self._links += [(start, sup, target) for start in earlier]
