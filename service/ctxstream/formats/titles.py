"""The titles of passages: their greatest length, and the trail of headings that makes one."""

from typing import Any

MAX_TITLE_CHARS = 256
TRAIL_SEPARATOR = " > "


def shortened(text: str, max_chars: int = MAX_TITLE_CHARS) -> str:
    """`text` if it fits; else its start and an ellipsis, cut at a space where one is near."""
    if len(text) <= max_chars:
        return text
    space = text.rfind(" ", max_chars // 2, max_chars)
    return text[: space if space > 0 else max_chars - 1] + "…"


class HeadingTrail:
    """The headings above the place being read, as a title such as `Guide > Setup > Linux`."""

    def __init__(self) -> None:
        self.title = ""
        self.heading: list[Any] | None = None
        """The innermost one, as `Passage.heading` has it."""
        self._headings: dict[int, str] = {}

    def enter(self, level: int, heading: str) -> None:
        self._headings = {outer: text for outer, text in self._headings.items() if outer < level}
        self._headings[level] = " ".join(heading.split())
        self.title = _joined(list(self._headings.values()))
        own, depth = self._headings[level], sum(map(bool, self._headings.values()))
        self.heading = [depth, shortened(own)] if own else None


def _joined(headings: list[str]) -> str:
    """Join headings, outermost first. If they do not all fit, the outermost are dropped."""
    title = ""
    for heading in filter(None, reversed(headings)):
        longer = heading + TRAIL_SEPARATOR + title if title else shortened(heading)
        if len(longer) > MAX_TITLE_CHARS:
            break
        title = longer
    return title
