"""A TCP listener on a free loopback port, for the relays that tests put in front of a server."""

import asyncio
from contextlib import asynccontextmanager


@asynccontextmanager
async def listening(on_connection):
    """Gives its URL. Connections that are open at the end are the caller's to close."""
    listener = await asyncio.start_server(on_connection, "127.0.0.1", 0)
    try:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    finally:
        listener.close()
