"""Tell RDF/XML from OWL/XML, and put either in a form that the OWL libraries accept."""

import re
from xml.parsers import expat
from xml.sax.saxutils import escape

from gose.errors import InputError, TooLarge
from gose.ontology.names import OWL, RDF

_ROOTS = {f"{RDF} RDF": "rdf", f"{OWL} Ontology": "owx"}
_LONGEST_ENTITY = 2000


def checked_xml(text: str, name: str) -> tuple[str, str]:
    """The format, and the text with a plain header. The libraries take no single quotes there, and would
    expand entities without limit.
    """
    content, parser = text.lstrip().encode(), expat.ParserCreate("utf-8", " ")
    entities: dict[str, str] = {}
    roots: list[tuple[str, int]] = []

    def declare(entity: str, _: bool, value: str | None, *rest: object) -> None:
        entities[entity] = re.sub(r"&(\w+);", lambda m: entities.get(m[1], m[0]), value or "")
        if len(entities[entity]) > _LONGEST_ENTITY:
            raise TooLarge(f"{name}: the XML entity {entity} is over {_LONGEST_ENTITY:,} characters.")

    def start(tag: str, _: object) -> None:
        roots.append((tag, parser.CurrentByteIndex))
        parser.StartElementHandler = None

    parser.EntityDeclHandler, parser.StartElementHandler = declare, start
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"{name} is not valid XML: {error}.") from None
    ((tag, offset),) = roots
    if tag not in _ROOTS:
        raise InputError(f"{name} is XML, but <{tag.split()[-1]}> starts neither RDF/XML nor OWL/XML.")
    body = content[offset:].decode()
    # The OWL API takes ids such as "1.0", which are not XML names.
    body = re.sub(r"""\brdf:ID=(["'])(?![A-Za-z_][\w.-]*\1)""", r"rdf:about=\1#", body)
    if entities:
        quoted = {
            e: escape(value, {'"': "&quot;", "'": "&apos;", "&amp;": "&"}) for e, value in entities.items()
        }
        body = re.sub(r"&([\w.-]+);", lambda m: quoted.get(m[1], m[0]), body)
    return _ROOTS[tag], body
