"""Whatever a caller wants uploaded, as bytes that can be sent again from a position."""

import asyncio
import io
import os
import secrets
import time
from collections.abc import AsyncIterable, AsyncIterator, Collection, Iterable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

from ctxstream.client.backlog import Backlog
from ctxstream.client.encoding import to_json
from ctxstream.client.files import SeekableFile, can_seek, in_thread, read_stream, unpacked
from ctxstream.errors import BadRequest

Chunk: TypeAlias = str | Mapping[str, Any]
Uploadable: TypeAlias = (
    str
    | os.PathLike[str]
    | bytes
    | IO[bytes]
    | Iterable[bytes]
    | AsyncIterable[bytes]
    | Iterable[Chunk]
    | AsyncIterable[Chunk]
)

_BYTES = (bytes, bytearray, memoryview)


class Source(Protocol):
    """The body of an upload. `pieces` may start again at any position not yet acknowledged."""

    holds_chunks: bool
    """Whether it is JSON lines of chunks. Positions are then chunk ids, and not byte offsets."""
    length: int | None
    """Known once all of it has been read."""

    def pieces(self, start: int) -> AsyncIterator[bytes]: ...

    def acknowledge(self, position: int) -> None: ...

    async def close(self) -> None: ...


def fresh_name(prefix: str) -> str:
    return f"{prefix}-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"


def default_name(given: Uploadable) -> str:
    return os.fspath(given) if isinstance(given, str | os.PathLike) else fresh_name("upload")


def may_block(given: object) -> bool:
    """Whether it is a plain iterable that runs the caller's code for each item."""
    others = (str, os.PathLike, *_BYTES, io.RawIOBase, io.BufferedIOBase, Mapping, AsyncIterable)
    return not isinstance(given, others) and type(given) not in (list, tuple)


@asynccontextmanager
async def open_source(given: Uploadable, *, is_file: bool = False) -> AsyncIterator[Source]:
    """An iterable's first item tells a file from chunks. If it is empty, `is_file` does."""
    async with AsyncExitStack() as stack:
        source: Source
        if isinstance(given, str | os.PathLike):
            path = Path(given)
            file = stack.enter_context(await in_thread(lambda: path.open("rb", buffering=0)))
            source = _from_file(stack.enter_context(unpacked(path, file)), can_seek(file))
        elif isinstance(given, _BYTES):
            source = SeekableFile(io.BytesIO(given))
        elif isinstance(given, io.RawIOBase | io.BufferedIOBase):
            source = _from_file(given, can_seek(given))
        else:
            source = await _from_items(given, is_file)
        stack.push_async_callback(source.close)
        yield source


def _from_file(file: Any, is_seekable: bool) -> Source:
    return SeekableFile(file) if is_seekable else Backlog(read_stream(file))


async def _from_items(given: Iterable[Any] | AsyncIterable[Any], is_file: bool) -> Source:
    if isinstance(given, Mapping):
        raise BadRequest("bad_source", "A single chunk cannot be uploaded. Put it in a list.")
    rest = aiter(given) if isinstance(given, AsyncIterable) else _as_async(given)
    try:
        head = [await anext(rest)]
    except StopAsyncIteration:
        head = []
    if isinstance(head[0], _BYTES) if head else is_file:
        return Backlog(_only_bytes(_chain(head, rest)))
    return Backlog(numbered(_chain(head, rest)), holds_chunks=True)


async def _as_async(items: Iterable[Any]) -> AsyncIterator[Any]:
    """Iterate on the event loop's thread, since a database cursor may be bound to it.

    The loop runs after each item, so that the item is sent before the iterator can block.
    """
    is_lazy = not isinstance(items, Collection)
    for item in items:
        yield item
        if is_lazy:
            await asyncio.sleep(0)


async def _chain(head: list[Any], rest: AsyncIterator[Any]) -> AsyncIterator[Any]:
    if head:
        yield head.pop()
        async for item in rest:
            yield item


async def _only_bytes(items: AsyncIterator[Any]) -> AsyncIterator[bytes]:
    async for item in items:
        if not isinstance(item, _BYTES):
            raise _wrong_item(item, "bytes, like the first")
        yield bytes(item)


async def numbered(items: AsyncIterator[Any]) -> AsyncIterator[bytes]:
    """Chunks as JSON lines. Only the end shows which was last, so it is resent with `is_last`."""
    chunk_id, line = 0, to_json({"chunk_id": 0})
    async for item in items:
        if not isinstance(item, str | Mapping):
            raise _wrong_item(item, "a string or a mapping")
        chunk = {"chunk_id": chunk_id, **({"content": item} if isinstance(item, str) else item)}
        if chunk["chunk_id"] != chunk_id:
            message = f"Chunk {chunk_id} has chunk_id {chunk['chunk_id']!r}. Leave chunk_id out."
            raise BadRequest("bad_chunk", message)
        try:
            line = to_json(chunk)
        except (TypeError, ValueError) as error:
            raise BadRequest("bad_chunk", f"Chunk {chunk_id} is not JSON: {error}.") from None
        yield line + b"\n"
        chunk_id += 1
    # Built from the line, because the caller may have changed the item meanwhile.
    yield line.removesuffix(b"}") + b',"is_last":true}\n'


def _wrong_item(item: object, wanted: str) -> BadRequest:
    return BadRequest("bad_source", f"An item is {type(item).__name__}. It must be {wanted}.")
