"""What a failure of SQLite, or of the disk below it, means to a user."""

import errno
import os

import apsw

from ctxstream.errors import CtxstreamError, Damaged, DiskFull, Unavailable
from ctxstream.store.protocol import too_slow


class StorageFailed(Unavailable):
    """The disk refused for a reason other than space. Trying again does not help by itself."""


CANNOT_WRITE = (DiskFull, StorageFailed)


def sqlite_failure(error: apsw.Error, system_errno: int) -> CtxstreamError | None:
    """The error to report, or None for a bug in our own SQL.

    `system_errno` is the operating system's error from the connection's last I/O.
    """
    if isinstance(error, apsw.CorruptError):
        return damaged()
    if isinstance(error, apsw.InterruptError):
        return too_slow()
    if isinstance(error, apsw.FullError):
        return disk_failure(errno.ENOSPC)
    if isinstance(error, apsw.ReadOnlyError):
        return disk_failure(errno.EROFS)
    if isinstance(error, apsw.IOError | apsw.CantOpenError):
        return disk_failure(system_errno)
    return None


def damaged() -> Damaged:
    return Damaged(
        "database_damaged",
        "The database file is damaged. Run `ctxstream rebuild`, and if that fails too,"
        " restore a backup.",
    )


def disk_failure(number: int | None) -> DiskFull | StorageFailed:
    if number == errno.ENOSPC:
        return DiskFull(
            "disk_full", "The database's disk is full. Free some space, then try again."
        )
    if number == errno.EDQUOT:
        return DiskFull(
            "disk_full", "The server's disk quota is used up. Free some space, or raise the quota."
        )
    if number == errno.EFBIG:
        return DiskFull(
            "file_size_limit",
            "The database has reached the server's limit on a file's size. Raise the limit (ulimit"
            " -f, or systemd's LimitFSIZE), or move it to a file system for larger files.",
        )
    if number in (errno.EROFS, errno.EACCES, errno.EPERM):
        return StorageFailed(
            "database_read_only",
            "The database is read-only. Let the server's user write to the file, to any -wal and"
            " -shm file beside it, and to their folder.",
        )
    reason = os.strerror(number or errno.EIO)
    return StorageFailed(
        "storage_failed", f"The database's disk failed ({reason}). See the system's log."
    )
