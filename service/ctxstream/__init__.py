"""Stream a large document in and get the passages that matter back while it uploads."""

from importlib import import_module
from typing import TYPE_CHECKING

from ctxstream.errors import CtxstreamError

__all__ = [
    "BlockingClient",
    "Client",
    "CtxstreamError",
    "Event",
    "Hit",
    "Ranking",
    "Receipt",
    "SmallFile",
]

if TYPE_CHECKING:
    from ctxstream.client.blocking.client import BlockingClient
    from ctxstream.client.client import Client
    from ctxstream.model.file import SmallFile
    from ctxstream.model.replies import Event, Hit, Ranking, Receipt
else:

    def __getattr__(name: str) -> object:
        """These are imported on first use, so that `ctxstream --help` need not load aiohttp."""
        if name not in __all__:
            raise AttributeError(f"module 'ctxstream' has no attribute {name!r}")
        clients = {"BlockingClient": "client.blocking.client", "Client": "client.client"}
        module = (clients | {"SmallFile": "model.file"}).get(name, "model.replies")
        return getattr(import_module(f"ctxstream.{module}"), name)

    def __dir__() -> list[str]:
        return __all__
