"""Comments in JSON as passages. They are no part of a value, so they have lines, not pointers."""

from collections.abc import Callable

from ctxstream.formats.text.parser import split_text
from ctxstream.model.passage import Passage

_PACK_CHARS = 1000


class CommentPacker:
    def __init__(self, emit: Callable[[Passage], None]) -> None:
        self._emit = emit
        self._texts: list[str] = []
        self._starts: list[tuple[int, int]] = []
        """Each comment's first line in the joined texts, from 0, and in the file."""
        self._line_count = 0
        self._chars = 0

    def add(self, comment: str, line: int) -> None:
        if self._chars + len(comment) > _PACK_CHARS:
            self.flush()
        self._texts.append(comment)
        self._starts.append((self._line_count, line))
        self._line_count += comment.count("\n") + 1
        self._chars += len(comment) + 1

    def flush(self) -> None:
        for passage in split_text("\n".join(self._texts), first_line=0):
            first, last = self._in_file(passage.line or 0), self._in_file(passage.end_line or 0)
            self._emit(Passage(passage.content, line=first, end_line=last))
        self._texts, self._starts, self._line_count, self._chars = [], [], 0, 0

    def _in_file(self, line: int) -> int:
        in_text, in_file = max(start for start in self._starts if start[0] <= line)
        return in_file + line - in_text
