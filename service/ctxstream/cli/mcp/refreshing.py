"""Bringing one session in step with the files that it was made from, before a search or a read."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager, suppress

from ctxstream.cli.mcp.following import TOO_LARGE, Followed, Following
from ctxstream.cli.mcp.ledger import Ledger, Recorder, unfinished
from ctxstream.cli.mcp.permission import Permission
from ctxstream.cli.mcp.scopes import Scope
from ctxstream.client.client import Client
from ctxstream.client.files import unpacked
from ctxstream.errors import Conflict, CtxstreamError, NotFound, Unavailable
from ctxstream.folders import paths
from ctxstream.folders.origins import Origin, Reading
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.sending import Unpack
from ctxstream.tools.changes import Changes, reason_of

_MOST_REPLACED = 10_000
_READ_ONLY = "This token cannot write."


class Refresher:
    def __init__(self, client: Client, session: str, permission: Permission) -> None:
        self.ledger = Ledger(session)
        self.following = Following(self.ledger, permission)
        self.replaced: dict[str, str] = {}
        """The latest generations that a refresh ended, each with its document's name."""
        self.permission = permission
        self._lock = asyncio.Lock()
        self._busy: list[str] = []
        self._recorder = Recorder(client, self.ledger, self._may_write)
        self._pusher = Pusher(self._recorder, session, unpack=unpacked, earlier=())
        self._refused: dict[str, tuple[str, str]] = {}
        """By name, a generation and why its file's new text was refused, until that changes."""
        self._removed: dict[str, Followed] = {}
        """Single files that were deleted, and may come back, as in a checkout."""
        self._changes = Changes()

    @asynccontextmanager
    async def leaving_alone(self, *names_and_paths: str) -> AsyncIterator[None]:
        """For the agent's own writes. Searches go on meanwhile, and no refresh crosses them."""
        async with self._lock:
            self._busy += names_and_paths
        try:
            yield
        finally:
            for each in names_and_paths:
                self._busy.remove(each)

    def pusher_for(self, recorder: Recorder, reading: Reading, unpack: Unpack = unpacked) -> Pusher:
        session, folder = self.ledger.session, self.permission.roots.folders[0]
        return Pusher(recorder, session, reading=reading, working_folder=folder, unpack=unpack)

    def forget_session(self) -> None:
        self.following.scopes.clear()
        self._removed.clear()

    async def refresh(self, client: Client) -> Changes:
        async with self._lock:
            self._recorder.client, self._changes = client, Changes()
            is_listed = await self.ledger.update(client)
            self.permission.read_rules_anew()
            changed = self._to_write(await self._differing(client, is_listed))
            self._removed = {
                n: f for n, f in self._removed.items() if n not in self.ledger.documents
            }
            back = [n for n, each in self._removed.items() if os.path.lexists(each.origin.path)]
            new: list[str] = []
            for scope in self.following.scopes.values():
                scope.look_for_arrivals()
                new += map(scope.name_of, self._to_add(scope))
            if (changed or back or new) and (reason := await self._write(client, changed, back)):
                self._changes.give_up(changed, [*back, *new], reason)
            self._note_refusals()
            return self._changes

    async def _differing(self, client: Client, is_listed: bool) -> list[str]:
        """The documents whose files have other stamps. An edit may have left the totals alone."""
        following, state_of = self.following, self._pusher.state_of
        following.take_stock()
        names = [n for n, each in following.documents.items() if state_of(each.origin) != "same"]
        touched = [name for name in names if following.is_newly_touched(name)]
        if touched and not is_listed:
            await self.ledger.look_up(client, touched)
            following.take_stock()
        return names

    def _to_write(self, names: Iterable[str]) -> list[str]:
        """The documents to send again or remove. It notes those that are old, and must stay so."""
        documents, state_of, changed = self.following.documents, self._pusher.state_of, []
        for name in names:
            if not (followed := documents.get(name)) or state_of(followed.origin) == "same":
                continue
            if self._is_busy(name, followed.origin.path):
                continue
            if self.following.was_only_touched(followed.origin):
                self._refused.pop(name, None)
            elif reason := self.following.reason_to_leave(followed):
                self._changes.old[name] = reason
            else:
                changed.append(name)
        return changed

    def _to_add(self, scope: Scope) -> list[str]:
        files = []
        for path in self.following.new_files(scope):
            if self.following.is_too_large(path):
                self._changes.not_added[scope.name_of(path)] = TOO_LARGE
                scope.pass_over(path)
            elif not self._is_busy(scope.name_of(path), path):
                files.append(path)
        return files

    async def _write(self, client: Client, changed: list[str], back: list[str]) -> str | None:
        """Returns why it stopped short, if it did. The search can go on all the same."""
        try:
            if "write" not in (await client.get_access())["rights"]:
                return _READ_ONLY
            await self.ledger.look_up(client, [*changed, *back])
            self.following.take_stock()
            await self._renew(self._to_write(changed), back)
            for scope in list(self.following.scopes.values()):
                self.following.take_stock()
                await self._add(scope, self._to_add(scope))
        except Unavailable:
            raise
        except CtxstreamError as error:
            return reason_of(error)
        return None

    async def _renew(self, changed: list[str], back: list[str]) -> None:
        sending: dict[str, Followed] = {}
        for name in changed:
            followed = self.following.documents[name]
            if self._pusher.state_of(followed.origin) == "gone":
                await self._remove(name, followed)
            else:
                sending[name] = followed
        for name in back:
            receipt, origin = self._removed.pop(name)
            followed = Followed(unfinished(receipt), origin)
            if not (name in self.ledger.documents or self.following.reason_to_leave(followed)):
                sending[name] = followed
        async with aclosing(self._pusher.refresh(f.receipt for f in sending.values())) as outcomes:
            async for outcome in outcomes:
                name = outcome.path
                receipt, origin = sending[name]
                self._refused.pop(name, None)
                if outcome.kind != "unchanged":
                    self.following.note_sending(origin.path, receipt["bytes"])
                if outcome.error:
                    self._refused[name] = receipt["generation"], reason_of(outcome.error)
                elif outcome.kind == "sent":
                    (self._changes.added if name in back else self._changes.updated).append(name)
                    self._note_replaced(receipt["generation"], name)

    async def _remove(self, name: str, followed: Followed) -> None:
        with suppress(Conflict, NotFound):
            await self._recorder.delete_version(followed.receipt)
            self._changes.removed.append(name)
            self._note_replaced(followed.receipt["generation"], name)
            scopes = [s for s in self.following.scopes.values() if s.made(name, followed.origin)]
            for scope in scopes:
                scope.forget(followed.origin.path)
            if followed.origin.is_named or not scopes:
                self._removed[name] = followed

    async def _add(self, scope: Scope, files: list[str]) -> None:
        if not files:
            return
        taken = set(self.ledger.documents)
        recorder = Recorder(
            self._recorder.client,
            self.ledger,
            lambda name, origin: name not in taken and scope.covers(origin.path),
        )
        async with aclosing(
            scope.push(self.pusher_for(recorder, scope.reading), files)
        ) as outcomes:
            async for outcome in outcomes:
                if outcome.kind == "sent" and outcome.receipt:
                    self._changes.added.append(outcome.receipt["document"])
                elif outcome.kind == "failed" and outcome.error:
                    self._changes.not_added[outcome.path] = reason_of(outcome.error)

    def _note_refusals(self) -> None:
        for name, (generation, reason) in list(self._refused.items()):
            known = self.ledger.documents.get(name)
            if known and known.origin and known.receipt["generation"] == generation:
                self._changes.old.setdefault(name, reason)
            else:
                del self._refused[name]

    def _note_replaced(self, generation: str, name: str) -> None:
        self.replaced[generation] = name
        if len(self.replaced) > _MOST_REPLACED:
            del self.replaced[next(iter(self.replaced))]

    def _is_busy(self, name: str, path: str) -> bool:
        return bool(self._busy) and (name in self._busy or paths.is_within_any(path, self._busy))

    def _may_write(self, name: str, origin: Origin) -> bool:
        return self.permission.roots.hold(origin.path)
