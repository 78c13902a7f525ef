"""What to push next, as the files at some roots change."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ctxstream.folders import paths
from ctxstream.folders.contents import stamp_of
from ctxstream.folders.ignoring import IGNORE_FILE
from ctxstream.folders.notifications import Notifications
from ctxstream.folders.pusher import Seen
from ctxstream.folders.walk import Root, is_hidden
from ctxstream.formats.passage_text import fits_utf8

_TICK_S = 0.25
_REMOVE_AFTER_S = 0.3
"""Without a further loss. A file may be about to come back, or the whole folder about to go."""
_MANY_LOSSES = 20
_REMOVE_MANY_AFTER_S = 3.0
"""No events come while `rm -r` is in .git or an ignored folder."""
_REMOVE_WITHIN_S = 30.0
_RULES_RETURN_S = 3.0
"""A file of rules may be gone only while it is saved, or just before the secrets that it hides."""
_POLL_S = 1.0
_FULL_WALK_S = 60.0
"""A system drops events when too many come at once, and has none for another machine's writes."""


class Round(NamedTuple):
    """The arguments for a push."""

    roots: list[Root]
    sync: bool
    may_remove: Callable[[], bool]


class Watch:
    """Call `next`, push that round, and pass on what the push has `seen`. In the end, `close`.

    `seen` is at first that of a whole push. `tell` gets remarks for the user.
    """

    def __init__(self, roots: Sequence[Root], seen: Seen, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._places = {root: _place_of(root) for root in roots}
        self._notifications = Notifications(self._on_change)
        self._is_polling = False
        self._has_news = asyncio.Event()
        self._folders = set(seen.folders)
        self._must_restart = True
        self._rule_stamps = {path: _stamp_at(path) for path in seen.rule_files}
        self._changed: set[str] = set()
        self._unsynced: set[str] = set()
        self._is_whole_round = False
        self._walked_at = self._synced_at = time.monotonic()
        self._lost_at = -math.inf
        self._losses = 0
        self._syncing: set[str] = set()
        self._doubtful_rules: dict[str, float] = {}
        """Files of rules that may have been deleted or emptied, each with when."""

    async def next(self) -> Round:
        while True:
            self._check_roots_and_rules()
            await self._keep_notified()
            if self._awaits_rules():
                await asyncio.sleep(_TICK_S)
                continue
            now = time.monotonic()
            if now - self._walked_at > (_POLL_S if self._is_polling else _FULL_WALK_S):
                self.doubt_all()
            if not self._unsynced:
                self._synced_at = now
            sync = self._is_calm()
            scope, self._changed = self._changed, set()
            self._unsynced |= scope
            if sync:
                scope, self._unsynced, self._losses = self._unsynced, set(), 0
            self._syncing = scope if sync else set()
            if roots := self._narrowed_to(scope):
                return Round(roots, sync, self._may_remove)
            self._has_news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_S):
                    await self._has_news.wait()

    def take(self, seen: Seen) -> None:
        self._must_restart |= not seen.folders <= self._folders
        if self._is_whole_round:
            self._must_restart |= len(seen.folders) < len(self._folders) // 2  # frees their watches
            self._walked_at = time.monotonic()
            self._folders = set(seen.folders) if self._must_restart else self._folders
        else:
            self._folders |= seen.folders
        self._changed |= seen.displaced
        for path in seen.rule_files - self._rule_stamps.keys():
            self._rule_stamps[path] = _stamp_at(path)

    def doubt_all(self) -> None:
        """Have the next round look at everything."""
        self._changed.update(place.path for place in self._places.values() if place)
        self._walked_at = time.monotonic()

    async def close(self) -> None:
        await self._notifications.stop()

    def _is_calm(self) -> bool:
        now = time.monotonic()
        wait_s = _REMOVE_MANY_AFTER_S if self._losses > _MANY_LOSSES else _REMOVE_AFTER_S
        return now - self._lost_at > wait_s or now - self._synced_at > _REMOVE_WITHIN_S

    def _awaits_rules(self) -> bool:
        """For as long as deleting goes on, since `rm -r` takes the rules first."""
        now = time.monotonic()
        self._doubtful_rules = {
            path: since
            for path, since in self._doubtful_rules.items()
            if now - max(since, self._lost_at) < _RULES_RETURN_S
            and now - since < _REMOVE_WITHIN_S
            and _is_missed(path)
        }
        return bool(self._doubtful_rules)

    def _may_remove(self) -> bool:
        """Deleting may have begun during the round. Its removals then wait for a later one."""
        if not (is_calm := self._is_calm()):
            self._unsynced |= self._syncing
        return is_calm

    def _on_change(self, path: str, is_new_or_gone: bool) -> None:
        folder, name = os.path.split(path)
        if is_new_or_gone and path in self._folders:  # one that takes its place needs a new watch
            self._folders = {each for each in self._folders if not paths.is_within(each, path)}
        is_shown = name in (IGNORE_FILE, ".git") or not is_hidden(name)
        if is_new_or_gone and is_shown and not os.path.lexists(path):
            self._lost_at, self._losses = time.monotonic(), self._losses + 1
        if name == IGNORE_FILE:
            self._doubtful_rules[path] = time.monotonic()
        if name == IGNORE_FILE or (name == ".git" and is_new_or_gone):
            self._changed.add(folder)
        self._changed.add(path)
        self._has_news.set()

    def _check_roots_and_rules(self) -> None:
        """No event says that a folder above a root was moved, or a link to it turned elsewhere."""
        for root, before in self._places.items():
            self._places[root] = now = _place_of(root, before)
            if now is None and before:
                self._tell(f"{root.path} is gone. Its documents stay, and it is waited for.")
            elif now and now != before:
                self._changed.add(now.path)
                self._must_restart |= now.is_folder or not before or before.path != now.path
        stamps = {path: _stamp_at(path) for path in self._rule_stamps}
        if stamps != self._rule_stamps:
            changed = (
                path for path, was in self._rule_stamps.items() if was not in (None, stamps[path])
            )
            self._doubtful_rules |= dict.fromkeys(changed, time.monotonic())
            self._rule_stamps, self._lost_at = stamps, time.monotonic()  # .git may be going
            self.doubt_all()

    async def _keep_notified(self) -> None:
        notifications = self._notifications
        if not self._must_restart and (notifications.is_running or self._is_polling):
            return
        self._must_restart = False
        places = [place for place in self._places.values() if place]
        # A folder whose name is not UTF-8 cannot be watched, but has no file that can be pushed.
        folders = set(filter(fits_utf8, self._folders))
        folders |= {p.path if p.is_folder else os.path.dirname(p.path) for p in places}  # noqa: PTH120
        await notifications.start(set(filter(os.path.isdir, folders)))
        if notifications.refusal and not self._is_polling:
            cause = str(notifications.refusal).rstrip(".")
            self._tell(f"The system will not report changes ({cause}). Looking for them instead.")
        self._is_polling = notifications.refusal is not None
        if not (notifications.is_running or self._is_polling):
            await asyncio.sleep(_TICK_S)
        self.doubt_all()

    def _narrowed_to(self, scope: set[str]) -> list[Root]:
        roots = []
        for root, place in self._places.items() if scope else ():
            if place and paths.is_within_any(place.path, scope):
                roots.append(root)
            elif place and place.is_folder and (inside := list(_shown_in(place.path, scope))):
                roots.append(root._replace(keep=_leading_to(inside)))
        self._is_whole_round = roots == list(self._places)
        return roots


class _Place(NamedTuple):
    path: str
    is_folder: bool
    identity: tuple[int, int]


def _place_of(root: Root, before: _Place | None = None) -> _Place | None:
    try:
        status = os.stat(root.path)  # noqa: PTH116
    except OSError:
        return None
    identity = (status.st_dev, status.st_ino)
    if before and before.identity == identity and not before.is_folder:
        return before
    return _Place(os.path.realpath(root.path), os.path.isdir(root.path), identity)  # noqa: PTH112


def _stamp_at(path: str) -> str | None:
    with suppress(OSError, ValueError):
        return stamp_of(os.stat(path))  # noqa: PTH116
    return None


def _is_missed(rule_file: str) -> bool:
    """A .gitignore that has gone with its folder had nothing left to hide."""
    with suppress(OSError, ValueError):
        return not os.stat(rule_file).st_size  # noqa: PTH116
    folder, name = os.path.split(rule_file)
    return name != IGNORE_FILE or os.path.isdir(folder)  # noqa: PTH112


def _shown_in(folder: str, scope: set[str]) -> Iterable[str]:
    inside = (paths.below(path, folder) for path in scope if paths.is_within(path, folder))
    return (path for path in inside if not is_hidden(path.rpartition("/")[2]))


def _leading_to(targets: list[str]) -> Callable[[str, bool], bool]:
    """A walk's filter for these paths, all that is below them, and the folders on their way."""
    wanted = set(targets)
    on_the_way = {path[:n] for path in wanted for n, char in enumerate(path) if char == "/"}

    def keep(path: str, _: bool) -> bool:
        if path in on_the_way:
            return True
        while path and path not in wanted:
            path = path.rpartition("/")[0]
        return bool(path)

    return keep
