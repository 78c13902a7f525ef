"""Reading a document that has parts: pages, sheets, cells, or members with any of these."""

from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

from ctxstream.engine.reading.cursors import Part, Position, numbers_of
from ctxstream.engine.reading.passage_text import Span, Unit, fit
from ctxstream.engine.reading.source import Source
from ctxstream.errors import BadRequest, NotFound
from ctxstream.model.passage import Passage
from ctxstream.request.options import PlaceOptions

KIND = "d"


class _Numbering(NamedTuple):
    """A parameter that takes a span, and the fields of a passage that it is compared with."""

    parameter: str
    first: str
    last: str

    def of(self, passage: Passage) -> Span | None:
        first = getattr(passage, self.first)
        return first and Span(first, getattr(passage, self.last) or first)


_NUMBERINGS = (
    _Numbering("page", "page", "page"),
    _Numbering("cell", "cell", "cell"),
    _Numbering("lines", "line", "end_line"),
)


def named_part(passage: Passage) -> tuple[str | None, str | None]:
    """Passages with the same value are consecutive, and their numbers rise."""
    return passage.member, passage.sheet


async def part_text(source: Source, options: PlaceOptions, position: Position | None) -> Part:
    """Where the text passes into another part, a line such as `[page 4]` says so."""
    skipped, start, end, breaks, is_labelled, *_ = numbers_of(position, KIND, 5)
    numbering = next((each for each in _NUMBERINGS if getattr(options, each.parameter)), None)
    span = Span.parse(getattr(options, numbering.parameter)) if numbering else Span()
    if position is None:
        start, end = await _named_places(source, options, is_numbered=numbering is not None)
        if numbering:
            start, end = await _numbered_places(source, numbering, span, start, end)
        is_labelled = not numbering or (span.first < span.last and not options.lines)

    async def units(breaks: int, is_labelled: int) -> AsyncIterator[Unit]:
        before = None
        async for stored in source.passages(start):
            if stored.id.place >= end:
                return
            if not _is_named(options, passage := stored.passage):
                continue
            label = _label(passage, options)
            if before:
                is_labelled = label != _label(before, options)
                breaks = (
                    2 if not is_labelled and (passage.line or 0) > (before.end_line or 0) + 1 else 1
                )
            text = _lines_of(passage, span) if options.lines else passage.content
            heading = f"[{label}]\n" if is_labelled and label else ""
            numbers = (stored.id.place, end, breaks, int(is_labelled))
            yield Unit("\n" * breaks + heading + text, numbers)
            before = passage

    return await fit(KIND, units(min(breaks, 2), is_labelled), skipped, options.max_chars)


def _is_named(options: PlaceOptions, passage: Passage) -> bool:
    """Numbers are those of one member. Without them, a folder stands for all that is in it."""
    if options.lines or options.page or options.cell:
        is_member = passage.member == options.member
    else:
        folder = f"{options.member.rstrip('/')}/" if options.member else ""
        is_member = f"{passage.member or ''}/".startswith(folder)
    return is_member and options.sheet in (None, passage.sheet)


async def _named_places(
    source: Source, options: PlaceOptions, *, is_numbered: bool
) -> tuple[int, int]:
    """The first place of the member and sheet, and the place after their last."""
    member, sheet = options.member, options.sheet
    if not (member or sheet or is_numbered):
        return 0, source.version.next_place
    is_named = partial(_is_named, options)
    first = last = None
    async for stored in source.firsts(named_part):
        if is_named(stored.passage):
            first, last = first or stored, stored
            if is_numbered:
                break
        elif not (member or sheet):
            raise _bad_place("Each member has its own numbers. Add member= from the outline.")
    if not (first and last):
        if member or sheet:
            raise _not_there(source, member, sheet)
        return 0, 0
    end = await source.first_where(lambda each: not is_named(each), last.id.place)
    if is_numbered and sheet is None and first.passage.sheet is not None:
        await _require_one_sheet(source, first.passage, end)
    return first.id.place, end


async def _require_one_sheet(source: Source, first: Passage, end: int) -> None:
    [last] = await source.some(end - 1, 1)
    if last.passage.sheet != first.sheet:
        raise _bad_place(f"There are several sheets. Add sheet=, such as {first.sheet!r}.")


async def _numbered_places(
    source: Source, numbering: _Numbering, span: Span, start: int, end: int
) -> tuple[int, int]:
    if start == end:
        return start, end
    [first] = await source.some(start, 1)
    if numbering.of(first.passage) is None:
        usable = [f"{each.parameter}=" for each in _NUMBERINGS if each.of(first.passage)]
        advice = f"Use {usable[0]}." if usable else "Leave it out."
        raise _bad_place(f"{numbering.parameter}= does not apply to this text. {advice}")

    def numbers(passage: Passage) -> Span:
        return numbering.of(passage) or span

    start = await source.first_where(lambda each: numbers(each).last >= span.first, start, end)
    end = await source.first_where(lambda each: numbers(each).first > span.last, start, end)
    return start, end


def _lines_of(passage: Passage, span: Span) -> str:
    """Exactly these lines, if it has one for each that it covers."""
    lines, first = passage.content.split("\n"), passage.line or 1
    if passage.end_line != first + len(lines) - 1:
        return passage.content
    return "\n".join(lines[max(span.first - first, 0) : span.last - first + 1])


def _label(passage: Passage, options: PlaceOptions) -> str:
    parts = [
        passage.member != options.member and passage.member,
        passage.sheet and not options.sheet and f"sheet {passage.sheet}",
        passage.page and f"page {passage.page}",
        passage.cell and f"cell {passage.cell}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str) and part)


def _bad_place(problem: str) -> BadRequest:
    return BadRequest("bad_parameter", problem)


def _not_there(source: Source, member: str | None, sheet: str | None) -> NotFound:
    wanted = [
        f"{kind} {name[:200]!r}" for kind, name in (("sheet", sheet), ("member", member)) if name
    ]
    return NotFound(
        "no_such_part",
        f"{source.address.document!r} has no text in a {' of a '.join(wanted)}. Its outline has the"
        " names.",
    )
