"""Puts the scanner's events together into whole values again."""

from collections.abc import Iterable
from typing import Any

from ctxstream.formats.json.scanning import Event, Open, Value


def values_of(events: Iterable[Event]) -> list[Any]:
    """The values at the top. Of a repeated key, the last value stays."""
    top: list[Any] = []
    open_containers: list[Any] = [top]
    for event in events:
        if not isinstance(event, Value | Open):
            open_containers.pop()
            continue
        value = event.value if isinstance(event, Value) else {} if event.is_object else []
        if isinstance(outer := open_containers[-1], list):
            outer.append(value)
        else:
            outer[event.key] = value
        if isinstance(event, Open):
            open_containers.append(value)
    return top
