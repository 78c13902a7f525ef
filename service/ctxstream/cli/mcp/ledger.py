"""A session's documents as this process knows them, so that a call need not list them all."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from ctxstream.client.client import Client
from ctxstream.errors import Conflict, CtxstreamError, NotFound
from ctxstream.folders.catalog import Known
from ctxstream.folders.origins import Origin, load_origin, origin_of
from ctxstream.model.file import SmallFile
from ctxstream.model.replies import DocumentList, Receipt

_PAGE_DOCUMENTS = 1000
_MOST_LOOKED_UP = 32
"""For more documents than this, a listing is the quicker way."""


class Ledger:
    def __init__(self, session: str) -> None:
        self.session = session
        self.documents: dict[str, Known] = {}
        self.revision = 0
        """Rises whenever `documents` changes."""
        self.taken_over: set[str] = set()
        """The files whose documents another hand has deleted, replaced or changed."""
        self._totals = (0, 0, 0)
        """What the session's documents, passages and bytes should come to."""
        self._unsteady: list[str] = []
        """The documents that were new or different in the last listing, such as a live log."""

    async def update(self, client: Client) -> bool:
        """Catch up, if the totals show that someone else has written. Returns whether it listed."""
        totals = await self._totals_at(client)
        if totals != self._totals and totals[0] == self._totals[0] and self._unsteady:
            await self.look_up(client, self._unsteady)
        if must_list := totals != self._totals:
            await self.list_all(client)
        return must_list

    async def look_up(self, client: Client, names: Collection[str]) -> None:
        """Totals miss a change that keeps the sizes, so do this before writing to a document."""
        if len(names) > _MOST_LOOKED_UP:
            await self.list_all(client)
            return

        async def look_up_one(name: str) -> None:
            receipt = None
            with suppress(NotFound):
                receipt = await client.get_document(name, session=self.session)
            self._observe(name, receipt)

        for end in await asyncio.gather(*map(look_up_one, names), return_exceptions=True):
            if end:
                raise end

    async def list_all(self, client: Client) -> None:
        totals, earlier = await self._totals_at(client), set(self.documents)
        changed, cursor = [], None
        with suppress(NotFound):
            while totals[0]:
                page = await client.list_documents(
                    self.session, limit=_PAGE_DOCUMENTS, cursor=cursor
                )
                for receipt in page["documents"]:
                    earlier.discard(name := receipt["document"])
                    changed += [name] * self._observe(name, receipt)
                if not (cursor := page["next_cursor"]):
                    break
        for name in earlier:
            self._observe(name, None)
        self._totals = totals
        self._unsteady = changed if len(changed) <= _MOST_LOOKED_UP else []

    def record(self, name: str, receipt: Receipt | None) -> None:
        """What a document now is. None if it is gone."""
        before = self.documents.pop(name, None)
        if receipt:
            self.documents[name] = known = Known(receipt, origin_of(receipt))
            self._count(receipt, 1)
            self.taken_over.discard(known.origin.path if known.origin else "")
        if before:
            self._count(before.receipt, -1)
        self.revision += 1

    def _observe(self, name: str, receipt: Receipt | None) -> bool:
        """Record what someone else may have done. Returns whether they have."""
        before = self.documents.get(name)
        if receipt == (before and before.receipt):
            return False
        if before and before.origin:
            self.taken_over.add(before.origin.path)  # unless the new receipt has that origin too
        self.record(name, receipt)
        return True

    def _count(self, receipt: Receipt, sign: int) -> None:
        documents, passages, size = self._totals
        self._totals = (
            documents + sign,
            passages + sign * receipt["passages"],
            size + sign * receipt["bytes"],
        )

    async def _totals_at(self, client: Client) -> tuple[int, int, int]:
        with suppress(NotFound):
            state = await client.get_session(self.session)
            return state["documents"], state["passages"], state["bytes"]
        return 0, 0, 0


@dataclass
class Recorder:
    """The `Target` of a `Pusher`: the server, with each write checked first and then recorded."""

    client: Client
    ledger: Ledger
    may_write: Callable[[str, Origin], bool]
    """Given a document's name, and the file that it is about to be made from."""
    mode: str | None = None
    resends: bool = False
    """Whether a file is sent even if it has not changed."""

    async def upload(
        self, source: IO[bytes], /, *, document: str, origin: str | None, **options: Any
    ) -> Receipt:
        if refusal := self._refusal(document, origin):
            raise refusal
        receipt = await self.client.upload(
            source, document=document, origin=origin, mode=self.mode, **options
        )
        self.ledger.record(document, receipt)
        return receipt

    async def upload_files(
        self, files: Sequence[SmallFile], **options: Any
    ) -> list[Receipt | CtxstreamError]:
        refusals = [self._refusal(file.document, file.origin) for file in files]
        allowed = [file for file, refusal in zip(files, refusals, strict=True) if not refusal]
        replies = await self.client.upload_files(allowed, **options) if allowed else []
        for reply in replies:
            if not isinstance(reply, CtxstreamError):
                self.ledger.record(reply["document"], reply)
        rest = iter(replies)
        return [refusal or next(rest) for refusal in refusals]

    async def list_documents(self, session: str, *, limit: int, cursor: str | None) -> DocumentList:
        receipts = [known.receipt for known in self.ledger.documents.values()]
        documents = list(map(unfinished, receipts)) if self.resends else receipts
        return {"documents": documents, "next_cursor": None}

    async def delete_document(self, document: str, *, session: str, generation: str | None) -> None:
        await self.client.delete_document(document, session=session, generation=generation)
        self.ledger.record(document, None)

    async def delete_version(self, receipt: Receipt) -> None:
        """A version that a refused upload left staged goes with it, which no generation allows."""
        generation = None if receipt["pending"] else receipt["generation"]
        await self.delete_document(
            receipt["document"], session=receipt["session"], generation=generation
        )

    def _refusal(self, name: str, text: str | None) -> Conflict | None:
        origin = load_origin(text or "")
        if origin is None or self.may_write(name, origin):
            return None
        return Conflict("superseded", "The file or its document was changed meanwhile.")


def unfinished(receipt: Receipt) -> Receipt:
    """A `Pusher` sends the file of such a document whether or not it has changed."""
    return {**receipt, "state": "partial"}
