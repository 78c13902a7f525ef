"""The folders and globs that a session was filled from, and the files that are in them now."""

import os
import stat
import time
from collections import Counter
from collections.abc import AsyncGenerator, Collection, Iterable, Iterator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ctxstream.cli.mcp.globs import Glob
from ctxstream.errors import BadRequest, CtxstreamError
from ctxstream.folders import paths
from ctxstream.folders.catalog import prefix_in
from ctxstream.folders.contents import stamp_of, tick_ns_of
from ctxstream.folders.ignoring import IGNORE_FILE, Ignoring
from ctxstream.folders.origins import Origin, Reading
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.sending import failure
from ctxstream.folders.walk import Found, Root, Walk

Key = tuple[str, str, str]


@dataclass
class Scope:
    folder: str
    """Its real path."""
    spelled: str
    """Its path as a `Root` takes it. Empty for a glob in the working folder."""
    prefix: str
    """What comes before a file's path within the folder, in its document's name."""
    is_name_given: bool
    reading: Reading
    glob: Glob | None = None
    since_ns: int = 0
    """When it was last walked by another process, as far as its documents tell."""
    files: set[str] | None = None
    """Those of the last walk."""
    arrivals: dict[str, str | None] = field(default_factory=dict)
    """The files that are to be added, each with its stamp when that last failed."""
    _stamps: dict[str, str | None] = field(default_factory=dict)
    """Of the folders and the ignore files that the last walk depended on."""

    @property
    def key(self) -> Key:
        return self.folder, self.glob.text if self.glob else "", self.prefix * self.is_name_given

    def name_of(self, path: str) -> str:
        return self.prefix + paths.below(path, self.folder)

    def covers(self, path: str) -> bool:
        is_inside = path.startswith(paths.as_prefix(self.folder))
        return is_inside and (
            not self.glob or self.glob.keeps(paths.below(path, self.folder), False)
        )

    def made(self, name: str, origin: Origin) -> bool:
        """Whether the document is one that ingesting this would make."""
        if not self.covers(origin.path) or origin.is_name_given != self.is_name_given:
            return False
        return not self.is_name_given or name == self.name_of(origin.path)

    def has_lost(self, path: str) -> bool:
        """Whether the file is gone, and not merely out of reach."""
        try:
            return path not in (self.files or ()) and not stat.S_ISREG(os.lstat(path).st_mode)
        except OSError as error:
            return isinstance(error, FileNotFoundError | NotADirectoryError)

    def forget(self, path: str) -> None:
        """If the file comes back, it is a new one."""
        if self.files:
            self.files.discard(path)
        self._stamps[self.folder] = None

    def look_for_arrivals(self) -> None:
        """It walks only if a folder or an ignore file has changed."""
        before = self.files
        if before is None or any(_stamp(path) != stamp for path, stamp in self._stamps.items()):
            found = [entry for entry in self.walk() if isinstance(entry, Found)]
            self.arrivals = {
                file.path: self.arrivals.get(file.path)
                for file in found
                if file.path in self.arrivals
                or (self._has_come_since(file) if before is None else file.path not in before)
            }

    def _has_come_since(self, file: Found) -> bool:
        """An older file with no document may have had one, which someone deleted."""
        with suppress(OSError):
            if 0 < self.since_ns < file.status.st_ctime_ns:  # as it also is after an edit
                return self.since_ns < Path(file.path).parent.stat().st_ctime_ns
        return False

    def untried(self) -> list[str]:
        return [path for path, stamp in self.arrivals.items() if _stamp(path) != stamp]

    def pass_over(self, path: str) -> None:
        """Until the file changes."""
        self.arrivals[path] = _stamp(path)

    async def push(
        self, pusher: Pusher, files: Collection[str] | None, *, sync: bool = False
    ) -> AsyncGenerator[Outcome]:
        """Send these files, or all. One that is refused is an arrival again once it changes."""
        started_ns, roots = time.time_ns(), self._roots(files)
        start = len(paths.as_prefix(self.spelled)) if self.spelled else 0
        async with aclosing(pusher.push(roots, sync=sync and not self.glob)) as outcomes:
            async for outcome in outcomes:
                path = paths.joined(self.folder, outcome.path[start:])
                if outcome.error and path in (self.files or ()):
                    self.arrivals[path] = _stamp(path, started_ns)
                if isinstance(error := outcome.error, CtxstreamError):
                    outcome = failure(outcome.path, error, is_in_folder=True)
                yield outcome

    def walk(self) -> list[Found | Outcome]:
        started_ns = time.time_ns()
        ignoring = Ignoring()
        walk = Walk(Root(self.folder, keep=self.glob.keeps if self.glob else None), ignoring)
        entries = list(walk) if walk.is_folder and walk.path == self.folder else []
        rules = (paths.joined(folder, IGNORE_FILE) for folder in walk.folders)
        watched = {self.folder, *walk.folders, *walk.unreadable, *ignoring.consulted}
        watched.update(filter(os.path.lexists, rules))
        self._stamps = {path: _stamp(path, started_ns) for path in watched}
        self.files = {entry.path for entry in entries if isinstance(entry, Found)}
        return entries

    def _roots(self, files: Iterable[str] | None) -> list[Root]:
        """A glob's files are named one by one, or their origins would stand for the folder."""
        name = self.prefix[:-1] if self.is_name_given else None
        if self.glob:
            glob = (self.folder, self.glob.text)
            return [
                Root(
                    self.spelled + paths.below(path, self.folder),
                    name and self.name_of(path),
                    glob=glob,
                )
                for path in sorted(self.files or () if files is None else files)
            ]
        if files is None:
            return [Root(self.spelled or ".", name)]
        wanted = {each for path in files for each in paths.and_parents(path)}
        return [
            Root(self.spelled or ".", name, lambda p, _: paths.joined(self.folder, p) in wanted)
        ]


def scopes_in(documents: Iterable[tuple[str, Origin]], roots: list[str]) -> Iterator[Scope]:
    """The folders and globs that these documents came from. One above a root is cut down to it."""
    groups: dict[Key, list[tuple[str, Origin]]] = {}
    for name, origin in documents:
        whole = (origin.folder, "") if origin.folder else None
        for folder, glob in filter(None, [whole, origin.glob]):
            if (prefix := _prefix_in(name, origin.path, folder)) is not None:
                key = (folder, glob, prefix * origin.is_name_given)
                groups.setdefault(key, []).append((prefix, origin))
    for (pushed, text, given), group in groups.items():
        prefix, reading = Counter((each, o.reading) for each, o in group).most_common(1)[0][0]
        since_ns = max(origin.walked_ns for _, origin in group)
        is_inside = bool(text) or any(paths.is_within(pushed, root) for root in roots)
        for folder in [pushed] if is_inside else [r for r in roots if paths.is_within(r, pushed)]:
            own = prefix if folder == pushed else f"{prefix}{paths.below(folder, pushed)}/"
            is_spelling = os.path.realpath(Path(roots[0], own)) == folder
            spelled = own if is_spelling else paths.as_prefix(folder)
            with suppress(BadRequest):  # the glob of an origin that was made up
                pattern = Glob(text) if text else None
                yield Scope(folder, spelled, own, bool(given), reading, pattern, since_ns)


def _prefix_in(name: str, path: str, folder: str) -> str | None:
    return "" if name == paths.below(path, folder) else prefix_in(name, path, folder)


def _stamp(path: str, before_ns: int | None = None) -> str | None:
    """Empty if it is absent. None if it changed after `before_ns`, or too near that to tell."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return ""
    is_too_new = before_ns and status.st_ctime_ns > before_ns - tick_ns_of(status)
    return None if is_too_new else stamp_of(status)
