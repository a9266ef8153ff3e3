"""What can be chosen about training. The defaults are those of the shipped bundle."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gose.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    members: int = Field(default=8, ge=1)
    seed: int = Field(default=0, ge=0)
    min_proteins: int = Field(default=20, ge=1)
    epochs: int = Field(default=18, ge=1)
    patience: int = Field(default=5, ge=1)
    width: int = Field(default=1024, ge=2)
    dimension: int = Field(default=256, ge=2)
    batch_size: int = Field(default=512, ge=1)
    learning_rate: float = Field(default=0.003, gt=0)
    weight_decay: float = Field(default=0.05, ge=0)
    dropout: float = Field(default=0.15, ge=0, lt=1)
    input_dropout: float = Field(default=0.15, ge=0, lt=1)
    protein_noise: float = Field(default=0.4, ge=0, le=1)
    whitening: float = Field(default=0.6, ge=0, le=1)
    f1_weight: float = Field(default=500, ge=0)
    axiom_weight: float = Field(default=300, ge=0)
    taxon_weight: float = Field(default=20, ge=0)
    taxon_dropout: float = Field(default=0.35, ge=0, le=1)

    @classmethod
    def checked(cls, values: dict[str, object]) -> "Settings":
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None
