"""The only code that uses private parts of aiohttp, for two things that it has no API for.

pyproject.toml allows only the minor versions of aiohttp that this file's tests have passed with.
"""

from aiohttp import StreamReader, web


def take_buffered(stream: StreamReader) -> bytes:
    """Remove and return a body's unread bytes. Once it has an error, aiohttp's reads only raise."""
    unread = b"".join(stream._buffer)[stream._buffer_offset :]
    stream._buffer.clear()
    stream._buffer_offset = 0
    return unread


def body_with_bad_framing(connection: web.RequestHandler) -> StreamReader | None:
    """The body that is being read, if its chunked encoding has turned out to be malformed.

    aiohttp queues that error as if it were the next request, and leaves this one waiting for ever.
    """
    request = connection._current_request
    if connection._messages and request and not request.content.is_eof():
        return request.content
    return None
