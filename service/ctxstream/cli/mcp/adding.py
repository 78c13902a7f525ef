"""The ingest tool for a `path`: a file, a folder or a glob, sent so that it can be refreshed."""

import asyncio
import io
import os
from collections.abc import Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from ctxstream.cli.mcp.ledger import Recorder
from ctxstream.cli.mcp.refreshing import Refresher
from ctxstream.cli.mcp.roots import Located
from ctxstream.cli.mcp.scopes import Scope
from ctxstream.client.client import Client
from ctxstream.client.files import unpacked
from ctxstream.errors import Conflict, CtxstreamError, Forbidden, NotFound
from ctxstream.folders import paths
from ctxstream.folders.origins import Origin, Reading
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.walk import Root
from ctxstream.model.replies import Receipt
from ctxstream.tools.arguments import IngestArguments
from ctxstream.tools.backend import Backend
from ctxstream.tools.folder_answers import FolderSummary
from ctxstream.tools.ingesting import Progress, noting_old_version, with_progress


@dataclass
class Adding:
    client: Client
    refresher: Refresher
    arguments: IngestArguments
    located: Located
    progress: Progress

    async def file(self) -> Receipt:
        """It is sent even if it has not changed."""
        given, roots = self.located.spelled, self.refresher.permission.roots
        with suppress(Forbidden):  # a token may write and not read
            await self.refresher.ledger.update(self.client)
        position = size_bytes = 0
        opened: IO[bytes] = io.BytesIO()

        @contextmanager
        def unpack(path: Path, file: IO[bytes]) -> Iterator[IO[bytes]]:
            nonlocal opened, position, size_bytes
            opened, size_bytes = file, os.fstat(file.fileno()).st_size
            with unpacked(path, file) as plain:
                yield plain
            position = size_bytes

        def done() -> tuple[int, int]:
            return position if opened.closed else opened.tell(), size_bytes

        path = _expanded(given)
        root = Root(path, self.arguments.document or (None if path == given else given))
        pusher = self.refresher.pusher_for(self._recorder(resends=True), self._reading, unpack)
        outcome = await with_progress(_first_outcome(pusher, root), done, self.progress)
        if isinstance(error := outcome.error, CtxstreamError):
            name = root.name or next(iter(self._names_of_file()), given)
            backend = cast(Backend, self.client)
            raise await noting_old_version(error, backend, self.arguments.session, name)
        if not outcome.receipt:
            raise roots.cannot_read(given, error or FileNotFoundError("It has just been removed"))
        return outcome.receipt

    async def folder(self) -> FolderSummary:
        ledger, scope = self.refresher.ledger, self._scope()
        can_list = True
        try:
            await ledger.list_all(self.client)
        except Forbidden:
            can_list = False
        summary = FolderSummary(earlier=set(ledger.documents))
        entries = await asyncio.to_thread(scope.walk)
        unreadable = [e for e in entries if isinstance(e, Outcome) and e.kind == "failed"]
        if error := next((e.error for e in unreadable if e.path == scope.folder), None):
            raise self.refresher.permission.roots.cannot_read(self.located.spelled or ".", error)
        if scope.glob:
            for entry in entries:
                if isinstance(entry, Outcome):
                    summary.add(entry._replace(path=scope.name_of(entry.path)))
            await self._remove_gone(scope, summary)
            if not (scope.files or summary.tally.counts["removed"]):
                raise self._no_match(summary)
        pusher = self.refresher.pusher_for(self._recorder(), scope.reading)

        file_count = len(scope.files or ())

        async def push() -> None:
            async with aclosing(scope.push(pusher, None, sync=can_list)) as outcomes:
                async for outcome in outcomes:
                    summary.add(outcome)

        await with_progress(push(), lambda: (summary.files_done, file_count), self.progress)
        ledger.taken_over = {path for path in ledger.taken_over if not scope.covers(path)}
        self.refresher.following.scopes[scope.key] = scope
        return summary

    @property
    def _reading(self) -> Reading:
        arguments = self.arguments
        return Reading(arguments.format, arguments.encoding, arguments.errors)

    def _recorder(self, resends: bool = False) -> Recorder:
        def is_at_path(_: str, origin: Origin) -> bool:
            """A link may have been put in the way since the path was checked."""
            return paths.is_within(origin.path, self.located.path)

        ledger = self.refresher.ledger
        return Recorder(self.client, ledger, is_at_path, self.arguments.mode, resends)

    def _scope(self) -> Scope:
        located, name = self.located, self.arguments.document
        spelled = _expanded(located.spelled)
        prefix = Root(spelled, name).prefix if spelled or name else ""
        return Scope(located.path, spelled, prefix, bool(name), self._reading, located.glob)

    def _names_of_file(self) -> Iterator[str]:
        for name, (_, origin, _) in self.refresher.ledger.documents.items():
            if origin and origin.path == self.located.path and not origin.is_name_given:
                yield name

    async def _remove_gone(self, scope: Scope, summary: FolderSummary) -> None:
        """A sync of the folder would look beyond the glob."""
        following, recorder = self.refresher.following, self._recorder()
        following.take_stock()
        for name, (receipt, origin) in list(following.documents.items()):
            if scope.made(name, origin) and scope.has_lost(origin.path):
                with suppress(Conflict, NotFound):
                    await recorder.delete_version(receipt)
                    summary.add(Outcome("removed", name))

    def _no_match(self, summary: FolderSummary) -> NotFound:
        skipped = summary.tally.skipped_text
        advice = (
            f"{skipped} To take such a file, name it." if skipped else "For subfolders use **/."
        )
        where = f"{self.arguments.path!r:.200} matches no file in {self.located.path}."
        return NotFound("no_files", f"{where} {advice}")


def _expanded(path: str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - a Path would change the spelling


async def _first_outcome(pusher: Pusher, root: Root) -> Outcome:
    async with aclosing(pusher.push([root])) as outcomes:
        return await anext(outcomes, Outcome("failed", root.path))
