"""Turning the paths on a command line into files to read, and files to skip."""

import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from ctxstream.client.files import is_compressed
from ctxstream.client.sources import fresh_name

STDIN = "-"


class Input(NamedTuple):
    path: str
    name: str
    """The name of the document that it becomes."""
    is_in_folder: bool = False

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


class Skipped(NamedTuple):
    path: str
    reason: str
    is_failure: bool = False


def expanded(path: str) -> list[str]:
    """Expand `~`, variables and wildcards on Windows, whose shells leave that to the program."""
    if sys.platform == "win32" and not os.path.lexists(path):
        path = os.path.expandvars(os.path.expanduser(path))  # noqa: PTH111 - names stay as given
        return sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207
    return [path]


def require_present(path: str) -> None:
    if path != STDIN:
        os.stat(path)  # noqa: PTH116 - Path("") would be the current folder


def inputs_at(path: str, name: str | None) -> Iterator[Input | Skipped]:
    """The file, or a folder's files. In their documents' names, `name` replaces `path`."""
    if path == STDIN:
        yield Input(path, name or fresh_name("stdin"))
    elif Path(path).is_dir():
        yield from _walk(path, name or path)
    else:
        yield Input(path, name or path)


def _walk(folder: str, name: str) -> Iterator[Input | Skipped]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        yield Skipped(folder, f"{error.strerror}.", is_failure=True)
        return
    for entry in entries:
        entry_name = f"{name.rstrip('/' + os.sep)}/{entry.name}"
        if entry.name.startswith((".", "~$")):  # Office hides a `~$` file beside each open one
            yield Skipped(entry.path, "It is hidden. Name it to push it.")
        elif entry.is_symlink():
            yield Skipped(entry.path, "It is a symbolic link. Name it to push it.")
        elif entry.is_dir():
            yield from _walk(entry.path, entry_name)
        elif entry.is_file():
            yield Input(entry.path, entry_name, is_in_folder=True)
        else:
            yield Skipped(entry.path, "It is not a regular file.")
