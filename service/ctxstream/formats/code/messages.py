"""What is sent to the process that splits code, and what comes back: a line of JSON each.

A window's source follows its line as it is.
"""

from typing import IO, NamedTuple

import orjson

from ctxstream.model.passage import Passage


class Window(NamedTuple):
    """A source file, or as much of one as is parsed at once."""

    language: str | None
    """The name of its format. With None, no definitions are looked for."""
    line: int
    """The number of its first line."""
    is_last: bool
    source: bytes

    def dump(self) -> bytes:
        return orjson.dumps([*self[:3], len(self.source)]) + b"\n" + self.source

    @classmethod
    def read(cls, stream: IO[bytes]) -> "Window | None":
        """None at the stream's end."""
        if not (head := stream.readline()):
            return None
        language, line, is_last, size_bytes = orjson.loads(head)
        return cls(language, line, is_last, stream.read(size_bytes))


class Split(NamedTuple):
    used_bytes: int
    """How much of the window is in the passages. The next window starts with the rest."""
    passages: list[Passage]

    def dump(self) -> bytes:
        passages = [
            (p.content, p.title, p.line, p.end_line, p.line_rest, p.trail, p.defines, p.outline)
            for p in self.passages
        ]
        return orjson.dumps([self.used_bytes, passages], option=orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def load(cls, text: bytes) -> "Split":
        used_bytes, rows = orjson.loads(text)
        passages = [
            Passage(content, title, "", line, end, rest, trail=trail, defines=names, outline=listed)
            for content, title, line, end, rest, trail, names, listed in rows
        ]
        return cls(used_bytes, passages)
