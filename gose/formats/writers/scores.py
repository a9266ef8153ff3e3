"""Rows of protein, GO id and score, for evaluators and for scripts written for deepgo2."""

from collections.abc import Iterable, Iterator

from gose.formats.writers.options import Options
from gose.ontology.go import Aspect
from gose.prediction import Prediction, Term, score_text

CAFA_MAX_TERMS = 1500


def cafa(predictions: Iterable[Prediction], options: Options) -> Iterator[str]:
    """Parents come before their children, so what is left under CAFA's cap is still closed upwards."""
    for prediction in predictions:
        yield _lines(prediction.id, options.terms(prediction)[:CAFA_MAX_TERMS])


def deepgo2(predictions: Iterable[Prediction], options: Options, *, aspect: Aspect) -> Iterator[str]:
    """deepgo2 names a protein by its whole header."""
    for prediction in predictions:
        header = prediction.id if prediction.isoforms else f"{prediction.id} {prediction.record.description}"
        yield _lines(header.rstrip(), [term for term in options.terms(prediction) if term.aspect == aspect])


def _lines(protein: str, terms: list[Term]) -> str:
    return "".join(f"{protein}\t{term.go_id}\t{score_text(term.score)}\n" for term in terms)
