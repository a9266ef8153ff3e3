"""Request bodies of any kind, kept on disk and refused as soon as they pass the limit."""

import gzip
import io
import json
import re
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

import anyio
from fastapi import HTTPException, Request
from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser

from gose.app.service import Service
from gose.errors import InputError, TooLarge
from gose.formats.fasta import FastaFile, check_count
from gose.formats.streams import named, open_text
from gose.jobs.settings import Settings

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
FASTA_NAME = "The input"

_BLOCK = 2**20
_LARGE = 2**18  # Bytes, past which reading a body is heavy work.
_WRAPPING = 1.1  # Room for the escapes and boundaries around a FASTA file at the limit.
_MAX_FIELDS = 50
_MAX_ESCAPES = 10_000_000  # Each takes about 100 bytes to decode.
_MAX_JSON_STRUCTURE = 10_000  # Characters outside strings.
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


@dataclass
class Body:
    media_type: str
    file: BinaryIO
    size: int
    _request: Request
    _service: Service
    _stack: AsyncExitStack = field(repr=False)

    @property
    def heavy(self) -> bool:
        return self.size > _LARGE

    def start(self) -> bytes:
        head = self.file.read(64)
        self.file.seek(0)
        return head.removeprefix(b"\xef\xbb\xbf").lstrip()

    async def fields(self, media_type: str, *large: str) -> dict[str, Any]:
        """The body as JSON or a form. Uploads, and the text of the `large` fields, come as files."""
        return await self._service.in_thread(self._fields, media_type, large, heavy=self.heavy)

    def _fields(self, media_type: str, large: Iterable[str]) -> dict[str, Any]:
        # Starlette's form parsers are coroutines that seldom yield, so they get this thread and a loop.
        fields = self._json() if media_type == JSON else anyio.run(self._form, media_type)
        for name in large:
            if isinstance(text := fields.get(name), str):
                blocks = (text[i : i + _BLOCK].encode(errors="replace") for i in range(0, len(text), _BLOCK))
                fields[name] = _spooled(self._stack, blocks, self._service.settings)
        return fields

    def _json(self) -> dict[str, Any]:
        try:
            text = self.file.read().decode("utf-8-sig")
            # Millions of small values would take many times their bytes in memory.
            if len(_JSON_STRING.sub("", text, count=_MAX_JSON_STRUCTURE)) > _MAX_JSON_STRUCTURE:
                raise ValueError("too many values. Send the FASTA as one string.")
            fields = json.loads(text, strict=False)
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, f"JSON parse error - {error}") from None
        if not isinstance(fields, dict):
            raise HTTPException(400, "JSON parse error - the body must be an object, in { and }.")
        return fields

    async def _form(self, media_type: str) -> dict[str, Any]:
        parser = FormParser if media_type == FORM else partial(MultiPartParser, max_files=_MAX_FIELDS)
        try:
            form = await parser(
                self._request.headers,
                self._blocks(media_type),
                max_fields=_MAX_FIELDS,
                max_part_size=self.size,
            ).parse()
        except MultiPartException as error:
            raise HTTPException(400, f"The form cannot be read: {error.message}") from None
        self._stack.push_async_callback(form.close)
        if media_type == MULTIPART and not self._has_last_boundary():  # The parser drops a part that is cut.
            raise HTTPException(400, "The form is cut off: it lacks its last boundary.")
        fields: dict[str, Any] = {}
        for name, value in form.multi_items():
            if name in fields:
                raise InputError(f"The form has {name[:50]!r} twice. Send one, and join files with `cat`.")
            # A browser sends a file input that was left alone as an empty file with no name.
            if not isinstance(value, UploadFile) or value.size or value.filename:
                fields[name] = value.file if isinstance(value, UploadFile) else value
        return fields

    def _has_last_boundary(self) -> bool:
        boundary = parse_options_header(self._request.headers["content-type"])[1][b"boundary"]
        self.file.seek(max(self.size - 1000, 0))
        return b"--%s--" % boundary in self.file.read()

    async def _blocks(self, media_type: str) -> AsyncGenerator[bytes, None]:
        escapes = 0
        while block := self.file.read(_BLOCK):
            escapes += block.count(b"%") if media_type == FORM else 0
            if escapes > _MAX_ESCAPES:
                raise TooLarge("The form is too large to be URL-encoded. Upload the proteins as a file.")
            yield block


@asynccontextmanager
async def read_body(request: Request, service: Service) -> AsyncIterator[Body]:
    """The whole body, with any `Content-Encoding` undone. Its files last as long as the context."""
    settings = service.settings
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise HTTPException(415, "The only Content-Encoding that is supported is gzip.")
    _check_wrapped(int(request.headers.get("content-length", 0)), settings)
    async with AsyncExitStack() as stack:
        file = _spooled(stack, [], settings)
        async for block in request.stream():
            _check_wrapped(file.tell() + len(block), settings)
            file.write(block)
        file.seek(0)
        if encoding != "identity":
            file = await service.in_thread(_unzipped, stack, file, settings)
        media_type = parse_options_header(request.headers.get("content-type"))[0].decode("latin-1").lower()
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        yield Body(JSON if media_type.endswith("+json") else media_type, file, size, request, service, stack)


def is_file(value: object) -> bool:
    return isinstance(value, SpooledTemporaryFile)


def _spooled(stack: AsyncExitStack, blocks: Iterable[bytes], settings: Settings) -> BinaryIO:
    file = stack.enter_context(SpooledTemporaryFile(_BLOCK))  # noqa: SIM115
    for block in blocks:
        _check_wrapped(file.tell() + len(block), settings)
        file.write(block)
    file.seek(0)
    return cast(BinaryIO, file)


def _unzipped(stack: AsyncExitStack, file: BinaryIO, settings: Settings) -> BinaryIO:
    try:
        return _spooled(
            stack, iter(partial(gzip.GzipFile(fileobj=file, mode="rb").read, _BLOCK), b""), settings
        )
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise HTTPException(
            400, "The body is damaged or cut off, or is not gzip as its header says."
        ) from None


def _check_wrapped(size: int, settings: Settings) -> None:
    if size > settings.max_bytes * _WRAPPING + 10_000:
        raise _too_large("The request", settings)


def _too_large(name: str, settings: Settings) -> TooLarge:
    limit = (
        f"{settings.max_bytes / 2**20:g} MB"
        if settings.max_bytes >= 2**20
        else f"{settings.max_bytes:,} bytes"
    )
    return TooLarge(f"{name} is larger than the limit of {limit}, unpacked. Split it.")


@dataclass(frozen=True)
class Measured:
    """A text file that is within the limit when unpacked."""

    file: BinaryIO
    name: str
    characters: int
    headers: int
    blank: bool

    @property
    def heavy(self) -> bool:
        return self.characters > _LARGE

    def open(self) -> BinaryIO:
        self.file.seek(0)
        return named(self.file, self.name)

    def records(self, settings: Settings, **options: Any) -> FastaFile:
        check_count(self.name, self.headers, settings.max_proteins)
        return FastaFile(
            self.open(), max_records=settings.max_proteins, max_residues=settings.max_residues, **options
        )


def measure(file: BinaryIO, name: str, settings: Settings) -> Measured:
    """A pass that is far quicker than parsing, so that a refusal comes at once."""
    characters, headers, blank = 0, 0, True
    with open_text(named(file, name)) as text:
        while block := text.read(_BLOCK):
            headers += block.count("\n>") + (blank and block.lstrip(" \t").startswith(">"))
            characters, blank = characters + len(block), blank and block.isspace()
            if characters > settings.max_bytes:
                raise _too_large(name, settings)
    return Measured(file, name, characters, headers, blank)
