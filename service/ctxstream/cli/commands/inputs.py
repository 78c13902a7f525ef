"""Turning the paths on a command line into files to read."""

import glob
import os
import sys
from pathlib import Path
from typing import IO, NamedTuple

from ctxstream.client.files import is_compressed

STDIN = "-"


class Input(NamedTuple):
    path: str
    name: str
    """The name of the document that it becomes."""

    @property
    def source(self) -> str | IO[bytes]:
        # Unbuffered: Python aborts at exit if a thread is still waiting inside a buffered stdin.
        return os.fdopen(0, "rb", buffering=0, closefd=False) if self.path == STDIN else self.path

    @property
    def label(self) -> str:
        return "standard input" if self.path == STDIN else self.path

    @property
    def size_bytes(self) -> int | None:
        path = Path(self.path)
        return None if self.path == STDIN or is_compressed(path) else path.stat().st_size


def expanded(path: str) -> list[str]:
    """Expand `~`, variables and wildcards on Windows, whose shells leave that to the program."""
    if sys.platform == "win32" and not os.path.lexists(path):
        path = os.path.expandvars(os.path.expanduser(path))  # noqa: PTH111 - names stay as given
        return sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207
    return [path]


def require_present(path: str) -> None:
    if path != STDIN:
        os.stat(path)  # noqa: PTH116 - Path("") would be the current folder


def is_stream(path: str) -> bool:
    """Whether it is a pipe, a device or an open descriptor, and so no file to come back to."""
    if path in (STDIN, "/dev/stdin") or path.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    return not ((real := Path(path).resolve()).is_file() or real.is_dir())
