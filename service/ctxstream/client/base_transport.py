"""A request with a JSON reply, and when it is repeated. Subclasses do the sending."""

from abc import ABC, abstractmethod
from typing import Any

from ctxstream.client.endpoint import Endpoint
from ctxstream.client.failures import Backoff, Interruption
from ctxstream.errors import NotFound

DEFAULT_RETRY_S = 30.0


class BaseTransport(ABC):
    def __init__(self, endpoint: Endpoint, retry_s: float = DEFAULT_RETRY_S) -> None:
        self.endpoint = endpoint
        self.url = endpoint.url
        self.retry_s = retry_s

    async def call(self, method: str, path: str, body: object = None, **params: object) -> Any:
        """The JSON reply to a request that is safe to repeat."""
        backoff, may_be_deleted = Backoff(self.retry_s), False
        while True:
            try:
                return await self.call_once(method, path, body, **params)
            except Interruption as interruption:
                is_reply_lost = interruption.error.code in ("connection_lost", "bad_reply")
                may_be_deleted |= method == "DELETE" and is_reply_lost
                await backoff.wait(interruption)
            except NotFound:
                if may_be_deleted:
                    return None
                raise

    @abstractmethod
    async def call_once(self, method: str, path: str, body: object = None, **params: object) -> Any:
        """Raises `Interruption` for a failure that is worth retrying."""

    @abstractmethod
    async def close(self) -> None: ...
