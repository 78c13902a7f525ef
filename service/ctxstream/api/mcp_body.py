"""The body of a tool call, which may hold a whole document and so counts against a shared limit."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ctxstream.api.call import Call
from ctxstream.api.connection import read_body
from ctxstream.errors import BadRequest, TooLarge


@asynccontextmanager
async def held_body(call: Call) -> AsyncIterator[bytes]:
    settings, held = call.engine.settings, call.engine.plumbing.held_bytes
    max_bytes = settings.limits.max_chunk_bytes
    pieces, size_bytes = [], 0
    try:
        try:
            async with asyncio.timeout(settings.server.request_timeout_s):
                while piece := await read_body(call.request):
                    if size_bytes + len(piece) > max_bytes:
                        raise _too_large(max_bytes)
                    held.take(len(piece))
                    size_bytes += len(piece)
                    pieces.append(piece)
        except TimeoutError:
            raise BadRequest("body_too_slow", "The body did not arrive in time.") from None
        body = b"".join(pieces)
        pieces.clear()
        yield body
    finally:
        held.take(-size_bytes)


def _too_large(max_bytes: int) -> TooLarge:
    return TooLarge(
        "body_too_large",
        f"A tool call may have {max_bytes} bytes. Ingest the text in parts with append, or send"
        " the file with `ctxstream push`.",
    )
