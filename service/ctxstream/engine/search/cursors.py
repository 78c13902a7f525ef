"""Cursors and `context_ref`: opaque strings that encode all they mean, so none is stored."""

import base64
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import orjson

from ctxstream.errors import BadRequest
from ctxstream.lines.top import Bookmark
from ctxstream.model.passage import PassageId
from ctxstream.request.options import MAX_K, SearchOptions
from ctxstream.text.words import MAX_TERM_CHARS

_REF_START, _LINE_START, _CORRECTED_START = "r", "l", "c"
_CHECKSUM_BYTES = 4
_MAX_CORRECTION_BYTES = 8192
_RAW_DEFLATE = -zlib.MAX_WBITS


def context_ref(ids: Iterable[PassageId]) -> str:
    """Encode passage ids, grouped by version: `r~1f3a_4-17.2~9c07_0`."""
    by_version: dict[str, list[str]] = {}
    for each in ids:
        version, _, place = str(each).partition(".")
        by_version.setdefault(version, []).append(place)
    return "~".join([_REF_START, *(f"{v}_{'-'.join(places)}" for v, places in by_version.items())])


def referenced_ids(ref: str) -> tuple[PassageId, ...]:
    start, *groups = ref.split("~")
    pairs = (group.partition("_") for group in groups)
    ids = [PassageId.parse(f"{v}.{place}") for v, _, places in pairs for place in places.split("-")]
    if start != _REF_START or None in ids or len(ids) > MAX_K:
        raise BadRequest("bad_context_ref", "Pass the context_ref of an earlier answer, unchanged.")
    return tuple(filter(None, ids))


def page_cursor(offset: int, as_of_us: int | None = None) -> str:
    """`as_of_us` is for a blend: its weights depend on the time, so all pages use the first's."""
    return f"p{offset}" + (f"t{as_of_us}" if as_of_us else "")


def page_start(cursor: str | None) -> tuple[int, int | None]:
    """The offset and the `as_of_us` in a page cursor."""
    match = re.fullmatch(r"p([0-9]{1,9})(?:t([0-9]{1,18}))?", cursor or "p0")
    if match is None:
        raise bad_cursor()
    return int(match[1]), int(match[2]) if match[2] else None


class LineCursor(NamedTuple):
    """Where a page by line ended."""

    bookmark: Bookmark
    listing: int = 0
    """The number of the listing that has the next hits, and where they are in it."""
    row: int = 0

    def __str__(self) -> str:
        packed = orjson.dumps([*self.bookmark, *(self[1:] if self.listing else ())])
        return _LINE_START + _encoded(packed)


def is_line_cursor(cursor: str) -> bool:
    return cursor.startswith(_LINE_START)


def line_cursor(cursor: str) -> LineCursor:
    try:
        value, *numbers = orjson.loads(base64.urlsafe_b64decode(cursor[1:] + "=="))
        if is_line_cursor(cursor) and all(type(n) is int and 0 <= n < 2**63 for n in numbers):
            return LineCursor(Bookmark(value, *numbers[:3]), *numbers[3:])
    except (TypeError, ValueError):
        pass
    raise bad_cursor()


def with_correction(cursor: str, options: SearchOptions, real_words: Mapping[str, str]) -> str:
    """The cursor of a corrected search. Its later pages keep the correction, whatever arrives.

    It has each replacement once. Those are mostly bits of the query, so that is their dictionary.
    """
    query = _query_bytes(options)
    deflater = zlib.compressobj(wbits=_RAW_DEFLATE, zdict=query)
    words = " ".join(word for pair in real_words.items() for word in pair)
    packed = deflater.compress(words.encode()) + deflater.flush()
    return f"{_CORRECTED_START}{_encoded(_checksum(query + packed) + packed)}.{cursor}"


def has_correction(cursor: str | None) -> bool:
    return (cursor or "").startswith(_CORRECTED_START)


def correction_in(options: SearchOptions) -> tuple[dict[str, str], str]:
    """The real words and the plain cursor that `with_correction` was given for the same query."""
    encoded, _, plain = (options.cursor or "")[1:].partition(".")
    query = _query_bytes(options)
    try:
        data = base64.urlsafe_b64decode(encoded + "==")
        packed = data[_CHECKSUM_BYTES:]
        if plain and data.startswith(_checksum(query + packed)):
            inflater = zlib.decompressobj(_RAW_DEFLATE, query)
            words = inflater.decompress(packed, _MAX_CORRECTION_BYTES).decode().split(" ")
            if inflater.eof and max(map(len, words)) <= MAX_TERM_CHARS:
                return dict(zip(words[::2], words[1::2], strict=True)), plain
    except (ValueError, zlib.error):
        pass
    raise BadRequest(
        "bad_cursor", "Pass the next_cursor of the page before, unchanged, with its q and syntax."
    )


def _query_bytes(options: SearchOptions) -> bytes:
    return f"{options.syntax} {options.q}".encode(errors="replace")


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "big")


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def name_cursor(name: str) -> str:
    """The cursor of a listing that goes on after this name. `name_after` decodes it."""
    return base64.b16encode(name.encode()).decode().lower()


def name_after(cursor: str | None) -> str:
    try:
        return base64.b16decode(cursor or "", casefold=True).decode()
    except ValueError:
        raise bad_cursor() from None


def bad_cursor() -> BadRequest:
    return BadRequest("bad_cursor", "Pass the next_cursor of the page before, unchanged.")
