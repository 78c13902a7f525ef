"""The system's word of changes in some folders, by way of watchfiles."""

import asyncio
import os
import sys
from collections.abc import Callable, Set

from watchfiles import Change, awatch

from ctxstream.folders import paths

_WATCHES_EACH_FOLDER = sys.platform == "linux"
"""inotify has a limited number of watches, one a folder, which an ignored tree must not use up.
Elsewhere one watch covers a whole tree."""
_QUIET_MS = 25
_LONGEST_WAIT_MS = 150


class Notifications:
    """Calls `on_change` with a path, and whether an entry there was added or removed."""

    def __init__(self, on_change: Callable[[str, bool], None]) -> None:
        self.refusal: Exception | None = None
        """Why the system will not watch the folders."""
        self._on_change = on_change
        self._is_starting = False
        self._stop = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return bool(self._task and not self._task.done())

    async def start(self, folders: Set[str]) -> None:
        """Watch these in place of the earlier ones. What changes meanwhile is not reported."""
        await self.stop()
        self._stop, self.refusal = asyncio.Event(), None
        self._task = asyncio.create_task(self._run(frozenset(folders)))
        self._is_starting = True
        await asyncio.sleep(0)  # its first step sets up the watches
        self._is_starting = False

    async def stop(self) -> None:
        self._stop.set()
        if task := self._task:
            self._task = None
            await task

    async def _run(self, folders: frozenset[str]) -> None:
        watched = [each for each in folders if _WATCHES_EACH_FOLDER or _is_topmost(each, folders)]
        try:
            async for changes in awatch(
                *watched,
                watch_filter=None,
                debounce=_LONGEST_WAIT_MS,
                step=_QUIET_MS,
                stop_event=self._stop,
                recursive=not _WATCHES_EACH_FOLDER,
                ignore_permission_denied=False,  # it would hide that the watches are used up
            ):
                for change, path in changes:
                    if path in folders or os.path.dirname(path) in folders:  # noqa: PTH120
                        self._on_change(path, change != Change.modified)
        except* FileNotFoundError:
            pass  # a folder has just gone: start again
        except* RuntimeError as errors:
            # Later on it means an event with a name that is not UTF-8, and a new start will do.
            self.refusal = errors.exceptions[0] if self._is_starting else None
        except* (OSError, UnicodeError) as errors:
            self.refusal = errors.exceptions[0]


def _is_topmost(folder: str, folders: Set[str]) -> bool:
    return sum(each in folders for each in paths.and_parents(folder)) == 1
