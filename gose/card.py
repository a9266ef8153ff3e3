"""The model card: facts that travel with a bundle's weights, and are checked when it loads."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from gose.ontology.go import Aspect

FORMAT_VERSION = 2


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class FeatureRecipe(_Record):
    """How a sequence becomes a feature vector: the mean over residues of some layers, joined in order."""

    encoder: str  # A Hugging Face name, or the name of a folder.
    revision: str | None
    fingerprint: str  # Of the weights, wherever they were loaded from.
    layers: tuple[int, ...]
    window: int
    width: int

    def same_features(self, other: "FeatureRecipe") -> bool:
        return (self.fingerprint, self.layers, self.window) == (other.fingerprint, other.layers, other.window)


class Geometry(_Record):
    """The shares of subsumptions that hold among a member's balls. None where there are none to test."""

    asserted: float | None = None
    swapped_for_any_class: float | None = None
    swapped_for_a_superclass: float | None = None


class Clade(_Record):
    """NCBI taxa, each inside the one before, that the model takes for one."""

    taxa: tuple[int, ...]
    parent: int  # Its place among the clades, from 1. 0 for none.


class MemberFacts(_Record):
    best_epoch: int | None = None
    validation_fmax: float | None = None
    geometry: Geometry = Geometry()


class TrainingData(_Record):
    description: str
    files: dict[str, str]  # File name → SHA-256.
    proteins: int


class Card(_Record):
    format_version: int = FORMAT_VERSION
    name: str
    method: str = "deepgo-se"
    reads: tuple[str, ...] = ("features",)  # Or "sequence", "domains" or "functions".
    hops: int = 0  # How far the members look through an interaction network.
    gose_version: str
    go_release: str
    updated_from: str | None = None  # The model whose weights and figures these are.
    features: FeatureRecipe | None
    training_data: TrainingData
    settings: dict[str, Any]
    roles: tuple[str, ...]  # Row order of each member's role vectors.
    clades: tuple[Clade, ...]  # Column order of the members' last inputs.
    members: tuple[MemberFacts, ...]
    calibration: dict[Aspect, tuple[float, ...]]  # The calibrated logit at each knot.
    blend: dict[Aspect, tuple[float, ...]]  # The homologs' weight, from remote ones to close ones.
    thresholds: dict[Aspect, float]
    # Data set → aspect → measure → value.
    accuracy: dict[str, dict[Aspect, dict[str, float]]]
    checksums: dict[str, str] = {}  # File name → SHA-256.
