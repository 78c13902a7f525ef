"""What the lines of one .gitignore file say about a path."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from dulwich.wildmatch import MalformedPattern, translate

_STAR = b"[^/]*"
_UP_TO_TRAILING_SPACES = re.compile(rb"(?s)(?: *(?:\\.|[^\\ ])|(?!))*+")
_ESCAPE = re.compile(rb"(?s)\\(.)")
_STARS_ALONE = re.compile(rb"(?<![^/])\*{3,}(?![^/])")
_OF_ANY_LENGTH = re.compile(rb"\(\?:|\.\*|\]\+")


class Pattern(NamedTuple):
    regex: bytes
    """Matches `d` for a folder or `f` for a file, and then the name or the path."""
    is_anchored: bool
    """Whether it is matched against the path from its file's folder, and not the bare name."""
    excludes: bool


def parse(data: bytes) -> Iterator[Pattern]:
    """A line that git cannot parse matches nothing."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    for line in data.removeprefix(codecs.BOM_UTF8).split(b"\n"):
        with suppress(MalformedPattern):
            if pattern := _pattern_of(line.removesuffix(b"\r").partition(b"\0")[0]):
                yield pattern


def _pattern_of(line: bytes) -> Pattern | None:
    kept = _UP_TO_TRAILING_SPACES.match(line)
    assert kept
    if line.startswith(b"#") or line[kept.end() :].strip(b" "):  # a backslash with nothing after it
        return None
    glob = kept[0].removeprefix(b"!")
    kind = b"d" if glob.endswith(b"/") else b"."
    glob = glob.removesuffix(b"/")
    if not glob or _ESCAPE.sub(b"", glob).endswith(b"\\"):
        return None
    is_anchored = b"/" in glob
    glob = _ESCAPE.sub(
        lambda found: b"/" if found[1] == b"/" else found[0], glob.removeprefix(b"/")
    )
    regex = _without_backtracking(translate(_STARS_ALONE.sub(b"**", glob)))
    return Pattern(kind + regex, is_anchored, excludes=not line.startswith(b"!"))


def _without_backtracking(regex: bytes) -> bytes:
    """Between two stars the first place will do. Trying all would hang on `*a*a*a*a*a*a*b`."""
    first, *parts = regex.split(_STAR)
    for number, part in enumerate(parts, 1):
        is_settled = number < len(parts) and not _OF_ANY_LENGTH.search(part)
        first += b"(?>%b?%b)" % (_STAR, part) if is_settled else _STAR + part
    return first


class PatternList:
    """The patterns of one file, of which the last that matches decides."""

    def __init__(self, patterns: Sequence[Pattern], ignores_case: bool = False) -> None:
        self._patterns = patterns
        self._ignores_case = ignores_case
        self._by_name, self._by_path = self._combined(False), self._combined(True)

    def excludes(self, path: bytes, is_folder: bool) -> bool | None:
        """None if no pattern matches. The path starts at the file's folder."""
        last = self._last_match(path, is_folder)
        return None if last < 0 else self._patterns[last].excludes

    def allowing(self, folder: bytes) -> "PatternList":
        """The list without the patterns that exclude this folder."""
        if not self.excludes(folder, is_folder=True):
            return self
        last = self._last_match(folder, is_folder=True)
        others = [*self._patterns[:last], *self._patterns[last + 1 :]]
        return PatternList(others, self._ignores_case).allowing(folder)

    def _last_match(self, path: bytes, is_folder: bool) -> int:
        kind, last = b"d" if is_folder else b"f", -1
        regex, places = self._by_name
        if found := regex.fullmatch(kind + path.rpartition(b"/")[2]):
            last = places[found.lastindex or 0]
        regex, places = self._by_path
        if found := regex.fullmatch(kind + path):
            last = max(last, places[found.lastindex or 0])
        return last

    def _combined(self, is_anchored: bool) -> tuple[re.Pattern[bytes], list[int]]:
        """One expression, last pattern first, and the place in the file of each of its groups."""
        places = [n for n, each in enumerate(self._patterns) if each.is_anchored == is_anchored]
        places.reverse()
        regex = b"|".join(self._patterns[place].regex + rb"\Z()" for place in places)
        return re.compile(regex, re.DOTALL | (re.IGNORECASE * self._ignores_case)), [-1, *places]
