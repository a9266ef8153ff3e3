"""Move a bundle to another GO release, or add classes to it, with no proteins and no training."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from torch import Tensor

from gose.errors import InputError
from gose.model_info import ModelInfo
from gose.models.encoder.absent import AnyEncoder
from gose.models.function.bundle import Bundle, save_bundle
from gose.models.function.checks import make_checks
from gose.models.function.ensemble import Ensemble
from gose.models.function.method import PER_CLASS
from gose.ontology.definitions import read_definition
from gose.ontology.go import GeneOntology, GoClass

_PER_BALL = tuple(f".{name}{part}" for name in PER_CLASS for part in ("", ".scale"))


@dataclass(frozen=True)
class Changes:
    model: ModelInfo
    added: list[str]
    replaced: dict[str, str]  # Old id → its successor.
    dropped: list[str]


def update_bundle(
    bundle: Bundle, folder: Path, ontology: GeneOntology, definitions: Iterable[str], encoder: AnyEncoder
) -> Changes:
    """The user's earlier classes stay, as long as all that their definitions name is live."""
    old = bundle.info
    ontology = _with_classes(ontology, [c for c in old.ontology.classes if not c.id.startswith("GO:")])
    for definition in definitions:
        classes = [*ontology.classes, read_definition(definition, ontology)]
        ontology = GeneOntology(classes, ontology.release, aliases=ontology.aliases)
    successors = [ontology.find(go_class.id) for go_class in old.ontology.classes]
    counts = np.zeros(len(ontology), dtype=np.int64)
    for count, successor in zip(old.training_proteins, successors, strict=True):
        if successor is not None:
            counts[successor] = max(counts[successor], count)

    def claim(ball: int) -> tuple[bool, int]:
        position = old.rows[ball]
        return old.ontology.classes[position].id in ontology.index, old.training_proteins[position]

    # Where classes have merged, the survivor keeps its own ball, or else gets the best trained one.
    ball_of = {successors[old.rows[ball]]: ball for ball in sorted(range(len(old.rows)), key=claim)}
    balls = sorted(ball for successor, ball in ball_of.items() if successor is not None)
    if len(balls) < len(old.rows) / 2:
        raise InputError(
            f"The ontology has only {len(balls):,} of the model's {len(old.rows):,} trained classes. "
            "Give a whole release, such as go.obo, and not a slim."
        )
    card = old.card.model_copy(update={"go_release": ontology.release, "updated_from": old.id})
    rows = np.array([successors[position] for position in old.rows[balls]])
    model = ModelInfo(card, ontology, rows, ontology.hierarchy.propagate(counts))
    packed: dict[str, Tensor] = {
        n: t[balls] if n.endswith(_PER_BALL) else t for n, t in bundle.packed.items()
    }
    checks = make_checks(Ensemble(packed, model), model, encoder)
    gone = [c.id for c in old.ontology.classes if c.id not in ontology.index]
    return Changes(
        save_bundle(folder, model, packed, checks),
        added=[c.id for c in ontology.classes if c.id not in old.ontology.index],
        replaced={name: ontology.aliases[name] for name in gone if ontology.find(name) is not None},
        dropped=[name for name in gone if ontology.find(name) is None],
    )


def _with_classes(ontology: GeneOntology, earlier: list[GoClass]) -> GeneOntology:
    classes = {go_class.id: go_class for go_class in ontology.classes}

    def live(name: str) -> str:
        return ontology.aliases.get(name, name)

    for own in earlier:
        links = tuple((role, live(filler)) for role, filler in own.differentia)
        genus = tuple(map(live, own.genus))
        if (
            own.id not in classes
            and genus
            and all(name in classes for name in (*genus, *(f for _, f in links)))
        ):
            classes[own.id] = replace(own, is_a=genus, genus=genus, relationships=links, differentia=links)
    return GeneOntology(list(classes.values()), ontology.release, aliases=ontology.aliases).without_roots()
