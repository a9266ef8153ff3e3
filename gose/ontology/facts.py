"""What is known of things outside an ontology, such as proteins: their classes, and their interactions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from gose.errors import InputError
from gose.formats.annotations import reason_to_drop
from gose.formats.edges import read_edges
from gose.formats.streams import Source, source_name
from gose.formats.tables import rows
from gose.ontology.axioms import Some, SubClassOf, nominal
from gose.ontology.document import Ontology
from gose.ontology.names import ENTITY, OBO_IN_OWL, iri_of, short_id

INTERACTS, HAS_FUNCTION = "urn:gose:role#interacts", "urn:gose:role#hasFunction"
Edge = tuple[str, str]

_CLASS_ID = re.compile(r"[A-Za-z]+[:_]\d+|\w+://\S+")
_GAF_COLUMNS = 13


def entity(name: str) -> str:
    """The individual for an id from a table."""
    return nominal(ENTITY + quote(name, safe=":"))


@dataclass
class Facts:
    classes: dict[str, set[str]] = field(default_factory=dict)  # Individual → its direct annotations.
    edges: list[Edge] = field(default_factory=list)  # Each pair once. They have no direction.
    # The HPO gives a gene the phenotypes of its diseases. This has them for each gene and disease.
    through: dict[Edge, set[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.classes or self.edges)

    def triples(self) -> Iterator[tuple[str, str, str]]:
        yield from ((p, HAS_FUNCTION, c) for p in sorted(self.classes) for c in sorted(self.classes[p]))
        yield from ((p, INTERACTS, q) for p, q in both_ways(self.edges))

    def add(self, other: "Facts") -> None:
        for name, classes in other.classes.items():
            self.classes.setdefault(name, set()).update(classes)
        self.through |= other.through

    @property
    def entities(self) -> list[str]:
        return sorted({*self.classes, *(end for edge in self.edges for end in edge)})

    def added_to(self, ontology: Ontology) -> Ontology:
        """{p} ⊑ ∃hasFunction.C and {p} ⊑ ∃interacts.{q}, as in Kulmanov et al. 2019."""
        axioms = (SubClassOf(p, Some(role, other)) for p, role, other in self.triples())
        return ontology.with_axioms([*ontology.axioms, *axioms]) if self else ontology


def read_pairs(source: Source, dropped: Counter[str] | None = None) -> list[Edge]:
    """As individuals, each under the first name that its row has for it."""
    return [
        (entity(a[0]), entity(b[0])) for a, b in read_edges(source, Counter() if dropped is None else dropped)
    ]


def both_ways(pairs: Iterable[Edge]) -> list[Edge]:
    return [pair for a, b in pairs for pair in ((a, b), (b, a))]


def undirected(pairs: Iterable[Edge]) -> list[Edge]:
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})


def read_classes(
    source: Source, ontology: Ontology, *, all_evidence: bool = False
) -> tuple[Facts, Counter[str]]:
    """GAF, the HPO's annotation files, or an id and then a class. Also the rows dropped, by reason."""
    index = {_key(spelling(name)): name for name in ontology.classes for spelling in (short_id, iri_of)}
    for name in ontology.classes:
        index |= {_key(old): name for old in ontology.values(name, f"{OBO_IN_OWL}hasAlternativeId")}
    found: dict[str, set[str]] = defaultdict(set)
    through: dict[Edge, set[str]] = defaultdict(set)
    dropped, headings = Counter[str](), list[str]()
    for _, cells in rows(source):
        row = dict(zip(headings, cells, strict=False))
        if len(cells) >= _GAF_COLUMNS and cells[8].upper() in ("F", "P", "C"):
            subject, named, reason = cells[1], cells[4:5], reason_to_drop(cells[3], cells[6], all_evidence)
        elif "hpo_id" in row:
            # genes_to_phenotype.txt and its reverse name a gene, and phenotype.hpoa a disease.
            subject, named = row.get("gene_symbol") or row.get("database_id") or cells[0], [row["hpo_id"]]
            absent = row.get("qualifier", "").upper() == "NOT" or row.get("frequency") == "HP:0040285"
            reason = "with NOT" if absent else None
        else:
            subject, named = cells[0], [part for cell in cells[1:] for part in re.split(r"[;,|\s]+", cell)]
            reason = "with NOT" if any(part.upper() == "NOT" for part in named) else None
        classes = {index[key] for key in map(_key, named) if key in index}
        if not (classes or found or dropped or any(map(_CLASS_ID.fullmatch, named))):
            headings = [cell.lower() for cell in cells]
        elif reason or not (classes and subject):
            dropped[reason or "with no class of the ontology"] += 1
        else:
            found[entity(subject)] |= classes
            if row.get("gene_symbol") and row.get("disease_id"):
                through[entity(subject), entity(row["disease_id"])] |= classes
    if not found:
        why = "".join(f" {number:,} rows were dropped {reason}." for reason, number in dropped.items())
        raise InputError(
            f"{source_name(source)} has no row with an id and then a class of the ontology.{why}"
        )
    return Facts(dict(found), through=dict(through)), dropped


def _key(text: str) -> str:
    return text.strip("<>").casefold().replace("_", ":")
