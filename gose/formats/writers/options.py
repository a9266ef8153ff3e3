"""What a writer needs besides the predictions."""

from dataclasses import dataclass

from gose.formats.gff3 import Gff3
from gose.model_info import ModelInfo
from gose.ontology.go import Aspect
from gose.prediction import Prediction, Term
from gose.settings import DEFAULT_SLIM


@dataclass(frozen=True)
class Options:
    model: ModelInfo
    threshold: float | None = None  # None for the model's own, which differ by aspect.
    ancestors: bool = False
    aggregate: str = "mean"
    among: tuple[str, ...] = ()  # If any: the only classes to report.
    slim: str = DEFAULT_SLIM
    gff: Gff3 | None = None

    def terms(self, prediction: Prediction, *, ancestors: bool = False) -> list[Term]:
        return prediction.terms(self.threshold, ancestors=self.ancestors or ancestors, among=self.among)

    def forbidden(self, prediction: Prediction) -> int:
        return prediction.forbidden(self.threshold, among=self.among)

    def threshold_of(self, aspect: Aspect) -> float:
        return self.model.card.thresholds[aspect] if self.threshold is None else self.threshold

    @property
    def provenance(self) -> str:
        thresholds = ", ".join(
            f"{aspect} {self.threshold_of(aspect):g}" for aspect in self.model.card.thresholds
        )
        pack = f"reference pack {self.model.reference}" if self.model.reference else "no reference pack"
        members = len(self.model.card.members)
        return (
            f"model {self.model.id}, {pack}, GO release {self.model.card.go_release}, "
            f"{self.aggregate} of {members} member{'s' * (members > 1)}, thresholds {thresholds}"
        )
