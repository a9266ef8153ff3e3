"""Read an ontology in any of the usual formats, with the imports that lie beside it."""

import os
import re
from itertools import islice
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from gose.errors import InputError, TooLarge
from gose.formats.streams import Source, open_text, source_name
from gose.ontology.document import Draft, Ontology
from gose.ontology.readers.obo import add_obo
from gose.ontology.readers.xml import checked_xml

MAX_CHARACTERS, _BLOCK = 10**9, 10**6
_SUFFIXES = ("", ".owl", ".obo", ".ofn", ".owx", ".rdf", ".ttl", ".omn")
# What the first line of each format looks like, after any comments.
_STARTS = {
    "turtle": r"@prefix\b|@base\b|(?i:prefix +\S*: *<|base +<)|<\w+:/|<urn:|_:",
    "xml": r"<",
    "omn": r"(Prefix|Ontology):",
    "ofn": r"[A-Z][A-Za-z]+\s*\(",
}


def read_ontology(
    source: Source, *, skip_missing_imports: bool = False, with_texts: bool = False
) -> Ontology:
    """OBO, RDF/XML, Turtle, OWL/XML, functional or Manchester syntax, plain or gzipped.

    An import is never fetched. It is looked up in catalog-v001.xml, and by its name beside the file.
    An OBO file's definitions, synonyms and comments are read only `with_texts`.
    """
    return ontology_from_text(read_text(source), source, skip_missing_imports, with_texts)


def read_text(source: Source) -> str:
    with open_text(source) as stream:
        blocks = list(islice(iter(lambda: stream.read(_BLOCK), ""), MAX_CHARACTERS // _BLOCK + 1))
    if len(blocks) > MAX_CHARACTERS // _BLOCK:
        raise TooLarge(f"{source_name(source)} is over the limit of {MAX_CHARACTERS:,} characters.")
    return "".join(blocks)


def ontology_from_text(
    text: str, source: Source = "The text", skip_missing_imports: bool = False, with_texts: bool = False
) -> Ontology:
    reader = _Reader(source, skip_missing_imports)
    reader.draft.with_texts = with_texts
    try:
        reader.add(text, source)
        draft = reader.draft
        ontology = Ontology(
            draft.axioms,
            classes=draft.classes,
            roles=draft.roles,
            annotations=dict(draft.annotations),
            version=draft.version,
        )
    except RecursionError:
        raise TooLarge(f"{source_name(source)} has an expression that is nested hundreds deep.") from None
    if not (ontology.axioms or ontology.classes or re.search(r"\bOntology\b", text)):
        raise InputError(f"{source_name(source)} has no class and no axiom. Give an ontology, in OWL or OBO.")
    return ontology


def format_of(text: str) -> str:
    start = re.match(r"(?:\s+|[#!].*)*+", text)
    assert start
    found = (name for name, pattern in _STARTS.items() if re.compile(pattern).match(text, start.end()))
    return next(found, "obo")


class _Reader:
    def __init__(self, source: Source, skip_missing_imports: bool) -> None:
        self.draft, self._skip = Draft(), skip_missing_imports
        path = Path(source).resolve() if isinstance(source, str | os.PathLike) else Path.cwd() / "-"
        self._folder, self._seen = path.parent, {path}

    def add(self, text: str, source: Source) -> None:
        name, kind = source_name(source), format_of(text)
        text = text.encode(errors="replace").decode()  # The parsers take only valid UTF-8.
        if kind == "xml":
            kind, text = checked_xml(text, name)
        if kind == "obo":
            add_obo(self.draft, text, name, self._follow)
        elif kind in ("rdf", "turtle"):
            from gose.ontology.readers.rdf import add_rdf  # OBO needs no extra package.

            add_rdf(self.draft, text, kind, name, self._follow)
        else:
            from gose.ontology.readers.owl import add_owl

            add_owl(self.draft, text, kind, name, self._follow)

    def _follow(self, iri: str) -> None:
        if not (file := self._locate(iri)):
            if self._skip:
                return
            raise InputError(
                f"The import {iri} is not in {self._folder}, and gose fetches none. "
                "Put the file there, or list it in catalog-v001.xml, or give --skip-missing-imports."
            )
        if file not in self._seen:
            self._seen.add(file)
            self.add(read_text(file), file)

    def _locate(self, iri: str) -> Path | None:
        places = [*self._catalogued(iri), iri]
        paths = [unquote(urlsplit(p).path) for p in places if urlsplit(p).scheme in ("", "file")]
        last = unquote(urlsplit(iri).path).rstrip("/").rpartition("/")[2]
        paths += [f"{f}{last}{s}{gz}" for f in ("", "imports/") for s in _SUFFIXES for gz in ("", ".gz")]
        return next((file.resolve() for path in paths if (file := self._folder / path).is_file()), None)

    def _catalogued(self, iri: str) -> list[str]:
        if not (catalogue := self._folder / "catalog-v001.xml").is_file():
            return []
        try:
            entries = ElementTree.parse(catalogue).iterfind(".//{*}uri")
        except ElementTree.ParseError as error:
            raise InputError(f"{catalogue} is not valid XML: {error}.") from None
        return [entry.get("uri", "") for entry in entries if entry.get("name") == iri]
