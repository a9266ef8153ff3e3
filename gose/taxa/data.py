"""Find a taxon by id or name, in a folder that the user names or that is downloaded on first use."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from gose.downloads import download
from gose.errors import DownloadError, InputError
from gose.formats.fasta import Record, printable
from gose.settings import home
from gose.taxa.constraints import Constraints
from gose.taxa.ncbi import Taxonomy, write_index
from gose.taxa.taxon import Taxon, bare_taxon, stated_taxon

CONSTRAINTS, GROUPINGS = "go-computed-taxon-constraints.obo", "go-taxon-groupings.obo"
TAXDUMP, INDEX = "taxdump.tar.gz", "taxonomy.sqlite"
URLS = {
    CONSTRAINTS: f"https://current.geneontology.org/ontology/imports/{CONSTRAINTS}",
    GROUPINGS: f"https://current.geneontology.org/ontology/imports/{GROUPINGS}",
    TAXDUMP: f"https://ftp.ncbi.nlm.nih.gov/pub/taxonomy/{TAXDUMP}",
}
CLADES = {
    "animals": 33208,
    "archaea": 2157,
    "bacteria": 2,  # Also a genus of stick insects.
    "birds": 8782,
    "eukaryotes": 2759,
    "flowering plants": 3398,
    "fungi": 4751,
    "human": 9606,
    "insects": 50557,
    "land plants": 3193,
    "mammals": 40674,
    "mouse": 10090,
    "nematodes": 6231,
    "plants": 33090,
    "vertebrates": 7742,
    "viruses": 10239,
}
_SINGULARS = {"bacterium": "bacteria", "fungus": "fungi", "virus": "viruses", "humans": "human"}
_SECONDS_BETWEEN_DOWNLOADS = 600
_TAXA_KEPT = 20_000

Stated = tuple[Taxon | None, str | None]


class TaxonData:
    """`folder` defaults to `GOSE_TAXON_DATA`. Nothing is read or fetched until a taxon is asked for."""

    def __init__(
        self, folder: str | os.PathLike[str] | None = None, note: Callable[[str], None] = lambda _: None
    ) -> None:
        named = folder or os.environ.get("GOSE_TAXON_DATA")
        self._folder, self._note = Path(named) if named else None, note
        if self._folder and not self._folder.is_dir():
            raise InputError(f"The taxon data {self._folder} is not a folder.")
        self._lock = threading.Lock()
        self._loaded: tuple[Taxonomy, Constraints] | None = None
        self._failure: tuple[float, str] | None = None
        self._by_id = lru_cache(maxsize=_TAXA_KEPT)(self._look_up)

    def find(self, wanted: int | str) -> Taxon:
        """By NCBI id, by scientific or common name, or by a plain word such as `plants`."""
        text = " ".join(printable(str(wanted))[:300].split())
        word = text.lower().replace("_", " ")
        if bare := bare_taxon(text):
            ids = [bare.id]
        elif plain := CLADES.get(_SINGULARS.get(word, word)) or CLADES.get(f"{word}s"):
            ids = [plain]
        else:
            ids = self._load()[0].named(text) or self._load()[0].named(word)
        found = [taxon for taxon in map(self._by_id, ids) if taxon]
        if len(found) > 1:
            name = self._load()[0].name
            choices = ", ".join(f"{taxon.id} (in {name(taxon.lineage[-2:][0])})" for taxon in found[:10])
            raise InputError(f"{text!r} names several taxa. Give one of the ids {choices}.")
        if not found:
            raise InputError(
                f"The taxon {text!r} is not in the taxon data. Give an NCBI id, "
                f"a full scientific name, or one of: {', '.join(CLADES)}."
            )
        return found[0]

    def assign(
        self, record: Record, named: Taxon | None = None, known: dict[str, Stated] | None = None
    ) -> Record:
        """With the taxon that the user names, or else that of its header, or a warning of why not.

        `known` has answers of `stated` that the caller already holds.
        """
        if record.skipped:
            return record
        stated = stated_taxon(record.description)
        if named or stated is None:
            return replace(record, taxon=named) if named else record
        taxon, reason = known[stated] if known and stated in known else self.stated(stated)
        warnings = [f"GO's constraints for OX= were not applied, because {reason}"] if reason else []
        return replace(record, taxon=taxon, warnings=(*record.warnings, *warnings))

    def stated(self, text: str) -> Stated:
        """The taxon of an `OX=`, and the reason if its constraints are not known."""
        if not (bare := bare_taxon(text)):
            return None, "it is not an NCBI id"
        try:
            taxon, reason = self._by_id(bare.id), "the taxon data lacks that id"
        except DownloadError:
            taxon, reason = None, "the taxon data could not be downloaded. See --taxon-data"
        # The model may know a common organism by its id alone.
        return (taxon, None) if taxon else (bare, reason)

    def _look_up(self, taxon: int) -> Taxon | None:
        taxonomy, constraints = self._load()
        if not (lineage := taxonomy.lineage(taxon)):
            return None
        return Taxon(lineage[-1], taxonomy.name(lineage[-1]), lineage, constraints.forbidden(lineage))

    def _load(self) -> tuple[Taxonomy, Constraints]:
        with self._lock:
            if self._loaded is None:
                self._loaded = _read(self._folder or self._downloaded())
            return self._loaded

    def _downloaded(self) -> Path:
        folder = home() / "taxa"
        if (folder / INDEX).exists():
            return folder
        if not self._failure or time.monotonic() - self._failure[0] > _SECONDS_BETWEEN_DOWNLOADS:
            self._note(f"Downloading GO's taxon constraints and NCBI's taxonomy to {folder}, once.")
            try:
                return _download(folder)
            except (DownloadError, OSError) as error:
                self._failure = time.monotonic(), str(error).rstrip(".")
        raise DownloadError(f"{self._failure[1]}. Without a network, name a folder with --taxon-data.")


def _download(folder: Path) -> Path:
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / INDEX).exists():
            files = [download(url, folder / name) for name, url in URLS.items()]
            try:
                _constraints(folder).settle(lambda _: (), folder)
                write_index(folder / TAXDUMP, folder / INDEX)
            except InputError as error:  # Such as a proxy's login page, which must not be kept.
                for file in files:
                    file.unlink()
                raise DownloadError(f"The download is not usable: {error}") from None
            (folder / TAXDUMP).unlink()
    return folder


def _read(folder: Path) -> tuple[Taxonomy, Constraints]:
    readers = {INDEX: Taxonomy.from_index, "lineages.tsv": Taxonomy.from_table, TAXDUMP: Taxonomy.from_dump}
    for name, read in readers.items():
        if (folder / name).exists():
            taxonomy, constraints = read(folder / name), _constraints(folder)
            constraints.settle(taxonomy.lineage, folder)
            return taxonomy, constraints
    raise InputError(f"The taxon data {folder} has no lineages. It needs one of: {', '.join(readers)}.")


def _constraints(folder: Path) -> Constraints:
    constraints = Constraints()
    readers: dict[str, Callable[[Path], None]] = {
        CONSTRAINTS: constraints.read_obo,
        GROUPINGS: constraints.read_obo,
        "only_in_taxon.tsv": lambda file: constraints.read_table(file, only=True),
        "never_in_taxon.tsv": lambda file: constraints.read_table(file, only=False),
        "taxon_unions.tsv": constraints.read_union_table,
    }
    for name, read in readers.items():
        if (folder / name).exists():
            read(folder / name)
    return constraints
