"""XML of any shape as passages: small siblings are packed together, and long text is cut."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from ctxstream.formats.text.boundaries import find_cuts
from ctxstream.formats.titles import joined_trail, shortened
from ctxstream.formats.xml.entities import BREAK
from ctxstream.formats.xml.parts import (
    Part,
    displayed,
    element_part,
    is_style,
    running_texts,
    text_part,
)
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage

_PACK_CHARS = 1000
_WHOLE_CHARS = 2000
"""An element up to this size stays in one passage."""
_RUNNING_CHARS = 16 * 1024
"""Past this size, running text is written out at its next space."""
_WORD_END = re.compile(r"\S++(?=\s++\S)")
_MAX_TRAIL_NAMES, _MAX_NAME_CHARS = 32, 100


@dataclass(slots=True)
class _Element:
    name: str
    line: int
    parts: list[Part] = field(default_factory=list)
    chars: int = 0
    is_running: bool = False
    """Whether `parts` are running text."""
    is_large: bool = False
    """Whether some of it is in passages already, so that it cannot be a part of its parent."""
    has_space: bool = False
    """Whether there is white space after `parts`."""


class XmlPacker:
    """Is told of elements and their content in file order, and emits a passage when one is full."""

    def __init__(self, emit: Callable[[Passage], None]) -> None:
        self._emit = emit
        self._open = [_Element("", 1, is_large=True)]
        """The first stands for the file, which may have many roots."""

    @property
    def held_chars(self) -> int:
        return sum(element.chars for element in self._open)

    def open(self, name: str, line: int) -> None:
        if len(self._open) == 1 and self._open[0].parts and not self._open[0].parts[0].name:
            self._flush()  # a comment above the root would leave their passage without a path
        self._open.append(_Element(name, line))

    def add_text(self, part: Part) -> None:
        element = self._open[-1]
        if part.running.isspace():
            element.has_space = True
            return
        element.is_running = bool(element.name)
        is_due = element.chars > _RUNNING_CHARS and part.is_text
        if is_due and (word_end := _WORD_END.match(part.running)):
            self.add(text_part(word_end[0], part.line))
            part = text_part(part.running[word_end.end() :], part.line)
        self.add(part)

    def add(self, part: Part) -> None:
        element = self._open[-1]
        if element.has_space:
            element.has_space, part.running = False, " " + part.running
        if element.is_running and element.chars > _RUNNING_CHARS:
            edges = element.parts[-1].running[-1:] + part.running[:1]
            if any(map(str.isspace, edges)) or element.chars > 2 * _RUNNING_CHARS:
                self._flush()
                element.is_running = part.is_text
        element.parts.append(part)
        element.chars += len(part.labelled) + 2
        if element.chars > _WHOLE_CHARS and not element.is_running:
            self._flush(keep_last_pack=True)

    def close(self, line: int) -> None:
        element = self._open[-1]
        if not element.is_running and len(element.parts) > 1:
            element.is_running = all(is_style(part.name) for part in element.parts)
        if element.is_large or element.chars > _WHOLE_CHARS:
            self._flush()
            self._open.pop()
            return
        self._open.pop()
        if element.has_space:
            element.parts.append(text_part(" ", line))
        self.add(
            element_part(
                element.name, element.parts, element.line, line, is_running=element.is_running
            )
        )

    def close_all(self, line: int) -> None:
        while len(self._open) > 1:
            self.close(line)
        self._flush()

    def _flush(self, *, keep_last_pack: bool = False) -> None:
        """Emit what the innermost element holds, after what its ancestors hold."""
        first = last = len(self._open) - 1
        while not self._open[first].is_large:
            first -= 1
        for depth, element in enumerate(self._open[first:], first):
            parts, element.parts, element.chars, element.is_large = element.parts, [], 0, True
            if not parts:
                continue
            outermost = max(1, depth + 1 - _MAX_TRAIL_NAMES)
            path = [outer.name for outer in self._open[outermost : depth + 1]]
            if element.is_running:
                self._write_running(parts, path)
                element.is_running = False
                continue
            packs = _packs(parts)
            if keep_last_pack and depth == last and _chars(packs[-1]) <= _PACK_CHARS:
                element.parts = packs.pop()
                element.chars = _chars(element.parts)
            for pack in packs:
                self._write_pack(pack, path)

    def _write_pack(self, parts: list[Part], path: list[str]) -> None:
        line, end_line = parts[0].line, parts[-1].end_line
        while len(parts) == 1 and parts[0].name:
            path = [*path, parts[0].name]
            if not parts[0].members:
                break
            parts = list(parts[0].members)
        if not path and len({part.name for part in parts}) == 1 and parts[0].name:
            path = [parts[0].name]
        text = BREAK.join([part.labelled for part in parts])
        if any(part.is_text for part in parts) or len(text.encode()) > MAX_PASSAGE_BYTES // 2:
            self._write_cut(parts, [part.labelled + BREAK for part in parts], path)
        else:
            self._write(text, path, line, end_line)

    def _write_running(self, parts: list[Part], path: list[str]) -> None:
        asides = [Part(part.line, part.end_line, part.aside) for part in parts if part.aside]
        texts = [*running_texts(parts), *(BREAK + aside.labelled for aside in asides)]
        self._write_cut(parts + asides, texts, path)

    def _write_cut(self, parts: list[Part], texts: list[str], path: list[str]) -> None:
        """Join the parts' texts and cut them like plain text."""
        sources = [text.encode() for text in texts]
        starts = [0, *accumulate(map(len, sources))]
        data = b"".join(sources)
        for start, end in pairwise([0, *find_cuts(data, len(data))]):
            block = data[start:end]
            if not (text := displayed(block.decode())):
                continue
            start, end = end - len(block.lstrip()), start + len(block.rstrip())
            lines = []
            for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
                part, own_start = parts[index], starts[index]
                if part.is_text:
                    for edge in (max(start, own_start), min(end, starts[index + 1])):
                        lines.append(part.line + data.count(b"\n", own_start, edge))
                    lines[-1] = min(lines[-1], part.end_line)
                else:
                    lines += (part.line, part.end_line)
            self._write(text, path, min(lines), max(lines))

    def _write(self, text: str, path: list[str], line: int, end_line: int) -> None:
        trail = [shortened(name, _MAX_NAME_CHARS) for name in path[-_MAX_TRAIL_NAMES:]]
        content = text.replace(BREAK, "\n")
        self._emit(Passage(content, joined_trail(trail), line=line, end_line=end_line, trail=trail))


def _packs(parts: list[Part]) -> list[list[Part]]:
    packs: list[list[Part]] = []
    chars = _PACK_CHARS
    for part in parts:
        chars += len(part.labelled) + 2
        if chars > _PACK_CHARS:
            packs.append([])
            chars = len(part.labelled) + 2
        packs[-1].append(part)
    return packs


def _chars(parts: list[Part]) -> int:
    return sum(len(part.labelled) + 2 for part in parts)
