"""A user's own class, defined by a genus and `relation some class`."""

import re

from gose.errors import InputError
from gose.formats.fasta import printable
from gose.formats.tables import go_id
from gose.ontology.go import GeneOntology, GoClass

EXAMPLE = "LAB:1 mitochondrial translation = GO:0006412 and occurs_in some GO:0005739"
_HEAD = re.compile(r"([A-Za-z][A-Za-z0-9_]{0,30}:[A-Za-z0-9_.-]{1,40})(?: (.+))?")


def read_definition(text: str, ontology: GeneOntology) -> GoClass:
    """An id, a name if wanted, `=`, and then classes and `relation some class`, joined by `and`."""
    head, _, body = " ".join(printable(text).split()).partition("=")
    if not (named := _HEAD.fullmatch(head.strip())) or not body.strip():
        raise InputError(f"{text[:80]!r} is not a definition. Write it like {EXAMPLE!r}.")
    name = named[1]
    if name.upper().startswith("GO:") or name in ontology.index:
        raise InputError(f"The id {name} is GO's, or is taken. Give your class a new one, such as LAB:1.")
    roles = {"part_of", *(r for c in ontology.classes for r, _ in (*c.relationships, *c.differentia))}

    def live(word: str) -> GoClass:
        position = ontology.find(go_id(word.strip()) or word.strip())
        if position is None:
            raise InputError(f"{name}: {word.strip()!r} is not the id of a live class below GO's roots.")
        return ontology.classes[position]

    genus, links = [], []
    for part in re.split(r"(?i) and ", " ".join(re.sub(r"[()'\"]", " ", body).split())):
        match re.split(r"(?i) some ", part):
            case [role, filler] if (role := role.lower().replace(" ", "_")) in roles:
                links.append((role, live(filler).id))
            case [word]:
                genus.append(live(word))
            case _:
                raise InputError(f"{name}: {part!r} needs one of the relations {', '.join(sorted(roles))}.")
    if len({go_class.aspect for go_class in genus}) != 1:
        raise InputError(f"{name} needs a genus, in one aspect. Write it like {EXAMPLE!r}.")
    parents = tuple(go_class.id for go_class in genus)
    label = (named[2] or name).strip("'\"")
    return GoClass(name, label, genus[0].aspect, parents, tuple(links), parents, tuple(links))
