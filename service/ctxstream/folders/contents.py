"""Opening a file safely, and telling whether it has changed or would be refused."""

import errno
import hashlib
import io
import os
import stat
import time

from ctxstream.formats import recognition
from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import FileSpec

MAX_HASHED_BYTES = 256 * 2**20
"""Hashing a larger file would hold up its upload for seconds. Only its size and times count."""

# The path may be swapped after it was checked: do not follow a link then, or wait on a pipe.
_SAFE_OPEN = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
_SECOND_NS = 10**9
_FINE_GRAIN_NS = _SECOND_NS // 50
_COARSE_GRAIN_NS = 2 * _SECOND_NS
_DIGEST_CHARS = 24
_HOLE = bytes(8)
"""A log that was truncated while it was written starts like this, and is still read."""


def open_regular(path: str, seen: os.stat_result | None = None) -> io.FileIO:
    """Open a real path, with no link on its way. `seen` is an `lstat` that showed it so."""
    file = io.FileIO(path, opener=lambda name, flags: os.open(name, flags | _SAFE_OPEN))
    now = os.fstat(file.fileno())
    is_as_seen = seen is not None and os.path.samestat(seen, now)
    if not (stat.S_ISREG(now.st_mode) and (is_as_seen or os.path.realpath(path) == path)):
        file.close()
        raise OSError(errno.EINVAL, "It is no longer a regular file at this path", path)
    return file


def stamp_of(status: os.stat_result) -> str:
    """Differs after any write, even one that puts the time of modification back."""
    return f"{status.st_size:x}.{status.st_mtime_ns:x}.{status.st_ctime_ns:x}"


def may_be_copy(stamp: str, status: os.stat_result) -> bool:
    """Whether it has the stamp's size and time of modification, which a move keeps."""
    return not stamp or stamp.rpartition(".")[0] == stamp_of(status).rpartition(".")[0]


def tick_ns_of(status: os.stat_result) -> int:
    """The longest that the clock of the file's file system may stand still."""
    return _FINE_GRAIN_NS if status.st_mtime_ns % _SECOND_NS else _COARSE_GRAIN_NS


def settled_stamp_of(status: os.stat_result) -> str:
    """For a file that is about to be read. Empty if a write might leave its stamp as it is.

    That is so within a tick of the file system's clock, and in /proc, where every size is 0.
    """
    changed_ns = max(status.st_ctime_ns, status.st_mtime_ns if os.name == "nt" else 0)
    is_settled = status.st_size and time.time_ns() - changed_ns > tick_ns_of(status)
    return stamp_of(status) if is_settled else ""


def digest_of(content: bytes | io.FileIO) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()[:_DIGEST_CHARS]
    content.seek(0)
    return hashlib.file_digest(content, "sha256").hexdigest()[:_DIGEST_CHARS]


def may_be_binary(head: bytes) -> bool:
    return 0 in head and not head.startswith(_HOLE)


def refuse_binary(head: bytes, spec: FileSpec) -> None:
    """Raise what the server would for a binary file that starts like this, to spare the upload."""
    if recognition.shows_whole_file(spec, head):
        return
    if FORMATS[recognition.format_of(spec, head)].kind == "streamed":
        recognition.refuse_as_text(head)
        recognition.refuse_zero_bytes(head, spec.encoding)
