"""The form, and the page about the service."""

import io
import re
import shlex
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response

from gose.app import bodies
from gose.app.access import KEY_COOKIE, find_caller, refuse_other_sites
from gose.app.jobs import checked_options, queue_job
from gose.app.pages.rendering import render, see
from gose.app.problems import status_of
from gose.app.service import TheService
from gose.errors import DownloadError, InputError
from gose.formats.fasta import printable
from gose.jobs.errors import QueueFull
from gose.taxa.data import CLADES

router = APIRouter(include_in_schema=False)

_EXAMPLE = {
    "name": "Example: sperm whale myoglobin",
    "fasta": ">myoglobin Myoglobin of the sperm whale\n"
    "MVLSEGEWQLVLHVWAKVEADVAGHGQDILIRLFKSHPETLEKFDRFKHLKTEAEMKASE\n"
    "DLKKHGVTVLTALGAILKKKGHHEAELKPLAQSHATKHKIPIKYLEFISEAIIHVLHSRH\n"
    "PGDFGADAQGAMNKALELFRKDIAAKYKELGYQG\n",
}
_OPTIONS = ("name", "taxon", "translate", "zero_shot")
# Messages name the options of the command line. The form has other names for them.
_FORM_WORDS = {
    "use --translate": "tick “These are coding sequences”",
    ", or set --genetic-code": "",
    "Without a network, name a folder with --taxon-data.": "Leave the organism empty, or try later.",
    "See --taxon-data": "Try later",
}
_LONGEST_KEY_FORM = 1000
_KEY_DAYS = 30


def in_form_words(message: str) -> str:
    return re.sub("|".join(map(re.escape, _FORM_WORDS)), lambda match: _FORM_WORDS[match[0]], message)


def _form(
    request: Request, service: TheService, typed: dict[str, Any], error: str = "", status: int = 200
) -> Response:
    try:
        caller = find_caller(request, service)
    except HTTPException:
        return render(request, "key.html", status, error=error)
    context: dict[str, Any] = {
        "typed": typed,
        "error": in_form_words(error),
        "key_name": caller.api_key,
        "clades": CLADES,
    }
    return render(request, "home.html", status, settings=service.settings, **context)


@router.get("/")
def form(request: Request, service: TheService) -> Response:
    return _form(request, service, _EXAMPLE if "example" in request.query_params else {})


@router.post("/")
async def submit(request: Request, service: TheService) -> Response:
    refuse_other_sites(request)
    caller, typed = await service.in_thread(find_caller, request, service), dict[str, Any]()
    async with bodies.read_body(request, service) as body:
        if body.media_type not in (bodies.FORM, bodies.MULTIPART):
            raise HTTPException(415, "This address takes the form. Programs use /api/v1/jobs.")
        fields = await body.fields(body.media_type, "fasta", "file")
        typed = {name: fields[name].strip() for name in _OPTIONS if isinstance(fields.get(name), str)}
        pasted, uploaded = fields.get("fasta", io.BytesIO()), fields.get("file")
        try:
            blank = not any(line.strip() for line in pasted)
            pasted.seek(0)
            if blank != bool(uploaded):
                raise InputError(
                    "Paste sequences, or choose a file."
                    if blank
                    else "Paste, or choose a file, but not both."
                )
            options = checked_options({name: value for name, value in typed.items() if value})
            return see(request, f"/jobs/{await queue_job(service, uploaded or pasted, options, caller)}")
        except (InputError, DownloadError, QueueFull) as error:
            pasted.seek(0)
            typed |= {"fasta": pasted.read().decode(errors="replace"), "had_file": bool(uploaded)}
            return await service.in_thread(_form, request, service, typed, str(error), status_of(error)[0])


@router.post("/key")
async def remember_key(request: Request, service: TheService) -> Response:
    """Keep an API key in a cookie that scripts cannot read, or with none, forget it."""
    refuse_other_sites(request)
    async with request.form(max_files=0, max_fields=1, max_part_size=_LONGEST_KEY_FORM) as fields:
        key = printable(str(fields.get("key", ""))).strip()
    if key and not await service.in_thread(service.keys.name_of, key):
        return render(request, "key.html", 401, error="This key is unknown, or has been revoked.")
    response = see(request, "/")
    response.set_cookie(
        KEY_COOKIE,
        key,
        max_age=_KEY_DAYS * 86_400 if key else 0,
        path=request.scope["root_path"] or "/",
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


@router.get("/about")
def about(request: Request, service: TheService) -> Response:
    address = f"{request.url.scheme}://{request.url.netloc}{request.scope['root_path']}"
    context: dict[str, Any] = {"model": service.fleet.current_model(), "settings": service.settings}
    return render(
        request, "about.html", shell_address=shlex.quote(address), python_address=repr(address), **context
    )
