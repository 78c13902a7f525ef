"""Chooses how a document is read or outlined, by its format and by the place that is asked for."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TypeVar

from ctxstream.engine.reading import json_text, notes, outlines, passage_text
from ctxstream.engine.reading.cursors import (
    Part,
    Position,
    cursor_at,
    position_in,
    with_place_of_cursor,
)
from ctxstream.engine.reading.part_text import named_part, part_text
from ctxstream.engine.reading.passage_text import Span
from ctxstream.engine.reading.source import Source
from ctxstream.engine.reading.tree import Tree
from ctxstream.engine.reading.tree_text import TreeText
from ctxstream.engine.reading.walking import Walk
from ctxstream.engine.refusals import no_such_document, no_such_node
from ctxstream.engine.scheduling import ConcurrencyLimit
from ctxstream.errors import BadRequest, NotFound
from ctxstream.formats.json.pointers import closed_to_keys
from ctxstream.formats.registry import FORMATS, Format
from ctxstream.model.document import Address, Version
from ctxstream.model.passage import StoredPassage
from ctxstream.model.replies import Excerpt, Note, Outline
from ctxstream.request.node_names import readings
from ctxstream.request.options import MAX_TREE_DEPTH, OutlineOptions, PlaceOptions
from ctxstream.store.protocol import Store

T = TypeVar("T")

_MAX_ATTEMPTS = 5
_SPANS = ("lines", "page", "cell")
_PARAMETERS_OF_PARTS = {
    "pages": ("page",),
    "cells": ("cell",),
    "sheets": ("sheet", "lines"),
    "members": ("member", "sheet", *_SPANS),
}
_LACKING = {
    "lines": "does not keep its lines",
    "page": "has no numbered pages",
    "cell": "has no numbered cells",
    "sheet": "has no sheets",
    "member": "has no members",
    "node": "has no nodes",
}


class Reads:
    def __init__(self, store: Store, running: ConcurrencyLimit) -> None:
        self._store = store
        self._running = running

    async def excerpt(self, address: Address, options: PlaceOptions) -> Excerpt:
        return await self._on_one_state(address, partial(_excerpt, with_place_of_cursor(options)))

    async def outline(self, address: Address, options: OutlineOptions) -> Outline:
        return await self._on_one_state(address, partial(_outline, with_place_of_cursor(options)))

    async def _on_one_state(self, address: Address, read: Callable[[Source], Awaitable[T]]) -> T:
        """A read takes several calls to the store, so it starts again if a change came between."""
        with self._running.slot():
            version = await self._current(address)
            for _ in range(_MAX_ATTEMPTS - 1):
                result: T | NotFound
                try:
                    result = await read(Source(self._store, address, version))
                except NotFound as error:
                    result = error
                seen, version = version, await self._current(address)
                if seen.revision == version.revision:
                    if isinstance(result, NotFound):
                        raise result
                    return result
            return await read(Source(self._store, address, version))

    async def _current(self, address: Address) -> Version:
        if (document := (await self._store.documents([address])).get(address)) is None:
            raise no_such_document(address)
        return document.current


async def _excerpt(options: PlaceOptions, source: Source) -> Excerpt:
    version, format, max_chars = source.version, _format_of(source), options.max_chars
    _check_place(options, format)
    position, said = position_in(version, options.cursor), _notes(source)
    depth = min(MAX_TREE_DEPTH if options.depth is None else options.depth, MAX_TREE_DEPTH)
    lines = Span.parse(options.lines) if options.lines else None

    if format and format.places in _PARAMETERS_OF_PARTS:
        part = await part_text(source, options, position)
    elif options.node and _is_pointer(source, options.node):
        if position is None:
            position = Position(json_text.KIND, (0, await _place_of(source, options.node), 0))
        part = await json_text.json_part(source, options.node, depth, position, max_chars)
    elif options.node:
        part = await _node(source, options.node, depth, position, max_chars)
    elif format and format.places == "pointers":
        part = await _whole_json(source, depth, position, max_chars)
    elif format and format.places == "lines":
        part = await passage_text.exact_lines(source, lines or Span(), position, max_chars)
    else:
        part = await passage_text.whole_passages(source, lines, position, max_chars)
    if not (position or part.next or part.text.strip()):
        said += [notes.no_text_at(name) for name in _SPANS if getattr(options, name)]
    cursor = cursor_at(version, part.next, options)
    return {"text": part.text, "truncated": bool(cursor), "next_cursor": cursor, "notes": said}


async def _node(
    source: Source, given: str, depth: int, position: Position | None, max_chars: int
) -> Part:
    """A style, or a component of another file, has an id and a description but no layer."""
    try:
        walk = await _walk(source, given)
    except NotFound:
        rows = await Tree(source).rows("node_id", readings(given))
        if not (described := [row.passage for row in rows if not row.passage.is_unlisted]):
            raise
        return await passage_text.with_title(described, position, max_chars)
    return await TreeText(walk, depth, max_chars).part(position)


async def _whole_json(
    source: Source, depth: int, position: Position | None, max_chars: int
) -> Part:
    """Its layers, and then whatever else it has."""
    text = ""
    if position is None or position.kind != json_text.KIND:
        text, next = await TreeText(Walk(Tree(source), None), depth, max_chars).part(position)
        if next:
            return Part(text, next)
        position = json_text.START
    room = max_chars - len(text) - 1 if text else max_chars
    rest = await json_text.json_part(source, "", depth, position, max(room, 0))
    if text and rest.next:
        return Part(text, position)
    return Part("\n".join(filter(None, [text, rest.text])), rest.next)


def _check_place(options: PlaceOptions, format: Format | None) -> None:
    kind = format.label if format else "chunks"
    has_pointers = format is not None and format.places == "pointers"
    usable = _PARAMETERS_OF_PARTS.get(format.places if format else "", ("lines", "node"))
    usable = ("node",) if has_pointers else usable
    instead = "node= with an id from the outline" if has_pointers else f"{usable[0]}="
    given = options.model_dump(include=set(_LACKING), exclude_none=True)
    spans = {name: Span.parse(given[name]) for name in _SPANS if name in given}
    if len(spans) + bool(options.node) > 1:
        problem = "Give only one of lines, page, cell and node."
    elif unusable := [name for name in given if name not in usable]:
        problem = f"This document, read as {kind}, {_LACKING[unusable[0]]}. Use {instead}."
    elif backwards := [name for name, span in spans.items() if span.first > span.last]:
        problem = f"{backwards[0]}={given[backwards[0]]} ends before it starts."
    elif options.depth is not None and not (options.node or has_pointers):
        problem = "depth counts the levels below a node. Add node=, or leave it out."
    else:
        return
    raise BadRequest("bad_parameter", problem)


async def _outline(options: OutlineOptions, source: Source) -> Outline:
    version, format, node = source.version, _format_of(source), options.node
    position, depth = position_in(version, options.cursor), min(options.depth, MAX_TREE_DEPTH)
    found = outlines.Entries([], None)
    if node and format and format.places in _PARAMETERS_OF_PARTS:
        raise BadRequest("bad_parameter", f"This {format.label} has no nodes. Leave out node=.")
    if node and _is_pointer(source, node):
        position = position or Position(outlines.SCAN_KIND, (await _place_of(source, node), 0, 0))
    elif node or format is None or format.places == "pointers":
        walk = await _walk(source, node) if node else Walk(Tree(source), None)
        if node or position is None or position.kind == outlines.TREE_KIND:
            found = await outlines.of_tree(walk, depth, options.limit, position)
    is_scanned = _is_pointer(source, node) if node else not found.entries
    if is_scanned and (entries_of := _scanner(source, node or "", depth)):
        scan = partial(_passages_to_scan, source, node or "", depth)
        found = await outlines.by_scan(source, scan, entries_of, depth, options.limit, position)
    said = _notes(source) + [notes.no_outline()] * (not found.entries)
    return {
        "entries": found.entries,
        "next_cursor": cursor_at(version, found.next, options),
        "notes": said,
    }


def _passages_to_scan(
    source: Source, pointer: str, depth: int, place: int, part: int
) -> AsyncIterator[StoredPassage]:
    entry = _format_of(source)
    places = entry.places if entry else None
    if places == "pointers":
        return source.json_passages(place, partial(closed_to_keys, below=pointer, depth=depth))
    return source.firsts(named_part, place) if places == "sheets" else source.passages(place, part)


def _scanner(source: Source, pointer: str, depth: int) -> outlines.EntriesOf | None:
    if (format := _format_of(source)) is None:
        return outlines.chunk_titles
    if format.places == "pointers":
        return partial(outlines.keys, below=pointer, depth=depth)
    if format.has_headings:
        is_old = source.version.parser_version == 1
        return outlines.headings_from_trails if is_old else outlines.headings
    return None


def _format_of(source: Source) -> Format | None:
    """None for plain chunks."""
    return FORMATS[name] if (name := source.version.format) else None


def _is_pointer(source: Source, node: str) -> bool:
    return node.startswith("/") and source.version.spec is not None


def _notes(source: Source) -> list[Note]:
    said = notes.on_state(source.version)
    if notes.is_from_earlier_release(source.version):
        lacking = (
            "the positions, style names and folded shapes of layers, or the places of small values"
        )
        said.append(notes.upload_again(source.address.document, lacking))
    return said


async def _walk(source: Source, given: str) -> Walk:
    tree = Tree(source)
    if not (found := await tree.named(given)):
        raise _not_there(source, given)
    return Walk(tree, found[0], await tree.ancestors(found[0]))


async def _place_of(source: Source, pointer: str) -> int:
    if (place := await json_text.first_place(source, pointer)) is None:
        raise _not_there(source, pointer)
    return place


def _not_there(source: Source, given: str) -> NotFound:
    error = no_such_node(source.address, given)
    return NotFound(error.code, " ".join([error.message, *(n["message"] for n in _notes(source))]))
