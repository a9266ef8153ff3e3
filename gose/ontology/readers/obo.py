"""OBO, through fastobo, with the meaning that the OBO 1.4 specification gives it in OWL."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import fastobo

from gose.errors import InputError
from gose.ontology import axioms as ax
from gose.ontology.axioms import Axiom, Some, SubClassOf, SubRoleOf
from gose.ontology.document import Annotation, Draft
from gose.ontology.names import DEPRECATED, LABEL, OBO, OBO_IN_OWL, OWL, RDFS, name_of

Clauses = dict[str, list[Any]]

_TEXTS: dict[str, Callable[[Any], Annotation]] = {
    "name": lambda c: Annotation(LABEL, c.name),
    "def": lambda c: Annotation(f"{OBO}IAO_0000115", c.definition),
    "comment": lambda c: Annotation(f"{RDFS}comment", c.comment),
    "synonym": lambda c: Annotation(f"{OBO_IN_OWL}has{c.synonym.scope.title()}Synonym", c.synonym.desc),
    "alt_id": lambda c: Annotation(f"{OBO_IN_OWL}hasAlternativeId", c.raw_value()),
    "is_obsolete": lambda c: Annotation(DEPRECATED, c.raw_value()),
}
# Most of a file, and so most of the time that it takes to parse.
_UNREAD = ("xref:", "property_value:", "created_by:", "creation_date:", "subset:", "namespace:")
_PROSE = ("def:", "synonym:", "comment:")
_UNSUPPORTED_FLAGS = ("is_functional", "is_inverse_functional", "is_asymmetric", "is_anti_symmetric")


def frames(text: str, name: str, passed_over: tuple[str, ...] = ()) -> Iterator[tuple[str, str, Clauses]]:
    """The kind, id and clauses of each frame. The header comes first."""
    lines = (line.strip() for line in io.StringIO(text))
    content = "".join("\n" if line.startswith(passed_over) else f"{line}\n" for line in lines).encode(
        errors="replace"
    )
    try:
        parsed = fastobo.iter(io.BytesIO(content), threads=1)
        yield "HeaderFrame", "", _by_tag(parsed.header())
        yield from ((type(frame).__name__, str(frame.id), _by_tag(frame)) for frame in parsed)
    except SyntaxError as error:
        where = f"at line {error.lineno}: {(error.text or '').strip()[:80]!r}"
        raise InputError(f"{name} is neither OWL nor valid OBO, {where}.") from None


def _by_tag(frame: Iterable[Any]) -> Clauses:
    clauses = defaultdict(list)
    for clause in frame:
        clauses[clause.raw_tag()].append(clause)
    return clauses


def values(clauses: Clauses, tag: str) -> tuple[str, ...]:
    return tuple(clause.raw_value() for clause in clauses[tag])


def add_obo(draft: Draft, text: str, name: str, follow: Callable[[str], None]) -> None:
    # Relations come last in a file, but the terms need their IRIs.
    stream = frames(text, name, _UNREAD if draft.with_texts else _UNREAD + _PROSE)
    header, relations = next(stream)[2], dict[str, Clauses]()
    if (start := text.find("[Typedef]")) >= 0:
        try:
            relations = {i: c for kind, i, c in frames(text[start:], name) if kind == "TypedefFrame"}
        except InputError:
            relations = {i: c for kind, i, c in frames(text, name) if kind == "TypedefFrame"}
    reader = _Reader(draft, header, relations)
    draft.version = draft.version or next(iter(values(header, "data-version")), "")
    for kind, frame_id, clauses in stream:
        reader.add(kind, frame_id, clauses)
    draft.axioms += [
        ax.Unsupported("owl-axioms in the header", text[:200]) for text in values(header, "owl-axioms")
    ]
    for iri in values(header, "import"):
        follow(iri)


class _Reader:
    def __init__(self, draft: Draft, header: Clauses, relations: dict[str, Clauses]) -> None:
        self._draft, self._relations, self._iri = draft, relations, cache(self._expand)
        self._spaces = {"owl": OWL} | {str(c.prefix): str(c.url) for c in header["idspace"]}
        self._local = f"{OBO}{next(iter(values(header, 'ontology')), 'local')}#"
        self._metadata = {
            r for r, clauses in relations.items() if "true" in values(clauses, "is_metadata_tag")
        }

    def _expand(self, obo_id: str) -> str:
        prefix, colon, local = obo_id.partition(":")
        if local.startswith("//"):
            return name_of(obo_id)
        if colon:
            return name_of(self._spaces.get(prefix, f"{OBO}{prefix}_") + local)
        xrefs = [str(c.xref.id) for c in self._relations.get(obo_id, {}).get("xref", ())]
        preferred = sorted((x for x in xrefs if ":" in x), key=lambda x: not x.startswith(("BFO:", "RO:")))
        return self._iri(preferred[0]) if preferred else self._local + obo_id

    def add(self, kind: str, frame_id: str, clauses: Clauses) -> None:
        draft, iri = self._draft, self._iri(frame_id)
        draft.annotations[iri] += [read(clause) for tag, read in _TEXTS.items() for clause in clauses[tag]]
        if kind == "TermFrame":
            draft.classes.add(iri)
            draft.axioms += self._term_axioms(iri, clauses)
        elif kind == "TypedefFrame" and frame_id not in self._metadata:
            draft.roles.add(iri)
            draft.annotations[iri] += [Annotation(f"{OBO_IN_OWL}shorthand", frame_id)]
            draft.axioms += self._role_axioms(iri, clauses)
        elif kind == "InstanceFrame":
            draft.classes.add(individual := ax.nominal(iri))
            draft.axioms += [SubClassOf(individual, each) for each in self._iris(clauses, "instance_of")]
            links = self._links(clauses["relationship"])
            draft.axioms += [SubClassOf(individual, Some(s.role, ax.nominal(str(s.filler)))) for s in links]

    def _iris(self, clauses: Clauses, tag: str) -> tuple[str, ...]:
        return tuple(map(self._iri, values(clauses, tag)))

    def _links(self, clauses: list[Any]) -> list[Some]:
        pairs = [(str(c.typedef), str(c.term)) for c in clauses if c.typedef is not None]
        return [Some(self._iri(role), self._iri(term)) for role, term in pairs if role not in self._metadata]

    def _term_axioms(self, iri: str, clauses: Clauses) -> Iterator[Axiom]:
        above: tuple[ax.Concept, ...] = (*self._iris(clauses, "is_a"), *self._links(clauses["relationship"]))
        yield from (SubClassOf(iri, each) for each in above)
        yield from (ax.EquivalentTo(iri, each) for each in self._iris(clauses, "equivalent_to"))
        yield from (ax.disjoint(iri, each) for each in self._iris(clauses, "disjoint_from"))
        if definition := clauses["intersection_of"]:
            genus = (self._iri(str(c.term)) for c in definition if c.typedef is None)
            yield ax.EquivalentTo(iri, ax.And((*genus, *self._links(definition))))
        if clauses["union_of"]:
            yield ax.EquivalentTo(iri, ax.Or(self._iris(clauses, "union_of")))

    def _role_axioms(self, role: str, clauses: Clauses) -> Iterator[Axiom]:
        yield from (
            SubRoleOf((role,), s)
            for s in (*self._iris(clauses, "is_a"), *self._iris(clauses, "equivalent_to"))
        )
        yield from (SubRoleOf((other,), role) for other in self._iris(clauses, "equivalent_to"))
        yield from (SubRoleOf((role, other), role) for other in self._iris(clauses, "transitive_over"))
        for chain in (*clauses["holds_over_chain"], *clauses["equivalent_to_chain"]):
            yield SubRoleOf((self._iri(str(chain.first)), self._iri(str(chain.last))), role)
        yield from (ax.domain(role, each) for each in self._iris(clauses, "domain"))
        yield from (ax.Range(role, each) for each in self._iris(clauses, "range"))
        yield from (ax.InverseRoles(role, each) for each in self._iris(clauses, "inverse_of"))
        flags: dict[str, Axiom] = {
            "is_transitive": SubRoleOf((role, role), role),
            "is_reflexive": ax.Reflexive(role),
        }
        flags |= {"is_symmetric": ax.InverseRoles(role, role)}
        flags |= {flag: ax.Unsupported(flag, f"{role} {flag}") for flag in _UNSUPPORTED_FLAGS}
        yield from (axiom for flag, axiom in flags.items() if "true" in values(clauses, flag))
        for tag in ("disjoint_from", "disjoint_over", "union_of", "intersection_of"):
            yield from (ax.Unsupported(tag, f"{role} {tag} {each}") for each in values(clauses, tag))
