"""The tools as stdio has them: with local files, which are refreshed before they are searched."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar, cast

from ctxstream.cli.mcp.adding import Adding
from ctxstream.cli.mcp.following import Following
from ctxstream.cli.mcp.permission import Permission
from ctxstream.cli.mcp.refreshing import Refresher
from ctxstream.cli.mcp.roots import Roots
from ctxstream.client.client import Client
from ctxstream.errors import BadRequest, Conflict, Forbidden, NotFound
from ctxstream.request.options import Options, require_query
from ctxstream.tools import ingesting
from ctxstream.tools.arguments import (
    DeleteArguments,
    IngestArguments,
    ReadArguments,
    SearchArguments,
)
from ctxstream.tools.backend import Backend
from ctxstream.tools.budget import data_chars
from ctxstream.tools.catalogue import run_tool
from ctxstream.tools.changes import SHIFTED_PAGES, Changes, on_references
from ctxstream.tools.folder_answers import FolderSummary, folder_answer
from ctxstream.tools.results import Answer, noted
from ctxstream.tools.searching import spans_all_sessions

A = TypeVar("A", IngestArguments, SearchArguments, ReadArguments)

_MOST_SESSIONS = 1000
_MAX_NOTES_CHARS = 800
_NOTES_FIELD_CHARS = len(',"notes":')


class Workspace:
    def __init__(self, roots: Roots) -> None:
        self._roots = roots
        self._refreshers: dict[str, Refresher] = {}

    async def run(self, client: Client, arguments: Options, progress: ingesting.Progress) -> Answer:
        backend = cast(Backend, client)  # it has named options where Backend has **options

        async def run(given: Options) -> Answer:
            return await run_tool(backend, given, progress, self._roots.open)

        match arguments:
            case SearchArguments():
                sessions = await _sessions_of(client, arguments)
                return await self._refreshed(client, sessions, arguments, run)
            case ReadArguments():
                return await self._refreshed(client, [arguments.session], arguments, run)
            case IngestArguments() if arguments.path and _sends_files(arguments):
                return await self._ingest_path(client, arguments, arguments.path, progress)
            case IngestArguments():
                refresher = self._refresher(client, arguments.session)
                async with refresher.leaving_alone(arguments.document or arguments.path or ""):
                    sessions = [arguments.session] * bool(arguments.q)
                    return await self._refreshed(client, sessions, arguments, run)
            case DeleteArguments():
                refresher = self._refresher(client, arguments.session)
                names = [arguments.document] if arguments.document else self._roots.folders
                async with refresher.leaving_alone(*names):
                    answer = await run(arguments)
                    if not arguments.document:
                        refresher.forget_session()
                    return answer
        return await run(arguments)

    async def _ingest_path(
        self, client: Client, arguments: IngestArguments, path: str, progress: ingesting.Progress
    ) -> Answer:
        backend, session = cast(Backend, client), arguments.session
        require_query(arguments.q, arguments.syntax, arguments.typos)
        located = self._roots.locate(path)
        await ingesting.check_query(backend, arguments)
        refresher = self._refresher(client, session)
        refresher.permission.name(located.path)
        adding = Adding(client, refresher, arguments, located, progress)
        async with refresher.leaving_alone(located.path, arguments.document or path):
            outcome = await (adding.folder() if located.is_folder else adding.file())

            async def answer(given: IngestArguments) -> Answer:
                if isinstance(outcome, FolderSummary):
                    return await folder_answer(backend, given, outcome)
                ranking = await ingesting.search_of(backend, given)() if given.q else None
                return await ingesting.answer_of(backend, given, {**outcome, "ranking": ranking})

            return await self._refreshed(client, [session] * bool(arguments.q), arguments, answer)

    async def _refreshed(
        self,
        client: Client,
        sessions: Iterable[str],
        arguments: A,
        run: Callable[[A], Awaitable[Answer]],
    ) -> Answer:
        """Refresh, and then run the tool in the room that the notes on that leave."""
        changes: Changes = Changes()
        warnings: list[str] = []
        refreshers = [self._refresher(client, session) for session in dict.fromkeys(sessions)]
        for refresher in refreshers:
            with suppress(BadRequest, Forbidden):  # the tool meets it too, and says so
                changes.extend(await refresher.refresh(client))
            warnings += on_references(arguments, refresher.replaced)
        if len(refreshers) == 1:
            arguments = _with_names_meant(arguments, refreshers[0].following)
        max_chars = arguments.max_chars
        if isinstance(arguments, ReadArguments) and arguments.document:
            max_chars = arguments.document_max_chars
            changes.old = {n: why for n, why in changes.old.items() if n == arguments.document}
        if isinstance(arguments, SearchArguments) and arguments.cursor and changes.has_written:
            warnings.append(SHIFTED_PAGES)
        if not (notes := changes.notes(min(max_chars // 4, _MAX_NOTES_CHARS), warnings)):
            return await run(arguments)
        room = max_chars - data_chars(notes) - _NOTES_FIELD_CHARS
        try:
            text, data = await run(arguments.model_copy(update={"max_chars": room}))
        except (NotFound, Conflict) as error:
            message = " ".join([*changes.notes(_MAX_NOTES_CHARS, warnings), error.message])
            raise type(error)(error.code, message) from None
        return noted(text, data, notes)

    def _refresher(self, client: Client, session: str) -> Refresher:
        if session not in self._refreshers:
            self._refreshers[session] = Refresher(client, session, Permission(self._roots))
        return self._refreshers[session]


def _sends_files(arguments: IngestArguments) -> bool:
    """As whole documents. Any other use of a path is not followed."""
    is_part = arguments.append or arguments.node or arguments.parent_id
    return arguments.content is None and not is_part


def _with_names_meant(arguments: A, following: Following) -> A:
    if isinstance(arguments, IngestArguments) or not (given := arguments.document):
        return arguments
    following.take_stock()
    meant = following.name_meant_by
    document = meant(given) if isinstance(given, str) else list(map(meant, given))
    return arguments.model_copy(update={"document": document})


async def _sessions_of(client: Client, arguments: SearchArguments) -> list[str]:
    if not spans_all_sessions(arguments):
        return arguments.sessions or [arguments.session]
    listed = await client.list_sessions(limit=_MOST_SESSIONS)
    return [totals["session"] for totals in listed["sessions"]]
