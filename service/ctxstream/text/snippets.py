"""The piece of a passage that shows why it was found."""

from typing import NamedTuple

from ctxstream.text.highlights import Match

SNIPPET_CHARS = 300
_LEAD_CHARS = 60
_WORD_CHARS = 24


class Snippet(NamedTuple):
    text: str
    highlights: list[list[int]]
    start: int
    """Where it begins in the passage."""


def make_snippet(content: str, matches: list[Match], max_chars: int = SNIPPET_CHARS) -> Snippet:
    """At most `max_chars` round the best of the sorted matches, with "…" where text was cut."""
    start, end = 0, len(content)
    opening = closing = ""
    if end > max_chars:
        is_marked = max_chars > 20
        room = max_chars - 4 if is_marked else max_chars
        start, end = _window(content, *_best_stretch(matches, room), room)
        opening = "… " if start and is_marked else ""
        closing = " …" if end < len(content) and is_marked else ""

    shift = len(opening) - start
    highlights: list[list[int]] = []
    for match in matches:
        if match.is_shown and match.start < end and match.end > start:
            low, high = max(match.start, start) + shift, min(match.end, end) + shift
            if highlights and low <= highlights[-1][1]:
                highlights[-1][1] = max(high, highlights[-1][1])
            else:
                highlights.append([low, high])
    return Snippet(opening + content[start:end] + closing, highlights, start)


def _best_stretch(matches: list[Match], room: int) -> tuple[int, int]:
    """The shortest stretch that fits and holds the most of the query, the first such."""
    best, best_rank = (0, 0), (0.0, 0)
    latest: dict[int, Match] = {}
    for match in matches:
        latest[match.key] = match
        start, end, worth = match.start, match.end, 0.0
        for other in latest.values():
            if other is match or match.end - other.start <= room:
                start, end, worth = (
                    min(start, other.start),
                    max(end, other.end),
                    worth + other.worth,
                )
        if (worth, start - end) > best_rank:
            best, best_rank = (start, end), (worth, start - end)
    return best


def _window(content: str, first: int, last: int, room: int) -> tuple[int, int]:
    """Widen a stretch to `room`, to whole lines where they fit and else to whole words."""
    spare = max(room - (last - first), 0)
    start = content.rfind("\n", 0, first) + 1
    if first - start > spare - min(_LEAD_CHARS, spare // 2, len(content) - last):
        start = first - min(max(_LEAD_CHARS, spare - len(content) + last), spare // 2)
        start = content.find(" ", start, min(start + _WORD_CHARS, first)) + 1 or start
    end = start + room
    if end >= len(content):
        return start, len(content)
    line_end = content.rfind("\n", max(last, start + room // 2), end + 1)
    word_end = content.rfind(" ", max(last, end - _WORD_CHARS), end + 1)
    return start, next((cut for cut in (line_end, word_end) if cut > start), end)
