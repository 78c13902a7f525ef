"""Markdown: a section for each heading, cut further like text."""

import html
import re
from collections.abc import Iterator

from ctxstream.formats.outline import Outline
from ctxstream.formats.text import TextParser
from ctxstream.model.passage import Passage

_MAX_MARKUP_BYTES = 1024
"""A longer line is no heading or fence, so it need not be held."""

_HEADING = re.compile(rb" {0,3}(#{1,6})(?:[ \t]|\xc2\xa0|\xe3\x80\x80|$)(.*)")
_UNDERLINE = re.compile(rb" {0,3}(?:(=+)|--+)\s*")
_FENCE = re.compile(rb"( {0,3}(?:(?:[-*+]|\d+[.)]) +)?)(`{3,}+(?!.*`)|~{3,})")
_COMMENT = re.compile(rb" {0,3}<!--(?!.*-->)")
_COMMENT_END = re.compile(rb".*-->")
_PRE = re.compile(rb"(?i) {0,3}<pre[\s>](?!.*</pre)")
_PRE_END = re.compile(rb"(?i).*</pre")
_FRONT_MATTER_END = re.compile(rb"(?:---|\.\.\.|\+\+\+)\s*$")
_NO_PARAGRAPH = re.compile(rb"\s*$| {4}|\t| *(?:[>|<]|[-*+] |\d+[.)] |[-*_]{3})")
_INLINE_MARKUP = re.compile(
    r"`([^`]*+)`|!?\[([^\[\]]*+)\]\([^()]*+\)|(?<![\s*])\*++|\*++(?!\s)|\b__|__\b"
    r"|\{#[^{}]*+\}|</?[a-z][^<>]*+>|\s#++\s*$"
)


class MarkdownParser:
    """A passage's title is the trail of headings above it. Its content is the source, unchanged."""

    def __init__(self) -> None:
        self._outline = Outline()
        self._section = TextParser()
        self._body: list[bytes] = []
        self._unfinished = b""
        self._in_long_line = False
        self._lines_read = 0
        self._after_break = True
        self._maybe_heading = b""
        """A paragraph's first line, held until the next shows whether it is underlined."""
        self._verbatim_end: re.Pattern[bytes] | None = None
        """Inside code, a comment or front matter: the line that ends it."""

    @property
    def held_bytes(self) -> int:
        return self._section.held_bytes + len(self._unfinished) + len(self._maybe_heading)

    def feed(self, data: bytes) -> Iterator[Passage]:
        lines = (self._unfinished + data).splitlines(keepends=True)
        self._unfinished = lines.pop() if lines and not lines[-1].endswith(b"\n") else b""
        yield from self._read(lines)
        if len(self._unfinished) > _MAX_MARKUP_BYTES + 1:
            # The last byte stays, since it may be half of a CR LF.
            yield from self._read([self._unfinished[:-1]])
            self._unfinished, self._in_long_line = self._unfinished[-1:], True

    def close(self) -> Iterator[Passage]:
        yield from self._read([self._unfinished])
        yield from self._section.feed(self._maybe_heading)
        yield from self._section.close()

    salvage = close

    def _read(self, lines: list[bytes]) -> Iterator[Passage]:
        for line in lines:
            is_long = self._in_long_line or len(line) > _MAX_MARKUP_BYTES
            self._in_long_line = False
            above, self._maybe_heading = self._maybe_heading, b""
            if is_long:
                self._after_break = False
                self._lines_read += 2
            elif heading := self._heading(line, above):
                if not _UNDERLINE.fullmatch(line):
                    self._body.append(above)
                    above = b""
                yield from self._give_body()
                yield from self._section.close()
                self._outline.enter(heading[0], _plain(heading[1]))
                self._section = TextParser(self._section.line, self._outline.title)
            self._body.append(above if self._maybe_heading else above + line)
        yield from self._give_body()

    def _give_body(self) -> Iterator[Passage]:
        body, self._body = b"".join(self._body), []
        return self._section.feed(body)

    def _heading(self, line: bytes, above: bytes) -> tuple[int, bytes] | None:
        """The level and text of the heading that `line` makes, if it makes one."""
        self._lines_read += 1
        after_break, self._after_break = self._after_break, True
        if self._verbatim_end:
            was_a_rule = self._lines_read == 2 and self._verbatim_end is _FRONT_MATTER_END
            if self._verbatim_end.match(line) or (was_a_rule and line.isspace()):
                self._verbatim_end = None
        elif self._lines_read == 1 and line.rstrip() in (b"---", b"+++"):
            self._verbatim_end = _FRONT_MATTER_END
        elif found := _HEADING.match(line.rstrip()):
            return len(found[1]), found[2]
        elif above and (found := _UNDERLINE.fullmatch(line)):
            return 1 if found[1] else 2, above
        elif found := _FENCE.match(line):
            self._verbatim_end = re.compile(
                rb"[ \t]{0,%d}%b{%d,}\s*$" % (len(found[1]) + 3, found[2][:1], len(found[2]))
            )
        elif _COMMENT.match(line):
            self._verbatim_end = _COMMENT_END
        elif _PRE.match(line):
            self._verbatim_end = _PRE_END
        else:
            self._after_break = line.isspace()
            if after_break and not _NO_PARAGRAPH.match(line):
                self._maybe_heading = line
        return None


def _plain(heading: bytes) -> str:
    return html.unescape(_INLINE_MARKUP.sub(r"\1\2", heading.decode()))
