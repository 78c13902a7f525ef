"""Finding the files at the paths that a push names."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ctxstream.folders import paths
from ctxstream.folders.ignoring import Ignoring, Rules
from ctxstream.folders.outcomes import Outcome

_JUNCTION = getattr(stat, "IO_REPARSE_TAG_MOUNT_POINT", None)


class Root(NamedTuple):
    """A file or a folder that is named outright."""

    path: str
    name: str | None = None
    """Replaces `path` in the names of its documents."""
    keep: Callable[[str, bool], bool] | None = None
    """Given an entry's path within the folder, with `/`, and whether it is a folder. What it turns
    down is not walked, reported or removed."""
    glob: tuple[str, str] | None = None
    """For the origin of a file that a glob has found."""

    @property
    def prefix(self) -> str:
        """What comes before a file's path within the folder, in its name as spelled."""
        return (self.name or self.path).rstrip("/" + os.sep) + "/"


class Found(NamedTuple):
    """A regular file."""

    path: str
    """Its real path."""
    spelled: str
    name: str
    """Its document's name, if no earlier push has given it another."""
    status: os.stat_result


class Walk:
    """Iterates over what is at a root: in order of name, each file and what is left out."""

    def __init__(self, root: Root, ignoring: Ignoring | None, working_folder: str = "") -> None:
        self.root = root
        self.started_ns = time.time_ns()
        self._ignoring = ignoring
        self._given = os.path.join(working_folder, root.path)  # noqa: PTH118
        self.path = os.path.realpath(self._given)
        self.is_folder = os.path.isdir(self._given)  # noqa: PTH112
        self.folders: list[str] = []
        """The real paths of those that were listed."""
        self.left_out: set[str] = set()
        self.unreadable: set[str] = set()

    def __iter__(self) -> Iterator[Found | Outcome]:
        root = self.root
        if not self.is_folder:
            try:
                yield Found(self.path, root.path, root.name or root.path, os.stat(self._given))  # noqa: PTH116
            except OSError as error:
                yield self._failed(self.path, root.path, error)
            return
        spelled, prefix = paths.as_prefix(root.path), root.prefix
        stack = [self._entries(self.path, "", None)]
        while stack:  # not by recursion, which a deep tree would exhaust
            for entry, relative, rules in stack[-1]:
                if isinstance(entry, Outcome):
                    yield entry
                    continue
                try:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if root.keep and not root.keep(relative, is_folder):
                        continue
                    if cause := _cause_to_skip(entry, is_folder, rules):
                        self.left_out.add(entry.path)
                        yield Outcome("skipped", spelled + relative + "/" * is_folder, cause=cause)
                    elif is_folder:
                        stack.append(self._entries(entry.path, relative + "/", rules))
                        break
                    else:
                        status = entry.stat(follow_symlinks=False)
                        yield Found(entry.path, spelled + relative, prefix + relative, status)
                except FileNotFoundError:
                    pass  # it has just been removed
                except OSError as error:
                    yield self._failed(entry.path, spelled + relative, error)
            else:
                stack.pop()

    def covers(self, path: str) -> bool:
        """Whether the walk has looked at the place of a file, and so knows if there is one."""
        if not (self.is_folder and path.startswith(paths.as_prefix(self.path))):
            return False
        if self.unreadable and paths.is_within_any(path, self.unreadable):
            return False
        return not self.root.keep or self.root.keep(paths.below(path, self.path), False)

    def reaches(self, folder: str, path: str, is_folder: bool) -> bool:
        """Whether a walk like this one, of a folder above the path, would take what is there."""
        names = [name for name in paths.below(path, folder).split("/") if name]
        if any(map(is_hidden, names)):
            return False
        if not (names and self._ignoring):
            return True
        try:
            rules = self._ignoring.rules_in(folder)
            for name in names[:-1]:
                if rules.ignores(name, is_folder=True):
                    return False
                rules = rules.inside(name)
        except OSError:
            return False
        return not rules.ignores(names[-1], is_folder)

    def _entries(
        self, folder: str, relative: str, outer: Rules | None
    ) -> Iterator[tuple[os.DirEntry[str] | Outcome, str, Rules | None]]:
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
            rules = outer and outer.inside(relative[:-1].rpartition("/")[2])
            if self._ignoring and not outer:
                rules = self._ignoring.rules_in(folder)
        except OSError as error:
            if not (relative and isinstance(error, FileNotFoundError)):
                spelled = (
                    paths.joined(self.root.path, relative[:-1]) if relative else self.root.path
                )
                yield self._failed(folder, spelled, _naming_ignore_file(error, folder)), "", None
            return
        self.folders.append(folder)
        for entry in entries:
            yield entry, relative + entry.name, rules

    def _failed(self, path: str, spelled: str, error: OSError) -> Outcome:
        self.unreadable.add(path)
        return Outcome("failed", spelled, error=error)


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # Office hides a `~$` file beside each open one


def _cause_to_skip(entry: os.DirEntry[str], is_folder: bool, rules: Rules | None) -> str | None:
    if is_hidden(entry.name):
        return "hidden"
    if rules and rules.ignores(entry.name, is_folder):
        return "ignored"
    if is_folder:
        is_junction = _JUNCTION and getattr(entry.stat(), "st_reparse_tag", 0) == _JUNCTION
        return "link" if is_junction else None
    if entry.is_file(follow_symlinks=False):
        return None
    return "link" if entry.is_symlink() else "special"


def _naming_ignore_file(error: OSError, folder: str) -> OSError:
    if error.filename in (None, folder):
        return error
    return OSError(error.errno, f"{error.filename} cannot be read: {error.strerror}")
