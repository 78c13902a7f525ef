"""Which failures pass, and how long to wait for that."""

import asyncio
import logging
import random

from ctxstream.errors import CtxstreamError, Unavailable

log = logging.getLogger("ctxstream.client")

_FIRST_PAUSE_S = 0.05
_LONGEST_PAUSE_S = 2.0


class Interruption(Exception):
    """A failure that another attempt may get past. Callers only ever see its `error`."""

    def __init__(self, error: CtxstreamError, retry_after_s: float = 0) -> None:
        super().__init__(error.message)
        self.error = error
        self.retry_after_s = retry_after_s


def connection_lost(url: object) -> Interruption:
    message = f"The connection to {url} was lost. Check that the server is still running."
    return Interruption(Unavailable("connection_lost", message))


class Backoff:
    """Pauses that double, until they add up to `patience_s` with no progress in between."""

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self.reset()

    def reset(self) -> None:
        self._waited_s = 0.0
        self._next_s = _FIRST_PAUSE_S

    async def wait(self, interruption: Interruption) -> None:
        pause_s = max(self._next_s * random.uniform(0.5, 1), interruption.retry_after_s)
        if self._waited_s + pause_s > self._patience_s:
            raise interruption.error from None
        if self._waited_s < 1 <= self._waited_s + pause_s:
            log.info("Still trying: %s", interruption.error.message)
        self._waited_s += pause_s
        self._next_s = min(2 * self._next_s, _LONGEST_PAUSE_S)
        await asyncio.sleep(pause_s)
