"""Where a read or an outline goes on: a letter for its kind, some numbers, and its place."""

import base64
import re
from typing import NamedTuple, TypeVar

import orjson

from ctxstream.errors import BadRequest, Conflict
from ctxstream.model.document import Version
from ctxstream.request.options import Options, OutlineOptions, PlaceOptions, parse_options

OptionsT = TypeVar("OptionsT", PlaceOptions, OutlineOptions)

_PLACE = {"member", "sheet", "page", "cell", "lines", "node", "depth"}
_CURSOR = re.compile(r"([a-z])([0-9a-f]{1,16})((?:-[0-9]{1,19}){1,300})(?:\.([\w-]+))?")


class Position(NamedTuple):
    kind: str
    numbers: tuple[int, ...]


class Part(NamedTuple):
    """Some text, and the position of what follows it."""

    text: str
    next: Position | None


def cursor_at(version: Version, position: Position | None, options: Options) -> str | None:
    if position is None:
        return None
    numbers = (version.node_changes, *position.numbers)
    cursor = f"{position.kind}{version.key:x}-" + "-".join(map(str, numbers))
    if place := options.model_dump(include=_PLACE, exclude_defaults=True):
        cursor += "." + base64.urlsafe_b64encode(orjson.dumps(place)).decode().rstrip("=")
    return cursor


def with_place_of_cursor(options: OptionsT) -> OptionsT:
    """A cursor is enough by itself. A place beside it must be the same."""
    if options.cursor is None:
        return options
    try:
        packed = options.cursor.partition(".")[2]
        place = orjson.loads(base64.urlsafe_b64decode(f"{packed}==")) if packed else {}
        others = options.model_dump(exclude=_PLACE)
        resumed = parse_options(type(options), place | others)
    except (ValueError, TypeError, BadRequest):
        raise _bad_cursor() from None
    given = options.model_dump(include=_PLACE, exclude_unset=True, exclude_none=True)
    if any(getattr(resumed, name) != value for name, value in given.items()):
        raise _bad_cursor()
    return resumed


def position_in(version: Version, cursor: str | None) -> Position | None:
    if cursor is None:
        return None
    if (found := _CURSOR.fullmatch(cursor)) is None:
        raise _bad_cursor()
    node_changes, *numbers = map(int, found[3][1:].split("-"))
    if max(numbers, default=0) >= 2**63:
        raise _bad_cursor()
    if (int(found[2], 16), node_changes) != version.revision:
        raise Conflict(
            "stale_cursor", "The document has changed since that cursor. Start again without it."
        )
    return Position(found[1], tuple(numbers))


def numbers_of(position: Position | None, kind: str, count: int) -> tuple[int, ...]:
    """At least `count` numbers, which are 0 at the start."""
    if position is None:
        return (0,) * count
    if position.kind != kind or len(position.numbers) < count:
        raise _bad_cursor()
    return position.numbers


def _bad_cursor() -> BadRequest:
    return BadRequest(
        "bad_cursor", "Pass the next_cursor of the part before, with the same place or none."
    )
