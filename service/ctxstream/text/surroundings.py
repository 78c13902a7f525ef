"""Fits a hit and its neighbours to a budget, keeping the text that is nearest to the match."""

from typing import NamedTuple

from ctxstream.model.replies import Hit, RelatedPassage
from ctxstream.text.signatures import signature_of
from ctxstream.text.snippets import Match, Span, best_range, make_snippet

_ORDER = ("parent", "before", "after")
_FEWEST_CHARS = 30
"""Less of a neighbour than this is of no use."""
_SIDE_SHARE = 4
"""Each side of the match gets a quarter of the room, even if a neighbour must supply the text."""


class Found(NamedTuple):
    """Where the query is in a hit's text."""

    matches: list[Match]
    focus: Span | None = None
    """What a snippet must show, if that is not left to the matches."""


def found_in(hit: Hit) -> Found:
    """As far as a finished hit tells. If its title is a name that matched, it is about that."""
    text, keys = hit["snippet"], dict[str, int]()
    matches = [
        (start, end, keys.setdefault(text[start:end].casefold(), len(keys)), 1)
        for start, end in hit["highlights"]
    ]
    name = hit["title"]
    is_about_name = name.isidentifier() and any(name.casefold() in key for key in keys)
    place = signature_of(name, text, must_be_plain=True) if is_about_name else None
    is_marked = place and any(start < place[1] and end > place[0] for start, end, _, _ in matches)
    return Found(matches, place if is_marked else None)


def size_of(passage: RelatedPassage) -> int:
    return len(passage["title"]) + len(passage["content"])


def with_snippet(hit: Hit, found: Found, chars: int, is_centred: bool = False) -> Hit:
    """The hit, with at most `chars` of its snippet."""
    text = hit["snippet"]
    snippet = make_snippet(text, found.matches, chars, focus=found.focus, is_centred=is_centred)
    cut: Hit = {**hit, "snippet": snippet.text, "highlights": snippet.highlights}
    if "snippet_line" in cut:
        cut["snippet_line"] += text.count("\n", 0, snippet.start)
    return cut


def with_surroundings(hit: Hit, found: Found, room: int, snippet_chars: int) -> Hit:
    """The hit with `room` for its snippet and its related passages, in that order of priority."""
    related, text = hit["related"], hit["snippet"]
    sides = {each["relation"]: each for each in related if _is_running_text(each)}
    first, last = found.focus or best_range(found.matches, min(room, snippet_chars))
    own_chars = {"before": first, "after": len(text) - last}
    kept = {side: _kept_for(each, room, own_chars[side]) for side, each in sides.items()}
    hit = with_snippet(hit, found, min(room - sum(kept.values()), snippet_chars), is_centred=True)
    room -= len(hit["snippet"])
    hit["related"] = those_that_fit([each for each in related if not _is_running_text(each)], room)
    room -= sum(map(size_of, hit["related"]))
    for side, each in sides.items():
        share = room
        if side == "before" and "after" in sides:
            for_after = (room - kept["before"] + kept["after"]) // 2
            share -= min(size_of(sides["after"]), for_after) if for_after > _FEWEST_CHARS else 0
        if size_of(each) > share:
            chars = share - len(each["title"])
            if chars < _FEWEST_CHARS or not _adjoins(hit["snippet"], text, side):
                continue
            each = _nearest_part(each, chars)
        room -= size_of(each)
        hit["related"].append(each)
    hit["related"].sort(key=lambda each: _ORDER.index(each["relation"]))
    return hit


def those_that_fit(passages: list[RelatedPassage], room: int) -> list[RelatedPassage]:
    fitting = []
    for each in passages:
        if size_of(each) <= room:
            room -= size_of(each)
            fitting.append(each)
    return fitting


def _is_running_text(passage: RelatedPassage) -> bool:
    """Whether it is a neighbour of which a part makes sense. A part of a node does not."""
    is_node = "node_id" in passage["location"] or "pointer" in passage["location"]
    return passage["relation"] in ("before", "after") and not is_node


def _kept_for(neighbour: RelatedPassage, room: int, own_chars: int) -> int:
    """`own_chars` is how much the hit's own passage has on that side of the match."""
    wanted = room // _SIDE_SHARE - own_chars
    if wanted < _FEWEST_CHARS or len(neighbour["title"]) > wanted:
        return 0
    return min(len(neighbour["title"]) + wanted, size_of(neighbour), room // 3)


def _adjoins(snippet: str, text: str, side: str) -> bool:
    if side == "before":
        return text.startswith(snippet.removesuffix(" …"))
    return text.endswith(snippet.removeprefix("… "))


def _nearest_part(neighbour: RelatedPassage, chars: int) -> RelatedPassage:
    content, location = neighbour["content"], neighbour["location"].copy()
    edge = len(content) if neighbour["relation"] == "before" else 0
    part = make_snippet(content, [], chars, focus=(edge, edge), is_centred=True)
    line = location.get("line")
    if line and location["end_line"] == line + content.count("\n", 0, -1):  # unlike those of HTML
        location["line"] = line + content.count("\n", 0, part.start)
        location["end_line"] = location["line"] + part.text.count("\n", 0, -1)
    return {**neighbour, "content": part.text, "location": location}
