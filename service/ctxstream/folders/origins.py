"""A document's origin: which file it was made from, by which push, and in what state."""

import json
import os
import socket
import zlib
from functools import cache
from typing import NamedTuple

import orjson

from ctxstream.folders import paths
from ctxstream.formats.passage_text import fits_utf8
from ctxstream.model.file import DecodeErrors
from ctxstream.model.replies import Receipt

_TAG = "file/1"


class Reading(NamedTuple):
    """The options that say how a file is read."""

    format: str | None = None
    encoding: str | None = None
    errors: DecodeErrors | None = None


class Origin(NamedTuple):
    path: str
    """The file's real path."""
    folder: str | None
    """The real path of the folder whose push made the document. None if no folder's did."""
    is_named: bool
    """Whether the file was named outright, so that it stays even if it is ignored."""
    is_name_given: bool
    """Whether the document's name was chosen. A push that chooses none leaves it alone."""
    reading: Reading
    size_bytes: int = 0
    stamp: str = ""
    """Empty if the file's times could not vouch for the bytes that were read."""
    digest: str = ""
    machine: int = 0
    walked_ns: int = 0
    """When the walk that found it began. A file that came later cannot have had a document."""
    glob: tuple[str, str] | None = None
    """The real path of a folder, and the glob that found the file in it."""

    def dump(self) -> str:
        """Not with orjson, which refuses a path that is not UTF-8."""
        folder = self.folder and len(self.folder)
        marks = self.is_named + 2 * self.is_name_given
        state = (self.size_bytes, self.stamp, self.digest, self.machine)
        fields = [_TAG, self.path, folder, marks, *self.reading, *state, self.walked_ns, self.glob]
        return json.dumps(fields, ensure_ascii=not fits_utf8(self.path), separators=(",", ":"))


def origin_of(receipt: Receipt) -> Origin | None:
    """None if the document has none, or one that another program wrote."""
    return load_origin(receipt.get("origin", ""))


def load_origin(text: str) -> Origin | None:
    if not text.startswith(f'["{_TAG}",'):
        return None
    try:
        fields = json.loads(text) if "\\ud" in text else orjson.loads(text)
        _, path, length, marks, format, encoding, errors, *rest, walked_ns, glob = fields
        size, stamp, digest, machine = rest
        folder = None if length is None else path[:length]
        reading = _reading(format, encoding, errors)
        is_absolute = path.startswith("/") or os.path.isabs(path)  # noqa: PTH117
        if "\0" in path or not is_absolute or type(size) is not int:
            return None
        if folder is not None and not (folder and path.startswith(paths.as_prefix(folder))):
            return None
        if type(walked_ns) is not int or (glob and list(map(type, glob)) != [str, str]):
            return None
        glob = (glob[0], glob[1]) if glob and path.startswith(paths.as_prefix(glob[0])) else None
        is_named, is_name_given = bool(marks & 1), bool(marks & 2)
    except (AttributeError, RecursionError, TypeError, ValueError):
        return None
    state = (size, stamp, digest, machine, walked_ns, glob)
    return Origin(path, folder, is_named, is_name_given, reading, *state)


def _reading(format: object, encoding: object, errors: object) -> Reading:
    if format is encoding is errors is None:
        return _USUAL
    if isinstance(format, str | None) and isinstance(encoding, str | None):
        return Reading(format, encoding, "replace" if errors == "replace" else None)
    raise TypeError


_USUAL = Reading()


@cache
def this_machine() -> int:
    """Tells a folder that has moved from one that was never here."""
    return zlib.crc32(os.fsencode(socket.gethostname()))
