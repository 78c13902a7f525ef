"""What a `path` of the ingest tool leads to, only if that lies under an allowed folder."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ctxstream.cli.mcp.globs import Glob, has_wildcard
from ctxstream.client.files import unpacked
from ctxstream.errors import BadRequest, Forbidden
from ctxstream.folders import paths
from ctxstream.folders.contents import open_regular
from ctxstream.tools.backend import OpenFile


class Located(NamedTuple):
    path: str
    """The real path of a regular file, a folder, or the folder in which a glob starts."""
    spelled: str
    """The same as it was given. Empty for a glob that starts with a wildcard."""
    is_folder: bool
    glob: Glob | None = None


class Roots:
    """The allowed folders. A relative path starts at the first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = [os.path.realpath(folder) for folder in folders]
        self._prefixes = tuple(map(paths.as_prefix, self.folders))

    def hold(self, real_path: str) -> bool:
        return real_path.startswith(self._prefixes) or real_path in self.folders

    def locate(self, given: str) -> Located:
        """What exists under this very name is no glob. No error tells what is outside the roots."""
        with self._explaining(given):
            spelled, pattern = self._split(given)
            if not self.hold(path := self._real(spelled)):
                raise self._outside(given)
            mode = os.lstat(path).st_mode
        if stat.S_ISDIR(mode):
            return Located(path, spelled, True, Glob(pattern) if pattern else None)
        if pattern or not stat.S_ISREG(mode):
            kind = "in a folder" if pattern else "a regular file or a folder"
            raise BadRequest("bad_path", f"{given!r} is not {kind}. Name one that is.")
        return Located(path, spelled, False)

    @contextmanager
    def open(self, given: str) -> Iterator[OpenFile]:
        """For an append or a node."""
        if (located := self.locate(given)).is_folder:
            message = "append and node take one file. Leave them out with a folder or a glob."
            raise BadRequest("bad_parameter", message)
        with self._explaining(given):
            file = open_regular(located.path)
        with file, unpacked(Path(given), file) as plain:
            yield OpenFile(plain, os.fstat(file.fileno()).st_size, file.tell)

    def cannot_read(self, given: str, error: Exception) -> BadRequest:
        reason = getattr(error, "strerror", None) or error
        message = f"Cannot read {given!r}: {reason}. A relative path starts at {self.folders[0]}."
        return BadRequest("bad_path", message)

    def _split(self, given: str) -> tuple[str, str]:
        """The start that names something, with its last slash, and the glob that follows it."""
        start = ""
        for name in given.replace(os.sep, "/").split("/"):
            if has_wildcard(name):
                path = self._real(start + name)
                is_on_the_way = any(paths.is_within(folder, path) for folder in self.folders)
                if not (is_on_the_way or (self.hold(path) and os.path.lexists(path))):
                    return start, given[len(start) :].replace(os.sep, "/")
            start += name + "/"
        return given, ""

    def _real(self, spelled: str) -> str:
        return os.path.realpath(Path(self.folders[0], Path(spelled).expanduser()))

    @contextmanager
    def _explaining(self, given: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, RuntimeError) as error:
            raise self.cannot_read(given, error) from None

    def _outside(self, given: str) -> Forbidden:
        return Forbidden(
            "outside_roots",
            f"{given!r} leads outside the allowed roots: {', '.join(self.folders)}. Ask the user to"
            " add its folder with `ctxstream mcp --root`.",
        )
