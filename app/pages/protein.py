"""One protein's page, its graphs, and where in the sequence a term's score comes from."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Path, Query, Request, Response

from gose.app.access import TheCaller
from gose.app.pages.graph import draw
from gose.app.pages.home import in_form_words
from gose.app.pages.rendering import POLICY, render, see
from gose.app.results import Terms
from gose.app.service import Service, TheService
from gose.jobs.results import Entry
from gose.ontology.go import Aspect
from gose.prediction import Evidence, Prediction, Term
from gose.settings import WINDOW

router = APIRouter(prefix="/jobs/{job_id}/proteins/{position}", include_in_schema=False)

LOWEST_THRESHOLD = 0.05
Position = Annotated[int, Path(ge=0, lt=2**31)]


@dataclass(frozen=True)
class Row:
    """It is a most specific term at the thresholds above `floor`, up to its score."""

    term: Term
    evidence: Evidence
    floor: float


def _entry(service: Service, job_id: str, position: int) -> Entry:
    for entry in service.results.some(job_id, [position]):
        return entry
    raise HTTPException(404, "The job has no such protein.")


def _scored(service: Service, job_id: str, position: int) -> Prediction:
    if prediction := _entry(service, job_id, position).prediction:
        return prediction
    raise HTTPException(409, "This protein has no scores.")


def _rows(prediction: Prediction, lowest: float) -> list[Row]:
    """Every term that some threshold would show, so that the page can change it without asking again."""
    terms, ontology = prediction.terms(lowest, ancestors=True), prediction.model.ontology
    floors = np.zeros((2, len(ontology)))  # A zero-shot term hides only other zero-shot terms.
    for term in terms:
        parents = ontology.hierarchy.parents_of([ontology.index[term.go_id]])
        for kind in {1, int(term.source == "zero-shot")}:
            floors[kind, parents] = np.maximum(floors[kind, parents], term.score)
    paired = ((term, floors[int(term.source == "zero-shot"), ontology.index[term.go_id]]) for term in terms)
    return [Row(term, prediction.evidence(term.go_id), floor) for term, floor in paired if floor < term.score]


@router.get("")
def show(
    job_id: str, position: Position, request: Request, service: TheService, wanted: Annotated[Terms, Query()]
) -> Response:
    job, entry = service.store.status(job_id), _entry(service, job_id, position)
    prediction, rows, asked = entry.prediction, [], []
    threshold = wanted.threshold if wanted.threshold is None else max(wanted.threshold, LOWEST_THRESHOLD)
    if prediction:
        rows = _rows(prediction, min(LOWEST_THRESHOLD, *prediction.model.card.thresholds.values()))
        if job.terms:
            asked = [Row(t, prediction.evidence(t.go_id), -1) for t in prediction.terms(0, among=job.terms)]
    return render(
        request,
        "protein.html",
        job=job,
        entry=entry,
        prediction=prediction,
        rows=rows,
        asked=asked,
        threshold=threshold,
        lowest=LOWEST_THRESHOLD,
        windows=-(-len(entry.record.sequence) // WINDOW),
        words=in_form_words,
    )


@router.get("/graph/{aspect}.svg")
def graph(
    job_id: str, position: Position, aspect: Aspect, service: TheService, wanted: Annotated[Terms, Query()]
) -> Response:
    picture = draw(_scored(service, job_id, position), aspect, wanted.threshold)
    return Response(picture, headers={"Content-Security-Policy": POLICY}, media_type="image/svg+xml")


@router.post("/regions/{go_id}")
def locate(
    job_id: str, position: Position, go_id: str, request: Request, service: TheService, caller: TheCaller
) -> Response:
    job, prediction = service.store.find(job_id), _scored(service, job_id, position)
    go_id = prediction.model.trained_id(go_id)
    service.locating.ask(job, position, prediction.record, go_id, caller)
    service.wake_workers()
    return see(request, f"/jobs/{job.id}/proteins/{position}/regions/{go_id}")


@router.get("/regions/{go_id}")
def regions(job_id: str, position: Position, go_id: str, request: Request, service: TheService) -> Response:
    job, prediction = service.store.find(job_id), _scored(service, job_id, position)
    go_id = prediction.model.trained_id(go_id)
    child_id = service.locating.find(job, position, go_id)
    child = service.store.status(child_id) if child_id else None
    located = _scored(service, child.id, 0) if child and child.status == "done" else None
    return render(
        request,
        "regions.html",
        job=job,
        position=position,
        record=prediction.record,
        go_class=prediction.model.ontology.classes[prediction.model.position(go_id)],
        score=prediction.score(go_id),
        child=child,
        track=located and located.track,
    )
