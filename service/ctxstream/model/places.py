"""A passage's place in words, as the CLI and the agents' tools show it."""

from collections.abc import Iterable

from ctxstream.model.replies import Location, PassageFields


def names_of(passage: PassageFields) -> list[str]:
    """Its trail and its title. Only a node's title is more than its trail, joined."""
    location = passage["location"]
    trail = location.get("trail", [])
    names = trail if trail and "node_id" not in location else [*trail, passage["title"]]
    return [name for name in names if name]


def places_in(location: Location, kinds: Iterable[str]) -> list[str]:
    """Such as `page 3`, for each of these kinds that it has."""
    return [f"{kind} {location.get(kind)}" for kind in kinds if kind in location]
