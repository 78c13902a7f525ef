"""A hit or a passage with its long fields cut. Ids and names of documents stay whole. No I/O."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from ctxstream.model.replies import FullPassage, Hit, Location, PassageFields
from ctxstream.text.surroundings import found_in, with_snippet
from ctxstream.tools.budget import clipped, data_chars, end_of
from ctxstream.tools.rows import without_middle

FEWEST_CHARS = 40
"""No snippet or content is cut shorter than this, since it would be useless."""
MAX_LABEL_CHARS = 200
BULKY_META_CHARS = 500

PassageT = TypeVar("PassageT", bound=PassageFields)


def short_hit(hit: Hit, chars: int, is_centred: bool = False) -> Hit:
    """The snippet is cut round its highlights, and related passages and context are left out."""
    short = _with_short_labels(with_snippet(hit, found_in(hit), chars, is_centred), chars)
    short.pop("title_highlights", None)
    if "related" in short:
        short["related"] = []
    if "before" in short:
        short = with_context(short, 0)
    if "pattern" in short:
        short["pattern"] = without_middle(short["pattern"], chars)
    return short


def with_context(hit: Hit, lines: int) -> Hit:
    """With at most so many of the nearest lines on each side."""
    return {**hit, "before": hit["before"][-lines:] if lines else [], "after": hit["after"][:lines]}


def bare_pattern(hit: Hit, session: str | None) -> Hit:
    """A hit by pattern without its example, unless that is its only entry.

    Whole, few would fit an answer. `first` and `last` name their session unless it is `session`.
    """
    bare: dict[str, Any] = {
        "pattern_id": hit["pattern_id"],
        "count": hit["count"],
        "pattern": without_middle(hit["pattern"]),
    }
    if hit["count"] == 1:
        bare["snippet"] = without_middle(hit["snippet"])
    for name, end in (("first", hit["first"]), ("last", hit["last"])):
        bare[name] = {**end, "location": _short_location(end["location"], FEWEST_CHARS)}
        if end["session"] == session:
            del bare[name]["session"]
    return cast(Hit, bare)


def short_passage(passage: FullPassage, chars: int) -> FullPassage:
    short = _with_short_labels(passage, chars)
    short["content"] = passage["content"][:chars]
    short.pop("annotations", None)
    short.pop("syntax_tree", None)
    return short


def fields_cut(whole: Mapping[str, Any], short: Mapping[str, Any]) -> list[str]:
    following_the_text = ("highlights", "title_highlights", "snippet_line")
    return [key for key in whole if short.get(key) != whole[key] and key not in following_the_text]


def _with_short_labels(passage: PassageT, chars: int) -> PassageT:
    short = passage.copy()
    short["title"] = clipped(passage["title"], min(chars, MAX_LABEL_CHARS))
    short["location"] = _short_location(passage["location"], min(chars, MAX_LABEL_CHARS))
    if "file_path" in short:
        short["file_path"] = end_of(short["file_path"], MAX_LABEL_CHARS)
    if data_chars(passage["meta"]) > min(chars, BULKY_META_CHARS):
        short["meta"] = {}
    return short


def _short_location(location: Location, trail_chars: int) -> Location:
    """A pointer or a node id is of use only whole, so only one of unusual length is cut."""
    short = location.copy()
    if "pointer" in short:
        short["pointer"] = end_of(short["pointer"], MAX_LABEL_CHARS)
    if "node_id" in short:
        short["node_id"] = end_of(short["node_id"], MAX_LABEL_CHARS)
    if data_chars(trail := location.get("trail", [])) > trail_chars:
        while data_chars(["…", *trail]) > trail_chars:
            trail = trail[1:]
        short["trail"] = ["…", *trail]
    return short
