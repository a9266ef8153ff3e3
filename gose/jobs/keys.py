"""API keys. Only their digests are stored."""

import hashlib
import re
import secrets
from collections.abc import Sequence

import sqlalchemy as sa

from gose.errors import InputError
from gose.jobs.database import NOW, Database, Row
from gose.jobs.tables import api_keys


def _digest(key: str) -> bytes:
    # A key is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(key.encode()).digest()


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, name: str) -> str:
        if not re.fullmatch(r"\w[\w.@-]{0,99}", name):
            raise InputError("A key's name has up to 100 letters, digits and the marks . @ - _.")
        key = f"gose_{secrets.token_hex(32)}"
        with self._database.write(lock="keys") as db:
            if db.scalar(sa.select(api_keys.c.name).where(api_keys.c.name == name)):
                raise InputError(f"There is or was a key named {name}. Choose another name.")
            db.execute(api_keys.insert().values(name=name, digest=_digest(key), created_at=NOW))
        return key

    def revoke(self, name: str) -> None:
        revoked_at = sa.func.coalesce(api_keys.c.revoked_at, NOW)
        with self._database.write() as db:
            if not db.execute(api_keys.update().filter_by(name=name).values(revoked_at=revoked_at)).rowcount:
                raise InputError(f"There is no key named {name}. `gose admin keys list` shows them.")

    def name_of(self, key: str) -> str | None:
        """None for a key that is unknown or revoked."""
        with self._database.read() as db:
            query = sa.select(api_keys.c.name).filter_by(digest=_digest(key), revoked_at=None)
            name: str | None = db.scalar(query)
        return name

    def exist(self) -> bool:
        """Revoked keys count, so that revoking the last one does not open the service to all."""
        with self._database.read() as db:
            return db.scalar(sa.select(api_keys.c.name).limit(1)) is not None

    def usage(self) -> Sequence[Row]:
        with self._database.read() as db:
            return db.execute(api_keys.select().order_by(api_keys.c.name)).all()
