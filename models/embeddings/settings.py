"""What can be chosen about an embedding. Each method has its own defaults."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gose.errors import InputError

_REGIONS = {"dimension": 50, "batch_size": 4096, "learning_rate": 0.01, "negatives": 1, "dele": False}
_REGIONS |= {"strict": False}
# A method takes only the settings that it has a default for, and `epochs`, `seed` and `models`.
DEFAULTS: dict[str, dict[str, Any]] = {
    "el-embeddings": _REGIONS | {"margin": -0.1},
    "el-box": _REGIONS | {"margin": 0.02},
    "box2el": _REGIONS | {"margin": 0.05, "distance": 3.0, "bump_weight": 0.2},
    "falcon": _REGIONS | {"batch_size": 512, "t_norm": "product", "anonymous": 4},
}
_ALIASES = {"elem": "el-embeddings", "balls": "el-embeddings", "elbe": "el-box", "box²el": "box2el"}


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

    @classmethod
    def of(cls, method: str, **chosen: object) -> "Settings":
        """A setting that is None keeps its default."""
        name = method.lower().replace("_", "-")
        if (name := _ALIASES.get(name, name)) not in DEFAULTS:
            raise InputError(f"{method!r} is not a method. Choose from {', '.join(DEFAULTS)}.")
        chosen = {key: value for key, value in chosen.items() if value is not None}
        if foreign := sorted(chosen.keys() - {"models", "seed", "epochs", *DEFAULTS[name]}):
            raise InputError(f"{name} has no setting {foreign[0].replace('_', '-')}.")
        try:
            return cls.model_validate(DEFAULTS[name] | chosen | {"method": name})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None
