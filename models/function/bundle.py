"""A model bundle: a folder with a card, the classes, the weights and some scores to check against."""

import hashlib
import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

import safetensors.torch
import torch
from pydantic import TypeAdapter, ValidationError
from torch import Tensor

from gose.card import FORMAT_VERSION, Card
from gose.errors import InputError, ModelError
from gose.formats.streams import replacing, write_text
from gose.model_info import ModelInfo
from gose.models.devices import CPU
from gose.models.function.checks import Check
from gose.models.function.ensemble import Ensemble
from gose.ontology.go import Aspect

DEFAULT_BUNDLE = Path(__file__).parents[1] / "default"
CARD, CLASSES, WEIGHTS, CHECKS = "card.json", "classes.json.gz", "weights.safetensors", "checks.json"


_CHECK_LIST = TypeAdapter(list[Check])


@dataclass(frozen=True)
class Bundle:
    info: ModelInfo
    packed: dict[str, Tensor]  # The weights as they are stored.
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
        if fields["format_version"] < FORMAT_VERSION:
            raise ModelError(f"The model in {folder} was made before gose's first release. Train it again.")
        return Card.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        raise ModelError(
            f"{folder} is not a model bundle: it has no {CARD}. `gose train` makes one."
        ) from None
    except (ValueError, KeyError, TypeError, ValidationError) as error:
        raise ModelError(f"{folder / CARD} is damaged. Copy the bundle again.\n{error}") from None


def read_info(folder: Path) -> ModelInfo:
    card = read_card(folder)
    return ModelInfo.load(card, _verified(folder / CLASSES, card))


def load_bundle(folder: Path, device: torch.device = CPU) -> Bundle:
    info = read_info(folder)
    packed = safetensors.torch.load(_verified(folder / WEIGHTS, info.card))
    checks = _CHECK_LIST.validate_json(_verified(folder / CHECKS, info.card))
    return Bundle(info, packed, Ensemble(packed, info, device), checks)


def _verified(file: Path, card: Card) -> bytes:
    content = file.read_bytes() if file.is_file() else b""
    if hashlib.sha256(content).hexdigest() != card.checksums.get(file.name):
        raise ModelError(f"{file} is missing or does not match its card. Copy the bundle again.")
    return content


def check_unused(folder: Path) -> None:
    if (folder / CARD).exists():
        raise InputError(f"{folder} already holds a model. Choose another folder, or empty this one.")


def save_bundle(folder: Path, model: ModelInfo, packed: dict[str, Tensor], checks: list[Check]) -> ModelInfo:
    """Returns the model with its checksums. The card is written last, so a folder with a card is whole."""
    files = {
        CLASSES: model.dump_classes(),
        WEIGHTS: safetensors.torch.save(packed),
        CHECKS: _CHECK_LIST.dump_json(checks, indent=1) + b"\n",
    }
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    card = model.card.model_copy(update={"checksums": checksums})
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with replacing(folder / name) as file:
            file.write(content)
    _write_card(folder, card)
    return replace(model, card=card)


def add_accuracy(folder: Path, data_set: str, figures: dict[Aspect, dict[str, float]]) -> None:
    card = read_card(folder)
    _write_card(folder, card.model_copy(update={"accuracy": card.accuracy | {data_set: figures}}))


def _write_card(folder: Path, card: Card) -> None:
    write_text(folder / CARD, [card.model_dump_json(indent=2), "\n"])
