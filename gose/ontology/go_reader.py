"""Read the Gene Ontology, from OBO or from OWL."""

from collections.abc import Callable, Iterator

from gose.errors import InputError
from gose.formats.streams import Source, source_name
from gose.ontology.go import ASPECT_OF_NAMESPACE, Aspect, GeneOntology, GoClass, ec_number, live_aliases
from gose.ontology.go_from_owl import go_from_owl
from gose.ontology.readers import format_of, ontology_from_text, read_text
from gose.ontology.readers.obo import Clauses, frames, values


def read_go(source: Source, note: Callable[[str], None] | None = None) -> GeneOntology:
    """Plain or gzipped. Classes come back sorted by id. For `note`, see `go_from_owl`.

    An alternative id stands for its class. So does an obsolete id with exactly one `replaced_by`.
    `consider` is advice to a curator, and is not followed.
    """
    text, name = read_text(source), source_name(source)
    if format_of(text) == "obo":
        ontology = _assemble(frames(text, name))
    else:
        ontology = go_from_owl(ontology_from_text(text, source), note)
    if not len(ontology):
        raise InputError(f"{name} has no live class of GO. Give GO, such as go.obo or go-plus.owl.")
    return ontology


def _assemble(stream: Iterator[tuple[str, str, Clauses]]) -> GeneOntology:
    header = next(stream)[2]
    default_namespace = next(iter(values(header, "default-namespace")), "")
    classes: dict[str, GoClass] = {}
    successors: dict[str, str] = {}
    obsolete = set()
    for kind, name, clauses in stream:
        if kind == "TermFrame":
            successors.update(dict.fromkeys(values(clauses, "alt_id"), name))
            namespace = next(iter(values(clauses, "namespace")), default_namespace)
            if "true" in values(clauses, "is_obsolete"):
                obsolete.add(name)
                if len(replacements := values(clauses, "replaced_by")) == 1:
                    successors[name] = replacements[0]
            elif namespace in ASPECT_OF_NAMESPACE:
                classes[name] = _go_class(name, ASPECT_OF_NAMESPACE[namespace], clauses)
    return GeneOntology(
        [classes[name] for name in sorted(classes)],
        next(iter(values(header, "data-version")), "unknown").removeprefix("releases/"),
        aliases=live_aliases(successors, classes),
        obsolete=obsolete,
    )


def _go_class(name: str, aspect: Aspect, clauses: Clauses) -> GoClass:
    definition = clauses["intersection_of"]
    genus = tuple(str(c.term) for c in definition if c.typedef is None)
    return GoClass(
        id=name,
        name=" ".join(clauses["name"][0].name.split()) if clauses["name"] else name,
        aspect=aspect,
        is_a=values(clauses, "is_a") or genus,  # A file that was never classified may state only the genus.
        relationships=tuple((str(c.typedef), str(c.term)) for c in clauses["relationship"]),
        genus=genus,
        differentia=tuple((str(c.typedef), str(c.term)) for c in definition if c.typedef is not None),
        disjoint_from=values(clauses, "disjoint_from"),
        slims=tuple(subset for subset in values(clauses, "subset") if subset.startswith("goslim_")),
        ec_number=ec_number(_broad_xrefs(clauses)),
    )


def _broad_xrefs(clauses: Clauses) -> set[str]:
    """GO also refers to enzymes that are narrower than the class, which its members need not be."""
    narrower = {v.removeprefix("skos:narrowMatch ") for v in values(clauses, "property_value")}
    return {str(clause.xref.id) for clause in clauses["xref"]} - narrower
