"""A model bundle: a folder with a card, the classes, the weights and some scores to check against."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import safetensors.torch
import torch
from pydantic import BaseModel, TypeAdapter, ValidationError
from torch import Tensor

from gose.card import FORMAT_VERSION, Card
from gose.errors import ModelError
from gose.formats.streams import replacing, write_text
from gose.models.function.ensemble import Ensemble
from gose.ontology.go import Aspect, GeneOntology
from gose.ontology.stored import dump_classes, load_classes
from gose.prediction import ModelInfo

DEFAULT_BUNDLE = Path(__file__).parents[1] / "default"
CARD, CLASSES, WEIGHTS, CHECKS = "card.json", "classes.json.gz", "weights.safetensors", "checks.json"


class Check(BaseModel):
    """A sequence, and some of the scores that it got when the bundle was made."""

    sequence: str
    scores: dict[str, float]


_CHECK_LIST = TypeAdapter(list[Check])


@dataclass(frozen=True)
class Bundle:
    info: ModelInfo
    ensemble: Ensemble
    checks: list[Check]


def bundle_folder(folder: str | os.PathLike[str] | None = None) -> Path:
    """The folder that is named, else `GOSE_MODEL`, else the bundle that ships."""
    return Path(folder or os.environ.get("GOSE_MODEL") or DEFAULT_BUNDLE)


def read_card(folder: Path) -> Card:
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(f"The model in {folder} was made by a later gose. Upgrade gose to use it.")
        return Card.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"{folder} is not a model bundle: it has no {CARD}. `gose train` makes one."
        ) from None
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise ModelError(f"{folder / CARD} is damaged. Copy the bundle again.\n{error}") from None


def load_bundle(folder: Path) -> Bundle:
    card = read_card(folder)

    def verified(name: str) -> bytes:
        content = (folder / name).read_bytes() if (folder / name).is_file() else b""
        if hashlib.sha256(content).hexdigest() != card.checksums.get(name):
            raise ModelError(f"{folder / name} is missing or does not match its card. Copy the bundle again.")
        return content

    ontology = load_classes(verified(CLASSES), card.go_release)
    ensemble = Ensemble(unpack(safetensors.torch.load(verified(WEIGHTS))), ontology.hierarchy)
    return Bundle(ModelInfo(card, ontology), ensemble, _CHECK_LIST.validate_json(verified(CHECKS)))


def save_bundle(
    folder: Path, card: Card, ontology: GeneOntology, packed: dict[str, Tensor], checks: list[Check]
) -> Card:
    """Returns the card with its checksums. It is written last, so a folder with a card is whole."""
    files = {
        CLASSES: dump_classes(ontology),
        WEIGHTS: safetensors.torch.save(packed),
        CHECKS: _CHECK_LIST.dump_json(checks, indent=1) + b"\n",
    }
    card = card.model_copy(update={"checksums": {n: hashlib.sha256(c).hexdigest() for n, c in files.items()}})
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
    _write_card(folder, card)
    return card


def add_accuracy(folder: Path, data_set: str, figures: dict[Aspect, dict[str, float]]) -> None:
    card = read_card(folder)
    _write_card(folder, card.model_copy(update={"accuracy": card.accuracy | {data_set: figures}}))


def _write_card(folder: Path, card: Card) -> None:
    write_text(folder / CARD, [card.model_dump_json(indent=2), "\n"])


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Store the members' large matrices as bytes, with a scale for each row. Twice as many members fit."""
    packed = {}
    for name, tensor in weights.items():
        if tensor.dim() == 2 and name.endswith((".weight", ".centres")):
            packed[f"{name}.scale"] = tensor.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (tensor / packed[f"{name}.scale"]).round().to(torch.int8)
        else:
            packed[name] = (tensor.half() if name == "whitening.matrix" else tensor).contiguous()
    return packed


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor.double().mul_(packed.get(f"{name}.scale", 1.0))
        for name, tensor in packed.items()
        if not name.endswith(".scale")
    }
