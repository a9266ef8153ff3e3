"""Send a writer's text as it is made."""

from collections.abc import AsyncIterator, Iterator, Mapping

from fastapi.responses import StreamingResponse

from gose.app.service import Service
from gose.jobs.store import JobRow

_BLOCK = 2**17
_LARGE_JOB = 1000


async def stream(
    service: Service,
    job: JobRow,
    text: Iterator[str],
    media_type: str,
    *,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
) -> StreamingResponse:
    """An error in the first block gets its own status. A later one breaks the connection, so that the
    client sees that the download is not whole.
    """

    def gather() -> bytes:
        pieces, size = [], 0
        while size < _BLOCK and (piece := next(text, None)) is not None:
            pieces.append(piece)
            size += len(piece)
        return "".join(pieces).encode(errors="surrogateescape")

    heavy = job.total > _LARGE_JOB

    async def blocks(block: bytes) -> AsyncIterator[bytes]:
        while block:
            yield block
            block = await service.in_thread(gather, heavy=heavy)

    return StreamingResponse(
        blocks(await service.in_thread(gather, heavy=heavy)), status, headers, media_type
    )
