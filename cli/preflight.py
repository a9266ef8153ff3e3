"""Check the user's other files against the proteins, before the long part of a run."""

from dataclasses import replace
from pathlib import Path

from gose.cli.console import count, note
from gose.cli.outputs import Output
from gose.formats.fasta import FastaFile
from gose.formats.genes import GeneMap, read_gene_map
from gose.formats.gff3 import Gff3
from gose.formats.matching import gene_names, unmatched
from gose.formats.writers.annotation import check_taxa
from gose.reference.pack import Pack
from gose.taxa.taxon import bare_taxon, stated_taxon


def check_run(
    records: FastaFile, outputs: list[Output], gff: Path | None, genes: Path | None, taxon: str | None
) -> tuple[Gff3 | None, GeneMap | None]:
    """Returns the two files, read."""
    gene_map = read_gene_map(genes, records.ids) if genes else None
    if gene_map:
        _report(unmatched(records.ids, gene_map.__contains__, str(genes)), genes)
    features = Gff3(gff) if gff else None
    if features:
        _report(unmatched(gene_names(records.ids, gene_map), features.has, features.name), gff)
    if any(output.name == "gaf" for output in outputs) and taxon is None:
        check_taxa(replace(record, taxon=bare_taxon(stated_taxon(record.description))) for record in records)
    return features, gene_map


def report_pack(pack: Pack | None) -> None:
    if pack and pack.unknown_ids:
        ids = count(len(pack.unknown_ids), "GO id")
        note(f"Left out {ids} of the pack that the model's release lacks, such as {pack.unknown_ids[0]}.")


def report_unmarked(outputs: list[Output]) -> None:
    for output in outputs:
        if not output.format.marks and output.name not in ("report", "background"):
            fate = "have only their scores to tell them by" if output.format.scores else "are left out of it"
            note(f"The format {output.name} has no room to mark zero-shot terms, so they {fate}.")


def _report(missing: list[str], file: Path | None) -> None:
    if missing:
        note(f"Not found in {file}: {count(len(missing), 'id')}, such as {missing[0]}.")
