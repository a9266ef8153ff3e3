"""All that is needed to read a model's scores. It holds no weights."""

import gzip
import hashlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from gose.card import Card
from gose.errors import InputError
from gose.formats.tables import go_id, split_ids
from gose.ontology.go import ROOTS, GeneOntology, GoClass


class _ClassTable(BaseModel):
    classes: list[GoClass]
    aliases: dict[str, str]
    rows: list[int]
    training_proteins: list[int]


@dataclass(frozen=True, repr=False, eq=False)
class ModelInfo:
    card: Card
    ontology: GeneOntology  # Every live class but the three roots.
    rows: NDArray[np.int64]  # The class of each ball in the weights.
    training_proteins: NDArray[np.int64]  # For each class.
    reference: str | None = None  # The id of the pack that was blended in.

    @cached_property
    def id(self) -> str:
        """The name, and the start of a checksum of the weights and classes."""
        digest = hashlib.sha256(" ".join(sum for _, sum in sorted(self.card.checksums.items())).encode())
        return f"{self.card.name}-{digest.hexdigest()[:8]}"

    @cached_property
    def trained(self) -> NDArray[np.bool_]:
        """Marks the classes that have a ball, and any that a later GO release has put above them."""
        marked = np.zeros(len(self.ontology), dtype=bool)
        marked[self.rows] = True
        for children, parents in self.ontology.hierarchy.levels:
            marked[parents[marked[children]]] = True
        return marked

    def position(self, wanted: str) -> int:
        """Of a class that a user names. An alternative or replaced id stands for its live class."""
        name = go_id(wanted.strip()) or wanted.strip()
        if (position := self.ontology.find(name)) is None:
            why = "a root of GO, which every protein has"
            why = (
                why
                if name in ROOTS
                else f"not a live class of the model's GO release, {self.card.go_release}"
            )
            raise InputError(f"{name[:80]!r} is {why}.")
        return position

    def check_locates(self, wanted: str) -> None:
        if not self.card.features:
            raise InputError(f"Regions come from ESM2's features, which {self.card.method} does not read.")
        self.trained_id(wanted)

    def trained_id(self, wanted: str) -> str:
        position = self.position(wanted)
        if not self.trained[position]:
            raise InputError(f"The model was not trained on {self.ontology.classes[position].id}.")
        return self.ontology.classes[position].id

    def check_given(self, kinds: Collection[str]) -> None:
        """Any model takes interactions. One that reads domains or known functions needs them."""
        for kind in ("domains", "functions"):
            if kind in kinds and kind not in self.card.reads:
                raise InputError(f"The model {self.id} ({self.card.method}) does not read {kind}.")
            if kind in self.card.reads and kind not in kinds:
                raise InputError(
                    f"The model {self.id} ({self.card.method}) predicts from {kind}. Give them too."
                )

    def live_ids(self, wanted: Iterable[str]) -> tuple[str, ...]:
        """Each text can hold several ids, with commas, semicolons or spaces between them."""
        return tuple(
            dict.fromkeys(self.ontology.classes[self.position(name)].id for name in split_ids(wanted))
        )

    def dump_classes(self) -> bytes:
        table = _ClassTable(
            classes=list(self.ontology.classes),
            aliases=self.ontology.aliases,
            rows=self.rows.tolist(),
            training_proteins=self.training_proteins.tolist(),
        )
        return gzip.compress(table.model_dump_json(exclude_defaults=True).encode(), mtime=0)

    @classmethod
    def load(cls, card: Card, classes: bytes, reference: str | None = None) -> Self:
        table = _ClassTable.model_validate_json(gzip.decompress(classes))
        ontology = GeneOntology(table.classes, card.go_release, aliases=table.aliases)
        return cls(card, ontology, np.array(table.rows), np.array(table.training_proteins), reference)

    def __repr__(self) -> str:
        return f"ModelInfo({self.id})"
