"""Features that are already computed. This is what lets a killed run go on."""

import hashlib
import sqlite3
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gose.card import FeatureRecipe
from gose.errors import InputError

_APPLICATION_ID = int.from_bytes(b"gose")


class CacheInUse(InputError):
    """Another process holds the cache."""


class FeatureCache:
    """A SQLite file, keyed by sequence, recipe and number type, so that it can never return stale features.

    With no path it lives in a temporary file that SQLite deletes.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        try:
            self._db = sqlite3.connect(path or "", timeout=0, isolation_level=None)
        except sqlite3.Error as error:
            raise InputError(f"Cannot write the feature cache {path}: {error}.") from None
        try:
            self._prepare()
        except sqlite3.Error as error:
            self._db.close()
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise CacheInUse(f"Another gose run is using {path}. Let it finish.") from None
            raise InputError(f"Cannot use {path} as a feature cache: {error}. Move it away.") from None

    def _prepare(self) -> None:
        # With one owner, the write-ahead log needs no shared memory, and so works on a network drive.
        self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        ours = self._db.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
        if not ours and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's database")
        self._db.executescript(
            f"""PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            PRAGMA application_id = {_APPLICATION_ID};
            CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, vector BLOB NOT NULL);"""
        )

    @staticmethod
    def key(sequence: str, recipe: FeatureRecipe, arithmetic: str) -> bytes:
        facts = (recipe.fingerprint, recipe.layers, recipe.window, arithmetic.split()[0], sequence)
        return hashlib.sha256(" ".join(map(str, facts)).encode()).digest()

    def get(self, key: bytes) -> NDArray[np.float32] | None:
        row = self._db.execute("SELECT vector FROM features WHERE key = ?", (key,)).fetchone()
        return None if row is None else np.frombuffer(row[0], dtype="<f4").copy()

    def put(self, key: bytes, vector: NDArray[np.float32]) -> None:
        try:
            self._db.execute(
                "INSERT OR REPLACE INTO features VALUES (?, ?)", (key, vector.astype("<f4").tobytes())
            )
        except sqlite3.OperationalError as error:
            raise InputError(f"Cannot write the feature cache {self.path or ''}: {error}.") from None

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM features").fetchone()[0])

    def close(self) -> None:
        self._db.close()

    def delete(self) -> None:
        self.close()
        if self.path:
            self.path.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
