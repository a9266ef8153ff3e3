"""A model's class table as bytes, as a bundle and the job database keep it."""

import gzip

from pydantic import TypeAdapter

from gose.ontology.go import GeneOntology, GoClass

_CLASS_LIST = TypeAdapter(list[GoClass])


def dump_classes(ontology: GeneOntology) -> bytes:
    return gzip.compress(_CLASS_LIST.dump_json(list(ontology.classes), exclude_defaults=True), mtime=0)


def load_classes(content: bytes, release: str) -> GeneOntology:
    return GeneOntology(_CLASS_LIST.validate_json(gzip.decompress(content)), release)
