"""Which files may be read without the agent naming them. Any writer can make an origin up."""

import os

from ctxstream.cli.mcp.roots import Roots
from ctxstream.folders import paths
from ctxstream.folders.ignoring import Ignoring
from ctxstream.folders.origins import Origin, this_machine
from ctxstream.folders.walk import Root, Walk


class Permission:
    def __init__(self, roots: Roots) -> None:
        self.roots = roots
        self._named: set[str] = set()
        """The real paths of the files and folders that the agent itself has ingested."""
        self._ignoring = Ignoring()

    def read_rules_anew(self) -> None:
        self._ignoring = Ignoring()

    def name(self, path: str) -> None:
        self._named.add(path)

    def concerns_us(self, origin: Origin) -> bool:
        """Whether the file may be looked at. Another machine's may have the same path as ours."""
        path = origin.path
        if not self.roots.hold(path) or os.path.normpath(path) != path:
            return False
        return origin.machine == this_machine() or paths.is_within_any(path, self._named)

    def allows(self, path: str, is_folder: bool = False) -> bool:
        """Whether it was named, or a walk of a root or of a named folder would take it."""
        starts = (p for p in paths.and_parents(path) if p in self._named or p in self.roots.folders)
        return any(
            Walk(Root(start), self._ignoring).reaches(start, path, is_folder) for start in starts
        )
