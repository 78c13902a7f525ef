"""The calls that only read, and have one reply. They load without aiohttp."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypedDict, Unpack, cast

from ctxstream.client.base_transport import BaseTransport
from ctxstream.client.encoding import session_path
from ctxstream.model.passage import Kind, Role
from ctxstream.model.replies import (
    Access,
    DocumentList,
    Excerpt,
    Outline,
    PassageList,
    Ranking,
    Receipt,
    SessionList,
    SessionState,
)

By = Literal["passage", "line", "pattern", "auto"]
Syntax = Literal["plain", "boolean"]


class SearchOptions(TypedDict, total=False):
    """The options of `POST /v1/search`. None stands for the server's default."""

    syntax: Syntax | None
    typos: bool | None
    k: int | None
    k1: float | None
    b: float | None
    title_weight: float | None
    document: str | Sequence[str] | None
    role: Role | None
    kind: Kind | None
    state: Literal["complete"] | None
    meta: dict[str, Any] | None
    under: str | Sequence[str] | None
    descendants: bool | None
    passage_id: str | Sequence[str] | None
    context_ref: str | None
    by: By | None
    where: str | Sequence[str] | None
    since: str | None
    until: str | None
    pattern_id: str | None
    context_lines: int | None
    histogram: bool | None
    order: str | None
    max_chars: int | None
    snippet_chars: int | None
    cursor: str | None
    related: Literal["none", "near", "tree"] | None
    expand: bool | None
    rerank: bool | None
    blend: bool | None
    all_sessions: bool | None
    mode: str | None


class Queries:
    def __init__(self, transport: BaseTransport) -> None:
        self._transport = transport

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def search(
        self,
        q: str | None = None,
        *,
        session: str | Sequence[str] = "default",
        **options: Unpack[SearchOptions],
    ) -> Ranking:
        """Search one session, or several as one collection."""
        sessions = [session] if isinstance(session, str) else list(session)
        body = _given({"q": q, "sessions": sessions, **options})
        return cast(Ranking, await self._transport.call("POST", "/v1/search", body))

    async def read(
        self, passage_id: str, *, session: str = "default", before: int = 0, after: int = 0
    ) -> PassageList:
        """The full text of a passage, and of its neighbours."""
        path = session_path(session, "passages", passage_id)
        reply = await self._transport.call("GET", path, before=before, after=after)
        return cast(PassageList, reply)

    async def read_document(
        self,
        document: str,
        *,
        session: str = "default",
        lines: str | int | None = None,
        page: str | int | None = None,
        cell: str | int | None = None,
        sheet: str | None = None,
        member: str | None = None,
        node: str | None = None,
        depth: int | None = None,
        max_chars: int | None = None,
        cursor: str | None = None,
    ) -> Excerpt:
        """Some lines, pages or cells, such as "120-180", a node with all below it, or the start.

        `sheet` and `member` choose a part of a workbook or an archive, alone or with such numbers.
        If the text is `truncated`, repeat the call with its `next_cursor` as `cursor`.
        """
        path = session_path(session, "documents", document, "read")
        place = {"lines": lines, "page": page, "cell": cell, "sheet": sheet, "member": member}
        place |= {"node": node, "depth": depth}
        reply = await self._transport.call("GET", path, **place, max_chars=max_chars, cursor=cursor)
        return cast(Excerpt, reply)

    async def outline(
        self,
        document: str,
        *,
        session: str = "default",
        depth: int | None = None,
        node: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Outline:
        """One page of a document's layers, headings or keys, each with its location."""
        path = session_path(session, "documents", document, "outline")
        reply = await self._transport.call(
            "GET", path, depth=depth, node=node, limit=limit, cursor=cursor
        )
        return cast(Outline, reply)

    async def list_sessions(
        self, *, limit: int | None = None, cursor: str | None = None
    ) -> SessionList:
        """One page. Pass its `next_cursor` as `cursor` for the next."""
        reply = await self._transport.call("GET", "/v1/sessions", limit=limit, cursor=cursor)
        return cast(SessionList, reply)

    async def list_documents(
        self, session: str = "default", *, limit: int | None = None, cursor: str | None = None
    ) -> DocumentList:
        """One page. Pass its `next_cursor` as `cursor` for the next."""
        path = session_path(session, "documents")
        reply = await self._transport.call("GET", path, limit=limit, cursor=cursor)
        return cast(DocumentList, reply)

    async def get_session(self, session: str = "default") -> SessionState:
        return cast(SessionState, await self._transport.call("GET", session_path(session)))

    async def get_document(self, document: str, *, session: str = "default") -> Receipt:
        path = session_path(session, "documents", document)
        return cast(Receipt, await self._transport.call("GET", path))

    async def get_access(self) -> Access:
        """What this client's token may do: its `rights`, and the patterns of its `sessions`."""
        return cast(Access, await self._transport.call("GET", "/v1/access"))


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}
