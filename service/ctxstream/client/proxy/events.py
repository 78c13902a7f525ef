"""A live upload's events, put together from an upload that is not live and a watch."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing, suppress
from typing import Any

from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import Event, Receipt

_WATCH_AFTER_S = 0.1
"""A small upload is over by then, and needs no watch."""


async def run_with_events(
    upload: Callable[[Callable[[Event], None]], Coroutine[Any, Any, Receipt]],
    watch: AsyncGenerator[Event] | None,
    on_event: Callable[[Event], object] | None,
) -> Receipt:
    """Run the upload, and pass its acks and the watch's rankings to `on_event`.

    As on the server, a slow `on_event` skips to the newest event of each kind, and delays nothing.
    """
    if on_event is None:
        return await upload(lambda _: None)
    unread: dict[str, Event] = {}
    changed = asyncio.Event()
    newest: dict[str, Event] = {}

    def put(event: Event) -> None:
        kind = event["event"]
        if newest.get(kind) != event:
            unread.pop(kind, None)
            unread[kind] = newest[kind] = event
            changed.set()

    async def deliver() -> None:
        while unread:
            if inspect.iscoroutine(called := on_event(unread.pop(next(iter(unread))))):
                await called

    sending = asyncio.create_task(upload(put))
    sending.add_done_callback(lambda _: changed.set())
    watching = asyncio.create_task(_pass_on_rankings(watch, put))
    try:
        while not sending.done():
            await changed.wait()
            changed.clear()
            await deliver()
    finally:
        sending.cancel()
        watching.cancel()
        await asyncio.gather(sending, watching, return_exceptions=True)
    receipt = sending.result()
    put({"event": "ack", **receipt, "ranking": None})
    if receipt["ranking"]:
        put({"event": "ranking", **receipt["ranking"]})
    put({"event": "receipt", **receipt})
    await deliver()
    return receipt


async def _pass_on_rankings(
    watch: AsyncGenerator[Event] | None, put: Callable[[Event], None]
) -> None:
    if watch is None:
        return
    await asyncio.sleep(_WATCH_AFTER_S)
    with suppress(CtxstreamError):  # without the watch, the receipt still brings a ranking
        async with aclosing(watch) as events:
            # The first ranking says final if the upload has not reached the server yet. It is not.
            put({**await anext(events), "final": False})
            async for event in events:
                if event["event"] == "ranking":
                    put(event)
