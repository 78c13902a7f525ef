"""The body of a tool call, which may hold a whole document and so counts against a shared limit."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ctxstream.api.http.call import Call
from ctxstream.engine.ingest.body import Intake

_ADVICE = "Ingest the text in parts with append, or send the file with `ctxstream push`."


@asynccontextmanager
async def held_body(call: Call) -> AsyncIterator[bytes]:
    room, intake = call.engine.room, Intake(call.body.read)

    async def read() -> bytes:
        piece = await intake.read() or b""
        room.hold(intake, intake.received_bytes)
        return piece

    with room.entered(intake, is_upload=False):
        yield await call.whole_body(call.engine.settings.limits.max_chunk_bytes, _ADVICE, read)
