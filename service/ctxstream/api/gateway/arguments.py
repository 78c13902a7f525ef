"""Merging the values that a gateway request may give in several places and by several names."""

from collections.abc import Mapping
from typing import Any

from ctxstream.errors import BadRequest
from ctxstream.request.modes import choose_mode

Json = dict[str, Any]

_OUR_NAMES = {"query": "q", "limit": "k"}


def with_our_names(values: Mapping[str, Any]) -> Json:
    """The values, with the gateway's `query` and `limit` renamed to `q` and `k`."""
    renamed: Json = {}
    for name, value in values.items():
        if value is not None:
            _set_once(renamed, _OUR_NAMES.get(name, name), value)
    return renamed


def merged(*places: Mapping[str, Any]) -> Json:
    """The values of all places together. Raises if two of them disagree."""
    together: Json = {}
    for place in places:
        for name, value in place.items():
            if name != "mode" and value is not None:
                _set_once(together, name, value)
    if mode := choose_mode(*(place.get("mode") for place in places)):
        together["mode"] = mode
    return together


def _set_once(values: Json, name: str, value: object) -> None:
    if values.setdefault(name, value) != value:
        raise BadRequest("bad_parameter", f"There are two different values for {name}. Send one.")
