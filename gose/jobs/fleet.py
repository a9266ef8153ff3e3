"""The workers that are alive, and the models that any worker has loaded."""

import hashlib
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Self

import sqlalchemy as sa

from gose.card import Card
from gose.jobs.database import NOW, Database
from gose.jobs.tables import models, workers
from gose.model_info import ModelInfo

alive = workers.c.alive_until > NOW


@dataclass(frozen=True)
class StoredModel:
    key: str  # The same for two bundles and packs only if they give the same answers.
    id: str
    card: str
    classes: bytes
    reference: str | None

    @classmethod
    def of(cls, model: ModelInfo) -> Self:
        # A field that changes no score must stay out, or an upgrade would begin half-done jobs again.
        answers = model.card.model_dump_json(exclude={"accuracy", "reads", "hops"})
        key = hashlib.sha256(f"{answers} {model.reference}".encode()).hexdigest()[:32]
        return cls(key, model.id, model.card.model_dump_json(), model.dump_classes(), model.reference)


@dataclass
class WorkerState:
    id: str
    host: str
    device: str
    model: str
    speed: float | None = None
    proteins: int = 0
    residues: int = 0
    failures: int = 0


class Fleet:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.model = lru_cache(maxsize=4)(self._read_model)

    def add_model(self, model: StoredModel) -> None:
        with self._database.write(lock="models") as db:
            known = models.update().where(models.c.key == model.key).values(card=model.card, loaded_at=NOW)
            if not db.execute(known).rowcount:
                db.execute(models.insert().values(**asdict(model), loaded_at=NOW))

    def _read_model(self, key: str) -> ModelInfo:
        with self._database.read() as db:
            row = db.execute(models.select().where(models.c.key == key)).one()
        return ModelInfo.load(Card.model_validate_json(row.card), row.classes, row.reference)

    def current_model(self) -> ModelInfo | None:
        """The last to be loaded, of those that a live worker has if there is one."""
        in_use = sa.exists().where(workers.c.model == models.c.key, alive)
        with self._database.read() as db:
            key = db.scalar(
                sa.select(models.c.key).order_by(in_use.desc(), models.c.loaded_at.desc()).limit(1)
            )
        return self.model(key) if key else None

    def report(self, worker: WorkerState, seconds: float) -> None:
        """Say that a worker is alive, and is to count as such for some time."""
        values = asdict(worker) | {"alive_until": NOW + seconds}
        with self._database.write() as db:
            if not db.execute(workers.update().where(workers.c.id == worker.id).values(values)).rowcount:
                db.execute(workers.delete().where(~alive))
                db.execute(workers.insert().values(values))

    def leave(self, worker: WorkerState) -> None:
        with self._database.write() as db:
            db.execute(workers.delete().where(workers.c.id == worker.id))

    def workers(self) -> list[WorkerState]:
        """Those that are alive. Each one's model is given by its id."""
        columns = (c for c in workers.c if c.name not in ("model", "alive_until"))
        query = (
            sa.select(*columns, models.c.id.label("model")).join(models).where(alive).order_by(workers.c.id)
        )
        with self._database.read() as db:
            return [WorkerState(**row) for row in db.execute(query).mappings()]
