"""Cursors and `context_ref`: opaque strings that encode all they mean, so none is stored."""

import base64
import re
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from ctxstream.errors import BadRequest
from ctxstream.lines.top import Bookmark
from ctxstream.model.passage import PassageId
from ctxstream.request.options import MAX_K

_REF_START, _LINE_START, _CORRECTED_START = "r", "l", "c"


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


def with_correction(cursor: str, typed: str, corrected: str) -> str:
    """The cursor of a corrected search. Its later pages keep the correction, whatever arrives."""
    pairs = enumerate(zip(typed.split(" "), corrected.split(" "), strict=True))
    changes = orjson.dumps([(at, new) for at, (old, new) in pairs if old != new])
    return f"{_CORRECTED_START}{_encoded(changes)}.{cursor}"


def has_correction(cursor: str | None) -> bool:
    return (cursor or "").startswith(_CORRECTED_START)


def correction_in(cursor: str, typed: str) -> tuple[str, str]:
    """The corrected query and the plain cursor that `with_correction` was given."""
    changes, _, plain = cursor[1:].partition(".")
    pieces = typed.split(" ")
    try:
        for at, new in orjson.loads(base64.urlsafe_b64decode(changes + "==")):
            pieces[at] = new
        corrected = " ".join(pieces)
    except (TypeError, ValueError, IndexError):
        raise bad_cursor() from None
    if not (plain and corrected and corrected.count(" ") == typed.count(" ")):
        raise bad_cursor()
    return corrected, plain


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
