"""Submit, watch, cancel and delete jobs."""

import hashlib
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, BinaryIO

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import Field, ValidationError

from gose.app import bodies
from gose.app.access import KEY_SCHEMES, TheCaller, may_change
from gose.app.problems import invalid, problems
from gose.app.service import Service, TheService
from gose.errors import InputError
from gose.formats.context import KINDS, ContextFiles
from gose.jobs.intake import Caller
from gose.jobs.schemas import Job, JobOptions

MAX_WAIT = 300

router = APIRouter(prefix="/api/v1/jobs", tags=["Jobs"])


class Submission(JobOptions):
    fasta: str = Field(
        examples=[">ubiquitin\nMQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKE"]
    )
    interactions: str | None = Field(
        default=None, description="An edge list, STRING's links or a BioGRID table."
    )
    domains: str | None = Field(default=None, description="For a model that reads them: InterProScan's TSV.")
    functions: str | None = Field(
        default=None, description="For a model that reads them: known MF annotations."
    )


_FORM_FIELD = re.compile(f"({'|'.join(Submission.model_fields)}|file|threshold)=".encode())
_BINARY = {"type": "string", "format": "binary"}
_UPLOAD: dict[str, Any] = JobOptions.model_json_schema() | {"required": ["file"], "title": "Upload"}
_UPLOAD["properties"] = {**dict.fromkeys(("file", *KINDS), _BINARY), **_UPLOAD["properties"]}
_BODIES = {
    bodies.JSON: {"schema": Submission.model_json_schema()},
    bodies.MULTIPART: {"schema": _UPLOAD},
    "text/plain": {"schema": {"type": "string", "examples": Submission.model_fields["fasta"].examples}},
    "application/octet-stream": {"schema": _BINARY},
}


@router.post(
    "",
    status_code=202,
    response_model=Job,
    responses=problems(400, 401, 403, 413, 415, 422, 429),
    dependencies=KEY_SCHEMES,
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}, "security": [{}]},
)
async def submit_job(
    request: Request,
    service: TheService,
    caller: TheCaller,
    in_url: Annotated[JobOptions, Query()],
    idempotency_key: Annotated[
        str | None, Header(max_length=255, description="Sent again with the same job, it returns the first.")
    ] = None,
) -> Response:
    """Queue proteins: FASTA in JSON, as an uploaded file, or as the whole body. It may be gzipped.

    Options go in the URL, or beside the FASTA. A bad record is skipped, and named in `warnings`.
    """
    await service.in_thread(service.intake.check_room, caller, idempotency_key)
    async with bodies.read_body(request, service) as body:
        file, in_body = await _split(body)
        beside = {kind: in_body.pop(kind) for kind in KINDS if kind in in_body}
        options = _merged(in_url.model_dump(include=set(request.query_params)), in_body)
        job_id = await queue_job(service, file, options, caller, idempotency_key, beside)
    response = _described(await service.lookups.status(job_id), 202)
    response.headers["Location"] = f"{request.scope['root_path']}{router.prefix}/{job_id}"
    return response


async def queue_job(
    service: Service,
    file: BinaryIO,
    options: JobOptions,
    caller: Caller,
    idempotency_key: str | None = None,
    beside: Mapping[str, BinaryIO] | None = None,
) -> str:
    """`beside` has any interactions, domains and functions."""
    others = {
        kind: await service.in_thread(bodies.measure, each, f"The {kind} file", service.settings)
        for kind, each in (beside or {}).items()
    }
    opened = {kind: each.open() for kind, each in others.items()}
    files = ContextFiles(min_score=options.min_score, all_evidence=options.all_evidence, **opened)
    if (options.terms or options.reference or others) and (
        model := await service.in_thread(service.fleet.current_model)
    ):
        replace(options.choices, given=files.kinds).check(model)
    fasta = await service.in_thread(bodies.measure, file, bodies.FASTA_NAME, service.settings)

    def take() -> str:
        with fasta.records(service.settings, genetic_code=options.table) as records:
            return service.intake.submit(
                records, options, caller, idempotency_key=idempotency_key, files=files
            )

    job_id = await service.in_thread(take, heavy=any(each.heavy for each in (fasta, *others.values())))
    service.wake_workers()
    return job_id


async def _split(body: bodies.Body) -> tuple[BinaryIO, dict[str, Any]]:
    """The FASTA file, and the other fields."""
    kind = body.media_type
    if kind in (bodies.FORM, ""):  # curl calls any body a form unless it is told otherwise.
        start = body.start()
        kind = bodies.JSON if start.startswith(b"{") else bodies.FORM if _FORM_FIELD.match(start) else ""
    if kind not in (bodies.JSON, bodies.FORM, bodies.MULTIPART):
        return body.file, {}
    fields = await body.fields(kind, "fasta", "file", *KINDS)
    fields = {
        name: value
        for name, value in fields.items()
        if value != "" and (value is not None or name not in KINDS)
    }
    if wrong := [name for name in KINDS if name in fields and not bodies.is_file(fields[name])]:
        raise InputError(f"Send {wrong[0]} as the text of its file, in one string.")
    files = [
        fields.pop(name)
        for name, value in list(fields.items())
        if bodies.is_file(value) and name not in KINDS
    ]
    files = [file for file in files if file.read(1)] or files[:1]
    if len(files) > 1:
        raise InputError("The request has more than one FASTA input. Send one, and join files with `cat`.")
    if not files:
        raise InputError("The request has no proteins. Send FASTA text as `fasta`, or upload it as `file`.")
    files[0].seek(0)
    return files[0], fields


def checked_options(fields: dict[str, Any]) -> JobOptions:
    try:
        return JobOptions.model_validate(fields)
    except ValidationError as error:
        raise invalid(error.errors()) from None


def _merged(in_url: dict[str, Any], in_body: dict[str, Any]) -> JobOptions:
    options = checked_options(in_url | in_body)
    for name, value in in_url.items():
        if getattr(options, name) != value:
            raise InputError(f"{name} has one value in the URL and another in the body. Give it once.")
    return options


@router.get(
    "/{job_id}",
    response_model=Job,
    responses={304: {"description": "The job is as its ETag says."}, **problems(404, 422)},
)
async def get_job(
    job_id: str,
    service: TheService,
    wait: Annotated[
        float,
        Query(
            ge=0,
            allow_inf_nan=False,
            description=f"Seconds to hold the answer, {MAX_WAIT} at most, until the job ends. "
            "With `If-None-Match`, only until it changes.",
        ),
    ] = 0,
    if_none_match: Annotated[str | None, Header()] = None,
) -> Response:
    """The job's status. Until it ends, `Retry-After` says when to ask again."""
    deadline = time.monotonic() + min(wait, MAX_WAIT)
    while True:
        job = await service.lookups.status(job_id)
        response = _described(job)
        unchanged = response.headers["ETag"].removeprefix("W/") in (if_none_match or "")
        left = deadline - time.monotonic()
        if job.ended or left <= 0 or service.watcher.closing or (if_none_match and not unchanged):
            return _described(job, 304) if unchanged else response
        await service.watcher.changed(job, left)


@router.post(
    "/{job_id}/cancel",
    response_model=Job,
    responses=problems(401, 403, 404, 409, 422),
    dependencies=[*KEY_SCHEMES, Depends(may_change)],
    openapi_extra={"security": [{}]},
)
def cancel_job(job_id: str, service: TheService) -> Response:
    """Stop the job. The proteins that are done can still be read, page by page."""
    service.store.cancel(job_id)
    return _described(service.store.status(job_id))


@router.delete(
    "/{job_id}",
    status_code=204,
    responses=problems(401, 403, 404, 422),
    dependencies=[*KEY_SCHEMES, Depends(may_change)],
    openapi_extra={"security": [{}]},
)
def delete_job(job_id: str, service: TheService) -> None:
    """Stop the job if it is running, and remove it with its sequences and results."""
    service.store.delete(job_id)


def retry_after(job: Job) -> dict[str, str]:
    if job.ended:
        return {}
    return {"Retry-After": str(min(max((job.seconds_left or 0) // 10, 1), 30))}


def _described(job: Job, status: int = 200) -> Response:
    content = job.model_dump_json().encode()
    # Weak, because the same tag serves the gzipped form.
    headers = {"ETag": f'W/"{hashlib.sha256(content).hexdigest()[:24]}"', **retry_after(job)}
    return Response(None, 304, headers) if status == 304 else Response(content, status, headers, bodies.JSON)
