"""Opening a file for the ingest tool, only if it lies under an allowed folder."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ctxstream.client.files import unpacked
from ctxstream.errors import BadRequest, Forbidden
from ctxstream.tools.backend import OpenFile

# The path may be swapped after it was checked: do not follow a link then, or wait on a pipe.
_SAFE_OPEN = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Roots:
    """The allowed folders. A relative path starts at the first."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = [folder.resolve() for folder in folders]

    @contextmanager
    def open(self, given: str) -> Iterator[OpenFile]:
        with self._open(given) as file, unpacked(Path(given), file) as plain:
            yield OpenFile(plain, os.fstat(file.fileno()).st_size, file.tell)

    def _open(self, given: str) -> IO[bytes]:
        try:
            path = Path(os.path.realpath(self._folders[0] / Path(given).expanduser()))
            if not any(path.is_relative_to(folder) for folder in self._folders):
                raise self._outside(given)
            if not stat.S_ISREG(path.lstat().st_mode):
                raise BadRequest("bad_path", f"{given!r} is not a regular file. Name one file.")
            return open(path, "rb", 0, opener=lambda name, flags: os.open(name, flags | _SAFE_OPEN))
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise BadRequest(
                "bad_path",
                f"Cannot read {given!r}: {reason}. A relative path starts at {self._folders[0]}.",
            ) from None

    def _outside(self, given: str) -> Forbidden:
        allowed = ", ".join(map(str, self._folders))
        return Forbidden(
            "outside_roots",
            f"{given!r} leads outside the allowed roots: {allowed}. Ask the user to add its folder"
            " with `ctxstream mcp --root`.",
        )
