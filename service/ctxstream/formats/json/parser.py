"""A JSON file: Figma's nodes become layers, and everything else is packed as plain JSON.

Small values arrive whole, so it is plain what they are. A large object arrives member by member and
may say that it is a node only after its children, so what a node would need is held until it ends.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ctxstream.errors import BadContent, CtxstreamError
from ctxstream.formats.figma.layers import Layers, Parent
from ctxstream.formats.figma.library import is_library_entry, library_passages
from ctxstream.formats.figma.schema import NODE_FIELDS, UNSHOWN_FIELDS, Node, is_node
from ctxstream.formats.json.packing import JsonPacker
from ctxstream.formats.json.scanning import WHOLE_BYTES, Event, JsonScanner, Open, Value
from ctxstream.formats.passage_text import readable
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.model.passage import Passage

_MAX_NODE_BYTES = 4 * WHOLE_BYTES
"""Once this much of a node is held, its further unknown members are packed as plain JSON."""
_LONG_FIELDS = ("name", "characters")
"""So is any long string but these."""


@dataclass(slots=True)
class _Large:
    """An array or object that has been entered."""

    key: str
    is_object: bool
    parent: Parent | None
    """The node that this is a child of, or the list of children of."""
    fields: Node = field(default_factory=dict)
    unpacked: list[str] = field(default_factory=list)
    """The fields that still have to be packed if this is no node."""
    size_bytes: int = 0
    as_parent: Parent | None = None


def new_parser(setup: ParserSetup) -> Parser:
    return JsonParser(setup.max_string_bytes, setup.max_depth, expect_figma=False)


def new_figma_parser(setup: ParserSetup) -> Parser:
    return JsonParser(setup.max_string_bytes, setup.max_depth, expect_figma=True)


class JsonParser:
    def __init__(self, max_string_bytes: int, max_depth: int, *, expect_figma: bool) -> None:
        self._expect_figma = expect_figma
        self._ready: list[Passage] = []
        self._scanner = JsonScanner(max_string_bytes, max_depth)
        self._packer = JsonPacker(self._ready.append)
        self._layers = Layers(self._ready.append)
        self._open: list[_Large] = []
        self._skipped_depth = 0

    @property
    def held_bytes(self) -> int:
        return self._scanner.held_bytes + sum(large.size_bytes for large in self._open)

    def feed(self, data: bytes) -> Iterator[Passage]:
        return self._read(self._scanner.feed(data))

    def close(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.close())
        if self._expect_figma and not self._layers.count:
            raise BadContent(
                "bad_document",
                "There is no Figma node in this JSON. Send a response of GET /v1/files/:key or of "
                "its /nodes route, or use format=json.",
            )

    def salvage(self) -> Iterator[Passage]:
        yield from self._read(self._scanner.salvage())
        yield from self._leave_all()

    def _read(self, events: Iterator[Event]) -> Iterator[Passage]:
        try:
            for event in events:
                if self._skipped_depth:
                    if not isinstance(event, Value):
                        self._skipped_depth += 1 if isinstance(event, Open) else -1
                elif isinstance(event, Value):
                    self._member(*event)
                elif isinstance(event, Open):
                    self._enter(*event)
                else:
                    self._leave()
                yield from self._ready
                self._ready.clear()
        except CtxstreamError:
            yield from self._leave_all()
            raise

    def _enter(self, key: str, is_object: bool) -> None:
        outer = self._open[-1] if self._open else None
        parent = outer.parent if outer else None
        if outer and outer.is_object:
            if self._looks_like_node(outer):
                if key in UNSHOWN_FIELDS:
                    self._skipped_depth = 1
                    return
            elif key not in NODE_FIELDS:
                self._pack_fields(outer)
            if key == "children":
                known = outer.fields if self._is_node(outer.fields, outer.parent) else None
                parent = outer.as_parent = self._layers.begin(known, outer.parent)
            else:
                parent = None
        self._open.append(_Large(key, is_object, parent))
        self._packer.open(key, is_object)

    def _member(self, key: str, value: Any, size_bytes: int) -> None:
        if not self._open:
            self._whole(key, value, "", None)
            return
        outer = self._open[-1]
        if not outer.is_object:
            self._whole(key, value, outer.key, outer.parent)
            return
        if key in outer.fields:
            self._pack_fields(outer)
        if key not in NODE_FIELDS or (size_bytes > WHOLE_BYTES and key not in _LONG_FIELDS):
            if not self._looks_like_node(outer):
                self._pack_fields(outer)
            if not outer.unpacked or size_bytes > WHOLE_BYTES or outer.size_bytes > _MAX_NODE_BYTES:
                self._whole(key, value, outer.key, None)
                return
        if key not in outer.fields:
            outer.size_bytes += size_bytes + len(key)
        outer.fields[key] = value
        outer.unpacked.append(key)

    def _leave(self) -> None:
        large = self._open.pop()
        if self._is_node(large.fields, large.parent):
            self._layers.add(large.fields, large.parent, large.as_parent)
        else:
            self._pack_fields(large)
        self._packer.close()

    def _leave_all(self) -> Iterator[Passage]:
        while self._open:
            self._leave()
        yield from self._ready
        self._ready.clear()

    def _whole(self, key: str, value: Any, outer_key: str, parent: Parent | None) -> None:
        if isinstance(value, str):
            self._packer.add(key, value)
        elif not value or value is True:
            self._packer.add(key, readable(value))
        elif isinstance(value, list):
            self._packer.open(key, is_object=False)
            for index, item in enumerate(value):
                self._whole(str(index), item, key, None)
            self._packer.close()
        elif self._is_node(value, parent):
            self._scanner.keys_may_repeat = False  # not in what Figma wrote
            self._layers.add(value, parent)
        elif is_library_entry(outer_key, key, value):
            self._ready += library_passages(outer_key, key, value)
        else:
            self._packer.open(key, is_object=True)
            for name, item in value.items():
                self._whole(name, item, key, None)
            self._packer.close()

    def _pack_fields(self, large: _Large) -> None:
        for key in large.unpacked:
            self._whole(key, large.fields[key], large.key, None)
        large.unpacked.clear()

    def _is_node(self, fields: Node, parent: Parent | None) -> bool:
        return is_node(fields, expected=self._expect_figma or bool(parent and parent.is_known))

    def _looks_like_node(self, large: _Large) -> bool:
        return (
            "absoluteBoundingBox" in large.fields
            or self._is_node(large.fields, large.parent)
            or bool(large.as_parent and large.as_parent.children)
        )
