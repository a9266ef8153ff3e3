"""What can be chosen about an embedding. Each method has its own defaults."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gose.errors import InputError

_REGIONS = {"dimension": 50, "batch_size": 4096, "learning_rate": 0.01, "negatives": 1, "dele": False}
_REGIONS |= {"strict": False}
_GRAPH = {"dimension": 128, "batch_size": 4096, "projection": "owl2vec-star", "reverse": False}
_GRAPH |= {"saturate": False}
_ORDER = _GRAPH | {"learning_rate": 0.1, "margin": 1.0, "negatives": 4}
_TEXT: dict[str, Any] = {"dimension": 128, "learning_rate": 0.05, "negatives": 5, "window": 5}
_WALKS = _TEXT | {"walks": 10, "length": 8}
# A method takes only the settings that it has a default for, and `epochs`, `seed` and `models`.
DEFAULTS: dict[str, dict[str, Any]] = {
    "el-embeddings": _REGIONS | {"margin": -0.1},
    "el-box": _REGIONS | {"margin": 0.02},
    "box2el": _REGIONS | {"margin": 0.05, "distance": 3.0, "bump_weight": 0.2},
    "falcon": _REGIONS | {"batch_size": 512, "t_norm": "product", "anonymous": 4},
    "transe": _GRAPH | {"learning_rate": 0.1, "margin": 0.4, "negatives": 1},
    "conve": _GRAPH | {"batch_size": 128, "learning_rate": 0.003},
    "order": _ORDER,
    "cate": {key: value for key, value in _ORDER.items() if key not in ("projection", "reverse")},
    "walks": _WALKS | {"projection": "owl2vec-star", "reverse": False, "saturate": False},
    "dl2vec": _WALKS,
    "owl2vec-star": _WALKS | {"length": 3, "mix": False, "pretrained": ""},
    "onto2vec": _TEXT | {"dimension": 200, "negatives": 4},
    "opa2vec": _TEXT | {"dimension": 200, "negatives": 4, "pretrained": ""},
    "walking-rdf-and-owl": _WALKS,
    "smudge-p-vec": _TEXT | {"window": 40},
    "smudge-e-vec": _TEXT | {"window": 40, "walks": 50},
}
DEFAULT_METHOD = "el-embeddings"
SIMILARITIES = ("resnik", "lin")  # They rank pairs, and have no vectors.
_ALIASES = {"elem": "el-embeddings", "balls": "el-embeddings", "elbe": "el-box", "box²el": "box2el"}
_ALIASES |= {"owl2vec*": "owl2vec-star", "smudge": "smudge-p-vec", "walking-rdf": "walking-rdf-and-owl"}


def method_name(method: str) -> str:
    name = method.strip().lower().replace("_", "-")
    if (name := _ALIASES.get(name, name)) in SIMILARITIES:
        raise InputError(f"{name} makes no vectors. `gose ontology rank` and `evaluate` take it.")
    if name not in DEFAULTS:
        raise InputError(f"{method!r} is not a method. Choose from {', '.join(DEFAULTS)}.")
    return name


def settings_of(method: str) -> set[str]:
    return {"models", "seed", "epochs", *DEFAULTS[method_name(method)]}


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: str
    models: int = Field(default=1, ge=1, le=1000)
    seed: int = Field(default=0, ge=0, lt=2**62)
    epochs: int | None = Field(default=None, ge=1)  # By default, as many as make a set number of steps.
    dimension: int = Field(ge=1, le=4096)
    batch_size: int = Field(default=1, ge=1)
    learning_rate: float = Field(default=1, gt=0)
    margin: float = 0
    negatives: int = Field(default=0, ge=0, le=100)  # For each axiom.
    dele: bool = False
    strict: bool = False
    distance: float = Field(default=0, ge=0)
    bump_weight: float = Field(default=0, ge=0)
    t_norm: Literal["product", "minimum", "lukasiewicz"] = "product"
    anonymous: int = Field(default=0, ge=0, le=100)
    projection: str = ""
    reverse: bool = False
    saturate: bool = False
    walks: int = Field(default=1, ge=1, le=10_000)  # From each node, in an epoch.
    length: int = Field(default=1, ge=1, le=1000)  # In edges.
    window: int = Field(default=1, ge=1, le=1000)
    mix: bool = False
    pretrained: str = ""

    @property
    def reads_texts(self) -> bool:
        """Whether the method learns from definitions and synonyms."""
        return "pretrained" in DEFAULTS[self.method]

    @classmethod
    def of(cls, method: str, **chosen: object) -> "Settings":
        """A setting that is None keeps its default."""
        name = method_name(method)
        chosen = {key: value for key, value in chosen.items() if value is not None}
        if foreign := sorted(chosen.keys() - settings_of(name)):
            raise InputError(f"{name} has no setting {foreign[0].replace('_', '-')}.")
        try:
            settings = cls.model_validate(DEFAULTS[name] | chosen | {"method": name})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None
        if not settings.projection:
            return settings
        from gose.ontology.projections import checked_projection  # Slow to load, for `gose --help`.

        projection = checked_projection(
            settings.projection, reverse=settings.reverse, saturate=settings.saturate
        )
        return settings.model_copy(update={"projection": projection})
