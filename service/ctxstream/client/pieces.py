"""A file as chunks of base64. The server keeps those, so that any format can resume midway."""

from base64 import b64encode
from collections.abc import AsyncIterator

from ctxstream.client.backlog import Backlog
from ctxstream.client.sources import Source, numbered


def as_pieces(file: Source, piece_bytes: int) -> Source:
    return Backlog(numbered(_encoded(file, piece_bytes)), holds_chunks=True)


async def _encoded(file: Source, piece_bytes: int) -> AsyncIterator[dict[str, str]]:
    """A stream's pieces may be shorter: to fill one up could mean waiting on a quiet pipe."""
    fewest_bytes = 1 if isinstance(file, Backlog) else piece_bytes
    held, position = bytearray(), 0
    async for data in file.pieces(0):
        held += data
        position += len(data)
        file.acknowledge(position)  # it is the pieces that are kept for resending
        while len(held) >= fewest_bytes:
            yield _piece(held[:piece_bytes])
            del held[:piece_bytes]
    if held:
        yield _piece(held)


def _piece(data: bytearray) -> dict[str, str]:
    return {"content_base64": b64encode(data).decode()}
