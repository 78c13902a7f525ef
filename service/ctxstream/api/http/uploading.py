"""Running an upload for a request, and answering with its receipt or its events."""

import asyncio
from contextlib import AbstractAsyncContextManager, suppress

from aiohttp import web

from ctxstream.api.http.call import Call
from ctxstream.api.http.responses import (
    JSON_LINES,
    forward_events,
    json_response,
    streamed_response,
)
from ctxstream.engine.service import Upload
from ctxstream.errors import CtxstreamError

Starting = AbstractAsyncContextManager[Upload]


async def run_upload(call: Call, starting: Starting, is_live: bool) -> web.StreamResponse:
    """Answer with the receipt or, if the upload is live, with its events as JSON lines."""
    if not is_live:
        async with starting as upload:
            return json_response(await upload.run(), upload.status)
    response = streamed_response(JSON_LINES)
    await run_live(call, starting, response)
    return response


async def run_live(call: Call, starting: Starting, response: web.StreamResponse) -> bool:
    """Begin the response unless the upload is refused. False if it then failed."""
    has_succeeded = False
    async with starting as upload:
        with suppress(ConnectionError):  # what the client sent before it left is still stored
            await response.prepare(call.request)
        sending = asyncio.create_task(
            forward_events(upload.events, lambda event: response.write(event.json + b"\n"))
        )
        try:
            await upload.run()
            has_succeeded = True
        except CtxstreamError as error:  # it has gone out as an event
            call.service.metrics.errors.labels(error.code).inc()
    await sending
    return has_succeeded
