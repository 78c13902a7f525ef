"""A tree as indented text, within `max_chars`.

The first part has as many whole levels as fit. If not even a node's children do, they go on in the
next parts. After them come the deeper levels, in reading order.
"""

from collections.abc import AsyncIterator

from ctxstream.engine.reading.cursors import Part, Position, numbers_of
from ctxstream.engine.reading.node_lines import NodeLines, heading
from ctxstream.engine.reading.walking import Visit, Walk

KIND = "t"
_INDENT = "  "
_FEWEST_CHARS_A_LINE = 12
_MAX_LOADED_ROWS = 20_000
_VISITS_A_BATCH = 128


class TreeText:
    def __init__(self, walk: Walk, depth: int, max_chars: int) -> None:
        self._walk = walk
        self._depth = depth
        self._max_chars = max_chars
        self._lines = NodeLines(walk.tree)

    async def part(self, position: Position | None) -> Part:
        """A position has the depth of the first part, the characters to skip, and a path."""
        upper_depth, skipped, *start = numbers_of(position, KIND, 2)
        loaded_depth = await self._load(is_first=position is None)
        if position is None:
            upper_depth = await self._deepest_that_fits(loaded_depth)
        upper_depth = min(upper_depth, self._depth)
        is_upper = len(start) - 1 <= upper_depth

        text, indents = "", dict[tuple[int, ...], int]()
        async for visit in self._prepared(self._visits(upper_depth, is_upper, start)):
            is_cut = visit.depth in (upper_depth, self._depth)
            line = _indented(visit, self._lines.line(visit, is_cut), indents)[skipped:]
            if text and len(text) + 1 + len(line) > self._max_chars:
                return Part(text, Position(KIND, (upper_depth, 0, *visit.path)))
            if len(line) > self._max_chars:
                numbers = (upper_depth, skipped + self._max_chars, *visit.path)
                return Part(line[: self._max_chars], Position(KIND, numbers))
            text, skipped = f"{text}\n{line}" if text else line, 0
        deeper = await anext(self._visits(upper_depth, False, []), None) if is_upper else None
        return Part(text, Position(KIND, (upper_depth, 0, *deeper.path)) if deeper else None)

    async def _load(self, is_first: bool) -> int:
        """Load what could fit, or all that must be counted. Returns the depth that is loaded."""
        tree, max_rows = self._walk.tree, _MAX_LOADED_ROWS
        if tree.is_counted:
            if not is_first:
                return 0
            max_rows = min(self._max_chars // _FEWEST_CHARS_A_LINE, max_rows)
        tops = []
        async for visit in self._walk.visits(0):
            tops.append(visit.node)
            if len(tops) > max_rows:
                return 0
        return await tree.load(tops, self._depth if tree.is_counted else _MAX_LOADED_ROWS, max_rows)

    async def _deepest_that_fits(self, loaded_depth: int) -> int:
        """At least 1 for a lone top, whose children are worth several parts."""
        fitting, count = 0, 0
        for depth in range(min(loaded_depth, self._depth) + 1):
            chars, indents, visits = -1, dict[tuple[int, ...], int](), 0
            async for visit in self._prepared(self._walk.visits(depth)):
                line = _indented(visit, self._lines.line(visit, visit.depth == depth), indents)
                chars, visits = chars + 1 + len(line), visits + 1
                if chars > self._max_chars:
                    break
            if chars > self._max_chars:
                break
            if visits == count:
                return self._depth
            fitting, count = depth, visits
        return max(fitting, int(count <= 1))

    async def _visits(
        self, upper_depth: int, is_upper: bool, start: list[int]
    ) -> AsyncIterator[Visit]:
        if is_upper or upper_depth < self._depth:
            async for visit in self._walk.visits(upper_depth if is_upper else self._depth, start):
                if is_upper or visit.depth > upper_depth:
                    yield visit

    async def _prepared(self, visits: AsyncIterator[Visit]) -> AsyncIterator[Visit]:
        while True:
            batch: list[Visit] = []
            while len(batch) < _VISITS_A_BATCH and (visit := await anext(visits, None)):
                batch.append(visit)
            await self._lines.prepare(batch)
            for visit in batch:
                yield visit
            if len(batch) < _VISITS_A_BATCH:
                return


def _indented(visit: Visit, line: str, indents: dict[tuple[int, ...], int]) -> str:
    """The line, after one that names its parent if this part lacks that. Adds to `indents`."""
    context = ""
    if visit.path[:-1] not in indents and (outer := _unshown_ancestors(visit)):
        context = f"in {' > '.join(heading(each.node) for each in outer)}:\n"
        indents[visit.path[:-1]] = 0
    indents[visit.path] = indents.get(visit.path[:-1], -1) + 1
    return context + _INDENT * indents[visit.path] + line


def _unshown_ancestors(visit: Visit) -> list[Visit]:
    """A top needs none, unless it is folded: then those up to the one that a search finds."""
    if visit.depth:
        return visit.above[-1:]
    for count, each in enumerate(reversed([*visit.above, visit])):
        if each.node.listed:
            return visit.above[len(visit.above) - count :]
    return []
