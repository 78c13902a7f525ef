"""The headings above a place in a document."""

from ctxstream.formats.strings import trail_title


class Outline:
    def __init__(self) -> None:
        self.title = ""
        self._headings: dict[int, str] = {}

    def enter(self, level: int, heading: str) -> None:
        self._headings = {outer: text for outer, text in self._headings.items() if outer < level}
        self._headings[level] = " ".join(heading.split())
        self.title = trail_title(list(self._headings.values()))
