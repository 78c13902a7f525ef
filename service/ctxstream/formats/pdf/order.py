"""Puts a page's lines in reading order.

Most programs draw text in that order, and know more than positions can tell: which lines share a
table's cell, or where a column goes on. So lines move only where their positions contradict it.
"""

from itertools import pairwise

from ctxstream.formats.pdf.columns import MIN_ROWS, Columns, find_columns
from ctxstream.formats.pdf.geometry import Line
from ctxstream.formats.pdf.right_to_left import is_right_to_left

_MAX_BLOCKS = 400
"""Each block is compared with each other. A page with more is a map or a large table."""
_MAX_DEPTH = 12


def in_reading_order(lines: list[Line]) -> list[Line]:
    """`lines` are in the order in which they are drawn. Those that run down the page come last."""
    level = [line for line in lines if not _is_vertical(line)]
    if is_right_to_left(" ".join(line.text for line in level)):
        level = _mirrored(level)
    return _ordered(level, _MAX_DEPTH) + [line for line in lines if _is_vertical(line)]


def _mirrored(lines: list[Line]) -> list[Line]:
    """The page as in a mirror, so that the rules for left to right hold for it."""
    rows: list[list[Line]] = []
    for line in lines:
        if not (rows and line.continues_row(rows[-1][-1])):
            rows.append([])
        rows[-1].append(line)
    return [
        line._replace(left=-line.right, right=-line.left) for row in rows for line in reversed(row)
    ]


def _is_vertical(line: Line) -> bool:
    return len(line.text) > 2 and line.height > 2.5 * line.width


def _ordered(lines: list[Line], depth: int) -> list[Line]:
    untangled = _untangled(lines)
    if untangled == lines and sum(b.left > a.right for a, b in pairwise(lines)) < MIN_ROWS - 1:
        return lines
    for columns in find_columns(lines) if depth else ():
        left, right = set(columns.left), set(columns.right)
        within = [line for line in lines if line in left or line in right]
        if _is_drawn_across(within, columns) or _untangled(within) != within:
            top = max(line.top for line in within)
            others = [line for line in lines if line not in left and line not in right]
            parts = (
                [line for line in others if line.top >= top],
                [line for line in within if line in left],
                [line for line in within if line in right],
                [line for line in others if line.top < top],
            )
            return [line for part in parts for line in _ordered(part, depth - 1)]
    return untangled


def _is_drawn_across(drawn: list[Line], columns: Columns) -> bool:
    """Whether the sides take turns row by row. A table's cells of several lines do not."""
    left = set(columns.left)
    crossings = sum(a in left and b not in left for a, b in pairwise(drawn))
    rows = min(
        len({line.bottom // line.height for line in side if line.height}) for side in columns
    )
    return crossings > max(1, 0.6 * rows)


def _untangled(lines: list[Line]) -> list[Line]:
    """Each block waits for those above it and to its left, and otherwise keeps its turn."""
    blocks = _blocks(lines)
    if not 1 < len(blocks) <= _MAX_BLOCKS:
        return lines
    bounds = list(map(_bounds, blocks))
    waiting = {
        n: {m for m, other in enumerate(bounds) if m != n and _comes_before(other, block, m < n)}
        for n, block in enumerate(bounds)
    }
    ordered: list[Line] = []
    done: set[int] = set()
    while waiting:
        ready = next((n for n, earlier in waiting.items() if earlier <= done), next(iter(waiting)))
        del waiting[ready]
        done.add(ready)
        ordered += blocks[ready]
    return ordered


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Runs in which each line is drawn just under the one before, or further along its row."""
    blocks = [lines[:1]]
    row_left = lines[0].left if lines else 0
    for before, line in pairwise(lines):
        if line.continues_row(before):
            blocks[-1].append(line)
            continue
        is_just_below = before.bottom - line.height < line.top < before.top
        if not (is_just_below and line.left < before.right and row_left < line.right):
            blocks.append([])
        blocks[-1].append(line)
        row_left = line.left
    return blocks


def _bounds(block: list[Line]) -> Line:
    _, lefts, tops, rights, bottoms = zip(*block, strict=True)
    return Line("", min(lefts), max(tops), max(rights), min(bottoms))


def _comes_before(a: Line, b: Line, is_drawn_first: bool) -> bool:
    if is_drawn_first and a.bottom > b.top:
        return True
    shared_width = min(a.right, b.right) - max(a.left, b.left)
    shared_height = min(a.top, b.top) - max(a.bottom, b.bottom)
    if shared_width <= 0:
        return a.left < b.left and shared_height > 0.5 * min(a.height, b.height)
    is_above = a.top > b.top and shared_height < min(4, 0.5 * a.height, 0.5 * b.height)
    return is_above and shared_width > 0.5 * min(a.width, b.width)
