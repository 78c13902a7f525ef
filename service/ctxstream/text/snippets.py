"""Chooses a snippet: the part of a passage that best shows why it was found."""

from typing import NamedTuple

Match = tuple[int, int, int, int]
"""Start, end, key and worth, which is how much the match counts in the choice of a snippet.

All matches of one part of the query share a key. A negative key marks a good place for a snippet
that is not highlighted.
"""

Span = tuple[int, int]

SNIPPET_CHARS = 300
_LEAD_CHARS = 60
_WORD_CHARS = 24


class Snippet(NamedTuple):
    text: str
    highlights: list[list[int]]
    start: int
    """Where it begins in the passage."""


def make_snippet(
    content: str,
    matches: list[Match],
    max_chars: int = SNIPPET_CHARS,
    *,
    focus: Span | None = None,
    is_centred: bool = False,
) -> Snippet:
    """At most `max_chars` round `focus`, or else the best of the sorted matches.

    It starts on that line, unless it `is_centred`. "…" marks where text was cut, though not before
    an indented line or the focus's own, which would then be out of line with the next.
    """
    start, end = 0, len(content)
    opening = closing = ""
    if end > max_chars:
        is_marked = max_chars > 20
        room = max_chars - 4 if is_marked else max_chars
        first, last = focus or best_range(matches, room)
        start = (_centred_start if is_centred else _start)(content, first, last, room)
        end = _end(content, start, last, room)
        unmarked = "\n" if focus and not is_centred else ("\n ", "\n\t")
        is_cut = start and not content.startswith(unmarked, start - 1)
        opening = "… " if is_cut and is_marked else ""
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


def best_range(matches: list[Match], room: int) -> Span:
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


# These widen a range to `room`, to whole lines where they fit and else to whole words.


def _start(content: str, first: int, last: int, room: int) -> int:
    spare = max(room - (last - first), 0)
    start = content.rfind("\n", 0, first) + 1
    if first - start > spare - min(_LEAD_CHARS, spare // 2, len(content) - last):
        start = first - min(max(_LEAD_CHARS, spare - len(content) + last), spare // 2)
        start = _next_word(content, start, first)
    return start


def _centred_start(content: str, first: int, last: int, room: int) -> int:
    spare = max(room - (last - first), 0)
    start = first - max(spare // 2, spare - len(content) + last)
    if start <= 0:
        return 0
    line = content.find("\n", start - 1, (start + first) // 2) + 1
    return line or _next_word(content, start, first)


def _next_word(content: str, start: int, first: int) -> int:
    return content.find(" ", start, min(start + _WORD_CHARS, first)) + 1 or start


def _end(content: str, start: int, last: int, room: int) -> int:
    end = start + room
    if end >= len(content):
        return len(content)
    line_end = content.rfind("\n", max(last, start + room // 2), end + 1)
    word_end = content.rfind(" ", max(last, end - _WORD_CHARS), end + 1)
    return next((cut for cut in (line_end, word_end) if cut > start), end)
