"""A reference pack: a folder with annotated proteins and their DIAMOND database."""

import gzip
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from gose import __version__
from gose.errors import PackError
from gose.formats.streams import replacing, sha256, write_text
from gose.ontology.go import ROOTS, GeneOntology
from gose.prediction import Homolog
from gose.reference import diamond
from gose.reference.sources import AnnotatedProteins
from gose.settings import home

FORMAT_VERSION = 1
CARD, ANNOTATIONS, SEQUENCES = "pack.json", "annotations.json.gz", "proteins.fasta.gz"
# Each seed shape costs a pass over the database, however few the queries. Three find 98% of what all 16 do.
_SEARCH = ("--more-sensitive", "--shapes", "3", "--algo", "1", "--index-chunks", "1", "--evalue", "0.001")
_HITS = 10
# DIAMOND judges a seed by the residues around it, and near a query's end it reads on into the next query.
_SPACER = "X" * 64
_PROTEINS = TypeAdapter(dict[str, list[str]])


class PackCard(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    gose_version: str
    sources: dict[str, str]  # File name → SHA-256.
    proteins: int
    residues: int
    annotations: int
    dropped: dict[str, int]  # Reason → annotations.
    checksums: dict[str, str]

    @property
    def digest(self) -> str:
        return hashlib.sha256((self.checksums[ANNOTATIONS] + self.checksums[SEQUENCES]).encode()).hexdigest()[
            :8
        ]

    @property
    def id(self) -> str:
        return f"{self.name}-{self.digest}"

    @property
    def database(self) -> str:
        """Named by its content, so that a running worker never searches a newer pack under the old names."""
        return f"proteins-{self.digest}.dmnd"


def installed_folder() -> Path:
    return home() / "reference"


def pack_folder(wanted: str | os.PathLike[str] | bool | None = None) -> Path | None:
    """The folder that is named, else `GOSE_REFERENCE`, else the installed pack. True insists on one."""
    if wanted is False:
        return None
    if named := (wanted is not True and wanted) or os.environ.get("GOSE_REFERENCE"):
        return Path(named)
    return installed_folder() if wanted or (installed_folder() / CARD).exists() else None


def read_pack_card(folder: Path) -> PackCard:
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise PackError(f"The pack in {folder} was made by a later gose. Upgrade gose to use it.")
        card = PackCard.model_validate(fields)
        card.checksums[card.database]
    except (FileNotFoundError, NotADirectoryError):
        raise PackError(
            f"{folder} is not a reference pack: it has no {CARD}. `gose reference download` makes one."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise PackError(f"{folder / CARD} is damaged. Copy or build the pack again.") from None
    return card


def build_pack(
    folder: Path,
    proteins: AnnotatedProteins,
    *,
    name: str,
    sources: Sequence[Path],
    threads: int | None = None,
) -> PackCard:
    """Any pack that is there already stays whole until the new one is."""
    records = [proteins.records[protein] for protein in sorted(proteins.records)]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name_of_draft:
        draft = Path(name_of_draft)
        write_text(draft / SEQUENCES, (f">{r.id}\n{r.sequence}\n" for r in records))
        write_text(draft / ANNOTATIONS, [json.dumps({r.id: sorted(proteins.terms[r.id]) for r in records})])
        card = PackCard(
            name=re.sub(r"[^A-Za-z0-9_.-]+", "_", name).lstrip("-"),
            gose_version=__version__,
            sources={file.name: sha256(file) for file in sources if file.is_file()},
            proteins=len(records),
            residues=sum(len(record.sequence) for record in records),
            annotations=sum(map(len, proteins.terms.values())),
            dropped=proteins.dropped,
            checksums={file: sha256(draft / file) for file in (ANNOTATIONS, SEQUENCES)},
        )
        diamond.make_database((record.sequence for record in records), draft / card.database, threads)
        card.checksums[card.database] = sha256(draft / card.database)
        for file in card.checksums:
            (draft / file).replace(folder / file)
    with replacing(folder / CARD) as file_of_card:
        file_of_card.write(card.model_dump_json(indent=2).encode() + b"\n")
    for old in folder.glob("proteins-????????.dmnd"):
        if old.name != card.database:
            old.unlink()
    return card


def best_hits(
    sequences: Sequence[str], database: Path, threads: int | None, most: int = _HITS
) -> list[list[diamond.Hit]]:
    """For each sequence, best first. They do not depend on the other sequences."""
    hits: list[list[diamond.Hit]] = [[] for _ in sequences]
    if sequences:
        spaced = [_SPACER, *(query for sequence in sequences for query in (sequence, _SPACER))]
        for query, hit in diamond.search(spaced, database, (*_SEARCH, "-k", str(most)), threads):
            hits[query // 2].append(hit)
    return [sorted(found, key=lambda hit: (-hit.bits, hit.target)) for found in hits]


class Pack:
    """A pack holds GO ids as they were given, so it suits a model of any GO release."""

    def __init__(self, folder: Path, ontology: GeneOntology, threads: int | None = None) -> None:
        self.card = read_pack_card(folder)
        for name in (ANNOTATIONS, self.card.database):
            if not (folder / name).is_file() or sha256(folder / name) != self.card.checksums[name]:
                raise PackError(
                    f"{folder / name} is missing or does not match its card. Build the pack again."
                )
        diamond.program()
        self._database, self._ontology, self._threads = (
            folder.resolve() / self.card.database,
            ontology,
            threads,
        )
        self._proteins = list(
            _PROTEINS.validate_json(gzip.decompress((folder / ANNOTATIONS).read_bytes())).items()
        )
        stated = {go_id for _, go_ids in self._proteins for go_id in go_ids} - ROOTS
        self.unknown_ids = sorted(go_id for go_id in stated if ontology.find(go_id) is None)
        if len(self.unknown_ids) == len(stated):
            raise PackError(f"The pack in {folder} has no GO id that the model knows.")

    def search(self, sequences: Sequence[str]) -> list[tuple[Homolog, ...]]:
        hits = best_hits(sequences, self._database, self._threads)
        return [tuple(homolog for homolog in map(self._homolog, found) if homolog.classes) for found in hits]

    def _homolog(self, hit: diamond.Hit) -> Homolog:
        name, go_ids = self._proteins[hit.target]
        classes = sorted({position for position in map(self._ontology.find, go_ids) if position is not None})
        return Homolog(name, hit.identity, hit.coverage, hit.bits, tuple(classes))
