"""Merging the values that a gateway request may give in several places and by several names."""

from collections.abc import Iterable, Mapping
from typing import Any

from ctxstream.errors import BadRequest
from ctxstream.request.modes import choose_mode, mode_named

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


def take_modes(place: Json) -> list[Any]:
    """Take out each key that names the mode. An object that holds nothing else goes with it."""
    modes = [place.pop("mode", None)]
    for name, key in (("metadata", "context-mode"), ("context_spec", "mode")):
        if isinstance(holder := place.get(name), dict) and key in holder:
            modes.append(holder[key])
            place[name] = {other: value for other, value in holder.items() if other != key}
            if not place[name]:
                del place[name]
    return [mode for mode in modes if mode is not None]


def selection_in(places: Iterable[Mapping[str, Any]], mode: str | None) -> list[str]:
    """The layers that `metadata.selectedLayerId` names, if the mode uses a selection."""
    if "under" not in mode_named(mode).needs:
        return []
    about = (each for place in places if isinstance(each := place.get("metadata"), dict))
    found = merged(*({"selectedLayerId": each.get("selectedLayerId")} for each in about))
    selected = found.get("selectedLayerId") or []
    return selected if isinstance(selected, list) else [selected]


def _set_once(values: Json, name: str, value: object) -> None:
    if values.setdefault(name, value) != value:
        raise BadRequest("bad_parameter", f"There are two different values for {name}. Send one.")
