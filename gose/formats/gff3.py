"""Find a FASTA file's proteins among the features of a GFF3 file, and add GO terms to them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from gose.errors import InputError
from gose.formats.fasta import accession
from gose.formats.streams import Source, open_text, source_name

_COLUMNS = 9
_PARTS_OF_GENES = re.compile(r"exon|intron|.*_codon|.*utr|region|.*match.*")
# NCBI, Ensembl and TransDecoder put the feature's type before its name.
_TYPE_PREFIX = re.compile(r"^(cds|rna|transcript|gene)[-:.]", re.IGNORECASE)
_NCBI_TRANSLATED_CDS = re.compile(r"lcl\|\S+?_prot_(\S+)_\d+")
_ENSEMBL_VERSION = re.compile(r"(ENS[A-Z]+\d+)\.\d+")


@dataclass(frozen=True, slots=True)
class _Feature:
    line: int  # Position in the file.
    id: str | None
    parents: tuple[str, ...]
    is_gene: bool


class Gff3:
    def __init__(self, source: Source) -> None:
        self.name = source_name(source)
        with open_text(source) as text:
            self._lines = [line.rstrip("\n") for line in text]
        self._by_id: dict[str, list[_Feature]] = defaultdict(list)
        # Names that are sure to mean the feature, and names that only count when those fail.
        self._by_name: list[dict[str, list[_Feature]]] = [defaultdict(list), defaultdict(list)]
        started = False
        for position, line in enumerate(self._lines):
            if line.startswith(("##FASTA", ">")):
                break
            if line.startswith("#") or not line.strip():
                continue
            columns = line.split("\t")
            if len(columns) >= _COLUMNS:
                started = True
                self._index(position, columns)
            elif started:
                raise InputError(
                    f"{self.name}, line {position + 1}: GFF3 has nine columns, separated by tabs."
                )
        if not any(self._by_name):
            raise InputError(
                f"{self.name} is not GFF3: no line has nine tab-separated columns and an ID= attribute. "
                "If it is GTF, convert it with gffread."
            )

    def _index(self, position: int, columns: list[str]) -> None:
        kind = columns[2].lower()
        if _PARTS_OF_GENES.fullmatch(kind):
            return
        pairs = (attribute.strip().partition("=") for attribute in columns[8].split(";"))
        values = {tag.lower(): value for tag, _, value in pairs}
        name = unquote(values.get("id", ""))
        parents = (values.get("parent") or values.get("derives_from", "")).split(",")
        feature = _Feature(
            position, name or None, tuple(unquote(p) for p in parents if p), kind.endswith("gene")
        )
        self._by_id[name].append(feature)
        sure = {name, unquote(values.get("protein_id", ""))}
        # Prodigal numbers its contigs in the GFF3, and names them in the FASTA file.
        if prodigal := re.fullmatch(r"\d+_(\d+)", name):
            sure.add(f"{columns[0]}_{prodigal[1]}")
        likely = {
            _TYPE_PREFIX.sub("", name),
            *(unquote(values.get(t, "")) for t in ("name", "transcript_id", "locus_tag")),
        }
        for index, names in zip(self._by_name, (sure, likely), strict=True):
            for alias in names - {""}:
                index[alias].append(feature)

    def _features(self, protein: str) -> list[_Feature]:
        inner = (pattern.fullmatch(protein) for pattern in (_NCBI_TRANSLATED_CDS, _ENSEMBL_VERSION))
        names = [protein, accession(protein), *(match[1] for match in inner if match)]
        return next((index[name] for index in self._by_name for name in names if name in index), [])

    def has(self, protein: str) -> bool:
        return bool(self._features(protein))

    def genes(self, protein: str) -> list[str]:
        """The IDs of a protein's genes. RefSeq gives identical proteins one id, so there can be several."""
        genes: dict[str, None] = {}
        found = self._features(protein)
        seen, pending = set(found), list(found)
        while pending:
            feature = pending.pop(0)
            if feature.is_gene and feature.id:
                genes[feature.id] = None
                continue
            for parent in feature.parents:
                if parent not in self._by_id:  # gffread leaves out the gene's own line.
                    genes[parent] = None
                above = [other for other in self._by_id.get(parent, ()) if other not in seen]
                seen.update(above)
                pending += above
        return list(genes) or [protein] * bool(found)

    def with_terms(self, terms: Mapping[str, Collection[str]], comment: str) -> Iterator[str]:
        """The file's lines, with `Ontology_term` on the features of those names. Terms already there stay."""
        added: dict[int, list[str]] = defaultdict(list)
        for name, go_ids in terms.items():
            for feature in self._features(name) if go_ids else ():
                added[feature.line] += go_ids
        versions = [line for line in self._lines if line.startswith("##gff-version")]
        yield f"{versions[0] if versions else '##gff-version 3'}\n#!{comment}\n"
        for position, line in enumerate(self._lines):
            if not line.startswith("##gff-version"):
                yield (_add_terms(line, added[position]) if position in added else line) + "\n"


def _add_terms(line: str, go_ids: Iterable[str]) -> str:
    columns = line.split("\t")
    attributes = [attribute for attribute in columns[8].rstrip().split(";") if attribute.strip()]
    tags = [attribute.strip().partition("=")[0] for attribute in attributes]
    place = tags.index("Ontology_term") if "Ontology_term" in tags else len(attributes)
    present = [term for a in attributes[place : place + 1] for term in a.partition("=")[2].split(",") if term]
    attributes[place : place + 1] = ["Ontology_term=" + ",".join(dict.fromkeys([*present, *go_ids]))]
    columns[8] = ";".join(attributes)
    return "\t".join(columns)
