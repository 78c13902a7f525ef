"""The titles of passages: their greatest length, and the trail of headings that makes one."""

from typing import Any

MAX_TITLE_CHARS = 256
TRAIL_SEPARATOR = " > "
_MAX_FIRST_CHARS = 160


def shortened(text: str, max_chars: int = MAX_TITLE_CHARS) -> str:
    """`text` if it fits; else its start and an ellipsis, cut at a space where one is near."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max_chars // 2, max_chars)
    return text[: space if space > 0 else max_chars - 1] + "…"


def shortened_path(path: str, max_chars: int) -> str:
    """A long path keeps its end, which has the file's name and type."""
    return path if len(path) <= max_chars else f"…{path[1 - max_chars :]}"


class HeadingTrail:
    """The headings above the place being read, as a title such as `Guide > Setup > Linux`."""

    def __init__(self) -> None:
        self.title = ""
        self.heading: list[Any] | None = None
        """The innermost one, as `Passage.heading` has it."""
        self._headings: dict[int, str] = {}

    @property
    def names(self) -> list[str]:
        """The title as a list, since a heading may itself have the separator in it."""
        return [shortened(heading) for heading in self._headings.values() if heading]

    def enter(self, level: int, heading: str) -> None:
        self._headings = {outer: text for outer, text in self._headings.items() if outer < level}
        self._headings[level] = " ".join(heading.split())
        self.title = joined_trail(list(self._headings.values()))
        own, depth = self._headings[level], sum(map(bool, self._headings.values()))
        self.heading = [depth, shortened(own)] if own else None


def joined_trail(headings: list[str], first: str = "") -> str:
    """Join headings, outermost first. If they do not all fit, the outermost go, except `first`."""
    if first:
        start = shortened_path(first, _MAX_FIRST_CHARS)
        rest = _joined(headings, MAX_TITLE_CHARS - len(start) - len(TRAIL_SEPARATOR))
        return start + TRAIL_SEPARATOR + rest if rest else start
    return _joined(headings, MAX_TITLE_CHARS)


def _joined(headings: list[str], max_chars: int) -> str:
    title = ""
    for heading in filter(None, reversed(headings)):
        longer = heading + TRAIL_SEPARATOR + title if title else shortened(heading, max_chars)
        if len(longer) > max_chars:
            break
        title = longer
    return title
