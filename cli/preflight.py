"""Check the user's other files against the proteins, before the long part of a run."""

from collections.abc import Callable
from pathlib import Path

from gose.cli.console import count, note
from gose.cli.outputs import Output
from gose.errors import InputError
from gose.formats.fasta import FastaFile
from gose.formats.genes import GeneMap, read_gene_map
from gose.formats.gff3 import Gff3
from gose.formats.writers.annotation import taxon_of


def matched_genes(file: Path, records: FastaFile) -> GeneMap:
    genes = read_gene_map(file, records.ids)
    _report_unmatched(records.ids, genes.__contains__, file)
    return genes


def matched_gff(file: Path, records: FastaFile, genes: GeneMap | None) -> Gff3:
    gff = Gff3(file)
    names = (gene for protein in records.ids for gene in (genes or {}).get(protein, [protein]))
    _report_unmatched(list(dict.fromkeys(names)), gff.has, file)
    return gff


def _report_unmatched(names: list[str], matches: Callable[[str], bool], file: Path) -> None:
    missing = [name for name in names if not matches(name)]
    if len(missing) == len(names):
        raise InputError(f"{file} has no feature for any of the ids, which look like {names[0]!r}.")
    if missing:
        note(f"Not found in {file}: {count(len(missing), 'id')}, such as {missing[0]}.")


def check_taxa(records: FastaFile, outputs: list[Output], taxon: int | None) -> None:
    if any(output.is_format("gaf") for output in outputs):
        for record in records:
            if not record.skipped:
                taxon_of(record, taxon)
    elif taxon:
        note("--taxon only fills a column of GAF. It does not change these results.")
