"""Fetch a large public file, going on from where an earlier try stopped."""

from collections.abc import Callable
from pathlib import Path

import httpx2 as httpx

from gose.errors import DownloadError

OnBytes = Callable[[int, int | None], None]
"""Called with the bytes so far, and the total if the server states it."""

_TRIES = 4


def download(url: str, file: Path, on_bytes: OnBytes = lambda *_: None) -> Path:
    """The file gets its name only when it is whole. If it has it already, nothing is fetched."""
    partial = file.with_name(f"{file.name}.partial")
    version = file.with_name(f"{file.name}.version")
    fruitless = 0
    while not file.exists():
        before = _size(partial)
        try:
            _fetch(url, partial, version, on_bytes)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fruitless += _size(partial) <= before
            if fruitless >= _TRIES or not isinstance(error, httpx.ReadError | httpx.RemoteProtocolError):
                reason = str(error).splitlines()[0].rstrip(".") if str(error) else type(error).__name__
                raise DownloadError(f"Cannot download {url}: {reason}.") from None
        else:
            partial.replace(file)
    version.unlink(missing_ok=True)
    return file


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _fetch(url: str, partial: Path, version: Path, on_bytes: OnBytes) -> None:
    headers, start = {"Accept-Encoding": "identity"}, _size(partial)
    # With If-Range, a file that has changed comes whole, so two releases are never joined.
    if start and version.exists() and (stamp := version.read_text(encoding="utf-8")):
        # The last byte is fetched again, because a range that starts at the end is an error.
        headers |= {"Range": f"bytes={start - 1}-", "If-Range": stamp}
    timeout = httpx.Timeout(120, connect=10)
    with httpx.stream("GET", url, headers=headers, follow_redirects=True, timeout=timeout) as response:
        response.raise_for_status()
        start = start - 1 if response.status_code == 206 else 0
        length = response.headers.get("Content-Length", "")
        with partial.open("ab") as file:
            file.truncate(start)
            tag = response.headers.get("ETag", "")
            stamp = tag if tag.startswith('"') else response.headers.get("Last-Modified", "")
            version.write_text(stamp, encoding="utf-8")
            done = start
            for block in response.iter_raw():
                done += file.write(block)
                on_bytes(done, start + int(length) if length.isdecimal() else None)
