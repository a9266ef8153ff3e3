"""Errors as problem details (RFC 9457), as a page for a browser, or in DeepGOWeb's shape on its routes."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from gose.app.pages.rendering import render
from gose.errors import DownloadError, GoseError, InputError, TooLarge
from gose.formats.fasta import printable
from gose.jobs.database import UNAVAILABLE, cause
from gose.jobs.errors import DatabaseError, KeyReused, QueueFull, UnknownJob, WrongStatus

MEDIA_TYPE = "application/problem+json"
DEEPGOWEB = "/deepgo/api"

_KINDS: tuple[tuple[type[GoseError], int, str], ...] = (
    (TooLarge, 413, "too_large"),
    (InputError, 422, "bad_input"),
    (DownloadError, 422, "no_taxon_data"),
    (KeyReused, 422, "idempotency_key_reused"),
    (UnknownJob, 404, "unknown_job"),
    (WrongStatus, 409, "wrong_status"),
    (QueueFull, 429, "queue_full"),
    (DatabaseError, 503, "service_unavailable"),
)
_RETRY_AFTER = {429: "30", 503: "5"}
_MEANINGS = {
    400: "The body cannot be parsed.",
    401: "The service needs an API key, and this is not one.",
    403: "Not allowed for this caller.",
    404: "There is no such job.",
    409: "The job's status does not allow this.",
    413: "The input is past a limit.",
    415: "The body's encoding is not supported.",
    422: "The input or an option cannot be used.",
    429: "The client has too much work queued. See `Retry-After`.",
    503: "The service cannot answer now. See `Retry-After`.",
}

log = structlog.get_logger()


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="The kind of error, for programs.")
    detail: str = Field(description="What is wrong, and what to do.")
    record: str | None = Field(default=None, description="The id of the protein at fault, if one is.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's documentation."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in (*statuses, 503)}


def invalid(faults: Sequence[Mapping[str, Any]]) -> InputError:
    """From pydantic's list of faults. The values are left out, since they can be whole proteomes."""

    def sentence(fault: Mapping[str, Any]) -> str:
        name = printable(str(fault["loc"][-1])[:50])
        if fault["type"] != "extra_forbidden":
            return f"{name}: {fault['msg']}."
        later = name in ("threshold", "format", "ancestors", "slim")
        return f"{name} is not an option here." + " It is chosen when reading the results." * later

    return InputError(" ".join(map(sentence, faults[:10])))


def status_of(error: Exception) -> tuple[int, str]:
    return next((status, code) for kind, status, code in _KINDS if isinstance(error, kind))


def _answer(
    request: Request,
    status: int,
    detail: str,
    *,
    code: str | None = None,
    record: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    headers = {**({"Retry-After": _RETRY_AFTER[status]} if status in _RETRY_AFTER else {}), **(headers or {})}
    path = request.scope["path"].removeprefix(request.scope["root_path"])
    if path.startswith(f"{DEEPGOWEB}/"):
        return JSONResponse({"detail": detail}, 400 if status == 422 else status, headers)
    title = HTTPStatus(status).phrase
    # A browser that follows a link or sends a form asks for HTML, also of the API's downloads.
    if request.headers.get("accept", "").startswith("text/html"):
        return render(request, "error.html", status, headers, title=title.capitalize(), detail=detail)
    code = code or title.lower().replace(" ", "_")
    problem = Problem(title=title, status=status, code=code, detail=detail, record=record)
    return JSONResponse(problem.model_dump(exclude_none=True), status, headers, MEDIA_TYPE)


def _allowed(request: Request) -> dict[str, str] | None:
    """The router names only the methods of the first route that has this path."""
    methods = request.app.openapi()["paths"].get(getattr(request.scope.get("route"), "path", None))
    return {"Allow": ", ".join(methods).upper()} if methods else None


async def _handle(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid(error.errors())
    if isinstance(error, tuple(kind for kind, _, _ in _KINDS)):
        status, code = status_of(error)
        detail = "The database is not ready." if isinstance(error, DatabaseError) else str(error)
        return _answer(request, status, detail, code=code, record=getattr(error, "record", None))
    if isinstance(error, HTTPException):
        headers = _allowed(request) if error.status_code == 405 else None
        return _answer(request, error.status_code, error.detail, headers=headers or error.headers)
    if isinstance(error, ClientDisconnect):
        return _answer(request, 400, "The upload was cut off.")
    if isinstance(error, UNAVAILABLE):
        log.warning("database unavailable", error=cause(error))
        return _answer(request, 503, "The database is not answering. Try again shortly.")
    return _answer(request, 500, "The service has a fault. Its log has the cause.")


def handle_errors(app: FastAPI) -> None:
    kinds = (RequestValidationError, HTTPException, ClientDisconnect, Exception, *UNAVAILABLE)
    for kind in (*kinds, *(kind for kind, _, _ in _KINDS)):
        app.add_exception_handler(kind, _handle)
