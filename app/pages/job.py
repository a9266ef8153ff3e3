"""A job's page: its progress, and then its summary, proteins and downloads."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field

from gose.app.access import may_change, refuse_other_sites
from gose.app.pages.home import in_form_words
from gose.app.pages.rendering import render, see
from gose.app.service import Service, TheService
from gose.errors import InputError
from gose.formats.fasta import printable
from gose.formats.tables import go_id
from gose.jobs import overview
from gose.jobs.errors import WrongStatus
from gose.jobs.overview import Overview
from gose.jobs.store import JobRow
from gose.ontology.go import ASPECTS
from gose.prediction import Prediction, Term
from gose.settings import DEFAULT_SLIM

router = APIRouter(prefix="/jobs/{job_id}", include_in_schema=False)

_ROWS = 25
_OTHER_MATCHES = 8
_CHANGING = [Depends(refuse_other_sites), Depends(may_change)]


class Search(BaseModel):
    protein: str = Field(default="", max_length=500)
    term: str = Field(default="", max_length=500)
    noted: bool = False
    page: int = Field(default=1, ge=1)

    def link(self, **changes: object) -> str:
        return "?" + urlencode(self.model_copy(update=changes).model_dump(exclude_defaults=True))


@dataclass
class Found:
    positions: Sequence[int]
    term: int | None = None  # The class that was searched for.
    others: Sequence[int] = ()  # More classes whose names match.
    problem: str = ""


@router.get("")
def show(job_id: str, request: Request, service: TheService, search: Annotated[Search, Query()]) -> Response:
    status, job = service.store.status(job_id), service.store.find(job_id)
    if status.status == "done" and job.total == 1:
        return see(request, f"/jobs/{job.id}/proteins/0")
    summary = None
    if job.model and (status.ended or search.term):
        summary = overview.read_overview(service.database, job, service.fleet.model(job.model))
    found = _search(service, job, summary, search)
    pages = max(math.ceil(len(found.positions) / _ROWS), 1)
    page = min(search.page, pages)
    return render(
        request,
        "job.html",
        job=status,
        summary=summary if status.ended else None,
        slims={a: summary.slim(DEFAULT_SLIM, a) for a in ASPECTS} if summary else {},
        model=summary and summary.model,
        overview=summary,
        search=search,
        found=found,
        rows=service.results.some(job.id, found.positions[(page - 1) * _ROWS : page * _ROWS]),
        page=page,
        pages=pages,
        best_terms=_best_terms,
        has_taxa=status.status == "done" and overview.all_have_taxa(service.database, job),
        words=in_form_words,
    )


def _search(service: Service, job: JobRow, summary: Overview | None, search: Search) -> Found:
    found, words = Found(range(job.total)), " ".join(printable(search.term).split())
    if words:
        found = _by_term(summary, words) if summary else Found([])
    text = printable(search.protein).strip()
    if text or search.noted:
        kept = set(overview.matching(service.database, job, text, only_noted=search.noted))
        found.positions = [position for position in found.positions if position in kept]
    return found


def _by_term(summary: Overview, words: str) -> Found:
    if go_id(words) or words in summary.model.ontology.index:
        try:
            matches = [summary.model.position(words)]
        except InputError as error:
            return Found([], problem=str(error))
    elif not (matches := summary.named(words)):
        return Found([], problem=f"No term that these proteins have is named like “{words}”.")
    return Found(summary.having(matches[0]), matches[0], matches[1 : _OTHER_MATCHES + 1])


def _best_terms(prediction: Prediction, among: Sequence[str]) -> dict[str, Term]:
    """Each aspect's first."""
    terms = prediction.terms(0, among=among) if among else prediction.without_zero_shot().terms()
    return {term.aspect: term for term in reversed(terms)}


@router.post("/cancel", dependencies=_CHANGING)
def cancel(job_id: str, request: Request, service: TheService) -> Response:
    with suppress(WrongStatus):  # It ended first, and the page will say so.
        service.store.cancel(job_id)
    return see(request, f"/jobs/{job_id}")


@router.post("/delete", dependencies=_CHANGING)
def delete(job_id: str, request: Request, service: TheService) -> Response:
    service.store.delete(job_id)
    return render(request, "deleted.html", job_id=job_id.lower())
