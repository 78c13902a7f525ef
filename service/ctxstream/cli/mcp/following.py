"""Which files and folders a session follows, and what has become of them on disk."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxstream.cli.mcp.ledger import Ledger
from ctxstream.cli.mcp.permission import Permission
from ctxstream.cli.mcp.scopes import Key, Scope, scopes_in
from ctxstream.client.files import is_compressed
from ctxstream.folders import contents, paths
from ctxstream.folders.origins import Origin
from ctxstream.model.replies import Receipt

_ALWAYS_SENT_BYTES = 4 * 2**20
_NEVER_SENT_BYTES = 64 * 2**20
_RESENT_BYTES_PER_S = 256 * 2**10
"""A file between those two sizes is sent no more often than this rate allows."""

TOO_LARGE = "It is too large to send at each change: call ingest with its path."
_NOT_ALLOWED = "It is hidden or ignored, so it is only read if you call ingest with its path."
_GONE = "Its file is gone, but is hidden or ignored, so call delete to remove it."
_NO_FOLDER = "Its folder is missing."
_IN_OTHER_HANDS = "Another upload of it is unfinished."


class Followed(NamedTuple):
    receipt: Receipt
    origin: Origin


class Following:
    def __init__(self, ledger: Ledger, permission: Permission) -> None:
        self.documents: dict[str, Followed] = {}
        """Those that were made from a file within the roots."""
        self.scopes: dict[Key, Scope] = {}
        self._ledger = ledger
        self._permission = permission
        self._revision = -1
        self._named_as_usual: set[str] = set()
        self._not_before: dict[str, float] = {}
        self._digests: dict[str, tuple[str, str]] = {}
        """By path, a stamp and the digest that the file then had."""
        self._touches: dict[str, str] = {}
        """By name, the stamp that its file had when `is_newly_touched` last said so."""

    def take_stock(self) -> None:
        """Catch up with the ledger."""
        if self._revision == self._ledger.revision:
            return
        self._revision, permission = self._ledger.revision, self._permission
        self.documents = {
            name: Followed(known.receipt, known.origin)
            for name, known in self._ledger.documents.items()
            if known.origin and permission.concerns_us(known.origin)
        }
        origins = [(name, each.origin) for name, each in self.documents.items()]
        self._named_as_usual = {o.path for _, o in origins if not o.is_name_given}
        for key, scope in list(self.scopes.items()):
            was_cleared = any(map(scope.covers, self._ledger.taken_over))
            if was_cleared and not any(scope.covers(origin.path) for _, origin in origins):
                del self.scopes[key]
        for scope in scopes_in(origins, permission.roots.folders):
            if scope.key not in self.scopes and permission.allows(scope.folder, is_folder=True):
                self.scopes[scope.key] = scope

    def new_files(self, scope: Scope) -> list[str]:
        """Those that have come to it, and that nobody else's document stands in the way of."""
        for path in list(scope.arrivals):
            has_document = not scope.is_name_given and path in self._named_as_usual
            is_taken = scope.name_of(path) in self._ledger.documents
            is_settled = has_document or is_taken or path in self._ledger.taken_over
            if is_settled or (scope.arrivals[path] is None and not self._permission.allows(path)):
                del scope.arrivals[path]
        return scope.untried()

    def was_only_touched(self, origin: Origin) -> bool:
        """Whether its file has other times and the same bytes, as after a checkout."""
        with suppress(OSError):
            status = os.lstat(origin.path)
            if status.st_size != origin.size_bytes or status.st_size > _NEVER_SENT_BYTES:
                return False
            stamp, digest = self._digests.get(origin.path, ("", ""))
            if stamp != contents.stamp_of(status):
                stamp = contents.settled_stamp_of(status)
                with contents.open_regular(origin.path) as file:
                    digest = contents.digest_of(file)
                self._digests[origin.path] = stamp, digest
            return digest == origin.digest
        return False

    def is_newly_touched(self, name: str) -> bool:
        """Once for each touch. It may have undone an edit that another client had sent."""
        origin = self.documents[name].origin
        with suppress(OSError):
            stamp = contents.stamp_of(os.lstat(origin.path))
            if origin.size_bytes and stamp != self._touches.get(name):
                self._touches[name] = stamp
                return self.was_only_touched(origin)
        return False

    def name_meant_by(self, given: str) -> str:
        """A file's document is `./src/a.py` after an ingest of `.`, and agents write `src/a.py`."""
        names = self._ledger.documents
        if given in names:
            return given
        if "*" in given:
            start = given.partition("*")[0]
            if not any(name.startswith(start) for name in names):
                return f"./{given}" if any(n.startswith(f"./{start}") for n in names) else given
            return given
        with suppress(OSError, ValueError):
            path = os.path.realpath(Path(self._permission.roots.folders[0], given))
            for name, (_, origin) in self.documents.items():
                if origin.path == path and not origin.is_name_given:
                    return name
        return given

    def reason_to_leave(self, followed: Followed) -> str | None:
        """Why a document must stay as it is, though its file has changed or gone."""
        receipt, origin = followed
        newest = receipt["pending"] or receipt
        if newest["state"] == "open" or "origin" not in newest:
            return _IN_OTHER_HANDS
        if not self._permission.allows(origin.path):
            return _NOT_ALLOWED if os.path.lexists(origin.path) else _GONE
        root = next(r for r in self._permission.roots.folders if paths.is_within(origin.path, r))
        if not all(map(os.path.isdir, [root, origin.folder or root])):
            return _NO_FOLDER
        return TOO_LARGE if self.is_too_large(origin.path, receipt["bytes"]) else None

    def is_too_large(self, path: str, stored_bytes: int = 0) -> bool:
        if (size := _size_of(path, stored_bytes)) <= _ALWAYS_SENT_BYTES:
            return False
        return size > _NEVER_SENT_BYTES or time.monotonic() < self._not_before.get(path, 0)

    def note_sending(self, path: str, stored_bytes: int) -> None:
        if (size := _size_of(path, stored_bytes)) > _ALWAYS_SENT_BYTES:
            self._not_before[path] = time.monotonic() + size / _RESENT_BYTES_PER_S


def _size_of(path: str, stored_bytes: int) -> int:
    """A compressed file counts as what it last unpacked to. One that is gone counts as nothing."""
    with suppress(OSError):
        return max(os.lstat(path).st_size, stored_bytes * is_compressed(Path(path)))
    return 0
