"""What can be chosen about training. Each method takes some of these, and has its own defaults."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gose.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    members: int = Field(default=1, ge=1, description="Models to train for the ensemble.")
    keep: int | None = Field(default=None, ge=1, description="Keep only so many, the best on validation.")
    seed: int = Field(default=0, ge=0, description="The same seed and data give the same bundle.")
    min_proteins: int = Field(default=1, ge=1, description="Rarer classes are left out. Default: 20.")
    epochs: int = Field(default=1, ge=1, description="The most passes over the proteins.")
    patience: int = Field(default=1, ge=1, description="Stop after this many epochs with no gain.")
    width: int = Field(default=2, ge=2, description="Of the hidden layers.")
    dimension: int = Field(default=2, ge=2, description="Of deepgo-se's geometry. Elsewhere it is the width.")
    batch_size: int = Field(default=1, ge=1, description="The most proteins in a step.")
    learning_rate: float = Field(default=1, gt=0, description="At the peak of the schedule.")
    weight_decay: float = Field(default=0, ge=0, description="On the projection's matrices.")
    dropout: float = Field(default=0, ge=0, lt=1, description="In the hidden layers.")
    input_dropout: float = Field(default=0, ge=0, lt=1, description="On the features.")
    protein_noise: float = Field(default=0, ge=0, le=1, description="The most of another protein to add.")
    whitening: float = Field(default=0, ge=0, le=1, description="Of the features, from 0 to 1.")
    f1_weight: float = Field(default=0, ge=0, description="Of the soft F1 loss.")
    axiom_weight: float = Field(default=0, ge=0, description="Of the axiom losses.")
    taxon_weight: float = Field(default=0, ge=0, description="Of the loss on forbidden classes.")
    taxon_dropout: float = Field(default=0, ge=0, le=1, description="How often the organism is hidden.")
    partners: int = Field(default=0, ge=0, description="About how many a protein keeps in a step. 0 for all.")
    residual: bool = Field(default=False, description="Add a path around the attention layer.")
    kernels: int = Field(default=1, ge=1, le=16, description="Convolutions, of widths 8, 16, 24 and so on.")
    filters: int = Field(default=1, ge=1, description="Of each convolution.")

    @classmethod
    def checked(cls, values: dict[str, object]) -> "Settings":
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}.") from None
