"""Finds columns of running text side by side, and tells them from a table or a listing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from ctxstream.formats.pdf.geometry import Line
from ctxstream.text.words import UNSPACED_RUN

MIN_ROWS = 3
_MAX_GUTTERS = 12
_MIN_WIDTH_HEIGHTS = 8
_MIN_WIDTH_RATIO = 0.6
_NOT_PROSE = dict.fromkeys(map(ord, "0123456789=<>{}[]()_/\\|#$%&*+@"))


class Columns(NamedTuple):
    """The lines on each side of a gutter, from the top down. A side may have several columns."""

    left: list[Line]
    right: list[Line]


def shared_positions(positions: Iterable[float]) -> list[float]:
    """Those that several rows have, to within a point or so. The commonest come first."""
    alike = defaultdict(list)
    for position in positions:
        alike[position // 1].append(position)
    commonest = sorted(alike.values(), key=len, reverse=True)[:_MAX_GUTTERS]
    # On a page of many rows, a few share a position by chance.
    least = max(MIN_ROWS, len(commonest[0]) / 8) if commonest else 0
    return [median(each) for each in commonest if len(each) >= least]


def find_columns(lines: list[Line]) -> Iterator[Columns]:
    downwards = sorted(lines, key=lambda line: -line.top)
    for gutter in shared_positions(x for line in lines for x in (line.left - 1, line.right + 1)):
        yield from _columns_beside(gutter, downwards)


def _columns_beside(gutter: float, downwards: list[Line]) -> Iterator[Columns]:
    for is_across, run in groupby(downwards, lambda line: line.left < gutter < line.right):
        if not is_across and (columns := _columns_in(list(run), gutter)):
            yield columns


def _columns_in(run: list[Line], gutter: float) -> Columns | None:
    if min(map(len, _sides(run, gutter))) < MIN_ROWS:
        return None
    bands = _bands(run)
    for end in (0, -1):
        while len(bands) > 1 and _is_header_or_table(bands[end], gutter):
            bands.pop(end)
    columns = _sides([line for band in bands for line in band], gutter)
    pair = _beside_gutter(columns)
    if not all(map(_is_running_text, pair)):
        return None
    narrower, wider = sorted(max(line.width for line in column) for column in pair)
    return columns if narrower > _MIN_WIDTH_RATIO * wider else None


def _sides(lines: list[Line], gutter: float) -> Columns:
    left = [line for line in lines if line.left < gutter]
    return Columns(left, [line for line in lines if line.left >= gutter])


def _bands(run: list[Line]) -> list[list[Line]]:
    """The stretches between blank rows that cross both sides."""
    bands, bottom = [[run[0]]], run[0].bottom
    for line in run[1:]:
        if bottom - line.top > line.height:
            bands.append([])
        bands[-1].append(line)
        bottom = min(bottom, line.bottom)
    return bands


def _is_header_or_table(band: list[Line], gutter: float) -> bool:
    if band[-1].top > band[0].bottom:  # a single row
        return True
    sides = _sides(band, gutter)
    is_tall = min(map(len, sides)) >= MIN_ROWS
    return is_tall and not any(map(_is_running_text, _beside_gutter(sides)))


def _beside_gutter(columns: Columns) -> Columns:
    """Of each side, the column that is nearest to the other."""
    left, right = columns
    if not (left and right):
        return columns
    end, start = max(line.right for line in left), min(line.left for line in right)
    outer_left = min(line.left for line in left if line.right >= end - 2 * line.height)
    outer_right = max(line.right for line in right if line.left <= start + 2 * line.height)
    return Columns(
        [line for line in left if line.right > outer_left],
        [line for line in right if line.left < outer_right],
    )


def _is_running_text(column: list[Line]) -> bool:
    """Whether it is words, in lines that mostly end for lack of room and in mid-sentence."""
    if len(column) < MIN_ROWS:
        return False
    width = max(line.width for line in column)
    text = " ".join(line.text for line in column)
    has_phrases = text.count(" ") >= 2.5 * len(column) or UNSPACED_RUN.search(text) is not None
    is_words = has_phrases and len(text.translate(_NOT_PROSE)) > 0.85 * len(text)
    if not is_words or width < _MIN_WIDTH_HEIGHTS * median(line.height for line in column):
        return False
    full = sum(a.width + _first_word_width(b) > 0.85 * width for a, b in pairwise(column))
    continuing = sum(line.text[:1].isalpha() and not line.text[0].isupper() for line in column[1:])
    return full >= 0.6 * (len(column) - 1) and continuing >= 0.4 * (len(column) - 1)


def _first_word_width(line: Line) -> float:
    chars = 1 if UNSPACED_RUN.match(line.text) else len(line.text.partition(" ")[0]) + 1
    return line.width * chars / max(1, len(line.text))
