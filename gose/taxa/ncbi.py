"""NCBI's taxonomy. It has millions of taxa, so it is kept in SQLite and not in memory."""

import sqlite3
import tarfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Self

from gose.errors import InputError
from gose.formats.tables import rows

_SCHEMA = """
CREATE TABLE nodes (id INTEGER PRIMARY KEY, parent INTEGER);
CREATE TABLE merged (old INTEGER PRIMARY KEY, new INTEGER);
CREATE TABLE names (id INTEGER, name TEXT COLLATE NOCASE, scientific INTEGER);
"""
_INDEXES = "CREATE INDEX by_name ON names (name); CREATE INDEX by_id ON names (id) WHERE scientific;"
_SCIENTIFIC = "scientific name"
_NAME_KINDS = {_SCIENTIFIC, "synonym", "equivalent name", "common name", "genbank common name"}


class Taxonomy:
    def __init__(self, index: sqlite3.Connection) -> None:
        self._index, self._lock = index, threading.Lock()

    @classmethod
    def from_index(cls, file: Path) -> Self:
        uri = f"{file.resolve().as_uri()}?immutable=1"
        return cls(sqlite3.connect(uri, uri=True, check_same_thread=False))

    @classmethod
    def from_dump(cls, taxdump: Path) -> Self:
        index = _temporary()
        _load_dump(index, taxdump)
        return cls(index)

    @classmethod
    def from_table(cls, table: Path) -> Self:
        """Rows of id, parent, rank and name."""
        index = _temporary()
        for taxon, parent, name in _table_rows(table):
            index.execute("INSERT OR REPLACE INTO nodes VALUES (?, ?)", (taxon, parent))
            index.execute("INSERT INTO names VALUES (?, ?, 1)", (taxon, name))
        if not index.total_changes:
            raise InputError(f"{table} has no rows of a taxon's id, parent, rank and name.")
        index.executescript(_INDEXES)
        return cls(index)

    def lineage(self, taxon: int) -> tuple[int, ...]:
        """From the root down. Empty if the id is unknown. An id that NCBI has merged means its successor."""
        found = self._column("SELECT new FROM merged WHERE old = ?", taxon) or [taxon]
        path: list[int] = []
        while found[0] not in path and (
            parent := self._column("SELECT parent FROM nodes WHERE id = ?", found[0])
        ):
            path, found = [found[0], *path], parent
        if path and found[0] != path[0]:
            raise InputError(f"The lineage of taxon {taxon} does not reach a root: see taxon {found[0]}.")
        return tuple(path)

    def name(self, taxon: int) -> str:
        with self._lock:
            query = "SELECT name FROM names WHERE id = ? AND scientific"
            return next((str(name) for (name,) in self._index.execute(query, (taxon,))), "")

    def named(self, name: str) -> list[int]:
        """The taxa with this scientific name, or else with this synonym or common name, in any case."""
        query = "SELECT DISTINCT id FROM names WHERE name = ?"
        return self._column(f"{query} AND scientific", name) or self._column(query, name)

    def _column(self, query: str, value: int | str) -> list[int]:
        with self._lock:
            return [found for (found,) in self._index.execute(query, (value,))]


def write_index(taxdump: Path, file: Path) -> None:
    partial = file.with_name(f"{file.name}.partial")
    partial.unlink(missing_ok=True)
    with closing(sqlite3.connect(partial)) as index:
        index.executescript(_SCHEMA)
        _load_dump(index, taxdump)
    partial.replace(file)


def _temporary() -> sqlite3.Connection:
    index = sqlite3.connect("", check_same_thread=False)
    index.executescript(_SCHEMA)
    return index


def _table_rows(table: Path) -> Iterator[tuple[int, int, str]]:
    started = False
    for number, cells in rows(table):
        if len(cells) >= 4 and all(cell.isdecimal() and len(cell) < 13 for cell in cells[:2]):
            started = True
            yield int(cells[0]), int(cells[1]), cells[3]
        elif started and cells[0].lower() != "taxid":
            raise InputError(f"{table}, line {number} is not a taxon's id, parent, rank and name.")


def _load_dump(index: sqlite3.Connection, taxdump: Path) -> None:
    try:
        with tarfile.open(taxdump) as archive:
            for member in archive:
                if (file := archive.extractfile(member)) is not None:
                    _load_member(index, Path(member.name).name, _fields(file))
    except (tarfile.TarError, EOFError, zlib.error, IndexError, sqlite3.IntegrityError) as error:
        raise InputError(f"{taxdump} is not NCBI's taxdump, or is cut off ({error}).") from None
    if not all(index.execute(f"SELECT 1 FROM {table}").fetchone() for table in ("nodes", "names")):
        raise InputError(f"{taxdump} lacks nodes.dmp or names.dmp.")
    index.executescript(_INDEXES)


def _fields(file: IO[bytes]) -> Iterator[list[str]]:
    return (line.decode(errors="replace").rstrip("\t|\r\n").split("\t|\t") for line in file)


def _load_member(index: sqlite3.Connection, name: str, lines: Iterable[list[str]]) -> None:
    if name == "nodes.dmp":
        index.executemany("INSERT INTO nodes VALUES (?, ?)", ((f[0], f[1]) for f in lines))
    elif name == "merged.dmp":
        index.executemany("INSERT INTO merged VALUES (?, ?)", ((f[0], f[1]) for f in lines))
    elif name == "names.dmp":
        names = ((f[0], f[1], f[3] == _SCIENTIFIC) for f in lines if f[3] in _NAME_KINDS)
        index.executemany("INSERT INTO names VALUES (?, ?, ?)", names)
