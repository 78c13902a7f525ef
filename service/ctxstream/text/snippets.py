"""Chooses a snippet: the part of a passage that best shows why it was found."""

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
        start, end = _window(content, *_best_range(matches, room), room)
        opening = "… " if start and is_marked else ""
        closing = " …" if end < len(content) and is_marked else ""

    shift = len(opening) - start
    highlights: list[list[int]] = []
    for low, high, key, _ in matches:
        if low >= end:
            break
        if high > start and key >= 0:
            low, high = max(low, start) + shift, min(high, end) + shift
            if highlights and low <= highlights[-1][1]:
                highlights[-1][1] = max(high, highlights[-1][1])
            else:
                highlights.append([low, high])
    return Snippet(opening + content[start:end] + closing, highlights, start)


def _best_range(matches: list[Match], room: int) -> tuple[int, int]:
    """The range within `room` whose distinct matches are worth most. Ties go to the shortest."""
    best, best_worth, best_size = slice(0), 0, 0
    held: dict[int, int] = {}
    first = total = 0
    for last, (_, end, key, worth) in enumerate(matches):
        held[key] = held.get(key, 0) + 1
        if held[key] == 1:
            total += worth
        while True:
            start, _, key, worth = matches[first]
            if first == last or (held[key] == 1 and end - start <= room):
                break
            first += 1
            held[key] -= 1
            if not held[key]:
                total -= worth
        if total > best_worth or (total == best_worth and end - start < best_size):
            best, best_worth, best_size = slice(first, last + 1), total, end - start
    chosen = matches[best]
    return (chosen[0][0], max(match[1] for match in chosen)) if chosen else (0, 0)


def _window(content: str, first: int, last: int, room: int) -> tuple[int, int]:
    """Widen a range to `room`, to whole lines where they fit and else to whole words."""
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
