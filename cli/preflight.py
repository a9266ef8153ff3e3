"""Check the user's other files against the proteins, before the long part of a run."""

from pathlib import Path

from gose.cli.console import count, note
from gose.cli.outputs import Output
from gose.formats.fasta import FastaFile
from gose.formats.genes import GeneMap, read_gene_map
from gose.formats.gff3 import Gff3
from gose.formats.matching import gene_names, unmatched
from gose.formats.writers.annotation import check_taxa


def check_run(
    records: FastaFile, outputs: list[Output], gff: Path | None, genes: Path | None, taxon: int | None
) -> tuple[Gff3 | None, GeneMap | None]:
    """Returns the two files, read."""
    gene_map = read_gene_map(genes, records.ids) if genes else None
    if gene_map:
        _report(unmatched(records.ids, gene_map.__contains__, str(genes)), genes)
    features = Gff3(gff) if gff else None
    if features:
        _report(unmatched(gene_names(records.ids, gene_map), features.has, features.name), gff)
    wants_gaf = any(output.name == "gaf" for output in outputs)
    if wants_gaf and not taxon:
        check_taxa(records)
    elif taxon and not wants_gaf:
        note("--taxon only fills a column of GAF. It does not change these results.")
    return features, gene_map


def _report(missing: list[str], file: Path | None) -> None:
    if missing:
        note(f"Not found in {file}: {count(len(missing), 'id')}, such as {missing[0]}.")
