"""Read the Gene Ontology from an OBO file."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import fastobo

from gose.errors import InputError
from gose.formats.streams import Source, open_text, source_name
from gose.ontology.axioms import TOP, Axiom, Some, SubClassOf, SubRoleOf
from gose.ontology.go import Aspect, GeneOntology, GoClass

_ASPECT_OF: dict[str, Aspect] = {
    "molecular_function": "MF",
    "biological_process": "BP",
    "cellular_component": "CC",
}

_Clauses = dict[str, list[Any]]


def read_obo(source: Source) -> GeneOntology:
    """Read GO, plain or gzipped. Classes come back sorted by id.

    An alternative id stands for its class. So does an obsolete id with exactly one `replaced_by`.
    `consider` is advice to a curator, and is not followed.
    """
    with open_text(source) as text:
        content = "".join(f"{line.strip()}\n" for line in text).encode(errors="replace")
    try:
        frames = fastobo.iter(io.BytesIO(content), threads=1)
        ontology = _assemble(_by_tag(frames.header()), frames)
    except SyntaxError as error:
        raise InputError(
            f"{source_name(source)} is not valid OBO, at line {error.lineno}: "
            f"{(error.text or '').strip()[:80]!r}. Give GO in OBO format, such as go.obo."
        ) from None
    if not len(ontology):
        raise InputError(
            f"{source_name(source)} has no live class of GO. Give GO in OBO format, such as go.obo."
        )
    return ontology


def _assemble(header: _Clauses, frames: Iterable[Any]) -> GeneOntology:
    default_namespace = next(iter(_values(header, "default-namespace")), "")
    classes: dict[str, GoClass] = {}
    successors: dict[str, str] = {}
    obsolete = set()
    role_axioms: list[Axiom] = []
    for frame in frames:
        name, clauses = str(frame.id), _by_tag(frame)
        if isinstance(frame, fastobo.typedef.TypedefFrame):
            role_axioms.extend(_role_axioms(name, clauses))
        elif isinstance(frame, fastobo.term.TermFrame):
            successors.update(dict.fromkeys(_values(clauses, "alt_id"), name))
            namespace = next(iter(_values(clauses, "namespace")), default_namespace)
            if "true" in _values(clauses, "is_obsolete"):
                obsolete.add(name)
                if len(replacements := _values(clauses, "replaced_by")) == 1:
                    successors[name] = replacements[0]
            elif namespace in _ASPECT_OF:
                classes[name] = _go_class(name, _ASPECT_OF[namespace], clauses)
    aliases = {old: _last_successor(old, successors) for old in successors if old not in classes}
    return GeneOntology(
        [classes[name] for name in sorted(classes)],
        next(iter(_values(header, "data-version")), "unknown").removeprefix("releases/"),
        aliases={old: new for old, new in aliases.items() if new in classes},
        obsolete=obsolete,
        role_axioms=role_axioms,
    )


def _by_tag(frame: Iterable[Any]) -> _Clauses:
    clauses = defaultdict(list)
    for clause in frame:
        clauses[clause.raw_tag()].append(clause)
    return clauses


def _values(clauses: _Clauses, tag: str) -> tuple[str, ...]:
    return tuple(clause.raw_value() for clause in clauses[tag])


def _go_class(name: str, aspect: Aspect, clauses: _Clauses) -> GoClass:
    definition = clauses["intersection_of"]
    genus = tuple(str(c.term) for c in definition if c.typedef is None)
    return GoClass(
        id=name,
        name=" ".join(clauses["name"][0].name.split()) if clauses["name"] else name,
        aspect=aspect,
        is_a=_values(clauses, "is_a") or genus,  # A file that was never classified may state only the genus.
        relationships=tuple((str(c.typedef), str(c.term)) for c in clauses["relationship"]),
        genus=genus,
        differentia=tuple((str(c.typedef), str(c.term)) for c in definition if c.typedef is not None),
        disjoint_from=_values(clauses, "disjoint_from"),
        slims=tuple(subset for subset in _values(clauses, "subset") if subset.startswith("goslim_")),
        ec_number=_ec_number(clauses),
    )


def _ec_number(clauses: _Clauses) -> str | None:
    """The EC number that every member of the class has.

    GO also refers to enzymes that are narrower than the class, which its members need not be.
    """
    narrower = {v.removeprefix("skos:narrowMatch ") for v in _values(clauses, "property_value")}
    xrefs = {str(clause.xref.id) for clause in clauses["xref"]} - narrower
    numbers = [xref.removeprefix("EC:").split(".") for xref in xrefs if xref.startswith("EC:")]
    shared = takewhile(lambda level: len(set(level)) == 1 and level[0] != "-", zip(*numbers, strict=False))
    levels = [level[0] for level in shared]
    return ".".join(levels + ["-"] * (4 - len(levels))) if levels else None


def _role_axioms(role: str, clauses: _Clauses) -> Iterator[Axiom]:
    yield from (SubRoleOf((role,), parent) for parent in _values(clauses, "is_a"))
    yield from (SubRoleOf((role, other), role) for other in _values(clauses, "transitive_over"))
    yield from (SubRoleOf((str(c.first), str(c.last)), role) for c in clauses["holds_over_chain"])
    yield from (SubClassOf(Some(role, TOP), domain) for domain in _values(clauses, "domain"))
    if "true" in _values(clauses, "is_transitive"):
        yield SubRoleOf((role, role), role)


def _last_successor(name: str, successors: dict[str, str]) -> str:
    seen = set()
    while name in successors and name not in seen:
        seen.add(name)
        name = successors[name]
    return name
