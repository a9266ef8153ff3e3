"""Protein function prediction by semantic entailment over the Gene Ontology."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gose.client import Client
    from gose.models.function.predictor import Predictor

__version__ = "0.1.0"
__all__ = ["Client", "Predictor"]


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that the core can be imported without torch.
    if name == "Predictor":
        from gose.models.function.predictor import Predictor

        return Predictor
    if name == "Client":
        from gose.client import Client

        return Client
    raise AttributeError(f"module 'gose' has no attribute {name!r}")
