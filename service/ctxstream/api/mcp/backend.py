"""What the tools call when they run inside the server: the `Service`, with the token's rights."""

from collections.abc import Sequence
from typing import IO, Any

from ctxstream.engine.service import Body, Service
from ctxstream.formats.compression import PIECE_BYTES
from ctxstream.model.document import Address
from ctxstream.model.replies import DocumentList, PassageList, Ranking, Receipt, SessionList
from ctxstream.request.options import (
    FileOptions,
    ListOptions,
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
        async def read() -> bytes:
            return source.read(PIECE_BYTES)  # it is in memory

        address, wanted = Address(session, document), parse_options(FileOptions, options)
        async with self._service.send_file(address, wanted, Body(read)) as upload:
            return await upload.run()

    async def search(self, *, session: Sequence[str], **options: Any) -> Ranking:
        return await self._service.search(session, parse_options(SearchOptions, options))

    async def read(self, passage_id: str, *, session: str, before: int, after: int) -> PassageList:
        return await self._service.read(
            session, passage_id, ReadOptions(before=before, after=after)
        )

    async def list_sessions(self, *, limit: int, cursor: str | None) -> SessionList:
        return await self._service.list_sessions(ListOptions(limit=limit, cursor=cursor))

    async def list_documents(self, session: str, *, limit: int, cursor: str | None) -> DocumentList:
        return await self._service.list_documents(session, ListOptions(limit=limit, cursor=cursor))

    async def get_document(self, document: str, *, session: str) -> Receipt:
        return await self._service.document(Address(session, document))

    async def delete_session(self, session: str) -> None:
        await self._service.delete_session(session)

    async def delete_document(self, document: str, *, session: str) -> None:
        await self._service.delete_document(Address(session, document))
