"""What an object sent to /mcp/tool/execute says: a chunk, and where it goes. Rules only."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ctxstream.errors import BadRequest
from ctxstream.request.modes import choose_mode

Json = dict[str, Any]

_PLAIN_NAMES = {"query": "q", "limit": "k"}
_DIRECTIONS = ("session", "document", "query", "q")
_ENVELOPE_DIRECTIONS = (*_DIRECTIONS, "limit", "k")


class Envelope(NamedTuple):
    chunk: Json
    directions: Json
    """`session`, `document`, `q`, `k` and `mode`, as far as they were given."""


def plain_names(values: Mapping[str, Any]) -> Json:
    """With `q` and `k` for the gateway's `query` and `limit`."""
    plain: Json = {}
    for name, value in values.items():
        if value is not None:
            _set_once(plain, _PLAIN_NAMES.get(name, name), value)
    return plain


def unwrap(fields: Json) -> Envelope:
    """Takes `{"context": {...}, ...}` and a bare chunk alike."""
    is_wrapped = isinstance(fields.get("context"), dict)
    outer = dict(fields)
    inner = dict(outer.pop("context")) if is_wrapped else {}
    modes = [place.pop("mode", None) for place in (outer, inner)]
    directions = agreed(
        _taken(outer, _ENVELOPE_DIRECTIONS if is_wrapped else _DIRECTIONS),
        _taken(inner, _DIRECTIONS),
        *({"mode": mode} for mode in modes if mode is not None),
    )
    return Envelope(outer | inner, directions)


def agreed(*places: Mapping[str, Any]) -> Json:
    """What all the places say together, if none contradicts another."""
    together: Json = {}
    for place in places:
        for name, value in place.items():
            if name != "mode" and value is not None:
                _set_once(together, name, value)
    if mode := choose_mode(*(place.get("mode") for place in places)):
        together["mode"] = mode
    return together


def require_same(later: Json, settled: Json) -> None:
    """A later object may repeat what the first one settled, and add nothing to it."""
    if late := agreed(settled, later).keys() - settled.keys():
        raise BadRequest("bad_parameter", f"Give {min(late)} in the first object or in the URL.")


def _taken(fields: Json, names: tuple[str, ...]) -> Json:
    return plain_names({name: fields.pop(name) for name in names if name in fields})


def _set_once(values: Json, name: str, value: object) -> None:
    if values.setdefault(name, value) != value:
        raise BadRequest("bad_parameter", f"There are two different values for {name}. Send one.")
