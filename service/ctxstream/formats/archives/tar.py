"""A tar archive: each member by its own format. Any compression has been undone before."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import IO, cast

from ctxstream.formats.archives.members import is_system_file, not_a_file
from ctxstream.formats.protocol import WholeFile
from ctxstream.formats.refusals import damaged
from ctxstream.model.passage import Passage


def read(file: WholeFile) -> Iterator[Passage]:
    with tarfile.open(fileobj=file.data, mode="r:", encoding="utf-8") as archive:
        for entry in archive:
            file.note_progress()
            if entry.issparse():  # its holes take no room in the archive
                file.count_unpacked(entry.size)
        _require_end_mark(file.data, archive.offset)
        for entry in archive:
            if entry.isdir() or is_system_file(entry.name):
                continue
            if entry.isfile():
                yield from file.read_member(entry.name, partial(_open, archive, entry))
            else:
                file.skip(entry.name, not_a_file())


def _open(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    return cast(IO[bytes], archive.extractfile(entry))


def _require_end_mark(data: IO[bytes], offset: int) -> None:
    """`tarfile` takes a cut or a damaged header for the archive's end, and says nothing."""
    data.seek(offset)
    if data.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise damaged("tar archive", f"it breaks off at byte {offset}")
