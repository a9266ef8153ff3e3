"""Make a bundle of the DeepGO-SE checkpoints in deepgo2's data folder. Nothing in it is ever run."""

import pickle
import pickletools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gose import __version__
from gose.card import Card, MemberFacts, TrainingData
from gose.errors import InputError
from gose.formats.streams import open_text, sha256
from gose.model_info import ModelInfo
from gose.models.encoder.encoder import Encoder
from gose.models.function.blend import fit_blend
from gose.models.function.bundle import save_bundle
from gose.models.function.calibration import UNCHANGED
from gose.models.function.checks import make_checks
from gose.models.function.ensemble import Ensemble
from gose.models.function.stored import name_members
from gose.ontology.go import ASPECTS, Aspect, GeneOntology
from gose.ontology.go_reader import read_go

_MODEL, _NORMAL_FORMS = "deepgozero_esm_plus", "go-plus.norm"
_RELEASED = {"MF": (0, 1, 2, 5, 6, 8), "BP": (2, 5, 6, 7, 8, 9), "CC": (1, 3, 4, 5, 6, 7)}
_MEMBERS, _THRESHOLD = 6, 0.1  # As deepgo2 predicts.
_BLOCKS = {"net.0": "first", "net.1.fn": "second"}


class Release:
    """Making one reads and checks all but the weights."""

    def __init__(self, folder: Path, note: Callable[[str], None]) -> None:
        self._folder, self._branches = folder, {aspect: folder / aspect.lower() for aspect in ASPECTS}
        for file in ("go.obo", _NORMAL_FORMS, *(f"{aspect.lower()}/terms.pkl" for aspect in ASPECTS)):
            if not (folder / file).is_file():
                raise InputError(f"{folder} has no {file}. Name the folder `data` of deepgo2's data.tar.gz.")
        self._terms = {aspect: _terms(branch / "terms.pkl") for aspect, branch in self._branches.items()}
        files = {aspect: _members(branch, _RELEASED[aspect]) for aspect, branch in self._branches.items()}
        if len({len(found) for found in files.values()}) > 1:
            note("The branches have unequal numbers of models, so each gives as many as the fewest.")
        self._members = [dict(zip(ASPECTS, each, strict=True)) for each in zip(*files.values(), strict=False)]
        self._classes, self._roles = _named_in(folder / _NORMAL_FORMS)
        self._ontology = read_go(folder / "go.obo").without_roots()
        self._kept = {aspect: _live(terms, aspect, self._ontology) for aspect, terms in self._terms.items()}
        if lost := sum(map(len, self._terms.values())) - sum(map(len, self._kept.values())):
            note(f"Left out {lost:,} classes that are obsolete, repeated under another id, or roots.")

    def save(self, output: Path, encoder: Encoder, name: str) -> ModelInfo:
        """The weights stay in float32, so the scores are the checkpoints' own."""
        features, members = encoder.recipe.width, [self._member(files, encoder) for files in self._members]
        if len(widths := {member["centres"].shape[1] for member in members}) > 1:
            raise InputError(f"The models in {self._folder} are not all of one width.")
        weights = name_members(members) | {
            "features.mean": torch.zeros(features),
            "features.spread": torch.ones(features),
        }
        sources = {
            str(f.relative_to(self._folder)): sha256(f) for files in self._members for f in files.values()
        }
        card = Card(
            name=name,
            method="deepgo-se-published",
            gose_version=__version__,
            go_release=self._ontology.release,
            features=encoder.recipe,
            training_data=TrainingData(
                description="Imported from deepgo2, uncalibrated.", files=sources, proteins=0
            ),
            settings={"width": widths.pop()},
            roles=(),
            clades=(),
            members=(MemberFacts(),) * len(members),
            calibration=UNCHANGED,
            blend=fit_blend((), self._ontology),
            thresholds=dict.fromkeys(ASPECTS, _THRESHOLD),
            accuracy={},
        )
        rows = np.array([position for kept in self._kept.values() for position in kept])
        model = ModelInfo(card, self._ontology, rows, np.zeros(len(self._ontology), dtype=np.int64))
        return save_bundle(output, model, weights, make_checks(Ensemble(weights, model), model, encoder))

    def _member(self, files: dict[Aspect, Path], encoder: Encoder) -> dict[str, Tensor]:
        """One model of each branch. Prediction needs no zero class, and no role but hasFunction."""
        states = {aspect: self._checkpoint(file, aspect, encoder) for aspect, file in files.items()}
        if len({len(state["net.0.linear.bias"]) for state in states.values()}) > 1:
            raise InputError(f"The models in {self._folder} are not all of one width.")
        member = {
            own: torch.cat([state[key][[*self._kept[aspect].values()]] for aspect, state in states.items()])
            for own, key in (("centres", "go_embed.weight"), ("signed_radii", "go_rad.weight"))
        }
        member["signed_radii"] = member["signed_radii"][:, 0]
        member["has_function"] = torch.stack([state["rel_embed.weight"][-1] for state in states.values()])
        member["roles"] = member["has_function"].new_zeros(0, member["centres"].shape[1])
        member["aspects"] = torch.tensor([code for code, a in enumerate(ASPECTS) for _ in self._kept[a]])
        for aspect, state in states.items():
            for theirs, ours in _BLOCKS.items():
                for part in ("linear.weight", "linear.bias", "layer_norm.weight", "layer_norm.bias"):
                    member[f"trunks.{aspect}.{ours}.{part}"] = state[f"{theirs}.{part}"].t()
        return {name: tensor.clone(memory_format=torch.contiguous_format) for name, tensor in member.items()}

    def _checkpoint(self, file: Path, aspect: Aspect, encoder: Encoder) -> dict[str, Tensor]:
        try:
            state: dict[str, Tensor] = torch.load(file, map_location="cpu", weights_only=True)
            width, features = state["net.0.linear.weight"].shape
        except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, TypeError, ValueError, IndexError):
            raise InputError(
                f"{file} is damaged, or is not the plain weights of a DeepGO-SE model."
            ) from None
        if features != encoder.recipe.width:
            raise InputError(
                f"{file} takes {features:,} features, and {encoder.recipe.encoder} gives "
                f"{encoder.recipe.width:,}. Name the model's ESM2 with --encoder."
            )
        rows = len(self._classes.union(self._terms[aspect]))
        shapes: dict[str, tuple[int, ...]] = {"go_embed.weight": (rows, width), "go_rad.weight": (rows, 1)}
        shapes |= {
            "rel_embed.weight": (len(self._roles) + 1, width),
            "net.1.fn.linear.weight": (width, width),
        }
        vectors = ("linear.bias", "layer_norm.weight", "layer_norm.bias")
        shapes |= {f"{block}.{part}": (width,) for block in _BLOCKS for part in vectors}
        for key, shape in shapes.items():
            if (found := tuple(state[key].shape) if key in state else None) != shape:
                raise InputError(
                    f"In {file}, {key} has the shape {found}. terms.pkl and {_NORMAL_FORMS} imply {shape}."
                )
        return state


def _terms(file: Path) -> list[str]:
    """The GO ids in a pickled table, in order. The pickle is only taken apart, and never loaded."""
    try:
        texts = [text for _, text, _ in pickletools.genops(file.read_bytes()) if isinstance(text, str)]
    except ValueError:
        raise InputError(f"{file} is damaged. Unpack the archive again.") from None
    if not (terms := [text for text in texts if re.fullmatch(r"GO:\d{7}", text)]) or "gos" not in texts:
        raise InputError(f"{file} has no column `gos` of GO ids.")
    return terms


def _members(branch: Path, released: tuple[int, ...]) -> list[Path]:
    """The best by validation loss, where training left a record of it. Otherwise deepgo2's choice."""
    files = {int(n[1]): f for f in branch.iterdir() if (n := re.fullmatch(rf"{_MODEL}_(\d+)\.th", f.name))}
    if not files:
        raise InputError(f"{branch} has no model such as {_MODEL}_0.th.")
    records = {n: branch / f"valid_{_MODEL}_{n}.pf" for n in files}
    losses = {
        n: float(found[1])
        for n, record in records.items()
        if record.is_file() and (found := re.search(r"Valid Loss - (\d*\.?\d+(e-?\d+)?)", record.read_text()))
    }
    ranked = sorted(
        files, key=lambda n: (losses[n] if losses.keys() == files.keys() else n not in released, n)
    )
    return [files[n] for n in ranked[:_MEMBERS]]


def _named_in(file: Path) -> tuple[set[str], set[str]]:
    """The classes and the roles that deepgo2 gives a row, faults and all."""
    classes, roles = set[str](), set[str]()
    with open_text(file) as lines:
        for line in lines:
            left, _, right = line.strip().replace("_", ":").partition(" SubClassOf ")
            if len(left) == len(right) == 10:
                classes.update((left, right))
            elif right and "and" in left:
                classes.update((*left.split(" and "), right))
            elif right and "some" in left + right:
                restriction, other = (left, right) if "some" in left else (right, left)
                role, _, filler = restriction.partition(" some ")
                classes.update((filler, other))
                roles.add(role)
    return classes, roles


def _live(terms: list[str], aspect: Aspect, ontology: GeneOntology) -> dict[int, int]:
    """Position in the ontology → row of the checkpoint. A class's own id wins over an alternative one."""
    kept: dict[int, int] = {}
    for row, term in sorted(enumerate(terms), key=lambda pair: pair[1] not in ontology.index):
        if (position := ontology.find(term)) is not None and ontology.classes[position].aspect == aspect:
            kept.setdefault(position, row)
    if not kept:
        raise InputError(f"go.obo has none of the classes of {aspect.lower()}/terms.pkl.")
    return kept
