"""A client for a gose service. It waits out a restart, and never leaves half a file."""

import gzip
import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Self, TypeVar
from urllib.parse import quote

import httpx2 as httpx
from pydantic import BaseModel, ValidationError

from gose.errors import GoseError, InputError
from gose.formats.streams import Source, open_text, write_text
from gose.jobs.schemas import Job, Protein, ProteinPage

T = TypeVar("T")
Schema = TypeVar("Schema", bound=BaseModel)
File = str | os.PathLike[str]

_JOBS = "api/v1/jobs"
_SECONDS_TO_FIRST_CONTACT = 30  # Longer than a restart. After it, the address is more likely wrong.
_LONG_POLL = 25  # Shorter than the time that proxies give an idle request.
_PASSING = (429, 502, 503, 504)
_BLOCK = 2**20


class ServiceError(GoseError):
    """The service refused a call, or cannot be reached. `status` and `code` are its own, if it answered."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code = status, code


class Client:
    """`patience` is how many seconds a call keeps trying while the service is away.

    `key` defaults to `GOSE_API_KEY`. `on_retry` is told why, each time that a call starts to wait.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        key: str | None = None,
        patience: float = 900,
        on_retry: Callable[[str], None] = lambda _: None,
    ) -> None:
        key = (key or os.environ.get("GOSE_API_KEY", "")).strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("The API key has characters that no key has. Copy it again.")
        try:
            self._http = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={"X-API-Key": key} if key else {},
                timeout=httpx.Timeout(600, connect=10),
            )
        except httpx.InvalidURL as error:
            raise InputError(f"The server's address is not a URL: {error}.") from None
        if self._http.base_url.scheme not in ("http", "https") or not self._http.base_url.host:
            raise InputError("The server's address must be like https://host or http://127.0.0.1:8000.")
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._patience, self._on_retry = patience, on_retry
        self._reached = False

    def submit(
        self,
        fasta: Source,
        *,
        name: str | None = None,
        aggregate: str = "mean",
        precision: str = "fast",
        taxon: int | str | None = None,
        zero_shot: bool = False,
        terms: Sequence[str] = (),
        reference: bool | None = None,
        genetic_code: int | None = None,
        interactions: Source | None = None,
        min_score: float | None = None,
        domains: Source | None = None,
        functions: Source | None = None,
        all_evidence: bool = False,
    ) -> Job:
        """Upload a FASTA file: a path, or an open binary file. A retry cannot make a second job."""
        options = _given(name=name, aggregate=aggregate, precision=precision, genetic_code=genetic_code)
        options |= _given(taxon=taxon, zero_shot=zero_shot, terms=terms or None, reference=reference)
        options |= _given(min_score=min_score, all_evidence=all_evidence)
        sources = _given(file=fasta, interactions=interactions, domains=domains, functions=functions)
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        with ExitStack() as stack:
            files = {name: (name, stack.enter_context(_gzipped(source))) for name, source in sources.items()}

            def upload() -> Job:
                for _, file in files.values():
                    file.seek(0)
                return self._parsed(
                    Job, self._send("POST", _JOBS, params=options, headers=headers, files=files)
                )

            return self._persist(upload)

    def status(self, job_id: str) -> Job:
        return self._parsed(Job, self._call("GET", _path(job_id)))

    def watch(self, job_id: str) -> Iterator[Job]:
        """The job's status now, and after each change, until it ends."""
        response = self._call("GET", _path(job_id))
        while True:
            if response.status_code != 304:
                yield (job := self._parsed(Job, response))
                if job.ended:
                    return
            seen = {"If-None-Match": response.headers.get("ETag", "")}
            response = self._call("GET", _path(job_id), params={"wait": _LONG_POLL}, headers=seen)

    def wait(self, job_id: str) -> Job:
        """The job, once it is done. Raises `ServiceError` if it fails or is cancelled."""
        for job in self.watch(job_id):
            if job.ended and job.status != "done":
                raise ServiceError(f"The job failed. {job.error}" if job.error else "The job was cancelled.")
        return job

    def proteins(
        self, job_id: str, *, threshold: float | None = None, ancestors: bool = False, noted: bool = False
    ) -> Iterator[Protein]:
        """Each record, in order, with its terms if it is done. `noted` keeps those with a note."""
        query = _given(threshold=threshold, ancestors=ancestors, noted=noted, limit=500)
        offset: int | None = 0
        while offset is not None:
            response = self._call("GET", _path(job_id, "/proteins"), params=query | {"offset": offset})
            page = self._parsed(ProteinPage, response)
            yield from page.proteins
            offset = page.next_offset

    def download(
        self,
        job_id: str,
        path: File | None,
        *,
        format: str = "tsv",
        threshold: float | None = None,
        ancestors: bool = False,
        slim: str | None = None,
        gff: File | None = None,
        genes: File | None = None,
    ) -> None:
        """Write a done job's results, gzipped if the name says so. With no path, to standard output."""
        query = _given(format=format, threshold=threshold, ancestors=ancestors, slim=slim)
        with ExitStack() as stack:
            files = {
                name: stack.enter_context(_gzipped(f)) for name, f in _given(gff=gff, genes=genes).items()
            }
            whole = stack.enter_context(
                tempfile.TemporaryFile("w+", encoding="utf-8", errors="surrogateescape", newline="")
            )

            def fetch() -> None:
                whole.seek(0)
                whole.truncate()
                url = _path(job_id, "/results")
                with self._http.stream(
                    "POST" if files else "GET", url, params=query, files=files
                ) as response:
                    self._check(response)
                    for block in response.iter_bytes():
                        whole.buffer.write(block)

            self._persist(fetch)
            whole.seek(0)
            write_text(Path(path) if path else None, iter(lambda: whole.read(_BLOCK), ""))

    def cancel(self, job_id: str) -> Job:
        return self._parsed(Job, self._call("POST", _path(job_id, "/cancel")))

    def delete(self, job_id: str) -> None:
        self._call("DELETE", _path(job_id))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _call(self, method: str, path: str, **options: Any) -> httpx.Response:
        return self._persist(lambda: self._send(method, path, **options))

    def _send(self, method: str, path: str, **options: Any) -> httpx.Response:
        return self._check(self._http.request(method, path, **options))

    def _check(self, response: httpx.Response) -> httpx.Response:
        self._reached = True
        if response.is_success or response.status_code == 304:
            return response
        response.read()
        if response.status_code in _PASSING:
            response.raise_for_status()
        raise self._refusal(response)

    def _refusal(self, response: httpx.Response) -> ServiceError:
        try:
            problem = response.json()
            detail, code = problem["detail"], problem["code"]
        except (ValueError, KeyError, TypeError):
            detail, code = response.reason_phrase, None
        if code in (None, "not_found", "method_not_allowed"):
            elsewhere = f" to {response.headers['Location']}" if response.has_redirect_location else ""
            advice = " Check the address." * (
                response.status_code < 400 or response.status_code in (404, 405)
            )
            detail = (
                f"{self.url} answered {response.status_code} {response.reason_phrase}{elsewhere}.{advice}"
            )
        return ServiceError(detail, response.status_code, code)

    def _parsed(self, schema: type[Schema], response: httpx.Response) -> Schema:
        try:
            return schema.model_validate_json(response.content)
        except ValidationError:
            raise ServiceError(
                f"{self.url} does not answer as a gose service does. Check the address."
            ) from None

    def _persist(self, call: Callable[[], T]) -> T:
        failing_since, pause = None, 0.25
        while True:
            try:
                return call()
            except httpx.HTTPStatusError as error:
                fault, asked = self._refusal(error.response), error.response.headers.get("Retry-After", "")
            except httpx.RequestError as error:
                fault, asked = ServiceError(f"Cannot reach {self.url}: {str(error).rstrip('.')}."), ""
            if failing_since is None:
                failing_since = time.monotonic()
                self._on_retry(str(fault))
            patience = self._patience if self._reached else min(self._patience, _SECONDS_TO_FIRST_CONTACT)
            left = failing_since + patience - time.monotonic()
            if left <= 0:
                raise fault
            time.sleep(min(int(asked) if asked.isdecimal() else pause, left))
            pause = min(pause * 2, 5)


def _path(job_id: str, rest: str = "") -> str:
    return f"{_JOBS}/{quote(job_id.strip(), safe='')}{rest}"


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def _gzipped(source: Source) -> Iterator[IO[bytes]]:
    """A copy that is small to send, and can be sent again even if the source is a pipe."""
    with tempfile.TemporaryFile() as file:
        with open_text(source) as text, gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as packed:
            shutil.copyfileobj(text.buffer, packed)
        yield file
