"""A push from start to end: walk, name, send what has changed, remove what has gone."""

import asyncio
import errno
import os
import stat
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import aclosing
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from ctxstream.errors import Conflict, CtxstreamError, Forbidden, NotFound
from ctxstream.folders.catalog import Catalog, Known
from ctxstream.folders.ignoring import Ignoring
from ctxstream.folders.moves import follow_moves
from ctxstream.folders.names import Job, Naming, Place
from ctxstream.folders.origins import Origin, Reading, origin_of
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.removals import outdated
from ctxstream.folders.sending import Sender, Unpack, as_it_is
from ctxstream.folders.target import Target
from ctxstream.folders.walk import Found, Root, Walk
from ctxstream.model.replies import DocumentList, Receipt

_PAGE_DOCUMENTS = 1000
_ENTRIES_A_TURN = 100
_DELETIONS_AT_ONCE = 128
"""Those in flight together share a commit, which on a cluster is slow."""
_FULL = ("session_too_large", "disk_full")


class Seen(NamedTuple):
    """What the latest push has come across."""

    entries: int
    folders: set[str]
    rule_files: set[str]
    """Files outside those folders that have a say in what is ignored."""
    displaced: set[str]
    """Files whose documents' names have gone to others."""


class Pusher:
    """Pushes to one session, one push at a time. It lists the documents once, and then keeps track.

    `earlier` are the session's documents, if the caller knows them. Without `uses_batches`, every
    file goes through the target's `upload`.
    """

    def __init__(
        self,
        target: Target,
        session: str,
        *,
        reading: Reading | None = None,
        uses_ignore_files: bool = True,
        working_folder: str = "",
        unpack: Unpack = as_it_is,
        uses_batches: bool = True,
        earlier: Iterable[Receipt] | None = None,
    ) -> None:
        self.seen = Seen(0, set(), set(), set())
        self._target = target
        self._session = session
        reading = reading or Reading()
        self._reading = reading._replace(errors=None) if reading.errors == "strict" else reading
        self._uses_ignore_files = uses_ignore_files
        self._working_folder = working_folder
        self._sender = Sender(target, session, unpack, uses_batches)
        self._catalog = None if earlier is None else Catalog(earlier)

    @property
    def document_count(self) -> int:
        """How many the session should have, unless others have written to it."""
        return len(self._catalog.by_name) if self._catalog else 0

    def forget(self) -> None:
        """Have the next push list the documents again."""
        self._catalog = None

    async def push(
        self,
        roots: Sequence[Root],
        sync: bool = False,
        may_remove: Callable[[], bool] = lambda: True,
    ) -> AsyncGenerator[Outcome]:
        """Yields for each entry in the order of the walk, and then the removals and notes.

        A sync asks `may_remove` as it goes, and stops removing at the first no.
        """
        ignoring = Ignoring() if self._uses_ignore_files else None
        walks = [Walk(root, ignoring, self._working_folder) for root in roots]
        notes: list[Outcome] = []
        is_listed = self._catalog is not None
        catalog, entries = await self._list_and_walk(walks, sync, notes)
        for walk in () if is_listed else walks:
            notes += follow_moves(catalog, walk)
        places = {walk: Place(walk, catalog) for walk in walks}
        files = [(entry, places[walk]) for entry, walk in entries if isinstance(entry, Found)]
        naming = Naming(catalog, self._reading, self._working_folder)
        jobs = {job.file.path: job for job in naming.jobs(files)}
        self.seen = Seen(
            len(entries),
            {folder for walk in walks for folder in walk.folders},
            ignoring.consulted if ignoring else set(),
            set(naming.displaced.values()),
        )
        items = [jobs[entry.path] if isinstance(entry, Found) else entry for entry, _ in entries]
        refused: set[str] = set()
        lack_of_room = None
        try:
            async with aclosing(self._sender.send(items)) as outcomes:
                async for outcome in outcomes:
                    if outcome.kind == "sent" and outcome.receipt:
                        catalog.add(outcome.receipt)
                        if (name := outcome.receipt["document"]) in naming.displaced:
                            notes.append(Outcome("note", name, cause="displaced"))
                    elif outcome.kind == "skipped" and outcome.error:
                        refused.add(outcome.path)
                    yield outcome
        except CtxstreamError as error:
            if error.code not in _FULL:  # the removals may be what makes room
                raise
            lack_of_room = error
        if not self._sender.keeps_origins and any(walk.is_folder for walk in walks):
            notes.append(Outcome("note", "", cause="old_server"))
        textless = {p: job.origin.reading for p, job in jobs.items() if job.file.spelled in refused}
        for walk in (walk for walk in walks if sync and walk.is_folder):
            documents = takewhile(lambda _: may_remove(), outdated(catalog, walk, jobs, textless))
            async with aclosing(self._remove(documents)) as outcomes:
                async for outcome in outcomes:
                    yield outcome
            notes += naming.unclaimed(walk, jobs)
        if lack_of_room:
            raise lack_of_room
        for note in (*notes, *naming.notes):
            yield note

    def state_of(self, origin: Origin) -> Literal["same", "changed", "gone"]:
        """By one `lstat`. A file that was only touched has `changed`, until it is refreshed."""
        try:
            status = os.lstat(origin.path)
        except (FileNotFoundError, NotADirectoryError):
            return "gone"
        except (OSError, ValueError):
            return "changed"
        if not stat.S_ISREG(status.st_mode):
            return "gone"
        return "same" if self._sender.has_nothing_new(origin, status) else "changed"

    async def refresh(self, receipts: Iterable[Receipt]) -> AsyncGenerator[Outcome]:
        """Send the files of these documents again if they differ. An outcome's `path` is the name.

        One whose file is gone fails. One with no origin is passed over.
        """
        groups: dict[Reading, list[Job | Outcome]] = {}
        for receipt in receipts:
            if origin := origin_of(receipt):
                item = _job_to_refresh(Known(receipt, origin), origin)
                groups.setdefault(origin.reading._replace(format=None), []).append(item)
        self.forget()
        for items in groups.values():
            async with aclosing(self._sender.send(items)) as outcomes:
                async for outcome in outcomes:
                    yield outcome

    async def _list_and_walk(
        self, walks: list[Walk], sync: bool, notes: list[Outcome]
    ) -> tuple[Catalog, list[tuple[Found | Outcome, Walk]]]:
        """Both at once, so that the server lists while this process walks."""
        walking = asyncio.create_task(_entries_of(walks))
        try:
            try:
                self._catalog = self._catalog or await self._list()
            except Forbidden as error:
                if sync:
                    message = f"A sync must list the session's documents. {error.message}"
                    raise Forbidden(error.code, message) from None
                self._catalog = Catalog()
                if any(walk.is_folder for walk in walks):
                    notes.append(Outcome("note", "", cause="cannot_list"))
            return self._catalog, await walking
        finally:
            walking.cancel()

    async def _list(self) -> Catalog:
        catalog = Catalog()

        def ask(cursor: str | None) -> asyncio.Task[DocumentList]:
            page = self._target.list_documents(self._session, limit=_PAGE_DOCUMENTS, cursor=cursor)
            return asyncio.create_task(page)

        asking: asyncio.Task[DocumentList] | None = ask(None)
        try:
            while asking:
                page = await asking
                asking = ask(page["next_cursor"]) if page["next_cursor"] else None
                await asyncio.sleep(0)  # the server can begin on the next page meanwhile
                for receipt in page["documents"]:
                    catalog.add(receipt)
        except NotFound as error:
            if error.code != "unknown_session":
                raise
        finally:
            if asking:
                asking.cancel()
        return catalog

    async def _remove(self, documents: Iterable[Known]) -> AsyncGenerator[Outcome]:
        rest = iter(documents)
        while some := list(islice(rest, _DELETIONS_AT_ONCE)):
            ends = await asyncio.gather(*map(self._delete, some), return_exceptions=True)
            for known, end in zip(some, ends, strict=True):
                if end is True:
                    yield Outcome("removed", known.name)
            if error := next((end for end in ends if isinstance(end, BaseException)), None):
                raise error

    async def _delete(self, known: Known) -> bool:
        """False if someone else has replaced or removed it meanwhile."""
        assert self._catalog
        try:
            await self._target.delete_document(
                known.name, session=self._session, generation=known.receipt["generation"]
            )
        except (Conflict, NotFound):
            is_removed = False
        else:
            is_removed = True
        self._catalog.remove(known.name)
        return is_removed


async def _entries_of(walks: list[Walk]) -> list[tuple[Found | Outcome, Walk]]:
    """A file that several roots lead to is taken once."""
    entries: list[tuple[Found | Outcome, Walk]] = []
    seen: set[str] = set()
    for walk in walks:
        for count, entry in enumerate(walk, 1):
            if not isinstance(entry, Found):
                entries.append((entry, walk))
            elif entry.path not in seen:
                seen.add(entry.path)
                entries.append((entry, walk))
            if count % _ENTRIES_A_TURN == 0:
                await asyncio.sleep(0)
    return entries


def _job_to_refresh(known: Known, origin: Origin) -> Job | Outcome:
    try:
        status = os.lstat(origin.path)
        if os.path.realpath(origin.path) != origin.path:
            raise OSError(errno.ELOOP, "It is now behind a symbolic link")
    except OSError as error:
        return Outcome("failed", known.name, error=error)
    file = Found(origin.path, known.name, known.name, status)
    earlier = origin if known.is_whole else None
    return Job(file, known.name, origin, earlier, known.receipt, is_in_folder=False)
