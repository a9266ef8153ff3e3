"""A job's results: pages of proteins at any time, and whole files when it is done."""

import re
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gose.app import bodies
from gose.app.problems import problems
from gose.app.service import Service, TheService
from gose.app.streaming import stream
from gose.errors import InputError
from gose.formats.genes import GeneMap, read_gene_map
from gose.formats.gff3 import Gff3
from gose.formats.matching import gene_names, unmatched
from gose.formats.writers import FORMATS, Options, find_format
from gose.formats.writers.annotation import check_taxa
from gose.formats.writers.tables import check_slim
from gose.jobs.schemas import ProteinPage
from gose.jobs.store import JobRow
from gose.prediction import Choices
from gose.settings import DEFAULT_SLIM

MAX_PAGE = 1000

router = APIRouter(prefix="/api/v1/jobs/{job_id}", tags=["Results"])

_TSV = ("text/tab-separated-values", "tsv")
_FILE_TYPES = {
    "csv": ("text/csv", "csv"),
    "jsonl": ("application/x-ndjson", "jsonl"),
    **{name: ("text/plain", name) for name in ("gaf", "gff3", "gmt")},
}
_DOWNLOADS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "What `gose predict` would have written.",
        "content": {media_type: {} for media_type, _ in (_TSV, *_FILE_TYPES.values())},
    }
}
_FILE = {"type": "string", "format": "binary"}
_FILES = {"type": "object", "properties": {"gff": _FILE, "genes": _FILE}, "additionalProperties": False}


class Terms(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    threshold: float | None = Field(
        default=None, ge=0, le=1, description="Default: the format's, or the model's."
    )
    ancestors: bool = Field(default=False, description="Report general terms too.")

    @model_validator(mode="before")
    @classmethod
    def _blank_is_default(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value != ""}


class Page(Terms):
    offset: int = Field(default=0, ge=0, lt=2**31, description="The position in the input to start from.")
    limit: int = Field(default=100, ge=1, le=MAX_PAGE)
    noted: bool = Field(
        default=False, description="Only records with a warning, or that were skipped or failed."
    )


class Download(Terms):
    format: str = Field(
        default="tsv", json_schema_extra={"examples": list(FORMATS)}, description=", ".join(FORMATS)
    )
    slim: str = Field(default=DEFAULT_SLIM, description="For `slim`: the GO subset.")


@router.get("/proteins", responses=problems(404, 422))
def list_proteins(job_id: str, service: TheService, page: Annotated[Page, Query()]) -> ProteinPage:
    """The job's records in the order of its input, with the terms of those that are done."""
    return service.results.page(
        job_id,
        page.offset,
        page.limit,
        threshold=page.threshold,
        ancestors=page.ancestors,
        only_noted=page.noted,
    )


@router.get("/results", response_class=StreamingResponse, responses=_DOWNLOADS | problems(404, 409, 422))
async def download_results(
    job_id: str, service: TheService, wanted: Annotated[Download, Query()]
) -> StreamingResponse:
    """The whole result of a job that is done."""
    job, options = await service.in_thread(_prepare, service, job_id, wanted, False)
    return await _download(service, job, wanted, options, None)


@router.post(
    "/results",
    response_class=StreamingResponse,
    responses=_DOWNLOADS | problems(400, 404, 409, 413, 415, 422),
    openapi_extra={"requestBody": {"required": True, "content": {bodies.MULTIPART: {"schema": _FILES}}}},
)
async def download_results_with_files(
    job_id: str, request: Request, service: TheService, wanted: Annotated[Download, Query()]
) -> StreamingResponse:
    """The same, with your own files, which are not kept.

    `gff` is the file that the format `gff3` adds terms to. `genes` merges isoforms, by GFF3 or two columns.
    """
    job, options = await service.in_thread(_prepare, service, job_id, wanted, True)
    async with bodies.read_body(request, service) as body:
        if body.media_type != bodies.MULTIPART:
            raise HTTPException(415, f"Upload `gff` or `genes` as {bodies.MULTIPART}.")
        files = await body.fields(body.media_type, "gff", "genes")
        if not files or not set(files) <= {"gff", "genes"}:
            raise InputError("The form takes the files `gff` and `genes`. Options go in the URL.")
        _check_gff(wanted, "gff" in files)
        gff, genes = await service.in_thread(_read_files, service, job, files, heavy=True)
    return await _download(service, job, wanted, replace(options, gff=gff), genes)


def _prepare(service: Service, job_id: str, wanted: Download, files_follow: bool) -> tuple[JobRow, Options]:
    """Find all that would fail, since an error cannot be sent once the download has begun."""
    if wanted.format.lower() == "deepgo2":
        raise InputError("The deepgo2 format is three files. Ask for deepgo2-mf, deepgo2-bp and deepgo2-cc.")
    chosen, job = find_format(wanted.format), service.store.find(job_id)
    model = service.results.model(job)
    choices = Choices(**job.choices)
    options = Options(
        model, wanted.threshold, wanted.ancestors, choices.aggregate, choices.terms, wanted.slim
    )
    if not files_follow:
        _check_gff(wanted, False)
    if chosen is FORMATS["slim"]:
        check_slim(options)
    if chosen is FORMATS["gaf"] and not job.taxon:
        check_taxa(service.results.records(job))
    return job, options


def _check_gff(wanted: Download, given: bool) -> None:
    if (wanted.format.lower() == "gff3") != given:
        raise InputError("The format gff3 and the file `gff` go together. POST your GFF3 file here.")


def _read_files(service: Service, job: JobRow, files: dict[str, Any]) -> tuple[Gff3 | None, GeneMap | None]:
    sources = {n: bodies.measure(file, f"The {n} file", service.settings).open() for n, file in files.items()}
    ids = [record.id for record in service.results.records(job)]
    genes = read_gene_map(sources["genes"], ids) if "genes" in sources else None
    gff = Gff3(sources["gff"]) if "gff" in sources else None
    if gff:
        unmatched(gene_names(ids, genes), gff.has, gff.name)
    return gff, genes


async def _download(
    service: Service, job: JobRow, wanted: Download, options: Options, genes: GeneMap | None
) -> StreamingResponse:
    name = wanted.format.lower()
    media_type, suffix = _FILE_TYPES.get(name, _TSV)
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", job.name or "").strip("_-")[:100] or "gose"
    file_name = ".".join([stem, *dict.fromkeys([name, suffix])])
    headers = {
        "Content-Disposition": f'attachment; filename="{file_name}"',
        "Gose-Reference": options.model.reference or "none",
        "Gose-Skipped-Proteins": str(job.skipped),
        "Gose-Failed-Proteins": str(job.failed),
    }
    text = FORMATS[name].write(service.results.predictions(job), options, genes)
    return await stream(service, job, text, media_type, headers=headers)
