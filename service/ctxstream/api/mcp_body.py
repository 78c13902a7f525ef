"""The body of a tool call, which may hold a whole document and so counts against a shared limit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ctxstream.api.call import Call

_ADVICE = "Ingest the text in parts with append, or send the file with `ctxstream push`."


@asynccontextmanager
async def held_body(call: Call) -> AsyncIterator[bytes]:
    allowance, held_bytes = call.engine.plumbing.held_bytes, 0

    def hold(size_bytes: int) -> None:
        nonlocal held_bytes
        allowance.take(size_bytes)
        held_bytes += size_bytes

    try:
        yield await call.whole_body(call.engine.settings.limits.max_chunk_bytes, _ADVICE, hold)
    finally:
        allowance.take(-held_bytes)
