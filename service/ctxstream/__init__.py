"""Stream a large document in and get the passages that matter back while it uploads."""

from typing import TYPE_CHECKING

from ctxstream.errors import CtxstreamError

__all__ = ["Client", "CtxstreamError"]

if TYPE_CHECKING:
    from ctxstream.client.client import Client
else:

    def __getattr__(name: str) -> object:
        """The client is imported on first use, so that `ctxstream --help` need not load aiohttp."""
        if name != "Client":
            raise AttributeError(f"module 'ctxstream' has no attribute {name!r}")
        from ctxstream.client.client import Client

        return Client
