"""Open users' files for reading, and write ours whole or not at all."""

import gzip
import hashlib
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from gose.errors import InputError

Source = str | os.PathLike[str] | BinaryIO
"""A path, `-` for standard input, or an open binary file."""

_GZIP = b"\x1f\x8b"
# (offset, signature, what the file is and what to do about it)
_WRONG_FILES = (
    (0, b"PK\x03\x04", "a zip archive, or a Word or Excel document. Unpack it, or save it as plain text"),
    (257, b"ustar\x00", "a tar archive. Unpack it and give the file inside"),
    (257, b"ustar  \x00", "a tar archive. Unpack it and give the file inside"),
    (0, b"7z\xbc\xaf", "a 7-Zip archive. Unpack it and give the file inside"),
    (0, b"Rar!", "a RAR archive. Unpack it and give the file inside"),
    (4, b"1AY&SY", "compressed with bzip2. Unpack it, or use gzip"),
    (0, b"\xfd7zXZ", "compressed with xz. Unpack it, or use gzip"),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd. Unpack it, or use gzip"),
    (0, _GZIP, "gzipped twice. Unpack it once"),
    (0, b"\xd0\xcf\x11\xe0", "a Word or Excel document. Save it as plain text"),
    (0, b"{\\rtf", "a rich text (RTF) document. Save it as plain text"),
    (0, b"%PDF", "a PDF document. Give a plain text file"),
    (0, b"\xff\xfe", "UTF-16 text. Save it as UTF-8"),
    (0, b"\xfe\xff", "UTF-16 text. Save it as UTF-8"),
)


def source_name(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "Standard input" if str(source) == "-" else str(source)
    return str(getattr(source, "name", "The input"))


@contextmanager
def open_text(source: Source) -> Iterator[TextIO]:
    """Read UTF-8 text, plain or gzipped, with any line ends. Any other kind of file is refused by name."""
    name = source_name(source)
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            source = sys.stdin.buffer if str(source) == "-" else stack.enter_context(Path(source).open("rb"))
        try:
            head, binary = _peek(source)
            if head.startswith(_GZIP):
                head, binary = _peek(gzip.GzipFile(fileobj=binary))
            for offset, signature, what in _WRONG_FILES:
                if head.startswith(signature, offset):
                    raise InputError(f"{name} is {what}.")
            if head.count(0) > len(head) // 50 + 1:
                raise InputError(f"{name} is a binary file, or UTF-16 text. Give plain UTF-8 text.")
            # Bytes that are not UTF-8 pass through, so that a stray accent in a description loses nothing.
            yield io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape")
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{name} is a damaged or cut-off gzip file ({error}). Fetch it again.") from None


class _Rejoined(io.RawIOBase):
    """Bytes already read, then the rest of their stream. A pipe cannot seek, and may peek one byte only."""

    name: str

    def __init__(self, head: bytes, rest: BinaryIO | gzip.GzipFile) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def named(stream: BinaryIO, name: str) -> BinaryIO:
    """The same bytes, under the name that messages should use."""
    raw = _Rejoined(b"", stream)
    raw.name = name
    return io.BufferedReader(raw)


def _peek(stream: BinaryIO | gzip.GzipFile) -> tuple[bytes, BinaryIO]:
    head = stream.read(512)
    return head, io.BufferedReader(_Rejoined(head, stream))


def sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def is_stream(path: Path) -> bool:
    """Whether a path is a device or a pipe, such as /dev/stdout, which must not be replaced."""
    return str(path).startswith(("/dev/std", "/dev/fd/")) or path.is_char_device() or path.is_fifo()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file under another name, and give it its own only when it is whole."""
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path | None, blocks: Iterable[str]) -> None:
    """Write UTF-8 to a file, gzipped if its name says so, or with no path to standard output."""
    with ExitStack() as stack:
        file: BinaryIO | gzip.GzipFile = stack.enter_context(replacing(path)) if path else sys.stdout.buffer
        if path and path.suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0))
        for block in blocks:
            file.write(block.encode(errors="surrogateescape"))
        if not path:
            file.flush()
