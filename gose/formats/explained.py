"""A term with its evidence, as JSON Lines and the API give it."""

from typing import Self

from pydantic import BaseModel, Field

from gose.ontology.go import Aspect
from gose.prediction import Prediction, Source, Term
from gose.taxa.taxon import Taxon


class Organism(BaseModel):
    id: int = Field(description="NCBI's.")
    name: str

    @classmethod
    def of(cls, taxon: Taxon | None) -> Self | None:
        return cls(id=taxon.id, name=taxon.name) if taxon else None


class SupportingHomolog(BaseModel):
    id: str
    identity: float
    coverage: float = Field(description="The share of your protein that is aligned.")


class ExplainedTerm(BaseModel):
    go_id: str
    aspect: Aspect
    score: float
    name: str
    source: Source
    min: float | None = Field(description="The lowest member's score: how far it is true in all models.")
    mean: float | None
    max: float | None = Field(
        description="The highest member's. All three are null if only homologs give it."
    )
    training_proteins: int
    homologs: list[SupportingHomolog] = Field(description="Those that have the term, best first.")
    axiom: str | None = Field(description="What placed a zero-shot class.")

    @classmethod
    def of(cls, term: Term, prediction: Prediction) -> Self:
        evidence = prediction.evidence(term.go_id)
        homologs = [{"id": h.id, "identity": h.identity, "coverage": h.coverage} for h in evidence.homologs]
        return cls.model_validate(term._asdict() | evidence._asdict() | {"homologs": homologs})
