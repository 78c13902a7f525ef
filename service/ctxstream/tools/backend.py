"""What the tools work on: the engine in a server, and a client in the stdio process."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import IO, Any, NamedTuple, Protocol

from ctxstream.model.replies import (
    DocumentList,
    Excerpt,
    Outline,
    PassageList,
    Ranking,
    Receipt,
    SessionList,
)


class Backend(Protocol):
    """The methods of `ctxstream.Client` that the tools call."""

    async def upload(
        self, source: IO[bytes], *, session: str, document: str, **options: Any
    ) -> Receipt: ...

    async def search(self, *, session: Sequence[str], **options: Any) -> Ranking: ...

    async def read(
        self, passage_id: str, *, session: str, before: int, after: int
    ) -> PassageList: ...

    async def read_document(self, document: str, *, session: str, **options: Any) -> Excerpt: ...

    async def outline(self, document: str, *, session: str, **options: Any) -> Outline: ...

    async def list_sessions(self, *, limit: int, cursor: str | None) -> SessionList: ...

    async def list_documents(
        self, session: str, *, limit: int, cursor: str | None
    ) -> DocumentList: ...

    async def get_document(self, document: str, *, session: str) -> Receipt: ...

    async def put_node(
        self, document: str, node_id: str, node: bytes, *, session: str, **options: Any
    ) -> Receipt: ...

    async def delete_node(self, document: str, node_id: str, *, session: str) -> None: ...

    async def delete_session(self, session: str) -> None: ...

    async def delete_document(self, document: str, *, session: str) -> None: ...


class OpenFile(NamedTuple):
    """What the ingest tool uploads, with the means to report its progress."""

    file: IO[bytes]
    size_bytes: int
    position: Callable[[], int]
    """How much of `size_bytes` has been read. For a compressed file both count packed bytes."""


OpenPath = Callable[[str], AbstractContextManager[OpenFile]]
