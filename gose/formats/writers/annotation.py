"""Annotation files: GAF 2.2, and the user's GFF3."""

import datetime
import re
from collections.abc import Iterable, Iterator

from gose import __version__
from gose.errors import InputError
from gose.formats.fasta import Record, accession
from gose.formats.writers.options import Options
from gose.prediction import Prediction

_METHOD = "DOI:10.1038/s42256-024-00795-w"
_COMPLEX = "GO:0032991"
_LETTER = {"MF": "F", "BP": "P", "CC": "C"}
_RELATION = {"MF": "enables", "BP": "involved_in", "CC": "located_in"}


def taxon_of(record: Record) -> int:
    if record.taxon:
        return record.taxon.id
    raise InputError(
        f"GAF needs a taxon, and {record.id} has no id after OX= in its header. Add --taxon, such as 9606.",
        record=record.id,
    )


def check_taxa(records: Iterable[Record]) -> None:
    for record in records:
        if not record.skipped:
            taxon_of(record)


def gaf(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    today, ontology = datetime.date.today(), options.model.ontology
    complexes = set()
    if _COMPLEX in ontology.index:
        below, _ = ontology.taxonomy.ancestors[:, [ontology.index[_COMPLEX]]].nonzero()
        complexes = {ontology.classes[position].id for position in below}
    yield f"!gaf-version: 2.2\n!generated-by: gose\n!date-generated: {today}\n"
    yield f"!gose {__version__}, {options.provenance}\n"
    for prediction in predictions:
        if not (terms := options.terms(prediction)):
            continue
        record = prediction.record
        database, name, form = "local", record.id, ""
        if (entry := accession(record.id)) != record.id:
            database, name = "UniProtKB", entry.partition("-")[0]
            form = f"UniProtKB:{entry}" if entry != name else ""
        gene = re.search(r"\b(?:GN|gene)=([^\s\]]+)", record.description)
        title = re.split(r"(?:^| )(?:OS|OX)=|(?:^| )# \d+ # ", record.description)[0]
        taxon = f"taxon:{taxon_of(record)}"
        for term in terms:
            relation = "part_of" if term.go_id in complexes else _RELATION[term.aspect]
            subject = (database, name, gene[1] if gene else name)
            basis = f"gose:{options.model.id}" + "|gose:zero-shot" * (term.source == "zero-shot")
            claim = (relation, term.go_id, _METHOD, "IEA", basis, _LETTER[term.aspect])
            yield (
                "\t".join(
                    (*subject, *claim, title, "", "protein", taxon, f"{today:%Y%m%d}", "gose", "", form)
                )
                + "\n"
            )


def gff3(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    if options.gff is None:
        raise InputError("The gff3 format adds terms to your own file. Name it with --gff.")
    terms = {p.id: [term.go_id for term in options.terms(p)] for p in predictions}
    yield from options.gff.with_terms(terms, f"Ontology_term by gose {__version__}, {options.provenance}")
