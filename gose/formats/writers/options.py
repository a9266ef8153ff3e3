"""What a writer needs besides the predictions."""

from dataclasses import dataclass

from gose.formats.gff3 import Gff3
from gose.ontology.go import Aspect
from gose.prediction import ModelInfo, Prediction, Term
from gose.settings import DEFAULT_SLIM


@dataclass(frozen=True)
class Options:
    model: ModelInfo
    threshold: float | None = None  # None for the model's own, which differ by aspect.
    ancestors: bool = False
    aggregate: str = "mean"
    taxon: int | None = None
    slim: str = DEFAULT_SLIM
    gff: Gff3 | None = None

    def terms(self, prediction: Prediction) -> list[Term]:
        return prediction.terms(self.threshold, ancestors=self.ancestors)

    def threshold_of(self, aspect: Aspect) -> float:
        return self.model.card.thresholds[aspect] if self.threshold is None else self.threshold

    @property
    def provenance(self) -> str:
        thresholds = ", ".join(
            f"{aspect} {self.threshold_of(aspect):g}" for aspect in self.model.card.thresholds
        )
        return (
            f"model {self.model.id}, GO release {self.model.card.go_release}, "
            f"{self.aggregate} of {len(self.model.card.members)} members, thresholds {thresholds}"
        )
