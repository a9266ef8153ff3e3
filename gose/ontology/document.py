"""Any ontology: its axioms, its entities and what they are called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from gose.errors import InputError
from gose.ontology.axioms import BOTTOM, BOTTOM_ROLE, TOP, Axiom, is_fresh, is_nominal, is_plain, signature
from gose.ontology.names import DEPRECATED, LABEL, OBO_IN_OWL, iri_of, short_id

_MOST_COMPARED = 5000  # Suggestions take long among more.


class Annotation(NamedTuple):
    property: str
    value: str
    language: str = ""


@dataclass
class Draft:
    """What the readers have found so far, in a file and in its imports."""

    axioms: list[Axiom] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)  # As declared, with individuals as nominals.
    roles: set[str] = field(default_factory=set)
    data_properties: set[str] = field(default_factory=set)
    annotations: dict[str, list[Annotation]] = field(default_factory=lambda: defaultdict(list))  # By IRI.
    version: str = ""
    with_texts: bool = False  # Whether definitions, synonyms and comments are wanted.


class Ontology:
    """Everything is in a fixed order, so that a seed gives the same result for the same content.

    `classes`, `individuals` and `roles` are those that are declared or used. An obsolete class that
    no axiom names is left out.
    """

    def __init__(
        self,
        axioms: Iterable[Axiom],
        *,
        classes: Iterable[str] = (),
        roles: Iterable[str] = (),
        annotations: Mapping[str, list[Annotation]] | None = None,
        version: str = "",
    ) -> None:
        self.axioms = sorted(set(axioms), key=repr)
        self.annotations, self.version = annotations or {}, version
        names, role_names = {name for name in classes if not self.is_obsolete(name)}, set(roles)
        for axiom in self.axioms:
            its_names, its_roles = signature(axiom)
            names.update(its_names)
            role_names.update(its_roles)
        self.individuals = sorted(filter(is_nominal, names))
        self.classes = sorted(n for n in names - {TOP, BOTTOM} if not (is_nominal(n) or is_fresh(n)))
        self.roles = sorted(r for r in role_names - {BOTTOM_ROLE} if is_plain(r) and not is_fresh(r))

    def with_axioms(self, axioms: Iterable[Axiom]) -> "Ontology":
        """The same entities and labels, with other axioms."""
        names = [*self.classes, *self.individuals]
        return Ontology(axioms, classes=names, roles=self.roles, annotations=self.annotations)

    def values(self, name: str, annotation_property: str) -> list[str]:
        """English ones first, then those of no language."""
        found = (a for a in self.annotations.get(iri_of(name), ()) if a.property == annotation_property)
        return [
            a.value for a in sorted(found, key=lambda a: (not a.language.startswith("en"), a.language, a))
        ]

    def is_obsolete(self, name: str) -> bool:
        return any(value.lower() in ("true", "1") for value in self.values(name, DEPRECATED))

    def label(self, name: str) -> str:
        return " ".join(next(iter(self.values(name, LABEL)), "").split()) or short_id(name)

    def find(self, text: str, *, role: bool = False, suggest: bool = True) -> str:
        """The class or individual, or else the role, with this IRI, id or label. Case only breaks a tie."""
        text = text.strip().removeprefix("<").removesuffix(">")
        index, kind = (self._role_index, "role") if role else (self._class_index, "class or individual")
        found = index.get(_folded(text)) or index.get(_folded(text.partition(":")[2])) or []
        for spelling in (iri_of, short_id, self.label):
            found = [name for name in found if spelling(name) == text] or found
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"<{iri_of(name)}>" for name in found[:5])
            raise InputError(f"{text!r} could be any of {choices}. Give the IRI.")
        near = (
            get_close_matches(_folded(text), list(index), 1)
            if suggest and len(index) <= _MOST_COMPARED
            else []
        )
        hint = f" Did you mean {self.label(index[near[0]][0])!r}?" if near else ""
        raise InputError(f"The ontology has no {kind} called {text[:100]!r}.{hint}")

    @cached_property
    def _class_index(self) -> dict[str, list[str]]:
        return self._index([TOP, BOTTOM, *self.classes, *self.individuals])

    @cached_property
    def _role_index(self) -> dict[str, list[str]]:
        return self._index(self.roles)

    def _index(self, names: list[str]) -> dict[str, list[str]]:
        index = defaultdict(list)
        for name in names:
            others = (*self.values(name, LABEL), *self.values(name, f"{OBO_IN_OWL}shorthand"))
            for key in set(map(_folded, (iri_of(name), short_id(name), *others))):
                index[key].append(name)
        return dict(index)


def _folded(text: str) -> str:
    """So that part_of finds 'part of', and GO_0005737 finds GO:0005737."""
    return " ".join(text.casefold().replace("_", " ").replace(":", " ").split())
