"""A passage's place in words, as the CLI and the agents' tools show it."""

from collections.abc import Iterable

from ctxstream.model.replies import Location, PassageFields


def names_of(passage: PassageFields) -> list[str]:
    """Its trail, and the title of a node or a definition. Other titles are their trails, joined."""
    location, title = passage["location"], passage["title"]
    trail = location.get("trail", [])
    is_joined = title in trail[-1:] or " > " in title or "…" in title
    names = trail if trail and is_joined and "node_id" not in location else [*trail, title]
    return [name for name in names if name]


def places_in(location: Location, kinds: Iterable[str]) -> list[str]:
    """Such as `page 3`, for each of these kinds that it has."""
    return [f"{kind} {location.get(kind)}" for kind in kinds if kind in location]
