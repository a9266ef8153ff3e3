"""A folder of features: `part-NN.npz` files with `ids` and `features`, and the recipe beside them."""

import zipfile
from collections.abc import Collection, Iterable
from itertools import count, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from gose.card import FeatureRecipe
from gose.errors import InputError
from gose.formats.fasta import accession
from gose.formats.streams import replacing

RECIPE = "features.json"
_PROTEINS_PER_PART = 5000


def write_features(
    folder: Path, recipe: FeatureRecipe, vectors: Iterable[tuple[str, NDArray[np.float32]]]
) -> None:
    """Parts get their names only when all are written, so a killed run leaves nothing that looks whole."""
    vectors = iter(vectors)
    parts = []
    for number in count():
        if not (block := list(islice(vectors, _PROTEINS_PER_PART))):
            break
        parts.append(folder / f"part-{number:02d}.unfinished")
        with replacing(parts[-1]) as file:
            np.savez(
                file, ids=np.array([name for name, _ in block]), features=np.stack([v for _, v in block])
            )
    with replacing(folder / RECIPE) as file:
        file.write(recipe.model_dump_json(indent=2).encode() + b"\n")
    for part in parts:
        part.replace(part.with_suffix(".npz"))


def feature_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.npz"))


def read_recipe(folder: Path) -> FeatureRecipe | None:
    """None for features that were made elsewhere."""
    try:
        return FeatureRecipe.model_validate_json((folder / RECIPE).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise InputError(f"{folder / RECIPE} is damaged. Run `gose embed` again.") from None


def read_features(folder: Path, wanted: Collection[str]) -> dict[str, NDArray[np.float32]]:
    """The features of those wanted proteins that are there. A UniProt header answers to its accession."""
    if not (files := feature_files(folder)):
        raise InputError(f"{folder} has no .npz file of features. `gose embed` writes them.")
    found: dict[str, NDArray[np.float32]] = {}
    for file in files:
        try:
            with np.load(file) as part:
                ids, features = part["ids"].astype(str).tolist(), part["features"].astype(np.float32)
            if features.ndim != 2 or len(ids) != len(features) or not np.isfinite(features).all():
                raise ValueError("it needs one row of finite numbers for each id")
        except (KeyError, ValueError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"{file} is not a file of `ids` and `features`: {error}.") from None
        for name, vector in zip(ids, features, strict=True):
            found |= {key: vector for key in (name, accession(name)) if key in wanted and key not in found}
    return found
