"""DeepGOWeb's two routes, with its requests, replies and errors, so that its scripts work here."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from gose.app import bodies
from gose.app.access import KEY_SCHEMES, TheCaller
from gose.app.problems import DEEPGOWEB
from gose.app.service import Service, TheService
from gose.app.streaming import stream
from gose.errors import InputError
from gose.formats.fasta import printable
from gose.jobs.database import UNAVAILABLE
from gose.jobs.errors import UnknownJob, WrongStatus
from gose.jobs.schemas import Job, JobOptions
from gose.jobs.store import JobRow, pack_of
from gose.prediction import Prediction

router = APIRouter(prefix=DEEPGOWEB, tags=["DeepGOWeb"])

_DEFAULT_THRESHOLD = 0.3
_GROUPS = {"CC": "Cellular Component", "MF": "Molecular Function", "BP": "Biological Process"}
_RELEASES = re.compile(r"latest|\d+(\.\d+){1,2}")  # DeepGOWeb's own. All of them mean gose's model.
_KINDS = (bodies.JSON, bodies.FORM, bodies.MULTIPART)


class Create(BaseModel):
    version: str = "latest"
    data_format: Literal["enter", "fasta"]
    data: str = Field(examples=["MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKE"])
    threshold: float = Field(default=_DEFAULT_THRESHOLD, ge=0, le=1)


class Group(BaseModel):
    name: str
    functions: list[tuple[str, str, float]]


class Entry(BaseModel):
    protein_info: str | None
    sequence: str
    functions: list[Group]
    error: str | None = Field(
        default=None, description="Only if the record was skipped or failed: the reason."
    )


class Reply(BaseModel):
    uuid: str
    version: str
    data_format: str
    threshold: float
    predictions: list[Entry]


def _errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    description = "Messages by field, or under `non_field_errors` or `detail`."
    content = {bodies.JSON: {"schema": {"type": "object"}}}
    return {status: {"description": description, "content": content} for status in (*statuses, 500, 503)}


@router.post(
    "/create",
    status_code=201,
    response_model=Reply,
    responses=_errors(400, 401, 403, 404, 409, 413, 415, 429),
    dependencies=KEY_SCHEMES,
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {k: {"schema": Create.model_json_schema()} for k in _KINDS},
        },
        "security": [{}],
    },
)
@router.post("/create/", include_in_schema=False)
async def create(request: Request, service: TheService, caller: TheCaller) -> Response:
    """Predict, and answer when the result is ready. The `uuid` is also a job's id."""
    await service.in_thread(service.intake.check_room, caller)
    async with bodies.read_body(request, service) as body:
        if body.size and body.media_type not in _KINDS:
            raise HTTPException(415, f'Unsupported media type "{printable(body.media_type)}" in request.')
        fields = await body.fields(body.media_type, "data") if body.size else {}
        try:
            data = await service.in_thread(_data, fields, service)
            if faults := await service.in_thread(_faults, fields, data, service):
                return JSONResponse(faults, 400)
            assert data

            def take() -> str:
                bare = fields["data_format"] == "enter" and not data.headers
                echo = {"data_format": fields["data_format"], "threshold": _threshold(fields), "bare": bare}
                with data.records(service.settings, one_per_line=bare, verbatim=True) as records:
                    return service.intake.submit(records, JobOptions(), caller, deepgoweb=echo)

            job_id = await service.in_thread(take, heavy=data.heavy)
        except InputError as error:
            first = ["Sequence contains invalid amino acids!"] * ("not an amino acid" in str(error))
            return JSONResponse({"non_field_errors": [*first, str(error)]}, 400)
    service.wake_workers()
    if not await _until_ended(job_id, request, service):
        with suppress(UnknownJob):  # Nobody knows its id, so nobody could read it or delete it.
            await service.in_thread(service.store.delete, job_id)
    return await _reply(job_id, service, 201)


@router.get("/get/{uuid}", response_model=Reply, responses=_errors(404, 409))
@router.get("/get/{uuid}/", include_in_schema=False)
async def get(uuid: str, request: Request, service: TheService) -> Response:
    """The same reply again."""
    try:
        await _until_ended(uuid, request, service)
        return await _reply(uuid, service, 200)
    except UnknownJob:
        raise HTTPException(404, "No PredictionGroup matches the given query.") from None


def _data(fields: dict[str, Any], service: Service) -> bodies.Measured | None:
    given = bodies.is_file(fields.get("data"))
    return bodies.measure(fields["data"], bodies.FASTA_NAME, service.settings) if given else None


def _threshold(fields: dict[str, Any]) -> float:
    given = fields.get("threshold", "")
    with suppress(ValueError):
        return _DEFAULT_THRESHOLD if given == "" else float(str(given))
    return math.nan


def _faults(fields: dict[str, Any], data: bodies.Measured | None, service: Service) -> dict[str, list[str]]:
    faults = {}
    version = str(fields.get("version", "latest")).strip()
    if not _RELEASES.fullmatch(version) and version != getattr(service.fleet.current_model(), "id", None):
        faults["version"] = "Version does not exist"
    if (data_format := fields.get("data_format", "enter")) not in ("enter", "fasta"):
        faults["data_format"] = f'"{printable(str(data_format)[:50])}" is not a valid choice.'
    if data is None:
        faults["data"] = "Not a valid string." if "data" in fields else "This field is required."
    elif data.blank:
        faults["data"] = "This field may not be blank."
    threshold = _threshold(fields)
    if math.isnan(threshold):
        faults["threshold"] = "A valid number is required."
    elif not 0 <= threshold <= 1:
        bound = "less than or equal to 1.0" if threshold > 1 else "greater than or equal to 0.0"
        faults["threshold"] = f"Ensure this value is {bound}."
    if not faults and "data_format" not in fields:
        faults["non_field_errors"] = "data_format field is required!"
    return {name: [message] for name, message in faults.items()}


async def _until_ended(job_id: str, request: Request, service: Service) -> bool:
    """False if the client hangs up first."""
    job: Job | None = None
    while not (job and job.ended):
        if service.watcher.closing:
            raise HTTPException(
                503, f"The service is restarting. The result will be at {DEEPGOWEB}/get/{job_id}"
            )
        if await request.is_disconnected():
            return False
        if job is None:
            job = await service.lookups.status(job_id)
        elif await service.watcher.changed(job, 1):
            with suppress(*UNAVAILABLE):
                job = await service.lookups.status(job_id)
    return True


async def _reply(job_id: str, service: Service, status: int) -> Response:
    job = await service.in_thread(service.store.find, job_id)
    if job.status == "failed":
        raise HTTPException(500, job.error)
    if job.status != "done":
        raise WrongStatus(f"The job's status is {job.status}.")
    headers = {"Gose-Reference": pack_of(job) or "none"}
    return await stream(service, job, _text(job, service), bodies.JSON, status=status, headers=headers)


def _text(job: JobRow, service: Service) -> Iterator[str]:
    echo = job.deepgoweb or {"data_format": "fasta", "threshold": _DEFAULT_THRESHOLD, "bare": False}
    head = Reply(uuid=job.id, version=job.model_id, predictions=[], **echo).model_dump_json()
    yield head.removesuffix("]}")
    for position, prediction in enumerate(service.results.predictions(job)):
        yield "," * bool(position) + json.dumps(_entry(prediction, echo["threshold"], echo["bare"]))
    yield "]}"


def _entry(prediction: Prediction, threshold: float, bare: bool) -> dict[str, Any]:
    record, terms = prediction.record, prediction.without_zero_shot().terms(threshold, ancestors=True)
    header, sequence = record.verbatim or (f"{record.id} {record.description}".rstrip(), record.sequence)
    groups = [
        {"name": name, "functions": [[t.go_id, t.name, t.score] for t in terms if t.aspect == aspect]}
        for aspect, name in _GROUPS.items()
    ]
    entry = {"protein_info": None if bare else header, "sequence": sequence, "functions": groups}
    return entry | ({"error": record.skipped} if record.skipped else {})
