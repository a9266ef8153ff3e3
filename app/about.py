"""The service itself: its model, limits, health and metrics."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from gose.app.problems import problems
from gose.app.service import TheService
from gose.card import Card
from gose.formats.writers import FORMATS
from gose.ontology.go import Aspect

router = APIRouter(tags=["Service"])


class Limits(BaseModel):
    max_proteins: int
    max_bytes: int
    max_residues: int
    max_queued_jobs: int
    max_queued_proteins: int
    max_queued_residues: int
    retention_days: float | None


class Model(BaseModel):
    id: str
    go_release: str
    reference: str | None = Field(description="The pack that the workers have.")
    classes: int = Field(description="Trained ones.")
    thresholds: dict[Aspect, float] = Field(description="Those that apply when none is chosen.")
    card: Card
    formats: list[str]
    limits: Limits


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class Readiness(Health):
    workers: int = Field(description="How many are alive. With none, jobs are taken and wait.")


@router.get("/api/v1/model", responses=problems())
def get_model(service: TheService) -> Model:
    """The model that the workers have, and this service's formats and limits."""
    model = service.fleet.current_model()
    if model is None:
        raise HTTPException(503, "No worker has loaded a model yet.")
    return Model(
        id=model.id,
        go_release=model.card.go_release,
        reference=model.reference,
        classes=int(model.trained.sum()),
        thresholds=model.card.thresholds,
        card=model.card,
        formats=list(FORMATS),
        limits=Limits.model_validate(service.settings, from_attributes=True),
    )


@router.get("/healthz")
async def health() -> Health:
    """The process answers."""
    return Health()


@router.get("/readyz", responses=problems())
def readiness(service: TheService) -> Readiness:
    """The database answers and has this release's schema, so jobs can be taken."""
    service.database.check()
    return Readiness(workers=len(service.fleet.workers()))


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request) -> Response:
    """For Prometheus. They name no job, key or client."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)
