"""A zip archive: each member by its own format, in the order of the archive's directory."""

import stat
from collections.abc import Iterator
from functools import partial
from zipfile import ZipInfo

import webencodings

from ctxstream.formats.archives.containers import is_locked
from ctxstream.formats.archives.members import is_system_file, not_a_file
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import encrypted
from ctxstream.model.passage import Passage

_NAME_IS_UTF8 = 0x800
_MADE_ON_UNIX = 3


def read(file: WholeFile) -> Iterator[Passage]:
    archive = file.open_zip()
    for entry in archive.infolist():
        path = _path_of(entry, file.spec.encoding)
        if path.endswith("/") or is_system_file(path):
            continue
        if is_locked(entry):
            file.skip(path, encrypted("member", "Unpack it with its password, and send that."))
        elif stat.S_ISLNK(entry.external_attr >> 16):
            file.skip(path, not_a_file())
        else:
            yield from file.read_member(path, partial(archive.open, entry))


def _path_of(entry: ZipInfo, encoding: str) -> str:
    """`zipfile` reads a name without the UTF-8 flag as DOS did, but Unix tools write UTF-8 there.

    Windows writes its own code page, which `encoding=` can name.
    """
    path, encoding = entry.filename, "utf-8" if encoding.startswith("utf-16") else encoding
    if not entry.flag_bits & _NAME_IS_UTF8 and (
        entry.create_system == _MADE_ON_UNIX or encoding != "utf-8"
    ):
        path = webencodings.decode(entry.orig_filename.encode("cp437"), encoding)[0]
    return path.replace("\\", "/")
