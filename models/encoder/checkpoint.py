"""Find an ESM2 checkpoint, on the Hugging Face Hub or in a folder, and read its tensors."""

import hashlib
import json
import pickle
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError, RemoteEntryNotFoundError
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from gose.errors import ModelError

# In order of preference. The 3B model is published in the last form only.
_WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_USED = re.compile(r"embeddings\.word_embeddings\.|encoder\.")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str | None
    layers: int
    heads: int
    token_dropout: bool
    tensors: dict[str, Tensor]  # By Hugging Face name, without the leading "esm."

    def fingerprint(self) -> str:
        """Tells checkpoints apart, whatever their file format, from the start of every weight matrix."""
        digest = hashlib.sha256()
        for name in sorted(name for name, tensor in self.tensors.items() if tensor.dim() == 2):
            digest.update(self.tensors[name].flatten()[:1024].half().numpy().tobytes())
        return digest.hexdigest()[:16]


def load_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """`name` is a folder in Hugging Face's layout, or a model on the Hub, which is downloaded once."""
    try:
        if Path(name).is_dir():
            name, revision = str(Path(name).resolve()), None
            config_file = Path(name, "config.json")
        else:
            # A download, even of what is cached, first sets up an HTTP client.
            cached = revision and try_to_load_from_cache(name, "config.json", revision=revision)
            config_file = Path(
                cached if isinstance(cached, str) else hf_hub_download(name, "config.json", revision=revision)
            )
            revision = config_file.parent.name
        config = json.loads(config_file.read_text(encoding="utf-8"))
        if (config.get("model_type"), config.get("position_embedding_type")) != ("esm", "rotary"):
            raise ModelError(f"{name} is not an ESM2 model. Try facebook/esm2_t12_35M_UR50D.")
        tensors: dict[str, Tensor] = {}
        for file in _weight_files(name, revision, config_file.parent):
            safe = file.suffix == ".safetensors"
            tensors |= load_file(file) if safe else torch.load(file, map_location="cpu", weights_only=True)
    except HFValidationError:
        raise ModelError(f"The encoder {name} is neither a folder nor a Hugging Face model name.") from None
    except (OSError, ValueError, RuntimeError, SafetensorError, pickle.UnpicklingError) as error:
        raise ModelError(
            f"Cannot load the encoder {name}: {str(error).strip().splitlines()[0]}\n"
            "Without a network, copy its config.json and weights to a folder, and name it with --encoder."
        ) from error
    named = ((key.removeprefix("esm."), tensor) for key, tensor in tensors.items())
    return Checkpoint(
        name=name,
        revision=revision,
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        token_dropout=config["token_dropout"],
        tensors={key: tensor for key, tensor in named if _USED.match(key)},
    )


def _weight_files(name: str, revision: str | None, folder: Path) -> list[Path]:
    def fetch(file: str) -> Path:
        if revision and not (folder / file).exists():
            return Path(hf_hub_download(name, file, revision=revision))
        return folder / file

    # What is on disk comes first, so that a second run needs no network.
    for candidate in sorted(_WEIGHT_FILES, key=lambda file: not (folder / file).exists()):
        try:
            path = fetch(candidate)
        except RemoteEntryNotFoundError:
            continue
        if path.exists() and path.suffix == ".json":
            shards = json.loads(path.read_text(encoding="utf-8"))["weight_map"].values()
            return [fetch(shard) for shard in sorted(set(shards))]
        if path.exists():
            return [path]
    raise ModelError(f"The encoder {name} has no weights file, such as {_WEIGHT_FILES[0]}.")
