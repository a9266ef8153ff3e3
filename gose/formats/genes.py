"""Merge isoforms into genes, because enrichment counts genes."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gose.errors import InputError
from gose.formats.fasta import accession
from gose.formats.gff3 import Gff3
from gose.formats.streams import Source, open_text, source_name
from gose.formats.tables import rows
from gose.prediction import SCALE, Prediction, Scores

GeneMap = Mapping[str, Sequence[str]]
"""Protein id → its genes."""


def read_gene_map(source: Source, proteins: Sequence[str]) -> GeneMap:
    """The genes of those proteins that a GFF3 file or a two-column table names."""
    name = source_name(source)
    with open_text(source) as text:
        content = io.BytesIO(text.read().encode(errors="replace"))
    content.name = name
    pairs = []
    for _, row in rows(content):
        cells = [cell for cell in row if cell]
        if len(cells) >= 9 and cells[3].isdigit() and cells[4].isdigit():
            content.seek(0)
            gff = Gff3(content)
            genes = {protein: gff.genes(protein) for protein in proteins if gff.has(protein)}
            break
        if len(cells) > 1:
            pairs.append(cells[:2])
    else:
        genes = _from_pairs(name, pairs, proteins)
    if not genes:
        raise InputError(f"{name} names none of the proteins. Their ids look like {proteins[0]!r}.")
    return {protein: ["_".join(gene.split()) for gene in found] for protein, found in genes.items()}


def _from_pairs(name: str, pairs: list[list[str]], proteins: Sequence[str]) -> dict[str, list[str]]:
    """Either column can hold the proteins: Trinity and RSEM put the gene first."""
    readings = []
    for ordered in (pairs, [pair[::-1] for pair in pairs]):
        genes_of: dict[str, dict[str, None]] = defaultdict(dict)
        for protein, gene in ordered:
            genes_of[protein][gene] = None
        # TransDecoder names a protein after its transcript, which is what Trinity's map lists.
        names = ((p, (p, accession(p), p.rpartition(".p")[0])) for p in proteins)
        found = (
            (protein, next((genes_of[a] for a in aliases if a in genes_of), {})) for protein, aliases in names
        )
        readings.append({protein: list(genes) for protein, genes in found if genes})
    first, second = readings
    if len(first) == len(second) and first != second:
        raise InputError(
            f"Both columns of {name} name as many proteins, so it is unclear which holds the genes."
        )
    return max(readings, key=len)


def merge_isoforms(
    predictions: Iterable[Prediction], genes: GeneMap, threshold: float | None
) -> Iterator[Prediction]:
    """A gene gets each class's best score among its isoforms. A protein with no gene stands alone."""
    groups: dict[str, list[Prediction]] = defaultdict(list)
    for prediction in predictions:
        # Lower scores would only fill memory.
        kept, removed = (
            s.above(threshold, prediction.model) for s in (prediction.scores, prediction.removed)
        )
        for gene in genes.get(prediction.id, [prediction.id]):
            groups[gene].append(replace(prediction, scores=kept, removed=removed))
    for gene, isoforms in groups.items():
        longest = max(isoforms, key=lambda isoform: len(isoform.record.sequence))
        homologs = sorted((h for isoform in isoforms for h in isoform.homologs), key=lambda h: h.bits)
        yield replace(
            longest,
            record=replace(longest.record, id=gene),
            scores=_best([isoform.scores for isoform in isoforms]),
            removed=_best([isoform.removed for isoform in isoforms]),
            homologs=tuple(sorted({h.id: h for h in homologs}.values(), key=lambda h: -h.bits)),
            isoforms=tuple(isoform.id for isoform in isoforms),
        )


def _best(parts: list[Scores]) -> Scores:
    every = Scores(np.concatenate([p.classes for p in parts]), np.concatenate([p.points for p in parts]))
    every = every[np.argsort(SCALE - every.points[:, 0], kind="stable")]
    return every[np.unique(every.classes, return_index=True)[1]]
