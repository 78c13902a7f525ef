"""What the tools call when they run inside the server: the `Service`, with the token's rights."""

import io
from collections.abc import Sequence
from typing import IO, Any

from ctxstream.engine.service import Body, Service
from ctxstream.formats.compression import PIECE_BYTES
from ctxstream.model.document import Address
from ctxstream.model.replies import (
    DocumentList,
    Excerpt,
    Outline,
    PassageList,
    Ranking,
    Receipt,
    SessionList,
)
from ctxstream.request.options import (
    DeleteNodeOptions,
    FileOptions,
    ListOptions,
    OutlineOptions,
    PlaceOptions,
    PutNodeOptions,
    ReadOptions,
    SearchOptions,
    parse_options,
)


class ServiceBackend:
    def __init__(self, service: Service) -> None:
        self._service = service

    async def upload(
        self, source: IO[bytes], *, session: str, document: str, **options: Any
    ) -> Receipt:
        address, wanted = Address(session, document), parse_options(FileOptions, options)
        async with self._service.send_file(address, wanted, _body(source)) as upload:
            return await upload.run()

    async def search(self, *, session: Sequence[str], **options: Any) -> Ranking:
        return await self._service.search(session, parse_options(SearchOptions, options))

    async def read(self, passage_id: str, *, session: str, before: int, after: int) -> PassageList:
        return await self._service.read(
            session, passage_id, ReadOptions(before=before, after=after)
        )

    async def read_document(self, document: str, *, session: str, **options: Any) -> Excerpt:
        address, wanted = Address(session, document), parse_options(PlaceOptions, options)
        return await self._service.read_document(address, wanted)

    async def outline(self, document: str, *, session: str, **options: Any) -> Outline:
        address, wanted = Address(session, document), parse_options(OutlineOptions, options)
        return await self._service.outline(address, wanted)

    async def list_sessions(self, *, limit: int, cursor: str | None) -> SessionList:
        return await self._service.list_sessions(ListOptions(limit=limit, cursor=cursor))

    async def list_documents(self, session: str, *, limit: int, cursor: str | None) -> DocumentList:
        return await self._service.list_documents(session, ListOptions(limit=limit, cursor=cursor))

    async def get_document(self, document: str, *, session: str) -> Receipt:
        return await self._service.document(Address(session, document))

    async def put_node(
        self, document: str, node_id: str, node: bytes, *, session: str, **options: Any
    ) -> Receipt:
        address, wanted = Address(session, document), parse_options(PutNodeOptions, options)
        return await self._service.put_node(address, node_id, wanted, _body(io.BytesIO(node)))

    async def delete_node(self, document: str, node_id: str, *, session: str) -> None:
        await self._service.delete_node(Address(session, document), node_id, DeleteNodeOptions())

    async def delete_session(self, session: str) -> None:
        await self._service.delete_session(session)

    async def delete_document(self, document: str, *, session: str) -> None:
        await self._service.delete_document(Address(session, document))


def _body(source: IO[bytes]) -> Body:
    async def read() -> bytes:
        return source.read(PIECE_BYTES)  # it is in memory

    return Body(read)
