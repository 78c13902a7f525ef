"""Blocks: passages that must be read together, since an entry may run from one into the next."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, chain
from operator import add
from typing import NamedTuple

import numpy as np

from ctxstream.formats.registry import CODE_FORMATS, FORMATS, format_from_path
from ctxstream.lines.entries import Entries, Syntax
from ctxstream.lines.literals import (
    FIRST_PARSER_WITH_LITERALS,
    marked_breaks,
    marked_text,
    starts_within_value,
)
from ctxstream.lines.splitting import entry_ranges, may_continue
from ctxstream.model.document import Version
from ctxstream.model.passage import Passage, PassageId, StoredPassage

LONG_BLOCK = 128
"""A block this long ends at the next passage whose number is a multiple of it. So its ends are the
same from wherever it is entered, and a file that is all indented need not be held whole."""
LONG_LINE = 1024
"""The same, for a cut within a line."""
_MAX_BLANK_LINES = 100

_SYNTAXES: Mapping[str | None, Syntax] = {
    "jsonl": "records",
    "csv": "rows",
    **dict.fromkeys(CODE_FORMATS, "code"),
}

Block = list[StoredPassage]


class Origin(NamedTuple):
    """What must be known of a version to read its passages as entries."""

    format: str | None
    """None for chunks."""
    is_from_earlier_release: bool
    draft_places: range
    draft_part: int

    @classmethod
    def of(cls, version: Version) -> "Origin":
        part, count = version.draft or (0, 0)
        drafted = range(version.next_place, version.next_place + count)
        return cls(
            version.format, version.parser_version < FIRST_PARSER_WITH_LITERALS, drafted, part
        )

    def format_of(self, passage: Passage) -> str | None:
        return self.format if passage.member is None else _format_of_member(passage.member)

    def syntax_of(self, passage: Passage) -> Syntax:
        if passage.sheet is not None:
            return "rows"
        if passage.node_id is not None and self.format:
            return "layers"
        return _SYNTAXES.get(self.format_of(passage), "text")

    def number_of(self, id: PassageId) -> int:
        """What `beside` steps through: a file's places, or a chunk's parts."""
        return id.part if self.format is None else id.place

    def beside(self, id: PassageId, step: int) -> PassageId:
        """The id of the passage so many steps on in the file or the chunk, if there is one."""
        if self.format is None:
            return PassageId(id.version, id.place, id.part + step)
        place = id.place + step
        return PassageId(id.version, place, self.draft_part * (place in self.draft_places))


Origins = Mapping[int, Origin]
"""By the version's key."""


@lru_cache(maxsize=256)
def _format_of_member(path: str) -> str:
    return format_from_path("", path) or "text"


def has_source_lines(passage: Passage) -> bool:
    """Whether its lines are the file's, one for one. Those of HTML are not."""
    line = passage.line
    return line is not None and passage.end_line == line + passage.content.count("\n", 0, -1)


def are_in_same_part(one: Passage, other: Passage) -> bool:
    """Whether their lines are counted from the same start."""
    return all(
        getattr(one, name) == getattr(other, name)
        for name in ("member", "sheet", "page", "cell", "chunk_id")
    )


def blocks_of(passages: Iterable[StoredPassage], origins: Origins) -> Iterator[Block]:
    """Group passages, which are in the order of their ids."""
    block: Block = []
    run = 0
    for stored in passages:
        origin = origins[stored.id.version]
        run = run + 1 if block and _are_joined(block[-1], stored, origin) else 0
        if block and (not run or _is_due_to_end(block[-1], stored, run, origin)):
            yield block
            block = []
        block.append(stored)
    if block:
        yield block


def _is_due_to_end(last: StoredPassage, following: StoredPassage, run: int, origin: Origin) -> bool:
    length = LONG_LINE if following.passage.line == last.passage.end_line else LONG_BLOCK
    return run >= length and origin.number_of(following.id) % length == 0


def _are_joined(first: StoredPassage, second: StoredPassage, origin: Origin) -> bool:
    above, below = first.passage, second.passage
    if above.end_line is None or below.line is None or below.line < above.end_line:
        return False
    if below.line > above.end_line and not _may_go_on(above, below, origin):
        return False
    format = origin.format_of(below)
    return (
        origin.beside(first.id, 1) == second.id
        and not (format and FORMATS[format].places in ("line_ranges", "pointers"))
        and are_in_same_part(above, below)
        and has_source_lines(above)
        and has_source_lines(below)
    )


def _may_go_on(above: Passage, below: Passage, origin: Origin) -> bool:
    """Whether an entry may run past the end of a line, from one passage into the next."""
    if (syntax := origin.syntax_of(below)) == "rows":
        return starts_within_value(below, syntax, origin.is_from_earlier_release)
    return syntax != "code" and may_continue(below.content, above.content)


def entries_of(blocks: Sequence[Block], syntax: Syntax, origins: Origins) -> Entries:
    """The entries of blocks that all have this syntax."""
    passages = list(chain.from_iterable(blocks))
    texts = [stored.passage.content.encode() for stored in passages]
    endings = [b"\n"] * len(blocks)
    if len(passages) > len(blocks):
        endings = [ending for block in blocks for ending in _endings(block)]
    sizes = map(add, map(len, texts), map(len, endings))
    passage_starts = np.array([0, *accumulate(sizes)][:-1], np.intp)
    first_indexes = [0, *accumulate(map(len, blocks))][:-1]
    text = marked = _interleaved(texts, endings)
    if syntax in ("records", "rows"):
        are_old = [origins[stored.id.version].is_from_earlier_release for stored in passages]
        texts = [
            marked_text(s.passage, syntax, old) for s, old in zip(passages, are_old, strict=True)
        ]
        for index in set(range(len(passages))).difference(first_indexes):
            if starts_within_value(passages[index].passage, syntax, are_old[index]):
                endings[index - 1] = marked_breaks(endings[index - 1])
        marked = _interleaved(texts, endings)
    starts, ends = entry_ranges(marked, passage_starts[first_indexes], syntax)
    owners = passage_starts.searchsorted(starts, "right") - 1
    return Entries(syntax, text, marked, starts, ends, passages, owners, passage_starts)


def _endings(block: Block) -> list[bytes]:
    """What follows each passage: the text that was trimmed between it and the next."""
    endings = []
    for index in range(1, len(block)):
        above, below = block[index - 1].passage, block[index].passage
        breaks = (below.line or 0) - (above.end_line or 0)
        endings.append(b"\n" * min(breaks, _MAX_BLANK_LINES) or line_rest(above).encode())
    return [*endings, b"\n"]


def line_rest(passage: Passage) -> str:
    """Of a line that goes on in the next passage. If none was kept, it was cut at a space."""
    return " " if passage.line_rest is None else passage.line_rest


def _interleaved(texts: list[bytes], endings: list[bytes]) -> bytes:
    return b"".join(chain.from_iterable(zip(texts, endings, strict=True)))
