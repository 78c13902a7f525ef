"""Which entries of a folder git ignores."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from ctxstream.folders import paths
from ctxstream.folders.contents import open_regular
from ctxstream.folders.patterns import PatternList, parse
from ctxstream.folders.repository import Repository, git_folder_of

IGNORE_FILE = ".gitignore"


class Rules(NamedTuple):
    """The ignore rules that hold in one folder."""

    folder: str
    repository: Repository
    prefix: bytes = b""
    """The folder's path from the top of the repository, with a slash at its end."""
    lists: tuple[tuple[PatternList, int], ...] = ()
    """The one that decides comes first. With each is the length of its own folder's prefix."""
    is_excluded: bool = False
    """Whether the folder is ignored, and only walked for the tracked files in it."""

    def ignores(self, name: str, is_folder: bool) -> bool:
        if not self.lists:
            return False
        path = self.prefix + os.fsencode(name)
        return self._excludes(path, is_folder) and not self.repository.tracks(path, is_folder)

    def inside(self, name: str) -> "Rules":
        """A subfolder's rules. Raises if it has a .gitignore that cannot be read."""
        folder = paths.joined(self.folder, name)
        if git_folder := git_folder_of(folder):
            return _at_top(folder, git_folder, self.repository.consulted)
        path = self.prefix + os.fsencode(name)
        is_excluded = self._excludes(path, is_folder=True)
        rules = self._replace(folder=folder, prefix=path + b"/", is_excluded=is_excluded)
        return rules if is_excluded else rules._with_own_file()

    def _excludes(self, path: bytes, is_folder: bool) -> bool:
        if self.is_excluded:
            return True
        for patterns, start in self.lists:
            if (verdict := patterns.excludes(path[start:], is_folder)) is not None:
                return verdict
        return False

    def _allowing(self, name: str) -> "Rules":
        path = self.prefix + os.fsencode(name)
        if not self._excludes(path, is_folder=True):
            return self
        return self._replace(lists=tuple((p.allowing(path[n:]), n) for p, n in self.lists))

    def _with_own_file(self) -> "Rules":
        path = paths.joined(self.folder, IGNORE_FILE)
        try:
            if not stat.S_ISREG((found := os.lstat(path)).st_mode):  # git follows no link here
                return self
            with open_regular(path, found) as file:
                patterns = PatternList(list(parse(file.read())), self.repository.ignores_case)
        except (FileNotFoundError, NotADirectoryError):
            return self
        return self._replace(lists=((patterns, len(self.prefix)), *self.lists))


class Ignoring:
    """The rules as they stand during one push."""

    def __init__(self) -> None:
        self.consulted: set[str] = set()
        """Files outside the walked folders that have a say, or would if they existed."""
        self._rules: dict[str, Rules] = {}

    def rules_in(self, folder: str) -> Rules:
        """For a folder that was named: all but the patterns that would leave it out whole.

        A folder that is in no repository is taken for the top of one.
        """
        if folder not in self._rules:
            above = ((each, git_folder_of(each)) for each in paths.and_parents(folder))
            top, git_folder = next((pair for pair in above if pair[1]), (folder, None))
            rules = _at_top(top, git_folder, self.consulted)
            for name in filter(None, paths.below(folder, top).split("/")):
                self.consulted.add(paths.joined(rules.folder, IGNORE_FILE))
                rules = rules._allowing(name).inside(name)
            self._rules[folder] = rules
        return self._rules[folder]


def _at_top(folder: str, git_folder: Path | None, consulted: set[str]) -> Rules:
    repository = Repository(folder, git_folder, consulted)
    lists = tuple((patterns, 0) for patterns in repository.excludes())
    return Rules(folder, repository, lists=lists)._with_own_file()
