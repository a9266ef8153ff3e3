"""A job's options and status, as the API and its client exchange them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from gose.formats.explained import ExplainedTerm, Organism
from gose.formats.tables import split_ids
from gose.prediction import Choices

Status = Literal["queued", "running", "done", "failed", "cancelled"]
ProteinStatus = Literal["pending", "done", "skipped", "failed"]
NOTES_IN_STATUS = 100
MAX_TERMS = 200  # So that they fit in a URL.


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    texts = [value] if isinstance(value, str) else value
    return split_ids(texts) if isinstance(texts, list) and all(isinstance(t, str) for t in texts) else value


AnyCase = BeforeValidator(_lower)
Aggregate = Annotated[Literal["mean", "min", "max"], AnyCase]
Precision = Annotated[Literal["fast", "exact"], AnyCase]


class JobOptions(BaseModel):
    """The options that change the scores. Threshold and format are chosen when reading."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = Field(
        default=None, max_length=255, description="Any label that helps you to know the job."
    )
    aggregate: Aggregate = Field(
        default="mean", description="`min` is truth in every model of GO, `max` in some."
    )
    precision: Precision = Field(default="fast", description="`exact` runs ESM2 in float32, which is slower.")
    taxon: Annotated[str, Field(max_length=300)] | int | None = Field(
        default=None,
        description="An NCBI id or name, or a clade such as `plants`. Default: each header's `OX=`.",
    )
    zero_shot: bool = Field(default=False, description="Score untrained classes too, by their axioms.")
    terms: Annotated[list[Annotated[str, Field(max_length=80)]], BeforeValidator(_listed)] = Field(
        default=[], max_length=MAX_TERMS, description="Report only these classes, trained or not."
    )
    reference: bool | None = Field(
        default=None, description="Whether to blend in homologs. Default: if the service has a pack."
    )
    translate: bool = Field(default=False, description="The records are coding sequences.")
    genetic_code: int | None = Field(default=None, ge=1, le=99, description="Translate with this NCBI table.")
    min_score: float | None = Field(
        default=None,
        allow_inf_nan=False,
        description="The lowest score of an interaction. For STRING, 700 by default.",
    )
    all_evidence: bool = Field(
        default=False, description="Of known functions in a GAF, keep IEA and the like."
    )

    @property
    def choices(self) -> Choices:
        return Choices(
            self.aggregate, self.zero_shot, tuple(self.terms), self.reference, precision=self.precision
        )

    @property
    def table(self) -> int | None:
        """The genetic code to translate with, if any."""
        return self.genetic_code or (1 if self.translate else None)


class Counts(BaseModel):
    """`done`, `skipped`, `failed` and `pending` add up to `total`."""

    total: int
    done: int
    skipped: int = Field(description="Records that are not usable proteins.")
    failed: int = Field(description="Proteins that the model could not score, after several tries.")
    pending: int
    reused: int = Field(description="Of those done, how many had a known sequence.")
    warned: int = Field(description="Records with a warning.")


class Note(BaseModel):
    protein: str
    position: int = Field(description="In the input, from 0.")
    warnings: list[str]
    skipped: str | None = Field(description="Why it is not a usable protein.")
    failure: str | None = Field(description="Why it could not be scored.")


class Job(BaseModel):
    id: str = Field(description="Whoever knows it can read the job.")
    name: str | None
    status: Status
    error: str | None = Field(description="Why the job failed.")
    proteins: Counts
    residues: int
    residues_done: int
    queue_position: int | None = Field(description="While it is queued: 1 if it is the next to start.")
    seconds_left: int | None = Field(description="Null if it has ended, or no worker's speed is known.")
    workers: int | None = Field(description="Until it ends: how many workers are alive.")
    warnings: list[Note] = Field(
        description=f"The first {NOTES_IN_STATUS} records with a warning, or that were skipped or failed. "
        "`proteins?noted=true` has them all."
    )
    ignored_lines: list[str] = Field(description="The first lines of any title above the records.")
    given: list[str] = Field(description="Which of `interactions`, `domains` and `functions` came with it.")
    input_notes: list[str] = Field(description="How their ids matched the proteins, and what was left out.")
    aggregate: Aggregate
    precision: Precision
    taxon: Organism | None = Field(description="The one that was named for all its proteins.")
    forbidden_terms: int = Field(
        description="Terms removed for their taxon so far, at the default thresholds."
    )
    zero_shot: bool
    terms: list[str]
    genetic_code: int | None
    model: str | None = Field(description="The one model that all of its results come from.")
    reference: str | None = Field(
        description="The pack that was blended in. Null for none, or until it starts."
    )
    restarts: int = Field(description="How often it began again because its model was replaced.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    retention_days: float | None = Field(description="How long it is kept after it ends. Null is for ever.")
    expires_at: datetime | None

    @property
    def ended(self) -> bool:
        return self.finished_at is not None


class Protein(Note):
    description: str
    length: int
    status: ProteinStatus
    taxon: Organism | None
    forbidden_terms: int = Field(
        description="Terms that reached the threshold, and that its taxon cannot have."
    )
    terms: list[ExplainedTerm] | None = Field(description="Best first. Null unless it is done.")


class ProteinPage(BaseModel):
    status: Status = Field(description="The job's.")
    model: str | None
    reference: str | None
    total: int
    proteins: list[Protein]
    next_offset: int | None = Field(description="The `offset` of the next page, if there is one.")
